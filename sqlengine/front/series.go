package front

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/sqlengine/bound"
	"straum/sqlengine/system"
	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

func (s *scope) bindFunctionSource(node *pg.RangeFunction) (source, []column) {
	function := node.Functions[0].GetList().GetItems()[0]
	call := function.GetFuncCall()
	var name string
	if call != nil && len(node.Functions) == 1 && len(node.Coldeflist) == 0 {
		name = functionName(call)
	}
	var q query
	if _, isScalar := system.FindFunction(name); isScalar {
		q = s.bindScalarSource(function, name)
	} else if name == "generate_series" {
		q = s.bindSeries(call)
	} else {
		s.report(unsupported(grammar.ColumnName(function)+"() in FROM").
			WithHint("FROM takes views, subqueries and generate_series"), grammar.Position(function))
	}
	if q.relation == nil {
		return s.querySource(q, "", nil)
	}
	if node.Alias != nil {
		q.columns[0].name = node.Alias.Aliasname
	}
	if node.Ordinality {
		number := bound.WindowCall{Call: &bound.Call{Name: "row_number", Type: bigintType}}
		q.relation = &bound.Window{Input: q.relation, Calls: []bound.WindowCall{number}}
		q.columns = append(q.columns, output{name: "ordinality", typ: bigintType})
	}
	return s.querySource(q, name, node.Alias)
}

// resolveSeries makes a generate_series in the select list the source of the rows.
func (s *scope) resolveSeries(call *pg.FuncCall) (*expr.Expr, error) {
	if !s.fromless || s.series != nil || s.clause != inSelect {
		return nil, unsupported("generate_series in this place").WithHint("move it to FROM")
	}
	var columns []column
	if s.series, columns = s.querySource(s.bindSeries(call), "", nil); len(columns) == 0 {
		return invalid(), nil
	}
	return columns[0].value, nil
}

func (s *scope) bindSeries(call *pg.FuncCall) query {
	failures := s.failures
	inner := s.child()
	inner.clause = inFrom
	args := mapAll(call.Args, inner.bindOpen)
	if s.failures != failures {
		return query{}
	}
	t, step, ok := seriesTypes(args)
	if !ok {
		s.report(problem.New(problem.UndefinedFunction, "generate_series takes two or three numbers, or two times and an interval"), place(call.Location))
		return query{}
	}
	if len(args) == 2 {
		args = append(args, expr.NewConst(expr.NewInt(1), integerType))
	}
	series := &bound.Series{Start: s.cast(args[0], t), Stop: s.cast(args[1], t), Step: s.cast(args[2], step)}
	series.Next = s.call(place(call.Location), "+", expr.NewColumn(0, "value", t), expr.NewColumn(1, "step", step))
	return query{relation: series, columns: []output{{name: "generate_series", typ: t}}}
}

// seriesTypes picks the types of the values and of the step, as PostgreSQL's overloads do.
func seriesTypes(args []*expr.Expr) (value, step expr.Type, ok bool) {
	if len(args) < 2 || len(args) > 3 || slices.ContainsFunc(args, func(e *expr.Expr) bool { return e.Type.Array }) {
		return value, step, false
	}
	kinds := mapAll(args, func(e *expr.Expr) expr.Kind { return e.Type.Kind })
	all := func(kinds []expr.Kind, is func(expr.Kind) bool) bool {
		return !slices.ContainsFunc(kinds, func(k expr.Kind) bool { return k != expr.Unknown && !is(k) })
	}
	if len(kinds) == 3 && all(kinds[:2], expr.Kind.IsTime) && (kinds[2] == expr.Interval || kinds[2] == expr.Unknown) {
		if slices.Contains(kinds, expr.Timestamp) && !slices.Contains(kinds, expr.TimestampTZ) {
			return expr.Type{Kind: expr.Timestamp}, spanType, true
		}
		return instantType, spanType, true
	}
	value = expr.Type{Kind: max(expr.Int4, slices.Max(kinds))}
	return value, value, all(kinds, func(k expr.Kind) bool { return k.IsInteger() || k == expr.Numeric })
}
