package front

import (
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/sqlengine/bound"
	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

// query is a bound SELECT. If a problem left its columns unknown, it has no relation.
type query struct {
	relation bound.Relation
	columns  []output
}

// output is a column of a query.
type output struct {
	name string
	typ  expr.Type
	// literal is its value if that is a quoted literal or NULL, to which a set
	// operation may give another type than text.
	literal *expr.Expr
}

func (q query) values() []*expr.Expr {
	values := make([]*expr.Expr, len(q.columns))
	for i, c := range q.columns {
		values[i] = expr.NewColumn(i, c.name, c.typ)
	}
	return values
}

// cte is a query that WITH names.
type cte struct {
	query
	// correlated holds if it reads a row of an outer SELECT.
	correlated bool
}

// bindSelect binds any form of SELECT in s, which must be new.
func (s *scope) bindSelect(stmt *pg.SelectStmt) query {
	switch {
	case !s.grow(1):
		return query{}
	case stmt.IntoClause != nil:
		s.report(readOnly("SELECT INTO"), place(stmt.IntoClause.Rel.GetLocation()))
	case len(stmt.LockingClause) > 0:
		s.report(readOnly("SELECT FOR UPDATE or FOR SHARE"), 0)
	}
	s.bindWith(stmt.WithClause)
	switch {
	case len(stmt.ValuesLists) > 0:
		return s.arrangeQuery(s.bindValues(stmt.ValuesLists), stmt)
	case stmt.Larg != nil:
		return s.arrangeQuery(s.bindSetOperation(stmt), stmt)
	default:
		return s.bindPlainSelect(stmt)
	}
}

func (s *scope) bindWith(with *pg.WithClause) {
	if with.GetRecursive() {
		s.report(unsupported("WITH RECURSIVE").WithHint("generate_series makes a run of numbers or times"), place(with.Location))
	}
	s.ctes = map[string]*cte{}
	for _, n := range with.GetCtes() {
		definition := n.GetCommonTableExpr()
		if s.ctes[definition.Ctename] != nil {
			s.report(problem.New(problem.DuplicateObject, "WITH names %s twice", definition.Ctename), place(definition.Location))
		}
		if with.Recursive {
			s.ctes[definition.Ctename] = &cte{}
			continue
		}
		s.ctes[definition.Ctename] = s.bindCTE(definition)
	}
}

func (s *scope) bindCTE(definition *pg.CommonTableExpr) *cte {
	stmt := definition.Ctequery.GetSelectStmt()
	if stmt == nil {
		s.report(readOnly(grammar.Describe(definition.Ctequery)), place(definition.Location))
		return &cte{}
	}
	before := s.outerReads()
	c := &cte{query: s.child().bindSelect(stmt)}
	if c.relation == nil {
		return c
	}
	for i, name := range s.columnAliases(definition.Ctename, definition.Aliascolnames, len(c.columns)) {
		c.columns[i].name = name
	}
	c.correlated = s.outerReads() != before
	c.relation = &bound.Shared{Name: definition.Ctename, Input: c.relation, Correlated: c.correlated}
	return c
}

// outerReads counts the reads of this scope and the outer ones by subqueries.
func (s *scope) outerReads() int {
	if s == nil {
		return 0
	}
	return s.captured + s.parent.outerReads()
}

func (s *scope) findCTE(name string) *cte {
	for owner := s; owner != nil; owner = owner.parent {
		if c := owner.ctes[name]; c != nil {
			if c.correlated {
				owner.captured++
			}
			return c
		}
	}
	return nil
}

func (s *scope) bindValues(lists []*pg.Node) query {
	defer s.enter(inValues)()
	rows := make([][]*expr.Expr, len(lists))
	for i, list := range lists {
		items := list.GetList().GetItems()
		if rows[i] = mapAll(items, s.bindOpen); len(rows[i]) != len(rows[0]) {
			s.report(problem.New(problem.Syntax, "the rows of VALUES must have the same length"), grammar.Position(items[0]))
			return query{}
		}
	}
	q := query{relation: &bound.Values{Rows: rows}}
	for i := range rows[0] {
		t := s.commonType(mapAll(rows, func(row []*expr.Expr) *expr.Expr { return row[i] })...)
		for _, row := range rows {
			row[i] = s.cast(row[i], t)
		}
		q.columns = append(q.columns, output{name: fmt.Sprintf("column%d", i+1), typ: t})
	}
	return q
}

// commonType gives text where nothing has a type, and after a problem.
func (s *scope) commonType(exprs ...*expr.Expr) expr.Type {
	t, err := expr.CommonType(exprs...)
	if err != nil {
		s.report(err, exprs[len(exprs)-1].Position)
	}
	if err != nil || t.Kind == expr.Unknown {
		return textType
	}
	return t
}

func (s *scope) bindSetOperation(stmt *pg.SelectStmt) query {
	failures := s.failures
	left, right := s.child().bindSelect(stmt.Larg), s.child().bindSelect(stmt.Rarg)
	if s.failures != failures || left.relation == nil || right.relation == nil {
		return query{}
	}
	if len(left.columns) != len(right.columns) {
		s.report(problem.New(problem.Syntax, "the two sides of a UNION, INTERSECT or EXCEPT have %d and %d columns",
			len(left.columns), len(right.columns)).WithHint("select as many on each side"), 0)
		return query{}
	}
	q, a, b := s.unify(left, right)
	if stmt.Op != pg.SetOperation_SETOP_UNION {
		except := stmt.Op == pg.SetOperation_SETOP_EXCEPT
		q.relation = &bound.Intersect{Left: a, Right: b, Columns: s.comparable(q.values()), Except: except, All: stmt.All}
		return q
	}
	if q.relation = (&bound.Append{Left: a, Right: b}); !stmt.All {
		q.relation = &bound.Distinct{Input: q.relation, Keys: s.comparable(q.values())}
	}
	return q
}

// unify casts two queries to the columns that they have in common.
func (s *scope) unify(left, right query) (columns query, a, b bound.Relation) {
	lefts, rights := left.values(), right.values()
	for i, c := range left.columns {
		if c.literal != nil {
			lefts[i] = c.literal
		}
		if literal := right.columns[i].literal; literal != nil {
			rights[i] = literal
		}
		t := s.commonType(lefts[i], rights[i])
		lefts[i], rights[i] = s.cast(lefts[i], t), s.cast(rights[i], t)
		columns.columns = append(columns.columns, output{name: c.name, typ: t})
	}
	return columns, project(left.relation, len(lefts), lefts), project(right.relation, len(rights), rights)
}

// comparable returns exprs, and refuses those whose values have no order.
func (s *scope) comparable(exprs []*expr.Expr) []*expr.Expr {
	for _, e := range exprs {
		if e.Type.Kind == expr.JSON {
			s.report(problem.New(problem.UndefinedFunction, "json values can't be grouped or sorted").WithHint("cast them to jsonb"), e.Position)
		}
	}
	return exprs
}

// project returns a Project over an input of some width, or less if less will do.
func project(input bound.Relation, width int, exprs []*expr.Expr) bound.Relation {
	if !allColumns(exprs) {
		return &bound.Project{Input: input, Exprs: exprs}
	}
	same := len(exprs) == width
	for i, e := range exprs {
		same = same && e.Index == i
	}
	if same {
		return input
	}
	if inner, ok := input.(*bound.Project); ok {
		return &bound.Project{Input: inner.Input, Exprs: mapAll(exprs, func(e *expr.Expr) *expr.Expr { return inner.Exprs[e.Index] })}
	}
	return &bound.Project{Input: input, Exprs: exprs}
}

func filter(input bound.Relation, conditions ...*expr.Expr) bound.Relation {
	if len(conditions) == 0 {
		return input
	}
	return &bound.Filter{Input: input, Condition: expr.And(conditions...)}
}
