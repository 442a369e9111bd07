package cube

import (
	"cmp"
	"slices"
	"sync"

	"straum/tables/cube/cells"
	"straum/tables/cube/measure"
)

const (
	// A rollup is kept if it has this many times fewer cells than the smallest
	// table that could answer in its place.
	leastShrink = 3
	// Long lists of values are copied into a rollup only if it is this many
	// times smaller, since they may not shrink at all.
	leastShrinkWithValues = 16
	// smallLists is a size of lists that is never worth leaving out.
	smallLists = 64 << 10
	// smallTable is a number of cells that is as quick to read as any rollup.
	smallTable = 16

	// An axis with manyValues is searched rather than scanned: its tables sort
	// by it first, within chunks of 2^searchChunkBits periods.
	manyValues      = 512
	searchChunkBits = 5

	// The values in rollups may take this part of the finest table's bytes, or
	// valuesAllowance if that is more.
	valuesShare     = 5
	valuesAllowance = 8 << 20
)

// planner chooses and makes a view's tables. It works on an immutable copy of
// them, so it may run beside the writer.
type planner struct {
	tables  []table
	natural layout
	// wantsValues holds if some measure needs more of a list than its extremes.
	wantsValues bool
	levels      []int64
	// buckets is how many the view spans.
	buckets int64
	// values counts the values of each axis.
	values []int
	// shops has one for each goroutine that may work at once.
	shops []workshop
}

// replan makes the tables anew from the finest one. It tries every level, with
// all the axes, with each alone, and with none.
func (p *planner) replan() {
	finest := p.arrange(p.natural.axes, 0)
	finest.buckets, finest.values = 1, p.natural.values
	p.tables = []table{p.make(&p.tables[0], finest)}

	axisSets := [][]int{p.natural.axes}
	if len(p.natural.axes) > 1 {
		axisSets = slices.AppendSeq(axisSets, slices.Chunk(p.natural.axes, 1))
	}
	if len(p.natural.axes) > 0 {
		axisSets = append(axisSets, nil)
	}
	for _, axes := range axisSets {
		l := p.arrange(axes, 0)
		lists := listForecast{allowed: p.valuesAllowed() / max(1, len(axisSets)-1), bytes: p.tables[0].stack.ListBytes()}
		for _, l.buckets = range p.levels {
			p.tryRollup(l, &lists)
		}
	}
	p.shedValues()
}

func (p *planner) valuesAllowed() int {
	return max(valuesAllowance, p.tables[0].stack.Bytes()/valuesShare)
}

// shedValues takes the values out of the rollups with most cells, which spare scans
// least, until the rest fit their share of memory. A wish brings them back if
// scans miss them.
func (p *planner) shedValues() {
	for allowed := p.valuesAllowed(); ; {
		total, most, largest := 0, 0, 0
		for i, t := range p.tables[1:] {
			bytes := t.stack.ListBytes()
			if total += bytes; t.values && bytes >= smallLists && t.stack.Len() > most {
				most, largest = t.stack.Len(), 1+i
			}
		}
		if total <= allowed || largest == 0 {
			return
		}
		l := p.tables[largest].layout
		l.values = false
		p.tables[largest] = p.make(&p.tables[largest], l)
	}
}

// make returns a table of layout l. The workers share the source out by time.
func (p *planner) make(source *table, l layout) table {
	var trim func(cells.ID) bool
	if !l.values && l.extremes != nil {
		// Only a cell's whole list may be trimmed, or be added to a trimmed one of another cell.
		trim, source = measure.IsOrdered, &table{layout: source.layout, stack: source.stack.Compact(&p.shops[0].reducer)}
	}
	for i := range p.shops {
		p.shops[i].batch.Trim = trim
		defer func() { p.shops[i].batch.Trim = nil }()
	}
	runs := make([]cells.Run, len(p.shops))
	if source.equal(&l) || source.stack.Len() < len(p.shops)*batchCells {
		runs[0] = p.shops[0].project(source, &l)
	} else {
		var workers sync.WaitGroup
		from, segments := int64(beforeEveryBucket), source.stack[0].Segments
		for i := range p.shops {
			start, end := from, int64(beyondEveryBucket)
			if i+1 < len(p.shops) {
				end = source.chunkStart(segments[(i+1)*len(segments)/len(p.shops)].Keys[0].At(0))
			}
			workers.Go(func() { runs[i] = p.shops[i].projectRange(source, &l, start, end) })
			from = end
		}
		workers.Wait()
	}
	reducer := &p.shops[0].reducer
	return table{layout: l, stack: cells.Stack(nil).Push(reducer.Merge(runs...), reducer)}
}

// arrange orders axes for a table, of which the first few are pinned.
func (p *planner) arrange(axes []int, pinned int) layout {
	l := layout{axes: slices.Clone(axes), extremes: p.natural.extremes}
	mostValues := func(a, b int) int { return cmp.Compare(p.values[b], p.values[a]) }
	switch {
	case pinned > 0:
		slices.SortStableFunc(l.axes[:pinned], mostValues)
		l.chunkBits = searchChunkBits
	case len(axes) > 0 && p.values[slices.MinFunc(axes, mostValues)] >= manyValues:
		slices.SortStableFunc(l.axes, mostValues)
		l.chunkBits = searchChunkBits
	}
	return l
}

// tryRollup adds a table of layout l if it pays, with values if they pay too and fit.
func (p *planner) tryRollup(l layout, lists *listForecast) {
	source := smallestServing(p.tables, &l)
	if source.stack.Len() <= smallTable || source.buckets == l.buckets && len(source.axes) == len(l.axes) {
		return
	}
	size := p.shops[0].estimate(source, &l)
	if l.values = p.wantsValues; l.values {
		if valued := smallestServing(p.tables, &l); p.valuesPay(valued, size) {
			if l.values = lists.fit(p.shops[0].estimateLists(valued, &l)); l.values {
				source = valued
			}
			p.tables = append(p.tables, p.make(source, l))
			return
		}
	}
	if l.values = false; size*leastShrink <= source.stack.Len() {
		p.tables = append(p.tables, p.make(source, l))
	}
}

func (p *planner) valuesPay(source *table, size int) bool {
	shrink := leastShrinkWithValues
	if source.stack.ListBytes() <= smallLists+p.tables[0].stack.ListBytes()/4 {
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
