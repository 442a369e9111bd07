package front

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/sqlengine/bound"
	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

type joinSource struct {
	extent
	left, right         source
	keepLeft, keepRight bool
	on                  []term
	// lateral is what the right side reads of the left.
	lateral captures
}

// bindRightSide returns the cross join of left with an item, and the item's names.
func (s *scope) bindRightSide(left source, visible []column, n *pg.Node) (*joinSource, []column) {
	join := &joinSource{left: left}
	var columns []column
	if n.GetRangeFunction() != nil || n.GetRangeSubselect().GetLateral() {
		s.columns = visible
		join.lateral = s.capturing(func() { join.right, columns = s.bindFromItem(n) })
		s.columns = nil
		s.joinReads = append(s.joinReads, join.lateral.args...)
	} else {
		join.right, columns = s.bindFromItem(n)
	}
	join.extent = extent{left.span().offset, left.span().width + join.right.span().width}
	// Each level of a join copies the row.
	s.broken = !s.grow(join.width) || s.broken
	for _, table := range slices.Compact(mapAll(columns, func(c column) string { return c.table })) {
		if table != "" && slices.ContainsFunc(visible, func(c column) bool { return c.table == table }) {
			s.report(problem.New(problem.DuplicateObject, "FROM names %s twice", table).WithHint("give one an alias"), grammar.Position(n))
		}
	}
	if s.broken {
		return join, nil
	}
	return join, columns
}

func (s *scope) bindJoin(node *pg.JoinExpr) (source, []column) {
	left, lefts := s.bindFromItem(node.Larg)
	join, rights := s.bindRightSide(left, lefts, node.Rarg)
	join.keepLeft = node.Jointype == pg.JoinType_JOIN_LEFT || node.Jointype == pg.JoinType_JOIN_FULL
	join.keepRight = node.Jointype == pg.JoinType_JOIN_RIGHT || node.Jointype == pg.JoinType_JOIN_FULL
	if join.keepRight && len(join.lateral.args) > 0 {
		s.report(problem.New(problem.Syntax, "the right side of a RIGHT or FULL join can't read the left"), grammar.Position(node.Rarg))
	}
	using := grammar.Name(node.UsingClause)
	if node.IsNatural {
		using = commonNames(lefts, rights)
	}
	var columns []column
	for _, name := range using {
		if merged, ok := s.joinUsing(join, name, lefts, rights); ok {
			merged.table = node.JoinUsingAlias.GetAliasname()
			columns = append(columns, merged)
		}
	}
	for _, c := range slices.Concat(lefts, rights) {
		c.qualified = c.qualified || slices.Contains(using, c.name)
		columns = append(columns, c)
	}
	s.columns = columns
	join.on = append(join.on, s.bindTerms(node.Quals, inJoin)...)
	s.columns = nil
	s.joinReads = append(s.joinReads, conditions(join.on)...)
	if node.Alias != nil {
		columns = s.named(slices.DeleteFunc(columns, func(c column) bool { return c.qualified }), "", node.Alias)
	}
	return join, columns
}

func commonNames(lefts, rights []column) []string {
	var names []string
	for _, c := range lefts {
		if !c.qualified && len(findColumns(rights, "", c.name)) > 0 {
			names = append(names, c.name)
		}
	}
	return names
}

// joinUsing joins on a name, and returns the one column that stands for both sides'.
func (s *scope) joinUsing(join *joinSource, name string, lefts, rights []column) (column, bool) {
	lefts, rights = findColumns(lefts, "", name), findColumns(rights, "", name)
	if len(lefts) != 1 || len(rights) != 1 {
		if !s.broken {
			s.report(problem.New(problem.UndefinedColumn, "USING needs exactly one column %s on each side of the join", name), 0)
		}
		s.broken = true
		return column{}, false
	}
	a, b := lefts[0].value, rights[0].value
	join.on = append(join.on, term{condition: s.call(0, "=", a, b)})
	switch t := s.commonType(a, b); {
	case join.keepLeft && join.keepRight:
		either := s.call(0, "coalesce", a, b)
		s.fullKeys = append(s.fullKeys, either)
		return column{name: name, value: either}, true
	case join.keepRight:
		return column{name: name, value: s.cast(b, t)}, true
	default:
		return column{name: name, value: s.cast(a, t)}, true
	}
}

// build hands each condition to the lowest place where it means the same.
func (j *joinSource) build(where []term) bound.Relation {
	on := j.on
	if !j.keepLeft && !j.keepRight {
		on, where = slices.Concat(on, where), nil
	}
	// A side that the join may fill with NULLs can't take WHERE, and one whose rows
	// are all kept can't take ON.
	left := slices.Concat(takeTerms(&where, j.left, !j.keepRight), takeTerms(&on, j.left, !j.keepLeft))
	right := slices.Concat(takeTerms(&where, j.right, !j.keepLeft), takeTerms(&on, j.right, !j.keepRight))
	join := &bound.Join{
		Left: j.left.build(left), LeftWidth: j.left.span().width, KeepLeft: j.keepLeft,
		Right: j.right.build(right), RightWidth: j.right.span().width, KeepRight: j.keepRight,
		Slots: j.lateral.slots, Args: mapAll(j.lateral.args, j.local),
	}
	var rest []*expr.Expr
	for _, condition := range conditions(on) {
		if a, b, ok := j.equated(condition); ok {
			join.LeftKeys = append(join.LeftKeys, j.local(a))
			join.RightKeys = append(join.RightKeys, j.right.span().local(b))
		} else {
			rest = append(rest, j.local(condition))
		}
	}
	join.Condition = expr.And(rest...)
	return j.filter(join, where)
}

// takeTerms removes and returns the terms that read one side alone, if it may have them.
func takeTerms(terms *[]term, side source, allowed bool) []term {
	var taken, kept []term
	for _, t := range *terms {
		if allowed && readsOnly(t.condition, side.span().holds) {
			taken = append(taken, t)
		} else {
			kept = append(kept, t)
		}
	}
	*terms = kept
	return taken
}

// equated returns the two sides of a condition that a hash join can use.
func (j *joinSource) equated(condition *expr.Expr) (left, right *expr.Expr, ok bool) {
	if condition.Op != expr.OpCall || condition.Name != "=" {
		return nil, nil, false
	}
	left, right = condition.Args[0], condition.Args[1]
	if !readsOnly(left, j.left.span().holds) {
		left, right = right, left
	}
	return left, right, readsOnly(left, j.left.span().holds) && readsOnly(right, j.right.span().holds)
}
