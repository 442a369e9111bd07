package cube

import (
	"slices"
	"sync"

	"straum/tables/cube/cells"
	"straum/tables/expr"
)

// scan is one run of a query: where it stands, and all its scratch space.
//
// It works a span of a segment at a time. The span's cells are narrowed by the
// pins and then by each factor, which also gives each cell a slot: the number of
// its group. Their amounts are then added to the slots' totals.
type scan struct {
	view  *View
	plan  *plan
	scope Scope
	// err is the first failure, which ends the scan.
	err     error
	charged int
	// read counts the cells read, and the searches and joins at their worth in cells.
	read int

	pins, searched []pinned
	// best has the tables to read, from the narrowest periods to the widest.
	best   []*table
	pieces []piece
	steps  steps

	// factors may be longer than the plan's.
	factors []*factorScan
	// failures are the errors of the query's own expressions.
	failures []failure
	totals   totals
	finisher finisher

	selected, spare selection
	ids, codes      []int64
	matches         [][]uint32
	parts           []int32
	fields          []expr.Value
}

// selection is some cells of a segment, and their slots.
type selection struct{ places, slots []int32 }

// largeScan is the size past which a scan's scratch space is not reused.
const largeScan = 32 << 20

var scans = sync.Pool{New: func() any { return new(scan) }}

func newScan(v *View, p *plan, scope Scope) *scan {
	s, _ := scans.Get().(*scan)
	s.view, s.plan, s.scope = v, p, scope
	s.fields = append(s.fields[:0], make([]expr.Value, len(v.def.Fields))...)
	s.scope.Env.Row = s.fields
	for i, f := range p.factors {
		if i == len(s.factors) {
			s.factors = append(s.factors, &factorScan{scan: s})
		}
		s.factors[i].start(f)
	}
	return s
}

// release returns s to the pool, holding on to nothing of the snapshot.
func (s *scan) release() {
	if s.charged > largeScan {
		return
	}
	for _, f := range s.factors[:len(s.plan.factors)] {
		f.reset()
	}
	s.totals.reset()
	s.finisher.reset()
	s.steps.index.reset()
	s.steps.all, s.steps.current = s.steps.all[:0], step{}
	clear(s.matches)
	s.matches = s.matches[:0]
	clear(s.best)
	clear(s.pieces)
	s.pins, s.best, s.pieces, s.failures = s.pins[:0], s.best[:0], s.pieces[:0], nil
	s.view, s.plan, s.scope, s.err, s.charged, s.read = nil, nil, Scope{}, nil, 0, 0
	scans.Put(s)
}

func (s *scan) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// charge is report for the scan's own scratch space.
func (s *scan) charge(bytes int) {
	s.charged += bytes
	s.report(bytes)
}

// report tells the ask of bytes that are taken. It may end the scan.
func (s *scan) report(bytes int) {
	if s.scope.Charge != nil {
		s.fail(s.scope.Charge(bytes))
	}
}

// Reserve is charge, as a tally.Budget.
func (s *scan) Reserve(bytes int) error {
	s.charge(bytes)
	return s.err
}

// run adds up the cells in the buckets [from, to).
func (s *scan) run(from, to int64) error {
	if err := s.choosePieces(from, to); err != nil {
		return err
	}
	if from < to {
		s.pieces = append(s.pieces, piece{&s.view.recent, from, to})
	}
	if slices.ContainsFunc(s.pins, func(p pinned) bool { return len(p.codes) == 0 }) {
		return nil
	}
	for _, p := range s.pieces {
		s.searched = p.table.searchable(s.searched[:0], s.pins)
		searches := p.table.search(s.searched, p.from, p.to, func(span cells.Span) { s.readSpan(p, span) })
		s.read += searches * searchCost
	}
	return s.err
}

// findPins looks up the codes of the pins' values.
func (s *scan) findPins() error {
	s.pins = slices.Grow(s.pins, len(s.plan.pins))[:len(s.plan.pins)]
	for i, p := range s.plan.pins {
		codes := s.pins[i].codes[:0]
		for _, e := range p.values {
			value, err := e.Eval(&s.scope.Env)
			if err != nil {
				return err
			}
			values := []expr.Value{value}
			if e.Type.Array && !value.IsNull() {
				values = value.Elements()
			}
			for _, v := range values {
				if code, found := s.view.axisValues[p.axis].Find(v); found && !v.IsNull() {
					codes = append(codes, code)
				}
			}
		}
		slices.Sort(codes)
		s.pins[i] = pinned{p.axis, slices.Compact(codes)}
	}
	return nil
}

func (s *scan) readSpan(p piece, span cells.Span) {
	if s.err != nil {
		return
	}
	s.read += span.To - span.From
	places := p.table.within(span.Segment, p.table.narrow(s.selected.places, span, s.pins), p.from, p.to)
	s.selected = selection{places, append(s.selected.slots[:0], make([]int32, len(places))...)}

	slots, grouped := 1, false
	for _, f := range s.factors[:len(s.plan.factors)] {
		f.narrow(&p.table.layout, span.Segment)
		if len(f.outputs) > 0 {
			slots, grouped = f.group(grouped), true
		}
	}
	if len(s.failures) > 0 {
		s.setFailedAside(span.Segment)
	}
	s.charge(s.totals.add(s.plan, span.Segment, s.selected, slots))
}
