package cube

import (
	"slices"

	"straum/tables/cube/measure"
	"straum/tables/cube/radix"
	"straum/tables/cube/tally"
	"straum/tables/expr"
)

// finisher is the scratch space in which slots become groups. A group is one
// slot, or several whose keys are equal.
type finisher struct {
	// A row is a slot that has facts. slots is by row, and parts by factor and then by row.
	slots []int32
	parts [][]int32
	// earlier has each row's slot as the factors before some factor numbered it.
	earlier []int32
	// order has the rows as its payloads. The i'th group is order[starts[i]:starts[i+1]].
	order   []radix.Item
	starts  []int32
	sorting sorting

	// These serve one measure at a time.
	lanes   []*laneTotals
	lists   []*listTotals
	passing []int32
	totals  measure.Totals
	faults  tally.Sum
}

func (f *finisher) reset() {
	f.totals.Start(expr.Type{}, nil)
	f.faults.Reset()
}

const (
	// groupsAtOnce stay in the nearest cache, and the ask can be ended between them.
	groupsAtOnce = 128
	// rowBytes is about what a row takes in a finisher.
	rowBytes = 64
)

// finish computes the groups from the slots' totals.
func (s *scan) finish(q *Query) (Groups, error) {
	if err := s.firstFault(); err != nil {
		return Groups{}, err
	}
	keys, width := len(q.Keys), len(q.Keys)+len(q.Measures)
	if err := s.Reserve(s.totals.slots * rowBytes); err != nil {
		return Groups{}, err
	}
	f := &s.finisher
	f.totals.Limit(s)
	s.listRows()
	s.sortRows(keys)
	f.findGroups(keys == 0)

	groups := Groups{Len: len(f.starts) - 1, Width: width}
	if groups.Len == 0 {
		return groups, nil
	}
	if s.report(groups.Len * width * expr.ValueBytes); s.err != nil {
		return Groups{}, s.err
	}
	groups.Values = make([]expr.Value, groups.Len*width)
	for first := 0; first < groups.Len; first += groupsAtOnce {
		if err := s.fill(q, groups.Values[first*width:], f.starts[first:min(first+groupsAtOnce+1, len(f.starts))]); err != nil {
			return Groups{}, err
		}
	}
	return groups, nil
}

// fill computes the groups that lie between some starts, a column at a time.
func (s *scan) fill(q *Query, dst []expr.Value, starts []int32) error {
	keys, width := len(q.Keys), len(q.Keys)+len(q.Measures)
	for group, start := range starts[:len(starts)-1] {
		for key := range keys {
			dst[group*width+key] = s.output(key, s.finisher.order[start])
		}
	}
	for i, m := range q.Measures {
		if err := s.compute(m, s.plan.filters[i], starts, dst[keys+i:], width); err != nil {
			return err
		}
	}
	return s.Reserve(0)
}

// listRows lists the slots that have facts, and finds their parts by undoing the
// factors' numbering from the last.
func (s *scan) listRows() {
	f := &s.finisher
	f.slots, f.order = f.slots[:0], f.order[:0]
	for slot, rows := range s.totals.lane(measure.Rows).bySlot {
		if rows > 0 {
			f.slots, f.order = append(f.slots, int32(slot)), append(f.order, radix.Item{Payload: int64(len(f.order))})
		}
	}
	factors := s.factors[:len(s.plan.factors)]
	f.parts = slices.Grow(f.parts[:0], len(factors))[:len(factors)]
	numbers := f.slots
	for i := len(factors) - 1; i >= 0 && len(factors[i].outputs) > 0; i-- {
		f.parts[i] = append(f.parts[i][:0], numbers...)
		if pairs := factors[i].slots.pairs; len(pairs) > 0 {
			f.earlier = append(f.earlier[:0], numbers...)
			numbers = f.earlier
			for row, number := range numbers {
				numbers[row], f.parts[i][row] = pairs[number][0], pairs[number][1]
			}
		}
	}
}

// findGroups fills starts. If atLeastOne, there is a group even with no rows.
func (f *finisher) findGroups(atLeastOne bool) {
	f.starts = append(f.starts[:0], 0)
	for i := 1; i < len(f.order); i++ {
		if f.order[i].Key != f.order[i-1].Key {
			f.starts = append(f.starts, int32(i))
		}
	}
	if len(f.order) > 0 || atLeastOne {
		f.starts = append(f.starts, int32(len(f.order)))
	}
}

// output returns one of the plan's outputs for a row.
func (s *scan) output(place int, row radix.Item) expr.Value {
	source := s.plan.sources[place]
	return s.factors[source.factor].parts.tuple(s.finisher.parts[source.factor][row.Payload])[source.output]
}

// compute puts a measure of each group, over its slots that pass the filter, in
// every stride'th place of dst.
func (s *scan) compute(m Measure, filter int, starts []int32, dst []expr.Value, stride int) (err error) {
	f, aggregate := &s.finisher, &s.view.def.Aggregates[m.Aggregate]
	if aggregate.JoinedFilter != nil {
		// Making this list later would move the others.
		s.totals.list(measure.FaultsOf(aggregate.Input))
	}
	rows := s.totals.lane(measure.Rows)
	f.lanes, f.lists = s.totals.neededBy(aggregate, f.lanes[:0], f.lists[:0])
	f.totals.Start(s.view.def.Inputs[aggregate.Input].Value.Type, s.view.inputValues[aggregate.Input])
	for group, end := range starts[1:] {
		f.passing = f.passing[:0]
		for _, row := range f.order[starts[group]:end] {
			if filter < 0 || s.output(filter, row).Bool() {
				f.passing = append(f.passing, f.slots[row.Payload])
			}
		}
		if aggregate.JoinedFilter != nil {
			if err := s.inputFault(aggregate.Input, f.passing); err != nil {
				return err
			}
		}
		f.gatherTotals(rows)
		if dst[group*stride], err = f.totals.Result(aggregate, m.Printed); err != nil {
			return err
		}
	}
	return nil
}

// gatherTotals sets totals to the sum of the passing slots.
func (f *finisher) gatherTotals(rows *laneTotals) {
	f.totals.Reset(rows.sum(f.passing...))
	for _, lane := range f.lanes {
		f.totals.SetLane(lane.id, lane.sum(f.passing...))
	}
	for _, lists := range f.lists {
		for _, slot := range f.passing {
			for list := range lists.of(slot) {
				f.totals.AddList(lists.id, list)
			}
		}
	}
}
