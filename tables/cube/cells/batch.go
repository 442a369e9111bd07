package cells

import (
	"slices"

	"straum/tables/cube/tally"
)

// Batch is unsorted cells, unpacked, on their way to a Reducer. It belongs to
// one goroutine.
//
// A cell is added by Cells, or by appending to every key column. Its amounts start
// at zero.
type Batch struct {
	Keys [][]int64
	// Negate has the Reducer give the opposite of the batch's sum.
	Negate bool
	// Trim, unless nil, names the lists of which the Reducer keeps only the extremes.
	Trim func(ID) bool

	lanes []*batchLane
	lists []*BatchList
	// listBytes counts the encoded lists that the batch refers to.
	listBytes int
	recent    *recentCells
}

// batchLane is a lane of a Batch. Cells past its end are zero.
type batchLane struct {
	id      ID
	amounts []int64
}

// BatchList is a list of each cell of a Batch: its single entries, and one that
// is already encoded. Cells past the end of encoded have none.
type BatchList struct {
	id      ID
	entries []listEntry
	encoded []tally.Encoded
}

type listEntry struct {
	value       int64
	cell, count int32
}

// Len returns the number of cells.
func (b *Batch) Len() int { return len(b.Keys[0]) }

// Reset empties b, and gives it keys of the given width. Its lists stay valid.
func (b *Batch) Reset(width int) {
	b.Keys = slices.Grow(b.Keys[:0], width)[:width]
	for i := range b.Keys {
		b.Keys[i] = b.Keys[i][:0]
	}
	for _, lane := range b.lanes {
		lane.amounts = lane.amounts[:0]
	}
	for _, list := range b.lists {
		clear(list.encoded)
		list.entries, list.encoded = list.entries[:0], list.encoded[:0]
	}
	b.listBytes = 0
}

// lane returns the lane of the given ID, making it if need be.
func (b *Batch) lane(id ID) *batchLane {
	i, found := slices.BinarySearchFunc(b.lanes, id, func(l *batchLane, id ID) int { return int(l.id) - int(id) })
	if !found {
		b.lanes = slices.Insert(b.lanes, i, &batchLane{id: id})
	}
	return b.lanes[i]
}

// List returns the list of the given ID, making it if need be.
func (b *Batch) List(id ID) *BatchList {
	i, found := slices.BinarySearchFunc(b.lists, id, func(l *BatchList, id ID) int { return int(l.id) - int(id) })
	if !found {
		b.lists = slices.Insert(b.lists, i, &BatchList{id: id})
	}
	return b.lists[i]
}

// Amounts returns each cell's amount in a lane, valid until a cell is added.
func (b *Batch) Amounts(id ID) []int64 {
	lane := b.lane(id)
	lane.amounts = padded(lane.amounts, b.Len())
	return lane.amounts
}

// Add adds sign, which is 1 or -1, to the count of a value in a cell's list.
func (l *BatchList) Add(cell int, value, sign int64) {
	l.entries = append(l.entries, listEntry{value, int32(cell), int32(sign)})
}

// padded extends s to n elements with zeros.
func padded[T any](s []T, n int) []T {
	if len(s) < n {
		return append(s, make([]T, n-len(s))...)
	}
	return s
}

// Copy adds some cells as they are.
func (b *Batch) Copy(span Span) {
	if span.From == span.To {
		return
	}
	places := everyPlace[span.From:span.To]
	for k := range span.Keys {
		b.Keys[k] = span.Keys[k].Gather(b.Keys[k], places)
	}
	b.CopyAmounts(span.Segment, places, nil)
}

// CopyAmounts gives the last len(places) cells the amounts of those cells of a
// segment. It leaves out the lists for which wanted, if not nil, is false.
func (b *Batch) CopyAmounts(src *Segment, places []int32, wanted func(ID) bool) {
	first := b.Len() - len(places)
	for i := range src.Lanes {
		lane := b.lane(src.Lanes[i].ID)
		lane.amounts = src.Lanes[i].Gather(padded(lane.amounts, first), places)
	}
	for i := range src.Lists {
		lists := &src.Lists[i]
		if wanted != nil && !wanted(lists.ID) {
			continue
		}
		list := b.List(lists.ID)
		list.encoded = padded(list.encoded, first)
		for _, place := range places {
			encoded := lists.At(int(place))
			list.encoded = append(list.encoded, encoded)
			b.listBytes += len(encoded)
		}
	}
}

// Holds reports whether b has the given number of cells, or lists that are as
// much work.
func (b *Batch) Holds(cells int) bool { return b.Len() >= cells || b.listBytes >= 64*cells }
