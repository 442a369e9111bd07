package cube

import (
	"cmp"
	"slices"

	"straum/tables/cube/cells"
	"straum/tables/cube/dict"
)

const (
	// A rollup is kept if it has this many times fewer cells than the smallest
	// table that could answer in its place.
	leastShrink = 3
	// Long lists of values are copied into a rollup only if it is this many
	// times smaller, since they may not shrink at all.
	leastShrinkWithValues = 24
	// smallLists is a size of lists that is never worth leaving out.
	smallLists = 64 << 10
	// smallTable is a number of cells that is as quick to read as any rollup.
	smallTable = 16
	// sampleCells is how many cells an estimate reads, if whole periods allow.
	sampleCells = 32 << 10

	// An axis with manyValues is searched rather than scanned: its tables sort
	// by it first, within chunks of 2^searchChunkBits periods.
	manyValues      = 512
	searchChunkBits = 5
)

// arrange returns the layout for a table of the given axes.
func (w *viewWriter) arrange(buckets int64, axes []int, values bool) layout {
	l := layout{buckets: buckets, axes: slices.Clone(axes), values: values}
	byValues := func(a, b int) int { return cmp.Compare(w.axes[b].Len(), w.axes[a].Len()) }
	if len(axes) > 0 && w.axes[slices.MinFunc(axes, byValues)].Len() >= manyValues {
		slices.SortStableFunc(l.axes, byValues)
		l.chunkBits = searchChunkBits
	}
	return l
}

// replan chooses the tables anew from the finest one, now that its size has
// changed much. It tries every level, with all the axes, each alone, and none.
func (w *viewWriter) replan(shop *workshop) {
	finest := w.arrange(1, w.natural.axes, w.natural.values)
	w.tables = []table{{finest, cells.Stack(nil).Push(shop.project(&w.tables[0], &finest), &shop.reducer)}}
	w.plannedCells = w.cells

	axisSets := [][]int{w.natural.axes}
	if len(w.natural.axes) > 1 {
		axisSets = slices.AppendSeq(axisSets, slices.Chunk(w.natural.axes, 1))
	}
	if len(w.natural.axes) > 0 {
		axisSets = append(axisSets, nil)
	}
	for _, axes := range axisSets {
		for _, buckets := range w.timeline.levels {
			w.tryRollup(w.arrange(buckets, axes, false), shop)
		}
	}
}

// tryRollup adds a table of layout l if it pays, with values if they pay too.
func (w *viewWriter) tryRollup(l layout, shop *workshop) {
	source := smallestServing(w.tables, &l)
	if source.stack.Len() <= smallTable || source.buckets == l.buckets && len(source.axes) == len(l.axes) {
		return
	}
	size := shop.estimate(source, &l)
	pays := size*leastShrink <= source.stack.Len()
	if w.natural.values {
		l.values = true
		if valued := smallestServing(w.tables, &l); w.valuesPay(valued, size) {
			source, pays = valued, true
		} else {
			l.values = false
		}
	}
	if pays {
		w.tables = append(w.tables, table{l, cells.Stack{shop.project(source, &l)}})
	}
}

func (w *viewWriter) valuesPay(source *table, size int) bool {
	shrink := leastShrinkWithValues
	if source.stack[0].ListBytes() <= smallLists+w.tables[0].stack[0].ListBytes()/4 {
		shrink = leastShrink
	}
	return size*shrink <= source.stack.Len()
}

// smallestServing returns the table with the fewest cells that serves l. The
// first must serve it.
func smallestServing(tables []table, l *layout) *table {
	smallest := &tables[0]
	for i := range tables {
		if t := &tables[i]; t.serves(l) && t.stack.Len() <= smallest.stack.Len() {
			smallest = t
		}
	}
	return smallest
}

// estimate returns about how many cells a table of one run has in layout l,
// from how some whole periods in its middle shrink.
func (w *workshop) estimate(src *table, l *layout) int {
	run := &src.stack[0]
	periodAt := func(cell int) int64 {
		for _, segment := range run.Segments {
			if cell < segment.Len {
				return floorDiv(src.chunkStart(segment.Keys[0].At(cell)), l.buckets)
			}
			cell -= segment.Len
		}
		return floorDiv(beyondEveryBucket, l.buckets)
	}
	first := max(0, run.Len-sampleCells) / 2
	from := periodAt(first) * l.buckets
	to := (periodAt(first+sampleCells) + 1) * l.buckets
	to += src.chunkStart(1) - src.buckets

	// Past this many, no rollup pays, whatever else the sample holds.
	hopeless := run.Len / leastShrink
	var distinct hashIndex
	read := 0
	for span := range src.chunks(run, from, to) {
		w.places = src.within(span.Segment, cells.Places(w.places[:0], span.From, span.To), from, to)
		w.batch.Reset(l.keyWidth())
		l.appendKeys(w.batch.Keys, &src.layout, span.Segment, w.places)
		for i := range w.places {
			var hash uint64
			for _, column := range w.batch.Keys {
				hash = dict.Mix(hash + uint64(column[i]))
			}
			distinct.number(hash)
		}
		if read += len(w.places); distinct.len() > hopeless {
			return run.Len
		}
	}
	return max(1, int(int64(run.Len)*int64(distinct.len())/int64(max(read, 1))))
}
