package cube

import (
	"runtime"
	"slices"
	"sync"

	"straum/tables/cube/cells"
	"straum/tables/spec"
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
	// wish is what is being granted, or nil.
	wish *wish
}

// maintain does what no row asks for. It adopts the tables of a rebuild that has
// ended, takes a step in merging large runs, and starts a rebuild if there is cause.
// A view that was empty gets its rollups at once, since nothing can have been
// waiting for it.
func (w *viewWriter) maintain(wasEmpty bool, shop *workshop) {
	w.adopt(shop)
	if w.settle(shop); w.rebuild != nil {
		return
	}
	w.shed()
	if w.cells > replanFactor*max(w.plannedCells, smallTable) || w.cells < w.plannedCells/replanFactor {
		w.plannedCells = w.cells
		w.demand.forget()
		p := w.newPlanner(shop)
		if !wasEmpty && w.tables[0].stack.Len() > quickReplan {
			w.start(p, p.replan)
			return
		}
		p.shops = make([]workshop, runtime.GOMAXPROCS(0))
		p.replan()
		w.tables, w.changed = p.tables, true
		return
	}
	// One wish at a time, so that each is put to use as soon as it is granted.
	wish := w.demand.take()
	for wish != nil && w.wishForPrejoin(wish) {
		wish = w.demand.take()
	}
	if wish != nil {
		p := w.newPlanner(shop)
		w.start(p, func() { p.grant(wish, int(w.allowed.Load())) })
		w.rebuild.wish = wish
	}
}

// settle merges about one step's worth of runs, of the smaller tables first.
func (w *viewWriter) settle(shop *workshop) {
	for i, left := len(w.tables)-1, cells.StepBytes; i >= 0 && left > 0; i-- {
		if stack, rewritten := w.tables[i].stack.Settle(&shop.reducer); rewritten > 0 {
			w.tables, w.changed, left = slices.Clone(w.tables), true, left-rewritten
			w.tables[i].stack = stack
			w.background.wake()
		}
	}
}

func (w *viewWriter) newPlanner(shop *workshop) *planner {
	w.flush(shop)
	p := &planner{tables: slices.Clone(w.tables), natural: w.natural, levels: w.timeline.levels, shops: make([]workshop, 1)}
	p.buckets = w.greatest - w.least
	p.wantsValues = w.natural.values && slices.ContainsFunc(w.def.Aggregates, func(a spec.Aggregate) bool { return needsValues(w.def, &a) })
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

func (w *viewWriter) adopt(shop *workshop) {
	if w.rebuild == nil {
		return
	}
	select {
	case tables := <-w.rebuild.tables:
		if w.rebuild.wish != nil {
			w.rebuild.wish.renew()
		}
		w.tables = shop.addToEach(tables, table{layout: w.natural, stack: w.rebuild.missed})
		w.rebuild, w.changed = nil, true
	default:
	}
}
