package front

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/sqlengine/bound"
	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

// selection is the clauses of one SELECT, bound over its FROM row.
type selection struct {
	from   source
	where  []term
	items  []item
	having []*expr.Expr
	// sets is nil without GROUP BY, and holds one set for a plain one.
	sets []exprList
	// doubtful holds if the items or the sets have a problem, so that comparing
	// them would only find it again.
	itemsDoubtful, setsDoubtful bool
	arrangement
}

// item is a column of the select list.
type item struct {
	output
	value *expr.Expr
	// wider holds if it is a call of buckets.
	wider bool
}

func (s *scope) bindPlainSelect(stmt *pg.SelectStmt) query {
	sel := &selection{from: s.bindFrom(stmt.FromClause)}
	starred := slices.ContainsFunc(stmt.TargetList, func(n *pg.Node) bool { return isStar(n.GetResTarget().Val.GetColumnRef()) })
	if view, ok := sel.from.(*viewSource); ok && !starred {
		s.merged = view
	}
	s.declareWindows(stmt.WindowClause)

	failures := s.failures
	sel.items = s.bindItems(stmt.TargetList)
	sel.itemsDoubtful = s.failures != failures
	if s.series != nil {
		sel.from = s.series
	}
	sel.where = s.bindTerms(stmt.WhereClause, inWhere)

	failures = s.failures
	sel.sets = s.bindGroupBy(stmt, sel.items)
	sel.setsDoubtful = s.failures != failures
	sel.having = conditions(s.bindTerms(stmt.HavingClause, inHaving))
	sel.arrangement = s.bindArrangement(stmt, sel.items)
	if s.broken || len(sel.items) > maxColumns || !s.grow(len(sel.items)) {
		return query{}
	}
	q := s.assemble(sel)
	if sel.itemsDoubtful {
		return query{}
	}
	return q
}

// arrangeQuery applies ORDER BY and LIMIT to VALUES or to a set operation.
func (s *scope) arrangeQuery(q query, stmt *pg.SelectStmt) query {
	if q.relation == nil {
		return q
	}
	sel := &selection{}
	sel.from, s.columns = s.querySource(q, "", nil)
	sel.items = s.expandStar("", 0)
	sel.arrangement = s.bindArrangement(stmt, sel.items)
	return s.assemble(sel)
}

func (s *scope) bindItems(targets []*pg.Node) []item {
	defer s.enter(inSelect)()
	var items []item
	var aliases []string
	for _, n := range targets {
		target := n.GetResTarget()
		if ref := target.Val.GetColumnRef(); isStar(ref) {
			_, table := splitName(append([]string{""}, grammar.Name(ref.Fields[:len(ref.Fields)-1])...))
			items = append(items, s.expandStar(table, place(ref.Location))...)
		} else {
			items = append(items, s.bindItem(target))
			aliases = append(aliases, target.Name)
		}
		if len(items) > maxColumns {
			s.report(problem.New(problem.LimitExceeded, "a select list may hold at most %d columns", maxColumns), place(target.Location))
			break
		}
	}
	if len(targets) == 0 && s.outermost {
		s.report(problem.New(problem.Syntax, "the select list is empty").WithHint("name keys and measures after SELECT"), 0)
	}
	s.aliases = aliases
	return items
}

func (s *scope) bindItem(target *pg.ResTarget) item {
	open := s.bindOpen(target.Val)
	it := item{value: expr.Settle(open), output: output{name: target.Name}}
	if it.typ = it.value.Type; open.Op == expr.OpConst && open.Type.Kind == expr.Unknown {
		it.literal = open
	}
	call := target.Val.GetFuncCall()
	it.wider = call != nil && functionName(call) == "buckets"
	if time := first(it.value, s.isTime); it.name == "" && it.wider && time != nil {
		it.name = time.Name
	}
	if it.name == "" {
		it.name = grammar.ColumnName(target.Val)
	}
	return it
}

func (s *scope) expandStar(table string, position int) []item {
	switch {
	case s.broken:
	case table != "" && !s.hasTable(table):
		s.report(s.undefinedQualifier(table), position)
	case s.fromless:
		s.report(problem.New(problem.Syntax, "SELECT * needs a FROM"), position)
	}
	var items []item
	for _, c := range s.columns {
		if c.within(table) {
			items = append(items, item{output: output{name: c.name, typ: c.value.Type}, value: c.value})
		}
	}
	return items
}

// assemble turns bound clauses into operators: FROM and WHERE, grouping, HAVING,
// windows, and then the arrangement of the rows.
func (s *scope) assemble(sel *selection) query {
	groups := s.planGrouping(sel)
	shown := mapAll(sel.items, func(it item) *expr.Expr { return s.shown(it.value, groups != nil) })
	above := append(slices.Clone(shown), sel.reads()...)
	windows := s.windowsIn(above)

	var rows bound.Relation
	var width int
	if groups == nil {
		rows, width = s.buildFrom(sel, s.computedReads(above)), s.width
	} else {
		above, sel.having = mapAll(above, groups.lift), mapAll(sel.having, groups.lift)
		windows.lift(groups.lift)
		rows, width = groups.build(sel)
		rows = filter(rows, sel.having...)
	}
	rows, width, above = windows.build(rows, width, above)
	return query{
		relation: sel.arrange(rows, width, above[:len(shown)], above[len(shown):]),
		columns:  mapAll(sel.items, func(it item) output { return it.output }),
	}
}

// shown returns what to give for an item: for a measure selected as it is by the
// outermost SELECT, its rounded form.
func (s *scope) shown(value *expr.Expr, grouped bool) *expr.Expr {
	view, _ := s.viewColumn(value)
	if !s.outermost || view == nil {
		return value
	}
	twin := slices.Index(view.rounded, value.Index-view.offset)
	switch {
	case twin >= 0 && s.merged != nil:
		call := &bound.Call{Name: "round", Type: value.Type, Args: []*expr.Expr{value}}
		return s.standIn(&computed{kind: printedMeasure, call: call}, value.Position)
	case twin >= 0 && !grouped:
		return expr.NewColumn(view.offset+len(view.definition.Columns)+twin, value.Name, value.Type)
	default:
		return value
	}
}

// computedReads returns exprs, and all that the values computed from the rows read.
func (s *scope) computedReads(exprs []*expr.Expr) []*expr.Expr {
	all := slices.Clone(exprs)
	for _, c := range s.computed {
		all = append(all, c.reads()...)
	}
	return all
}
