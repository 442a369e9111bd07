package exec

import (
	"github.com/dolthub/go-mysql-server/sql"

	"straum/sqlengine/bound"
	"straum/tables/expr"
)

func (p *planner) planWindow(r *bound.Window, input sql.Node) sql.Node {
	describe := func() string {
		return "Window by (" + bound.List(r.Partition) + ") in order of (" + bound.List(r.Order) + "): " + bound.List(r.Calls)
	}
	return blocking(describe, func() ([][]expr.Value, error) {
		rows, err := p.store(input, len(r.Calls))
		if err != nil || len(rows) == 0 {
			return nil, err
		}
		return rows, p.fillWindows(r, rows)
	}, input)
}

// partition is the rows that one row's window functions may see, in the window's order.
type partition struct {
	rows [][]expr.Value
	// group numbers each row's peers. The peers numbered g are rows[starts[g]:starts[g+1]].
	group, starts []int
}

func (w *partition) groups() int { return len(w.starts) - 1 }

// windowFunction writes its result into a column of each row of a partition.
type windowFunction func(w *partition, column int) error

// fillWindows computes the last columns of rows.
func (p *planner) fillWindows(r *bound.Window, rows [][]expr.Value) error {
	keys := make([]bound.SortKey, len(r.Partition), len(r.Partition)+len(r.Order))
	for i, e := range r.Partition {
		keys[i] = bound.SortKey{Expr: e, NullsFirst: true}
	}
	keys = append(keys, r.Order...)
	table, order, err := p.sortRows(rows, keys)
	functions := make([]windowFunction, len(r.Calls))
	for i := 0; i < len(functions) && err == nil; i++ {
		functions[i], err = p.newWindowFunction(r.Calls[i], r.Order)
	}
	if err != nil {
		return err
	}
	sorted, firstColumn := permuted(rows, order), len(rows[0])-len(functions)
	var w partition
	for from := 0; from < len(sorted); from += len(w.rows) {
		w.split(table, order[from:], len(r.Partition))
		w.rows = sorted[from : from+len(w.group)]
		for i, f := range functions {
			if err := f(&w, firstColumn+i); err != nil {
				return err
			}
		}
	}
	return nil
}

// split finds the peers in the partition that order starts with.
func (w *partition) split(table *sortTable, order []int, partitionKeys int) {
	w.group, w.starts = append(w.group[:0], 0), append(w.starts[:0], 0)
	for i := 1; i < len(order) && table.compare(order[i-1], order[i], 0, partitionKeys) == 0; i++ {
		if table.compare(order[i-1], order[i], partitionKeys, len(table.orders)) != 0 {
			w.starts = append(w.starts, i)
		}
		w.group = append(w.group, len(w.starts)-1)
	}
	w.starts = append(w.starts, len(w.group))
}

func (p *planner) newWindowFunction(call bound.WindowCall, order []bound.SortKey) (windowFunction, error) {
	if rank := rankFunction(call.Name); rank != nil {
		return p.eachRow(func(w *partition, i int) (expr.Value, error) { return rank(w, i), nil }), nil
	}
	switch call.Name {
	case "ntile":
		return p.ntile(p.scalar(call.Args[0])), nil
	case "lag":
		return p.shifted(p.scalars(call.Args), -1), nil
	case "lead":
		return p.shifted(p.scalars(call.Args), +1), nil
	}
	f, err := p.newFramer(call.Frame, order)
	if err != nil {
		return nil, err
	}
	switch call.Name {
	case "first_value", "last_value", "nth_value":
		return p.fromFrame(f, p.scalars(call.Args), call.Name == "last_value"), nil
	}
	a, err := p.newAggregate(call.Call)
	return (&slidingAggregate{planner: p, aggregate: a, framer: f}).fill, err
}

func (p *planner) eachRow(value func(w *partition, i int) (expr.Value, error)) windowFunction {
	return func(w *partition, column int) (err error) {
		for i := 0; i < len(w.rows) && err == nil; i++ {
			if w.rows[i][column], err = value(w, i); err == nil {
				err = p.Meter.Step()
			}
		}
		return err
	}
}

// slidingAggregate moves one accumulator from each row's frame to the next.
type slidingAggregate struct {
	*planner
	*aggregate
	framer *framer

	// values holds the inputs for each row. The first is NULL for a row to skip.
	values []expr.Value
	// state covers the rows [from, to), and gives value.
	state    accumulator
	from, to int
	value    expr.Value
}

func (s *slidingAggregate) fill(w *partition, column int) error {
	before := s.working()
	if err := s.evaluateInputs(w.rows); err != nil {
		return err
	}
	inputBytes := s.working() - before
	defer s.Meter.Release(inputBytes)
	s.state = nil
	s.framer.begin()
	return s.eachRow(s.valueAt)(w, column)
}

func (s *slidingAggregate) evaluateInputs(rows [][]expr.Value) error {
	width := len(s.inputs)
	if err := s.Meter.Hold(len(rows) * width * expr.ValueBytes); err != nil {
		return err
	}
	s.values = append(s.values[:0], make([]expr.Value, len(rows)*width)...)
	for i, row := range rows {
		if s.filter != nil {
			if ok, err := s.filter.of(row); err != nil {
				return err
			} else if !ok.Bool() {
				continue
			}
		}
		for k, input := range s.inputs {
			var err error
			if s.values[i*width+k], err = s.keptValue(input, row); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *slidingAggregate) inputsAt(i int) []expr.Value {
	return s.values[i*len(s.inputs):][:len(s.inputs)]
}

func (s *slidingAggregate) valueAt(w *partition, i int) (expr.Value, error) {
	from, to, err := s.framer.frame(w, i)
	excludes := s.framer.Exclude != bound.ExcludeNothing
	if err != nil || s.state != nil && !excludes && from == s.from && to == s.to {
		return s.value, err
	}
	if s.state == nil || excludes || !s.slideTo(from, to) {
		s.state, s.to = s.start(), from
	}
	for s.from = from; s.to < to && err == nil; s.to++ {
		if inputs := s.inputsAt(s.to); !inputs[0].IsNull() && !s.framer.excludes(w, i, s.to) {
			err = s.state.add(inputs)
		}
		if err == nil {
			err = s.Meter.Step()
		}
	}
	if err == nil {
		s.value, err = s.state.result()
	}
	if err == nil {
		err = s.Meter.Hold(len(s.value.Str()))
	}
	return s.value, err
}

// slideTo drops the rows before a frame from the state, and reports whether it could.
func (s *slidingAggregate) slideTo(from, to int) bool {
	if from < s.from || to < s.to || from > s.to {
		return false
	}
	state, removes := s.state.(remover)
	for i := s.from; i < from; i++ {
		if v := s.inputsAt(i)[0]; !v.IsNull() && (!removes || !state.remove(v)) {
			return false
		}
	}
	return true
}
