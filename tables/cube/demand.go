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
	// listCost is how many cells can be summed in the time that one list is merged.
	listCost = 16
	// joinCost and searchCost are the same for joining one key, and searching one chunk.
	joinCost   = 24
	searchCost = 200
	// A wish is ripe when its scans have wasted this many times the view's cells:
	// about a tenth of the time that granting it takes.
	ripeWaste = 4
	// mostWishes bounds what a view remembers of its asks.
	mostWishes = 256
)

// shape is the table that a plan would best be read from.
type shape struct {
	// axes has the pinned ones first.
	axes   []int
	pinned int
	values bool
	// join is one that could be done ahead of the scans, or noJoin.
	join int
	// name is the same for equal shapes.
	name string
}

const noJoin = -1

func newShape(pinned, others []int, values bool, join int) shape {
	slices.Sort(pinned)
	slices.Sort(others)
	s := shape{axes: slices.Compact(pinned), values: values, join: join}
	s.pinned = len(s.axes)
	for _, axis := range others {
		if !slices.Contains(s.axes, axis) {
			s.axes = append(s.axes, axis)
		}
	}
	s.name = fmt.Sprint(s.axes, s.pinned, values, join)
	return s
}

// wish is a shape that no table has, and what its absence has cost.
type wish struct {
	shape
	waste atomic.Int64
	// taken holds once a planner has had the wish.
	taken atomic.Bool
}

// renew has a wish whose tables were dropped earn them again.
func (w *wish) renew() {
	w.waste.Store(0)
	w.taken.Store(false)
}

// demand is how scans tell the writer which rollups are missing. A view has too
// many combinations of axes to roll up all, and its dashboards use few of them.
type demand struct {
	// wake tells the Store's goroutine that there is work.
	wake func()

	mu     sync.Mutex
	wishes map[string]*wish
	ripe   []*wish
}

// note records that a scan of the given shape read some of a view's cells, to
// fill so many slots.
func (d *demand) note(s *shape, read, slots, cells int) {
	wasted := read - wasteRatio*slots
	if s.values {
		wasted *= listCost
	}
	if wasted < wastefulCells {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	w := d.wishes[s.name]
	if w == nil {
		if d.wishes == nil || len(d.wishes) == mostWishes {
			d.wishes = map[string]*wish{}
		}
		w = &wish{shape: *s}
		d.wishes[s.name] = w
	}
	if w.waste.Add(int64(wasted)) >= int64(ripeWaste*cells) && len(d.ripe) < mostWishes && !w.taken.Swap(true) {
		d.ripe = append(d.ripe, w)
		d.wake()
	}
}

// take returns the wishes that have ripened since the last call.
func (d *demand) take() []*wish {
	d.mu.Lock()
	defer d.mu.Unlock()
	ripe := d.ripe
	d.ripe = nil
	return ripe
}

// forget starts afresh, once the tables have been made anew.
func (d *demand) forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.wishes, d.ripe = nil, nil
}
