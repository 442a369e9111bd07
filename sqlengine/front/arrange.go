package front

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/sqlengine/bound"
	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

// arrangement is ORDER BY, DISTINCT, LIMIT and OFFSET, which apply in that order.
type arrangement struct {
	order []bound.SortKey
	// distinct holds the items under DISTINCT, or the expressions of DISTINCT ON.
	distinct      exprList
	count, offset *expr.Expr
	ties          bool
}

func (s *scope) bindArrangement(stmt *pg.SelectStmt, items []item) arrangement {
	defer s.enter(inOrderBy)()
	failures := s.failures
	itemOrExpr := func(n *pg.Node) *expr.Expr { return s.bindReference(n, items) }
	a := arrangement{order: s.bindOrder(stmt.SortClause, itemOrExpr), ties: stmt.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES}
	switch {
	case len(stmt.DistinctClause) == 0:
	case stmt.DistinctClause[0].GetNode() == nil:
		a.distinct = s.comparable(mapAll(items, func(it item) *expr.Expr { return it.value }))
		if key := a.firstOrderNotDistinct(); key >= 0 && s.failures == failures {
			s.report(problem.New(problem.Grouping, "under DISTINCT, ORDER BY can use only what is selected"), a.order[key].Expr.Position)
		}
	default:
		a.distinct = s.comparable(mapAll(stmt.DistinctClause, itemOrExpr))
		s.checkDistinctOn(a)
	}
	s.clause = inLimit
	if stmt.LimitCount != nil {
		a.count = s.bindCount(stmt.LimitCount)
	}
	if stmt.LimitOffset != nil {
		a.offset = s.bindCount(stmt.LimitOffset)
	}
	return a
}

// bindCount binds a number of rows.
func (s *scope) bindCount(n *pg.Node) *expr.Expr {
	e := s.bindOpen(n)
	if e.Type.Kind != expr.Unknown && (e.Type.Array || !e.Type.Kind.IsNumber()) {
		s.report(problem.New(problem.TypeMismatch, "%s must be a number, not %s", s.clause, e.Type), grammar.Position(n))
		return invalid()
	}
	return s.cast(e, bigintType)
}

func (a arrangement) firstOrderNotDistinct() int {
	return slices.IndexFunc(a.order, func(key bound.SortKey) bool { return a.distinct.index(key.Expr) < 0 })
}

func (s *scope) checkDistinctOn(a arrangement) {
	other := a.firstOrderNotDistinct()
	if other < 0 {
		return
	}
	leading := exprList(sortExprs(a.order[:other]))
	if slices.ContainsFunc(a.distinct, func(e *expr.Expr) bool { return leading.index(e) < 0 }) {
		s.report(problem.New(problem.Grouping, "ORDER BY must start with the expressions of DISTINCT ON"), a.order[other].Expr.Position)
	}
}

func (s *scope) bindOrder(nodes []*pg.Node, bind func(*pg.Node) *expr.Expr) []bound.SortKey {
	keys := mapAll(nodes, func(n *pg.Node) bound.SortKey {
		by := n.GetSortBy()
		if by.SortbyDir == pg.SortByDir_SORTBY_USING {
			s.report(unsupported("ORDER BY ... USING").WithHint("write ASC or DESC"), place(by.Location))
		}
		key := bound.SortKey{Expr: bind(by.Node), Descending: by.SortbyDir == pg.SortByDir_SORTBY_DESC}
		key.NullsFirst = by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST || key.Descending && by.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
		return key
	})
	s.comparable(sortExprs(keys))
	return keys
}

func sortExprs(keys []bound.SortKey) []*expr.Expr {
	return mapAll(keys, func(key bound.SortKey) *expr.Expr { return key.Expr })
}

// bindReference binds an item's position, an item's name, or else an expression.
func (s *scope) bindReference(n *pg.Node, items []item) *expr.Expr {
	if constant := n.GetAConst(); constant != nil {
		position := int(constant.GetIval().GetIval())
		if position >= 1 && position <= len(items) {
			return s.reuse(items[position-1].value)
		}
		if !s.broken {
			s.report(problem.New(problem.UndefinedColumn, "a constant in %s must be a position in the select list, from 1 to %d",
				s.clause, len(items)), place(constant.Location))
		}
		return invalid()
	}
	var found *expr.Expr
	name := bareName(n)
	for _, it := range items {
		if it.name != name {
			continue
		}
		if found != nil && !expr.Equal(found, it.value) {
			s.report(problem.New(problem.AmbiguousColumn, "%s names two columns of the select list", name).
				WithHint("use a position in %s", s.clause), grammar.Position(n))
		}
		found = it.value
	}
	if found == nil {
		return s.bind(n)
	}
	return s.reuse(found)
}

// reuse counts a further use of an expression that is already bound.
func (s *scope) reuse(e *expr.Expr) *expr.Expr {
	return s.attempt(e.Position, func() (*expr.Expr, error) { return e, nil })
}

// bareName returns the name that n is, or "" if it is anything else.
func bareName(n *pg.Node) string {
	if fields := n.GetColumnRef().GetFields(); len(fields) == 1 {
		return fields[0].GetString_().GetSval()
	}
	return ""
}

// reads returns the expressions that the arrangement computes for each row.
func (a arrangement) reads() []*expr.Expr { return append(sortExprs(a.order), a.distinct...) }

// arrange yields shown from the rows of input. keys are what reads gave, made to read those rows.
func (a arrangement) arrange(input bound.Relation, width int, shown, keys []*expr.Expr) bound.Relation {
	if len(keys) > 0 && !allColumns(slices.Concat(shown, keys)) {
		// Each key is computed once, and not at each comparison.
		var row exprList
		shown, keys = mapAll(shown, row.add), mapAll(keys, row.add)
		input, width = project(input, width, row), len(row)
	}
	order, distinct := slices.Clone(a.order), keys[len(a.order):]
	for i := range order {
		order[i].Expr = keys[i]
	}
	if len(order) > 0 {
		input = &bound.Sort{Input: input, Keys: order}
	}
	if len(distinct) > 0 {
		input = &bound.Distinct{Input: input, Keys: distinct}
	}
	if a.count != nil || a.offset != nil {
		limit := &bound.Limit{Input: input, Count: a.count, Offset: a.offset}
		if a.ties {
			limit.Ties = sortExprs(order)
		}
		input = limit
	}
	return project(input, width, shown)
}
