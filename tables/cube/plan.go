package cube

import (
	"slices"
	"sync"

	"straum/tables/cube/measure"
	"straum/tables/expr"
	"straum/tables/spec"
)

// plan is how a Query is read from cells, whatever they hold.
//
// The query's joins, conditions and keys are split into factors that share no
// axis. A factor is evaluated once for each combination of its axes' codes that
// the scan meets; after that a cell costs it one look-up.
type plan struct {
	shape
	readsTime bool
	pins      []pin
	factors   []*factor
	// outputs are the query's keys, then the distinct filters of its measures.
	outputs []*expr.Expr
	sources []outputSource
	// filters holds the output that filters each measure, or -1.
	filters []int
	inputs  []inputNeeds
	// omitted are the joins that the plan leaves out.
	omitted []int
	// restricted is the view, if it has a Restriction.
	restricted *spec.View
}

type inputNeeds struct {
	read  bool
	needs measure.Needs
}

// pin says that an axis equals one of some values, which read no field.
type pin struct {
	axis   int
	values []*expr.Expr
}

// factor is the part of a query that depends on some axes, or the time, alone.
type factor struct {
	axes      []int
	readsTime bool
	// fields are those of the axes and the time.
	fields []int
	joins  []factorJoin
	terms  []*expr.Expr
	// outputs are the plan's outputs at the given places.
	outputs []*expr.Expr
	places  []int
	// onlyJoins holds if the factor has one axis, which is the whole key of its
	// first join and is read nowhere else.
	onlyJoins bool
	// showsFields holds if the outputs are just the fields, so that each combination
	// of codes has a tuple of its own.
	showsFields bool
	// gate holds if the terms are a row filter's. It may share its axes with other factors.
	gate bool
}

// outputSource is the place of one of a plan's outputs among those of a factor.
type outputSource struct{ factor, output int }

type factorJoin struct {
	*spec.Join
	fields []int
}

// Prepare analyses a query on a view, for Scan and Explain.
func Prepare(v *spec.View, q Query) *Query {
	q.lean, q.full, q.wary = newPlan(v, &q, omitJoins|usePins), newPlan(v, &q, usePins), newPlan(v, &q, 0)
	q.prejoined = make([]func() *Query, len(v.Joins))
	for join := range v.Joins {
		q.prejoined[join] = sync.OnceValue(func() *Query { return preparePrejoined(v, &q, join) })
	}
	return &q
}

// preparePrejoined returns q for the view with a join done, or nil if q reads that join's key.
func preparePrejoined(v *spec.View, q *Query, join int) *Query {
	j, ok := newJoining(v, join)
	if !ok || j.keyIsReadBy(v, slices.Concat(q.Where, q.full.outputs)...) {
		return nil
	}
	prejoined := Prepare(j.apply(v), *q)
	// Faults name the axes of the view in which their rows were folded.
	prejoined.lean.restricted, prejoined.full.restricted = q.full.restricted, q.full.restricted
	return prejoined
}

// shortcuts are the ways in which a plan may save work.
type shortcuts uint8

const (
	omitJoins shortcuts = 1 << iota
	usePins
)

func newPlan(v *spec.View, q *Query, allowed shortcuts) *plan {
	p := &plan{outputs: slices.Clone(q.Keys), inputs: make([]inputNeeds, len(v.Inputs))}
	for _, m := range q.Measures {
		p.addMeasure(v, &v.Aggregates[m.Aggregate], m.Filter, len(q.Keys))
	}
	terms, pinnedAxes := p.addGates(v)
	var otherAxes []int
	for _, term := range slices.Concat(expr.Terms(v.JoinedWhere), q.Where) {
		found, exact := pinOf(v, term)
		if found == nil || allowed&usePins == 0 {
			exact = false
		} else {
			p.pins, pinnedAxes = append(p.pins, *found), append(pinnedAxes, found.axis)
		}
		if !exact {
			terms = append(terms, term)
		}
	}
	factors, omitted := factorise(v, terms, p.outputs, allowed&omitJoins == 0)
	p.factors, p.omitted = append(p.factors, factors...), omitted
	p.sources = make([]outputSource, len(p.outputs))
	for i, f := range p.factors {
		otherAxes, p.readsTime = append(otherAxes, f.axes...), p.readsTime || f.readsTime
		for output, place := range f.places {
			p.sources[place] = outputSource{i, output}
		}
	}
	p.shape = p.with(pinnedAxes, otherAxes, p.joinToDoAhead(v, q))
	return p
}

