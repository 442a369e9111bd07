package cube

import (
	"slices"

	"straum/tables/cube/cells"
)

// batchCells is how many cells are sorted at once: enough to amortise the
// packing, and few enough to stay in the processor's cache.
const batchCells = 32 << 10

// workshop is the scratch space in which one goroutine makes runs.
type workshop struct {
	reducer cells.Reducer
	batch   cells.Batch
	places  []int32
	amounts []int64
	keys    keyCounter
}

// addToEach returns tables with a change added to each. What a table gets is
// rolled up from the smallest that was made for those before it.
func (w *workshop) addToEach(tables []table, change table) []table {
	tables, changes := slices.Clone(tables), []table{change}
	// A large change would have every rollup rewritten, and so held twice, at once.
	push := cells.Stack.Push
	if change.stack.Bytes() > cells.StepBytes {
		push = cells.Stack.Defer
	}
	for i := range tables {
		t := &tables[i]
		run := w.project(smallestServing(changes, &t.layout), &t.layout)
		changes = append(changes, table{layout: t.layout, stack: cells.Stack{run}})
		t.stack = push(t.stack, run, &w.reducer)
	}
	return tables
}

// project returns the cells of a table in another layout, which it must serve.
func (w *workshop) project(src *table, dst *layout) cells.Run {
	if src.equal(dst) {
		return w.reducer.Merge(src.stack...)
	}
	return w.projectRange(src, dst, beforeEveryBucket, beyondEveryBucket)
}

// opposite returns the change that removes a table's cells in the buckets
// [from, to), in another layout.
func (w *workshop) opposite(src *table, dst *layout, from, to int64) cells.Run {
	w.batch.Negate = true
	defer func() { w.batch.Negate = false }()
	return w.projectRange(src, dst, from, to)
}

func (w *workshop) projectRange(src *table, dst *layout, from, to int64) cells.Run {
	var pile cells.Pile
	w.batch.Reset(dst.keyWidth())
	for i := range src.stack {
		for span := range src.chunks(&src.stack[i], from, to) {
			w.places = src.within(span.Segment, cells.Places(w.places[:0], span.From, span.To), from, to)
			dst.appendKeys(w.batch.Keys, &src.layout, span.Segment, w.places)
			w.batch.CopyAmounts(span.Segment, w.places, dst.keepsList)
			w.spill(&pile)
		}
	}
	return w.finish(&pile)
}

// spill packs the batch onto a pile if it is full.
func (w *workshop) spill(pile *cells.Pile) {
	if w.batch.Holds(batchCells) {
		pile.Add(w.reducer.Reduce(&w.batch), &w.reducer)
	}
}

// finish returns the sum of a pile and the batch.
func (w *workshop) finish(pile *cells.Pile) cells.Run {
	return w.reducer.Drain(append(pile.Take(), w.reducer.Reduce(&w.batch))...)
}
