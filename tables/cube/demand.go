package cube

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// A scan is wasteful if it reads this many cells more than wasteRatio for
	// each slot that it fills.
	wastefulCells = 2048
	wasteRatio    = 4
	// listCost is how many cells can be summed in the time that one list is searched, and
	// mergedBytes how many bytes of lists can be merged in the time of one cell.
	listCost, mergedBytes = 64, 2
	// extremeCost is the same for looking at the end of one.
	extremeCost = 4
	// joinCost and searchCost are the same for joining one key, and searching one chunk.
	joinCost   = 24
	searchCost = 200
	// A wish is ripe when ripeScans have wasted the view's cells over ripeShare. It
	// is granted on a core that asks leave idle, so a dashboard need not wait long.
	ripeScans = 3
	ripeShare = 4
	// A wish that has been weighed must waste this many times more to be weighed again.
	renewedWaste = 16
	mostPatience = 4096
	// mostWishes bounds what a view remembers of its asks.
	mostWishes = 256
)

// shape is the table that a plan would best be read from.
type shape struct {
	// axes has the pinned ones first.
	axes   []int
	pinned int
	// lists holds if a measure reads lists of values, and values if it needs them whole.
	lists, values bool
	// merges holds if a measure reads every entry of its lists.
	merges bool
	// join is one that could be done ahead of the scans, or noJoin.
	join int
	// name is the same for equal shapes.
	name string
}

const noJoin = -1

// with returns s with its axes and its join, and so with its name.
func (s shape) with(pinned, others []int, join int) shape {
	slices.Sort(pinned)
	slices.Sort(others)
	s.axes, s.join = slices.Compact(pinned), join
	s.pinned = len(s.axes)
	for _, axis := range others {
		if !slices.Contains(s.axes, axis) {
			s.axes = append(s.axes, axis)
		}
	}
	s.name = fmt.Sprint(s.axes, s.pinned, s.lists, s.values, s.merges, join)
	return s
}

// weigh returns what it costs a scan of this shape to read so many cells.
func (s *shape) weigh(cells int) int {
	switch {
	case s.values:
		return cells * listCost
	case s.lists:
		return cells * extremeCost
	default:
		return cells
	}
}

// periods are the narrowest and the widest that a scan could be read in, as places in its
// timeline's levels.
type periods struct{ narrowest, widest int }

// periodsOf returns the periods of a scan of the buckets [from, to), which has run.
func (s *scan) periodsOf(from, to int64) periods {
	v := s.view
	levels := v.timeline.levels
	p := periods{len(levels) - 1, len(levels) - 1}
	cutAt := func(edge int64) {
		for v.least < edge && edge <= v.greatest && edge%levels[p.narrowest] != 0 {
			p.narrowest--
		}
	}
	cutAt(from)
	cutAt(to)
	longest := to - from
	if len(s.steps.all) > 0 {
		longest = 0
	}
	for _, step := range s.steps.all {
		cutAt(step.to)
		longest = max(longest, step.to-step.from)
	}
	for p.widest > p.narrowest && levels[p.widest] > longest {
		p.widest--
	}
	return p
}

// wishName tells one wish from another.
type wishName struct {
	shape string
	periods
}

// wish is a shape that no table serves well, and what that has cost.
type wish struct {
	shape
	periods
	// taken holds while the wish is the writer's. Until then, the rest is the demand's.
	taken        atomic.Bool
	waste, scans int
	// patience multiplies the waste at which the wish is ripe.
	patience int
	// example has one code of each pin of the scan that made the wish ripe. Tables
	// are judged by it, since one key may have a million times the cells of another.
	example []pinned
}

// renew lets scans earn the wish again.
func (w *wish) renew() {
	w.waste, w.scans, w.patience = 0, 0, min(w.patience*renewedWaste, mostPatience)
	w.taken.Store(false)
}

// demand is how scans tell the writer which rollups are missing. A view has too
// many combinations of axes to roll up all, and its dashboards use few of them.
type demand struct {
	// wake tells the Store's goroutine that there is work.
	wake func()

	mu     sync.Mutex
	wishes map[wishName]*wish
	ripe   []*wish
}

// waste returns how much more a scan has cost, in cells, than its slots need.
func (s *scan) waste() int {
	read := s.read - s.view.recent.stack.Len()
	wasted := s.plan.weigh(read - wasteRatio*s.totals.slots)
	if s.plan.merges && read >= wasteRatio*s.totals.slots {
		wasted += s.totals.listBytes() / mergedBytes
	}
	return wasted
}

// note records what a scan of the buckets [from, to) has wasted.
func (d *demand) note(s *scan, from, to int64) {
	wasted := s.waste()
	if wasted < wastefulCells {
		return
	}
	name := wishName{s.plan.name, s.periodsOf(from, to)}
	d.mu.Lock()
	defer d.mu.Unlock()
	w := d.wishes[name]
	if w == nil {
		if d.wishes == nil || len(d.wishes) == mostWishes {
			d.wishes = map[wishName]*wish{}
		}
		w = &wish{shape: s.plan.shape, periods: name.periods, patience: 1}
		d.wishes[name] = w
	}
	if w.taken.Load() {
		return
	}
	w.waste, w.scans = w.waste+wasted, w.scans+1
	if w.scans < ripeScans || w.waste < w.patience*s.view.cells/ripeShare || len(d.ripe) == mostWishes {
		return
	}
	w.example = nil
	for _, pin := range s.pins {
		w.example = append(w.example, pinned{pin.axis, []int64{pin.codes[0]}})
	}
	w.taken.Store(true)
	d.ripe = append(d.ripe, w)
	d.wake()
}

// take returns the wish that has been ripe for longest, or nil.
func (d *demand) take() *wish {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.ripe) == 0 {
		return nil
	}
	first := d.ripe[0]
	d.ripe = d.ripe[1:]
	return first
}

// forget starts afresh, once the tables have been made anew.
func (d *demand) forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.wishes, d.ripe = nil, nil
}
