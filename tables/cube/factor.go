package cube

import (
	"slices"

	"straum/tables/cube/cells"
	"straum/tables/cube/dict"
	"straum/tables/cube/measure"
	"straum/tables/expr"
	"straum/tables/spec"
)

// An outcome is what a factor makes of one combination of codes: unseen,
// dropped, one part (the number of a tuple of outputs) plus firstPart, or the
// complement of the number of a list of parts, for the rare combination that
// matches several dim rows or fails.
const (
	unseen = iota
	dropped
	firstPart
)

const (
	// entryBytes is about what an entry of a hashIndex takes, with one of an array.
	entryBytes = 32
	// selectedBytes is what a cell takes in the selections.
	selectedBytes = 20
	// chargeEvery is how many matches a join may make between charges.
	chargeEvery = 4096
)

// failure is an error of the query's own expressions. It counts only if the
// cells that meet it turn out to have rows, and no other factor drops them.
// Their slot, and their part, is the complement of its number.
type failure struct {
	err  error
	rows int64
}

// factorScan is a factor's state in one scan.
type factorScan struct {
	*factor
	scan *scan

	// through is the first join's dim, if combinations are of its columns.
	through *dim
	// combinations has an index for each column of a combination.
	combinations []pairIndex
	// outcomes is by id, and is all unseen but at the ids in seen.
	outcomes []int32
	seen     []int32
	lists    [][]int32

	parts tupleIndex
	// slots numbers the pairs of a slot from the earlier factors and a part.
	slots pairIndex

	found []int32
	tuple []expr.Value
	keyer joinKeyer
}

func (f *factorScan) start(of *factor) {
	f.factor, f.through = of, nil
	f.parts.reset(of.outputs)
	columns := len(of.axes)
	if v := f.scan.view; of.onlyJoins && v.failedKeys == 0 && v.axisValues[of.axes[0]].Limit() >= manyValues {
		if d := v.dims[of.joins[0].Dim]; d.repeats == 0 {
			f.through, columns = d, len(of.joins[0].fields)
		}
	}
	f.combinations = slices.Grow(f.combinations[:0], columns)[:columns]
}

func (f *factorScan) reset() {
	for _, id := range f.seen {
		f.outcomes[id] = unseen
	}
	for i := range f.combinations {
		f.combinations[i].reset()
	}
	f.slots.reset()
	f.factor, f.through, f.seen, f.lists = nil, nil, f.seen[:0], nil
}

// narrow drops and repeats the selected cells as the factor says, and leaves
// each one's part in the scan's parts.
func (f *factorScan) narrow(l *layout, segment *cells.Segment) {
	s := f.scan
	ids, seenBefore := f.identify(l, segment), len(f.seen)
	places := s.selected.places[:len(ids)]
	s.parts = slices.Grow(s.parts[:0], len(ids))[:len(ids)]
	kept, done := 0, 0
	for {
		if kept, done = keepPlain(f.outcomes, ids, s.selected, s.parts, kept, done); done == len(ids) || len(f.lists) > 0 {
			break
		}
		f.learn(l, segment, ids[done], places[done])
	}
	for i := done; i < len(ids); i++ {
		f.learn(l, segment, ids[i], places[i])
	}
	if seen := len(f.seen) - seenBefore; seen > 0 {
		s.read += seen * joinCost * len(f.joins)
		s.charge(seen * (entryBytes + len(f.outputs)*expr.ValueBytes))
	}
	rest := selection{places[done:], s.selected.slots[done:]}
	s.selected, s.parts = selection{places[:kept], s.selected.slots[:kept]}, s.parts[:kept]
	if done < len(ids) {
		f.expand(ids[done:], rest)
	}
}

// keepPlain moves the cells that are not dropped, from done on, down to kept on.
// It stops at one whose outcome is unseen or a list, and returns how far it came.
func keepPlain(outcomes []int32, ids []int64, selected selection, parts []int32, kept, done int) (int, int) {
	places, slots := selected.places[:len(ids)], selected.slots[:len(ids)]
	for ; done < len(ids); done++ {
		outcome := outcomes[ids[done]]
		if outcome <= unseen {
			break
		}
		places[kept], slots[kept], parts[kept] = places[done], slots[done], outcome-firstPart
		if outcome != dropped {
			kept++
		}
	}
	return kept, done
}

// learn makes sure that the outcome of a cell's combination is known.
func (f *factorScan) learn(l *layout, segment *cells.Segment, id int64, cell int32) {
	if f.outcomes[id] == unseen {
		f.outcomes[id], f.seen = f.resolve(l, segment, int(cell)), append(f.seen, int32(id))
	}
}

// expand is keepPlain for any known outcome: it adds cells to those selected.
func (f *factorScan) expand(ids []int64, from selection) {
	s := f.scan
	out := selection{append(s.spare.places[:0], s.selected.places...), append(s.spare.slots[:0], s.selected.slots...)}
	for i, id := range ids {
		var parts []int32
		switch outcome := f.outcomes[id]; {
		case outcome >= firstPart:
			parts = []int32{outcome - firstPart}
		case outcome < 0:
			parts = f.lists[^outcome]
		}
		if short := len(out.places) + len(parts) - cap(out.places); short > 0 && s.Reserve((short+cap(out.places)/4)*selectedBytes) != nil {
			break
		}
		for _, part := range parts {
			slot := from.slots[i]
			if part < 0 {
				slot = part
			}
			out.places, out.slots, s.parts = append(out.places, from.places[i]), append(out.slots, slot), append(s.parts, part)
		}
	}
	s.selected, s.spare = out, s.selected
}

