package front

import (
	"slices"

	"straum/sqlengine/bound"
	"straum/tables/cube"
	"straum/tables/expr"
	"straum/tables/spec"
)

// scanNodes is about what a prepared query weighs, in expressions.
const scanNodes = 32

// scan returns the groups of the view's cells. Its arguments read the FROM row.
func (v *viewSource) scan(terms []term, keys []*expr.Expr, measures []cube.Measure) *bound.Scan {
	scan := &bound.Scan{View: v.table}
	scan.TimeField = slices.IndexFunc(v.definition.Fields, func(f spec.Field) bool { return f.Origin == spec.FromTime })
	var where, filters []*expr.Expr
	for _, condition := range conditions(terms) {
		if c, ok := comparisonWith(condition, v.isTime); ok && c.Operator != "<>" {
			scan.Bounds = append(scan.Bounds, c)
		} else {
			where = append(where, condition)
		}
	}
	query := cube.Query{Where: mapAll(where, v.fields), Keys: mapAll(keys, v.fields)}
	for _, m := range measures {
		if m.Filter != nil {
			filters = append(filters, m.Filter)
		}
		m.Filter = v.fields(m.Filter)
		query.Measures = append(query.Measures, m)
	}
	var timed exprList
	for _, e := range slices.Concat(where, keys, filters, v.watched) {
		v.scope.weigh(e)
		if first(e, v.isTime) != nil {
			timed.add(v.fields(e))
			scan.Comparisons = append(scan.Comparisons, v.comparisonsIn(e)...)
		}
	}
	if v.scope.grow(scanNodes+len(measures)) && v.scope.failures == 0 {
		scan.Query = cube.Prepare(v.definition, query)
		if scan.Timed = timed; !allColumns(timed) {
			scan.Steps = expr.NewSteps(scan.TimeField, timed...)
		}
	}
	return scan
}

// comparisonsIn returns the comparisons with the time that e makes, at any depth.
func (v *viewSource) comparisonsIn(e *expr.Expr) []bound.Comparison {
	timeColumn := first(e, v.isTime)
	// A timestamp that meets a timestamptz, such as now(), is cast to one.
	isTime := func(e *expr.Expr) bool {
		return v.isTime(e) || e.Op == expr.OpCall && e.Name == "cast" && e.Type.Kind == expr.TimestampTZ && v.isTime(e.Args[0])
	}
	var all []bound.Comparison
	e.Walk(func(node *expr.Expr) bool {
		c, ok := comparisonWith(node, isTime)
		if ok {
			c.Value = v.scope.cast(c.Value, timeColumn.Type)
			all = append(all, c)
		}
		return !ok
	})
	return all
}

// declareRange records the bucket bounds among terms, to be checked before anything runs.
func (v *viewSource) declareRange(terms []term) {
	r := bound.Range{Width: v.edge}
	for _, t := range terms {
		c, ok := comparisonWith(t.condition, v.isTime)
		if !ok || !t.bareParam || c.Value.Op != expr.OpParam {
			continue
		}
		r.Time = first(t.condition, v.isTime).Name
		switch c.Operator {
		case ">=":
			r.Starts = append(r.Starts, c.Value.Index)
		case "<":
			r.Ends = append(r.Ends, c.Value.Index)
		}
	}
	if len(r.Starts)+len(r.Ends) > 0 {
		v.scope.statement.Ranges = append(v.scope.statement.Ranges, r)
	}
}