// joinToDoAhead returns the first of the plan's joins that a prejoin could spare it.
func (p *plan) joinToDoAhead(v *spec.View, q *Query) int {
	for join := range v.Joins {
		if j, ok := newJoining(v, join); ok && !slices.Contains(p.omitted, join) && !j.keyIsReadBy(v, slices.Concat(q.Where, p.outputs)...) {
			return join
		}
	}
	return noJoin
}

func (p *plan) addMeasure(v *spec.View, a *spec.Aggregate, filter *expr.Expr, keys int) {
	input := &p.inputs[a.Input]
	input.read, input.needs = true, input.needs|measure.NeedsOf(a)
	p.values, p.lists = p.values || needsValues(v, a), p.lists || input.needs&measure.NeedValues != 0
	p.merges = p.merges || a.Distinct || a.Function == spec.Mode

	filter = expr.And(slices.Concat(expr.Terms(a.JoinedFilter), expr.Terms(filter))...)
	if filter == nil {
		p.filters = append(p.filters, -1)
		return
	}
	place := slices.IndexFunc(p.outputs[keys:], func(e *expr.Expr) bool { return expr.Equal(e, filter) })
	if place < 0 {
		place, p.outputs = len(p.outputs)-keys, append(p.outputs, filter)
	}
	p.filters = append(p.filters, keys+place)
}

// needsValues reports whether an aggregate is computed from whole lists of values.
func needsValues(v *spec.View, a *spec.Aggregate) bool {
	return measure.NeedsOf(a)&measure.NeedValues != 0 && !measure.IsExtreme(a, v.Inputs[a.Input].Value.Type)
}

// untrimmed returns the plan as it reads only tables with whole lists.
func (p *plan) untrimmed() *plan {
	whole := *p
	whole.values, whole.name = true, p.name+" untrimmed"
	return &whole
}

// pinOf returns the pin that a condition implies, if any, and whether the scan
// applies that pin so exactly that the condition can be dropped.
func pinOf(v *spec.View, term *expr.Expr) (found *pin, exact bool) {
	if term.Op != expr.OpCall || term.Name != "=" && term.Name != "in" && term.Name != "= any" {
		return nil, false
	}
	column, values := term.Args[0], term.Args[1:]
	if term.Name == "=" && !readsField(column) {
		column, values = term.Args[1], term.Args[:1]
	}
	if column.Name == "cast" && column.Op == expr.OpCall && column.Type.Kind == expr.Text && column.Args[0].Type.Kind == expr.Varchar {
		column = column.Args[0]
	}
	if !findable(v, column) || slices.ContainsFunc(values, readsField) {
		return nil, false
	}
	return &pin{v.Fields[column.Index].Index, values}, term.Name == "="
}

// findable reports whether e is an axis whose dictionary finds every value that
// equals one of its own. A numeric, for one, may come at any scale.
func findable(v *spec.View, e *expr.Expr) bool {
	return e.Op == expr.OpColumn && v.Fields[e.Index].Origin == spec.FromAxis &&
		e.Type.Kind != expr.Numeric && measure.HasOneForm(e.Type)
}

func readsField(e *expr.Expr) bool { return len(fieldsOf(e)) > 0 }

func fieldsOf(exprs ...*expr.Expr) []int {
	var fields []int
	for _, e := range exprs {
		fields = append(fields, e.Columns()...)
	}
	return fields
}
