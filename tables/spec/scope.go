package spec

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

// scope is the names that an expression can see.
type scope struct {
	// tables are reached by qualified names.
	tables []*relation
	// columns are reached by bare names. USING makes one of two.
	columns []namedColumn
	// outer is the query around a subquery.
	outer *scope
}

// namedColumn is a column under the name that the query gives it.
type namedColumn struct {
	name string
	// value reads a joined row.
	value *expr.Expr
	// unsupported, opaque and needsCast are as in CatalogColumn.
	unsupported       string
	opaque, needsCast bool
}

// resolver returns a function for expr.Binder.Resolve.
func (s *scope) resolver() func(*pg.Node) (*expr.Expr, error) {
	var operand *pg.Node
	var use columnUse
	return func(n *pg.Node) (*expr.Expr, error) {
		switch {
		case n.GetNullTest() != nil:
			operand, use = n.GetNullTest().GetArg(), asNullness
		case isText(n.GetTypeCast().GetTypeName()):
			operand, use = n.GetTypeCast().GetArg(), asText
		case n.GetColumnRef() != nil && n == operand:
			return s.resolve(n, use)
		case n.GetColumnRef() != nil:
			return s.resolve(n, asValue)
		}
		return nil, nil
	}
}

// columnUse is how much of a column an expression reads.
type columnUse uint8

const (
	asValue columnUse = iota
	asText
	asNullness
)

func isText(t *pg.TypeName) bool {
	name := strings.TrimPrefix(strings.Join(grammar.Name(t.GetNames()), "."), "pg_catalog.")
	return (name == "text" || name == "varchar") && len(t.GetArrayBounds()) == 0
}

// nullable resolves a column of which only nullness is read.
func (s *scope) nullable(n *pg.Node) (*expr.Expr, error) { return s.resolve(n, asNullness) }

func (s *scope) resolve(n *pg.Node, use columnUse) (*expr.Expr, error) {
	column, failure := s.find(grammar.Name(n.GetColumnRef().GetFields()))
	if failure == nil {
		failure = column.unreadable(use)
	}
	if failure != nil {
		return nil, failure.At(grammar.Position(n))
	}
	placed := *column.value
	placed.Position = grammar.Position(n)
	return &placed, nil
}

func (c namedColumn) unreadable(use columnUse) *problem.Error {
	if !c.opaque && c.unsupported == "" || c.opaque && use == asNullness || c.needsCast && use != asValue {
		return nil
	}
	e := unsupported("%s cannot be read: %s", identifier(c.name), cmp.Or(c.unsupported, "Straum does not know its type"))
	if c.needsCast {
		return e.WithHint("write %[1]s::text, or lower(%[1]s::text) to ignore letter case", identifier(c.name))
	}
	if c.opaque {
		return e.WithHint("count it, test it with IS NULL, or store what you need of it in a column of a plain type")
	}
	return e.WithHint("use the columns that it comes from, or store its value in a plain column")
}

func (s *scope) find(parts []string) (namedColumn, *problem.Error) {
	name, qualifier := parts[len(parts)-1], parts[:len(parts)-1]
	var known, aliases []string
	for level := s; level != nil; level = level.outer {
		columns, named := level.columnsOf(qualifier)
		switch matches := columnsNamed(columns, name); {
		case len(matches) == 1:
			return matches[0], nil
		case len(matches) > 1:
			return namedColumn{}, problem.New(problem.AmbiguousColumn, "more than one table has a column %s", identifier(name)).
				WithHint("write %s or %s", matches[0].value, matches[1].value)
		}
		for _, column := range columns {
			known = append(known, column.name)
		}
		for _, table := range level.tables {
			aliases = append(aliases, table.alias)
		}
		if named != nil {
			return namedColumn{}, unknownColumn(named.name.String(), name, known)
		}
	}
	if len(qualifier) > 0 {
		alias := qualifier[len(qualifier)-1]
		return namedColumn{}, unknownAlias(alias, slices.DeleteFunc(aliases, func(a string) bool { return a == alias }))
	}
	if len(aliases) == 1 {
		return namedColumn{}, unknownColumn(s.tables[0].name.String(), name, known)
	}
	return namedColumn{}, unknownColumn("FROM", name, known)
}

// columnsOf returns the columns that a qualifier reaches, and the table that it names.
func (s *scope) columnsOf(qualifier []string) (columns []namedColumn, named *relation) {
	if len(qualifier) == 0 {
		return s.columns, nil
	}
	for _, table := range s.tables {
		if slices.Equal(qualifier, []string{table.alias}) || slices.Equal(qualifier, []string{table.name.Schema, table.alias}) {
			columns, named = append(columns, table.columns...), table
		}
	}
	return columns, named
}

func columnsNamed(columns []namedColumn, name string) []namedColumn {
	var matches []namedColumn
	for _, column := range columns {
		if column.name == name {
			matches = append(matches, column)
		}
	}
	return matches
}

func unknownColumn(table, name string, known []string) *problem.Error {
	return suggesting(problem.New(problem.UndefinedColumn, "%s has no column %s", table, identifier(name)), name, known)
}
