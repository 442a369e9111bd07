package front

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

// bindGroupBy returns the grouping sets that GROUP BY spells out.
func (s *scope) bindGroupBy(stmt *pg.SelectStmt, items []item) []exprList {
	if len(stmt.GroupClause) == 0 {
		return nil
	}
	defer s.enter(inGroupBy)()
	sets := []exprList{nil}
	for _, n := range stmt.GroupClause {
		sets = s.crossSets(sets, s.bindGroupElement(n, items))
	}
	if !stmt.GroupDistinct {
		return sets
	}
	var distinct []exprList
	for _, set := range sets {
		intern(&distinct, set, func(a, b exprList) bool {
			return len(a) == len(b) && !slices.ContainsFunc(a, func(key *expr.Expr) bool { return b.index(key) < 0 })
		})
	}
	return distinct
}

// crossSets returns the union of each set of a with each of b.
func (s *scope) crossSets(a, b []exprList) []exprList {
	if len(a)*len(b) > maxGroupingSets {
		s.report(problem.New(problem.LimitExceeded, "GROUP BY may make at most %d grouping sets", maxGroupingSets), 0)
		return a
	}
	var sets []exprList
	for _, x := range a {
		for _, y := range b {
			if !s.grow(len(x) + len(y)) {
				return a
			}
			set := slices.Clone(x)
			for _, key := range y {
				intern(&set, key, expr.Equal)
			}
			sets = append(sets, set)
		}
	}
	return sets
}

func (s *scope) bindGroupElement(n *pg.Node, items []item) []exprList {
	set := n.GetGroupingSet()
	if set == nil {
		return []exprList{s.bindGroupKeys(n, items)}
	}
	sets := []exprList{nil}
	switch set.Kind {
	case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
		for _, part := range set.Content {
			sets = append(s.crossSets(sets[:1], []exprList{s.bindGroupKeys(part, items)}), sets...)
		}
	case pg.GroupingSetKind_GROUPING_SET_CUBE:
		for _, part := range set.Content {
			sets = s.crossSets(sets, []exprList{s.bindGroupKeys(part, items), nil})
		}
	case pg.GroupingSetKind_GROUPING_SET_SETS:
		sets = slices.Concat(mapAll(set.Content, func(part *pg.Node) []exprList { return s.bindGroupElement(part, items) })...)
	default:
	}
	return sets
}

// bindGroupKeys binds a key, or a list of them in parentheses.
func (s *scope) bindGroupKeys(n *pg.Node, items []item) exprList {
	if row := n.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		return slices.Concat(mapAll(row.Args, func(arg *pg.Node) exprList { return s.bindGroupKeys(arg, items) })...)
	}
	key := s.bindGroupKey(n, items)
	if value := first(key, s.isComputed); value != nil {
		s.report(problem.New(problem.Grouping, "%s can't stand in GROUP BY", value.Name), grammar.Position(n))
		return nil
	}
	if measure := first(key, s.isMeasure); measure != nil && s.merged != nil {
		s.report(problem.New(problem.Grouping, "%s is a measure, so it can't stand in GROUP BY", measure.Name).
			WithHint("GROUP BY lists the selected keys"), grammar.Position(n))
		return nil
	}
	return s.comparable(exprList{key})
}

// bindGroupKey prefers a column of FROM to an item of the same name, as PostgreSQL
// does. Where a wider bucket is selected in place of the time, the time's name means that.
func (s *scope) bindGroupKey(n *pg.Node, items []item) *expr.Expr {
	if n.GetColumnRef() == nil || bareName(n) != "" && len(s.find("", bareName(n))) == 0 {
		return s.bindReference(n, items)
	}
	key := s.bind(n)
	wider := slices.IndexFunc(items, func(it item) bool {
		return it.wider && first(it.value, func(e *expr.Expr) bool { return expr.Equal(e, key) }) != nil
	})
	if wider >= 0 && s.isTime(key) && !slices.ContainsFunc(items, func(it item) bool { return expr.Equal(it.value, key) }) {
		return items[wider].value
	}
	return key
}
