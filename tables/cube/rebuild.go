package cube

import (
	"runtime"
	"slices"
	"sync"

	"straum/tables/cube/cells"
)

const (
	// The tables are made anew when the cells grow or shrink by this factor.
	replanFactor = 4
	// quickReplan is how many cells can be replanned without keeping commits waiting.
	quickReplan = 16 << 10
)

// background is what a Store's rebuilds share.
type background struct {
	// turn lets one rebuild run at a time, so that they leave a core to the rest.
	turn sync.Mutex
	due  chan struct{}
}

func (b *background) wake() {
	select {
	case b.due <- struct{}{}:
	default:
	}
}

// rebuild is a planner at work beside the writer.
type rebuild struct {
	tables chan []table
	// missed is what the writer has flushed since the planner's copy was made.
	missed cells.Stack
}

// maintain adopts the tables of a rebuild that has ended, and starts one if
// there is cause. It reports whether the tables changed. A view that was empty
// gets its rollups at once, since nothing can have been waiting for it.
func (w *viewWriter) maintain(wasEmpty bool, shop *workshop) bool {
	adopted := w.adopt(shop)
	if w.rebuild != nil {
		return false
	}
	if w.cells > replanFactor*max(w.plannedCells, smallTable) || w.cells < w.plannedCells/replanFactor {
		w.plannedCells = w.cells
		w.demand.forget()
		p := w.newPlanner(shop)
		if !wasEmpty && w.tables[0].stack.Len() > quickReplan {
			w.start(p, p.replan)
			return adopted
		}
		p.shops = make([]workshop, runtime.GOMAXPROCS(0))
		p.replan()
		w.tables = p.tables
		return true
	}
	if wishes := slices.DeleteFunc(w.demand.take(), w.wishForPrejoin); len(wishes) > 0 {
		p := w.newPlanner(shop)
		w.start(p, func() {
			for _, wish := range wishes {
				p.grant(wish)
			}
		})
	}
	return adopted
}

func (w *viewWriter) newPlanner(shop *workshop) *planner {
	w.flush(shop)
	p := &planner{tables: slices.Clone(w.tables), natural: w.natural, levels: w.timeline.levels, shops: make([]workshop, 1)}
	for _, axis := range w.axes {
		p.values = append(p.values, axis.Len())
	}
	return p
}

// start runs a planner's work in a goroutine, which ends with it.
func (w *viewWriter) start(p *planner, work func()) {
	tables, b := make(chan []table, 1), w.background
	w.rebuild = &rebuild{tables: tables}
	go func() {
		b.turn.Lock()
		defer b.turn.Unlock()
		work()
		tables <- p.tables
		b.wake()
	}()
}

func (w *viewWriter) adopt(shop *workshop) bool {
	if w.rebuild == nil {
		return false
	}
	select {
	case tables := <-w.rebuild.tables:
		w.tables = shop.addToEach(tables, table{layout: w.natural, stack: w.rebuild.missed})
		w.rebuild = nil
		return true
	default:
		return false
	}
}
