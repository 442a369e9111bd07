package spec

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

// bindFrom binds FROM and WHERE, and sets the scope of the select list.
func (b *binder) bindFrom() {
	b.scope = new(scope)
	for _, n := range b.def.query.GetFromClause() {
		b.scope = b.beside(b.scope, b.bindFromItem(n))
	}
	b.bindConditions(b.def.query.GetWhereClause(), b.scope)
}

func (b *binder) bindFromItem(n *pg.Node) *scope {
	join := n.GetJoinExpr()
	if join == nil {
		return b.addRelation(n.GetRangeVar(), InnerJoin)
	}
	left, right := b.bindFromItem(join.GetLarg()), b.bindFromItem(join.GetRarg())
	both := b.beside(left, right)
	kept, optional := left, right
	if join.GetJointype() == pg.JoinType_JOIN_RIGHT {
		kept, optional = right, left
	}
	using := b.bindUsing(join, both, kept, optional)
	if join.GetJointype() == pg.JoinType_JOIN_INNER {
		b.conditions = append(b.conditions, using...)
		b.bindConditions(join.GetQuals(), both)
	} else {
		dim := optional.tables[0]
		dim.kind, dim.on = LeftJoin, slices.Concat(using, b.bindTerms(join.GetQuals(), both))
	}
	return both
}

// addRelation extends the joined row by a table, and returns the table's scope.
func (b *binder) addRelation(table *pg.RangeVar, kind JoinKind) *scope {
	r := &relation{name: tableName(table), alias: aliasOf(table), at: positionOf(table), kind: kind}
	columns, renamed := b.catalog.Tables[r.name], grammar.Name(table.GetAlias().GetColnames())
	if len(renamed) > len(columns) {
		b.Add(problem.New(problem.UndefinedColumn, "%s has %d columns, and its alias names %d", r.name, len(columns), len(renamed)).
			WithHint("remove the names that are left over").At(r.at))
	}
	for i, column := range columns {
		name, t := column.Name, column.Type
		if i < len(renamed) {
			name = renamed[i]
		}
		if column.Opaque {
			t = everyRow.Type
		}
		value := expr.NewColumn(len(b.joined), identifier(r.alias)+"."+identifier(name), t)
		r.columns = append(r.columns, namedColumn{name: name, value: value, unsupported: column.Unsupported, opaque: column.Opaque, needsCast: column.NeedsCast})
		b.joined = append(b.joined, joinedColumn{CatalogColumn: column, relation: len(b.relations)})
	}
	b.relations = append(b.relations, r)
	return &scope{tables: []*relation{r}, columns: r.columns}
}

// beside returns a scope that sees two others.
func (b *binder) beside(left, right *scope) *scope {
	for _, table := range right.tables {
		if slices.ContainsFunc(left.tables, func(other *relation) bool { return other.alias == table.alias }) {
			b.Add(problem.New(problem.DuplicateObject, "two tables are called %s", identifier(table.alias)).
				WithHint("give this one another name with AS").At(table.at))
		}
	}
	return &scope{tables: slices.Concat(left.tables, right.tables), columns: slices.Concat(left.columns, right.columns)}
}

// bindUsing returns the equalities of USING or NATURAL, and merges their columns in both.
func (b *binder) bindUsing(join *pg.JoinExpr, both, kept, optional *scope) []*expr.Expr {
	names := grammar.Name(join.GetUsingClause())
	if join.GetIsNatural() {
		for _, column := range kept.columns {
			if len(columnsNamed(optional.columns, column.name)) > 0 {
				names = append(names, column.name)
			}
		}
	}
	var equalities []*expr.Expr
	for _, name := range names {
		equality, merged, err := equateColumns(name, kept, optional)
		if err != nil {
			b.at(join.GetRarg(), err)
			continue
		}
		equality.Position = grammar.Position(join.GetRarg())
		equalities = append(equalities, equality)
		both.columns = slices.DeleteFunc(both.columns, func(c namedColumn) bool { return c.name == name })
		both.columns = append(both.columns, namedColumn{name: name, value: merged})
	}
	return equalities
}

func equateColumns(name string, kept, optional *scope) (equality, merged *expr.Expr, err error) {
	var sides []*expr.Expr
	for _, side := range []*scope{kept, optional} {
		column, failure := side.find([]string{name})
		if failure == nil {
			failure = column.unreadable(asValue)
		}
		if failure != nil {
			return nil, nil, failure
		}
		sides = append(sides, column.value)
	}
	if equality, err = expr.Call("=", sides...); err != nil {
		return nil, nil, err
	}
	common, err := expr.CommonType(sides...)
	if err != nil || common.Kind == sides[0].Type.Kind {
		return equality, sides[0], err
	}
	merged, err = expr.Cast(sides[0], common)
	return equality, merged, err
}

// bindConditions binds WHERE, or the ON of an inner join.
func (b *binder) bindConditions(n *pg.Node, s *scope) {
	for _, term := range andTerms(n) {
		if link, kind, ok := semiJoinOf(term); ok {
			b.bindSubquery(link, kind, s)
		} else {
			b.conditions = append(b.conditions, b.bindTerms(term, s)...)
		}
	}
}

func (b *binder) bindTerms(n *pg.Node, s *scope) []*expr.Expr {
	var terms []*expr.Expr
	for _, term := range andTerms(n) {
		e, err := b.in(s).Condition(term)
		b.at(term, err)
		terms = append(terms, expr.Terms(e)...)
	}
	return terms
}

func (b *binder) bindSubquery(link *pg.SubLink, kind JoinKind, outer *scope) {
	subquery := link.GetSubselect().GetSelectStmt()
	inner := b.addRelation(subquery.GetFromClause()[0].GetRangeVar(), kind)
	inner.outer = outer
	dim := inner.tables[0]
	dim.on = b.bindTerms(subquery.GetWhereClause(), inner)

	tested := link.GetTestexpr()
	if tested == nil {
		return
	}
	selected := subquery.GetTargetList()[0].GetResTarget().GetVal()
	left, leftErr := b.in(outer).Bind(tested)
	right, rightErr := b.in(inner).Bind(selected)
	b.at(tested, leftErr)
	b.at(selected, rightErr)
	if leftErr == nil && rightErr == nil {
		equality, err := expr.Call("=", left, right)
		b.at(tested, err)
		dim.on = append(dim.on, expr.Terms(equality)...)
	}
}
