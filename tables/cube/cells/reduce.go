package cells

import (
	"math/bits"
	"slices"

	"straum/tables/cube/packed"
	"straum/tables/cube/radix"
	"straum/tables/cube/tally"
)

// Reducer turns batches into runs, and merges runs. It holds only scratch
// space, and belongs to one goroutine.
type Reducer struct {
	sorter radix.Sorter
	merger tally.Merger

	// order has the batch's rows as its payloads, in key order. The rows of the
	// i'th distinct key are order[starts[i]:starts[i+1]].
	order  []radix.Item
	starts []int32
	cellOf []int32
	// One list's single entries of the i'th key are entries[entryStarts[i]:entryStarts[i+1]].
	entries     []radix.Item
	entryStarts []int32

	// sums and lists hold the amounts of each distinct key, and live the keys
	// with any amount.
	sums  []summedLane
	lists []summedList
	alive []bool
	live  []int32

	// rows has a row of the batch for each cell that is being packed.
	rows   []int32
	column []int64
	block  []byte

	// merging is a window of a merge, and bound its last key.
	merging Batch
	bound   []int64
}

type summedLane struct {
	id      ID
	amounts []int64
}

type summedList struct {
	id     ID
	starts []int64
	data   []byte
}

// Reduce sums the cells of each key, and empties the batch.
func (r *Reducer) Reduce(b *Batch) Run {
	var run Run
	r.reduceOnto(&run, b)
	return run
}

// reduceOnto appends the reduced batch to a run whose keys are all less.
func (r *Reducer) reduceOnto(run *Run, b *Batch) {
	if b.Len() == 0 {
		return
	}
	r.group(b, r.sort(b))
	cells := len(r.starts) - 1
	r.alive = zeroed(r.alive, cells)
	r.sumLanes(b, cells)
	r.sumLists(b, cells)

	r.live = r.live[:0]
	for cell, alive := range r.alive {
		if alive {
			r.live = append(r.live, int32(cell))
		}
	}
	for live := r.live; len(live) > 0; {
		n := r.segmentLen(live)
		run.append(r.pack(b, live[:n]))
		live = live[n:]
	}
	b.Reset(len(b.Keys))
}

// sort fills order. It packs as many key columns as fit into one sort key, and
// sorts by each such word from the last to the first. It reports whether one
// word held the whole key.
func (r *Reducer) sort(b *Batch) (oneWord bool) {
	r.order = resized(r.order, b.Len())
	order := r.order
	for i := range order {
		order[i] = radix.Item{Payload: int64(i)}
	}
	used := 0
	oneWord = true
	for _, column := range slices.Backward(b.Keys) {
		least, greatest := packed.Bounds(column)
		width := bits.Len64(uint64(greatest - least))
		if width == 0 {
			continue
		}
		if used+width > 63 {
			r.sorter.Sort(order)
			for i := range order {
				order[i].Key = 0
			}
			used, oneWord = 0, false
		}
		shift := uint(used) & 63
		for i := range order {
			order[i].Key |= (column[order[i].Payload] - least) << shift
		}
		used += width
	}
	r.sorter.Sort(order)
	return oneWord
}

// group fills starts and cellOf from order.
func (r *Reducer) group(b *Batch, oneWord bool) {
	starts, cellOf := zeroed(r.starts, 1), resized(r.cellOf, len(r.order))
	previous := r.order[0]
	for i, item := range r.order {
		if item.Key != previous.Key || !oneWord && !b.sameKey(item.Payload, previous.Payload) {
			starts = append(starts, int32(i))
		}
		cellOf[item.Payload], previous = int32(len(starts)-1), item
	}
	starts = append(starts, int32(len(r.order)))
	r.starts, r.cellOf = starts, cellOf
}

func (b *Batch) sameKey(i, j int64) bool {
	for _, column := range b.Keys {
		if column[i] != column[j] {
			return false
		}
	}
	return true
}

func (b *Batch) sign() int64 {
	if b.Negate {
		return -1
	}
	return 1
}

func (r *Reducer) sumLanes(b *Batch, cells int) {
	r.sums = r.sums[:0]
	sign := b.sign()
	for _, lane := range b.lanes {
		if len(lane.amounts) == 0 {
			continue
		}
		r.sums = resized(r.sums, len(r.sums)+1)
		summed := &r.sums[len(r.sums)-1]
		summed.id, summed.amounts = lane.id, zeroed(summed.amounts, cells)
		sums, cellOf := summed.amounts, r.cellOf[:len(lane.amounts)]
		for row, amount := range lane.amounts {
			sums[cellOf[row]] += sign * amount
		}
		for cell, sum := range sums {
			if sum != 0 {
				r.alive[cell] = true
			}
		}
	}
}

func (r *Reducer) sumLists(b *Batch, cells int) {
	r.lists = r.lists[:0]
	for _, list := range b.lists {
		if len(list.entries)+len(list.encoded) == 0 {
			continue
		}
		r.lists = resized(r.lists, len(r.lists)+1)
		summed := &r.lists[len(r.lists)-1]
		starts, data := zeroed(summed.starts, 1), summed.data[:0]
		r.sortEntries(list.entries, cells, b.sign())
		trim := b.Trim != nil && b.Trim(list.id)
		for cell := range cells {
			data = r.appendSum(data, list, cell, b.sign(), trim)
			if int64(len(data)) > starts[cell] {
				r.alive[cell] = true
			}
			starts = append(starts, int64(len(data)))
		}
		*summed = summedList{list.id, starts, data}
	}
}

// sortEntries fills entries and entryStarts.
func (r *Reducer) sortEntries(entries []listEntry, cells int, sign int64) {
	// Each cell's start is counted up from the place after it, and so ends as the next one's.
	starts, sorted := zeroed(r.entryStarts, cells+2), resized(r.entries, len(entries))
	for _, e := range entries {
		starts[r.cellOf[e.cell]+2]++
	}
	for i := 2; i < len(starts) && len(entries) > 0; i++ {
		starts[i] += starts[i-1]
	}
	for _, e := range entries {
		place := &starts[r.cellOf[e.cell]+1]
		sorted[*place] = radix.Item{Key: e.value, Payload: sign * int64(e.count)}
		*place++
	}
	r.entryStarts, r.entries = starts, sorted
}

// shortListBytes is the size of a list that is not worth trimming.
const shortListBytes = 32

// appendSum encodes the sum of the lists of a cell's rows onto dst.
func (r *Reducer) appendSum(dst []byte, list *BatchList, cell int, sign int64, trim bool) []byte {
	rows, entries := r.order[r.starts[cell]:r.starts[cell+1]], r.entries[r.entryStarts[cell]:r.entryStarts[cell+1]]
	if only := int(rows[0].Payload); len(rows) == 1 && sign == 1 && only < len(list.encoded) && len(entries) == 0 &&
		(!trim || len(list.encoded[only]) <= shortListBytes) {
		return append(dst, list.encoded[only]...)
	}
	r.merger.AddAll(entries)
	// The sort is stable, so the rows that have no list come last.
	for i := 0; i < len(rows) && int(rows[i].Payload) < len(list.encoded); i++ {
		r.merger.AddList(list.encoded[rows[i].Payload], sign)
	}
	if trim {
		return r.merger.AppendTrimmed(dst)
	}
	return r.merger.Append(dst)
}

// resized returns s with n elements, of which those it once had are kept.
func resized[T any](s []T, n int) []T {
	if n > cap(s) {
		s = slices.Grow(s[:cap(s)], n-cap(s))
	}
	return s[:n]
}

func zeroed[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }
