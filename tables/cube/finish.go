package cube

import (
	"slices"

	"straum/tables/cube/dict"
	"straum/tables/cube/measure"
	"straum/tables/cube/tally"
	"straum/tables/expr"
)

// finisher is the scratch space in which slots become groups. A group is one
// slot, or several that differ only in which measures' filters they pass.
type finisher struct {
	// outputs holds the plan's outputs for each slot that has rows, in the order
	// in which order first lists them.
	outputs []expr.Value
	order   []finishedSlot
	sorting sorting
	passing []int32
	totals  measure.Totals
	faults  tally.Sum
}

type finishedSlot struct {
	slot int32
	// row is the slot's place among the finisher's outputs.
	row int32
}

func (f *finisher) reset() {
	clear(f.outputs)
	f.outputs, f.order = f.outputs[:0], f.order[:0]
	f.totals.Reset(expr.Type{}, nil, 0)
	f.faults.Reset()
	f.sorting.distinct.reset(nil)
}

// groupsBetweenCharges is how often finishing lets the ask be ended.
const groupsBetweenCharges = 256

// finish computes the groups from the slots' totals.
func (s *scan) finish(q *Query) (Groups, error) {
	if err := s.firstFault(); err != nil {
		return Groups{}, err
	}
	width := len(q.Keys) + len(q.Measures)
	if err := s.Reserve(s.totals.slots * (width + len(s.plan.outputs)) * valueBytes); err != nil {
		return Groups{}, err
	}
	f := &s.finisher
	f.totals.Limit(s)
	s.listSlots()
	s.sortSlots(len(q.Keys))

	groups := Groups{Width: width, Values: make([]expr.Value, 0, max(len(f.order), 1)*width)}
	for rest := f.order; len(rest) > 0 || len(q.Keys) == 0 && groups.Len == 0; groups.Len++ {
		n := min(1, len(rest))
		for len(s.plan.outputs) > len(q.Keys) && n < len(rest) && s.compareKeys(rest[0], rest[n], len(q.Keys)) == 0 {
			n++
		}
		if len(q.Keys) > 0 {
			groups.Values = append(groups.Values, s.outputsOf(rest[0])[:len(q.Keys)]...)
		}
		for i, m := range q.Measures {
			result, err := s.result(m, s.plan.filters[i], rest[:n])
			if err != nil {
				return Groups{}, err
			}
			groups.Values = append(groups.Values, result)
		}
		if rest = rest[n:]; groups.Len%groupsBetweenCharges == groupsBetweenCharges-1 && s.Reserve(0) != nil {
			return Groups{}, s.err
		}
	}
	return groups, nil
}

// firstFault returns an error that some row read raises, in the view's
// expressions or in the query's.
func (s *scan) firstFault() error {
	// Cells that cancel may have met one error under different combinations.
	rows := map[string]int64{}
	for _, failure := range s.failures {
		rows[failure.err.Error()] += failure.rows
	}
	for _, failure := range s.failures {
		if rows[failure.err.Error()] > 0 {
			return failure.err
		}
	}
	lists := s.totals.list(measure.Faults)
	for slot := range lists.last {
		s.addFaults(lists, int32(slot))
	}
	return s.takeFault(s.view.faultValues)
}

// inputFault returns an error that a guarded input raises on the rows of some slots.
func (s *scan) inputFault(input int, slots []int32) error {
	lists := s.totals.list(measure.FaultsOf(input))
	for _, slot := range slots {
		s.addFaults(lists, slot)
	}
	return s.takeFault(s.view.inputValues[input])
}

func (s *scan) addFaults(lists *listTotals, slot int32) {
	for list := range lists.of(slot) {
		s.finisher.faults.Add(list)
	}
}

// takeFault returns one of the faults added that have not cancelled, and forgets them.
func (s *scan) takeFault(values *dict.Version) error {
	sum := &s.finisher.faults
	if sum.Empty() {
		return nil
	}
	defer sum.Reset()
	faults, err := sum.Merged()
	if err != nil || faults.Len() == 0 {
		return err
	}
	return faultOf(values.Value(faults.Value(0)), s.view.def.Name)
}

// listSlots lists the slots that have rows, with their outputs.
func (s *scan) listSlots() {
	f := &s.finisher
	for slot, rows := range s.totals.lane(measure.Rows).bySlot {
		if rows > 0 {
			f.order = append(f.order, finishedSlot{int32(slot), int32(len(f.order))})
			f.outputs = append(f.outputs, make([]expr.Value, len(s.plan.outputs))...)
			s.decode(int32(slot), s.outputsOf(f.order[len(f.order)-1]))
		}
	}
}

func (s *scan) outputsOf(f finishedSlot) []expr.Value {
	width := len(s.plan.outputs)
	return s.finisher.outputs[int(f.row)*width:][:width]
}

// decode fills outputs with a slot's, undoing the factors' numbering from the last.
func (s *scan) decode(slot int32, outputs []expr.Value) {
	for _, f := range slices.Backward(s.factors[:len(s.plan.factors)]) {
		if len(f.outputs) == 0 {
			return
		}
		part := slot
		if len(f.slots.pairs) > 0 {
			slot, part = f.slots.pairs[slot][0], f.slots.pairs[slot][1]
		}
		for i, v := range f.parts.tuple(part) {
			outputs[f.places[i]] = v
		}
	}
}

// result computes a measure over those of a group's slots that pass its filter.
func (s *scan) result(m Measure, filter int, group []finishedSlot) (expr.Value, error) {
	f := &s.finisher
	f.passing = f.passing[:0]
	for _, member := range group {
		if filter < 0 || s.outputsOf(member)[filter].Bool() {
			f.passing = append(f.passing, member.slot)
		}
	}
	aggregate := &s.view.def.Aggregates[m.Aggregate]
	input, needs := aggregate.Input, measure.NeedsOf(aggregate)
	if aggregate.JoinedFilter != nil {
		if err := s.inputFault(input, f.passing); err != nil {
			return expr.Value{}, err
		}
	}
	f.totals.Reset(s.view.def.Inputs[input].Value.Type, s.view.inputValues[input], s.totals.rows(f.passing...))
	for i := range s.totals.lanes {
		if lane := &s.totals.lanes[i]; measure.InputOf(lane.id) == input && needs.Lane(lane.id) {
			f.totals.SetLane(lane.id, lane.sum(f.passing...))
		}
	}
	for i := range s.totals.lists {
		lists := &s.totals.lists[i]
		if measure.InputOf(lists.id) != input || !needs.List(lists.id) {
			continue
		}
		for _, slot := range f.passing {
			for list := range lists.of(slot) {
				f.totals.AddList(lists.id, list)
			}
		}
	}
	return f.totals.Result(aggregate, m.Printed)
}
