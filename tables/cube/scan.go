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
	prefix         []int64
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

// pinned is a pin with its values' codes, ascending.
type pinned struct {
	axis  int
	codes []int64
}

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
	s.matches = nil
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

// charge tells the ask of bytes that are taken. It may end the scan.
func (s *scan) charge(bytes int) {
	s.charged += bytes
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
		for i := range p.table.stack {
			s.readRun(p, &p.table.stack[i])
		}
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

// mostSearches bounds the searches that one chunk may take.
const mostSearches = 1024

// searchPins returns the pins of a table's first axes, by which it is searched.
// They are valid until the next call.
func (s *scan) searchPins(t *table) []pinned {
	s.searched = s.searched[:0]
	searches := 1
	for _, axis := range t.axes {
		i := slices.IndexFunc(s.pins, func(p pinned) bool { return p.axis == axis })
		if i < 0 || t.chunkBits == 0 {
			break
		}
		if searches *= len(s.pins[i].codes); searches > mostSearches {
			break
		}
		s.searched = append(s.searched, s.pins[i])
	}
	return s.searched
}

func (s *scan) readRun(p piece, run *cells.Run) {
	pins := s.searchPins(p.table)
	if len(pins) == 0 {
		for span := range p.table.chunks(run, p.from, p.to) {
			s.readSpan(p, span)
		}
		return
	}
	last := p.table.chunkOf(p.to - 1)
	for chunk, more := run.Next(p.table.chunkOf(p.from)); more && chunk <= last; chunk, more = run.Next(chunk + 1) {
		s.prefix = append(slices.Grow(s.prefix[:0], 1+len(pins)), chunk)
		s.search(p, run, s.prefix, pins)
	}
}

// search reads the cells whose keys start with prefix, and go on as pins allow.
func (s *scan) search(p piece, run *cells.Run, prefix []int64, pins []pinned) {
	if len(pins) == 0 {
		s.read += searchCost
		for span := range run.Between(prefix, prefix) {
			s.readSpan(p, span)
		}
		return
	}
	for _, code := range pins[0].codes {
		s.search(p, run, append(prefix, code), pins[1:])
	}
}

func (s *scan) readSpan(p piece, span cells.Span) {
	if s.err != nil {
		return
	}
	s.read += span.To - span.From
	places := cells.Places(s.selected.places[:0], span.From, span.To)
	for _, pin := range s.pins {
		places = span.Keys[p.table.column(pin.axis)].Keep(places, pin.codes[0], pin.codes[len(pin.codes)-1])
	}
	places = p.table.within(span.Segment, places, p.from, p.to)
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