// group refines the selected cells' slots by their parts, and returns the number of slots.
func (f *factorScan) group(grouped bool) int {
	slots, parts := f.scan.selected.slots, f.scan.parts
	if !grouped && len(f.scan.failures) == 0 {
		copy(slots, parts)
		return f.parts.len()
	}
	for i, slot := range slots {
		switch {
		case slot < 0:
		case grouped:
			slots[i] = f.slots.number(slot, parts[i])
		default:
			slots[i] = parts[i]
		}
	}
	if grouped {
		return len(f.slots.pairs)
	}
	return f.parts.len()
}

// resolve evaluates the factor on one cell, and returns the outcome.
func (f *factorScan) resolve(l *layout, segment *cells.Segment, cell int) int32 {
	s := f.scan
	for _, field := range f.fields {
		origin := &s.view.def.Fields[field]
		if origin.Origin == spec.FromTime {
			s.fields[field] = s.view.timeline.start(s.firstHeld(l.firstBucket(segment, cell)))
			continue
		}
		code := segment.Keys[l.column(origin.Index)].At(cell)
		// Once no row fails, the cells of that code cancel, whatever their outcome.
		if code == dict.Failed && s.view.failedKeys > 0 {
			if f.gate {
				return dropped
			}
			// The rows might pass, so they are kept, and their own faults fail the scan.
			return firstPart + f.partOf(make([]expr.Value, len(f.outputs)))
		}
		s.fields[field] = s.view.axisValues[origin.Index].Value(code)
	}
	f.found = f.found[:0]
	f.join(f.joins)
	switch {
	case f.gate:
		return f.gateOutcome()
	case len(f.found) == 0:
		return dropped
	case len(f.found) == 1 && f.found[0] >= 0:
		return f.found[0] + firstPart
	default:
		f.lists = append(f.lists, slices.Clone(f.found))
		return ^int32(len(f.lists) - 1)
	}
}

// join evaluates the factor on each row that the remaining joins make.
func (f *factorScan) join(joins []factorJoin) {
	s := f.scan
	row := rowReader{env: &s.scope.Env}
	if len(joins) == 0 {
		f.evaluate(&row)
		return
	}
	j, d := joins[0], s.view.dims[joins[0].Dim]
	key := f.keyer.key(j.Key, &row)
	if row.fault != nil {
		f.record(s.failure(row.fault))
		return
	}
	for match := range d.matches(key, j.Kind) {
		for _, field := range j.fields {
			s.fields[field] = d.value(match, s.view.def.Fields[field].Index)
		}
		if f.join(joins[1:]); s.err != nil {
			return
		}
	}
}

func (f *factorScan) evaluate(row *rowReader) {
	if f.scan.err != nil {
		return
	}
	for _, term := range f.terms {
		if !row.read(term).Bool() && row.fault == nil {
			return
		}
	}
	f.tuple = f.tuple[:0]
	for _, output := range f.outputs {
		f.tuple = append(f.tuple, row.read(output))
	}
	switch {
	case row.fault != nil:
		f.record(f.scan.failure(row.fault))
	case len(f.outputs) == 0:
		f.record(0)
	default:
		f.record(f.partOf(f.tuple))
	}
}

// partOf numbers a tuple of outputs, and charges for the text that a new one keeps.
func (f *factorScan) partOf(tuple []expr.Value) int32 {
	if f.showsFields {
		return f.parts.add(tuple)
	}
	known, bytes := f.parts.len(), 0
	part := f.parts.number(tuple)
	if f.scan.plan.restricted != nil {
		keepLeastForms(f.parts.tuple(part), tuple)
	}
	for i, v := range tuple {
		if f.outputs[i].Op == expr.OpCall {
			bytes += len(v.Str())
		}
	}
	if bytes > 0 && int(part) == known {
		f.scan.charge(bytes)
	}
	return part
}

func (f *factorScan) record(part int32) {
	if f.found = append(f.found, part); len(f.found)%chargeEvery == 0 {
		f.scan.charge(chargeEvery * selectedBytes)
	}
}

// failure returns the part that stands for an error.
func (s *scan) failure(err error) int32 {
	s.failures = append(s.failures, failure{err: err})
	return ^int32(len(s.failures) - 1)
}

// setFailedAside moves the rows of the cells that met an error to its count.
func (s *scan) setFailedAside(segment *cells.Segment) {
	kept := selection{s.selected.places[:0], s.selected.slots[:0]}
	for i, slot := range s.selected.slots {
		if place := s.selected.places[i]; slot < 0 {
			s.failures[^slot].rows += segment.Amount(measure.Rows, int(place))
		} else {
			kept = selection{append(kept.places, place), append(kept.slots, slot)}
		}
	}
	s.selected = kept
}
