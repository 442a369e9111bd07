package front

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
	"straum/tables/spec"
)

// scope is one SELECT being bound. Its expressions read the FROM row, which holds
// the columns of every item of FROM, and stand-ins for what is computed later.
type scope struct {
	*binder
	parent *scope
	// outermost holds for the SELECT whose rows are the answer, and exists for one
	// that is only tested for having rows.
	outermost, exists bool

	ctes map[string]*cte
	// columns are the names in reach.
	columns []column
	width   int
	views   []*viewSource
	// joinReads are what the joins of FROM evaluate.
	joinReads []*expr.Expr
	// fullKeys are the columns that USING makes of both sides of a FULL join.
	fullKeys exprList
	// merged is the view whose cells this SELECT merges, if it does.
	merged *viewSource
	// fromless holds if there is no FROM; series is then a generate_series in the select list.
	fromless bool
	series   source
	// broken holds if an item of FROM has a problem, so that a name may be missing.
	broken bool

	// clause is the part being bound.
	clause   clause
	aliases  []string
	windows  []*pg.WindowDef
	computed []*computed

	// inner collects what the subquery being bound reads of this scope.
	inner *captures
	// captured counts such reads.
	captured int
}

// column is a name that FROM brings into reach.
type column struct {
	table, name string
	value       *expr.Expr
	// qualified holds if only table.name reaches it, since USING took the bare name.
	qualified bool
}

// clause names a part of a SELECT, for messages.
type clause string

const (
	inFrom      clause = "FROM"
	inJoin      clause = "a join's condition"
	inWhere     clause = "WHERE"
	inGroupBy   clause = "GROUP BY"
	inHaving    clause = "HAVING"
	inSelect    clause = "the select list"
	inOrderBy   clause = "ORDER BY"
	inLimit     clause = "LIMIT or OFFSET"
	inValues    clause = "VALUES"
	inAggregate clause = "an aggregate"
	inWindow    clause = "a window"
	inFrame     clause = "a frame's offset"
)

func (c clause) allowsWindows() bool    { return c == inSelect || c == inOrderBy }
func (c clause) allowsAggregates() bool { return c.allowsWindows() || c == inHaving || c == inWindow }
func (c clause) allowsColumns() bool    { return c != inLimit && c != inFrame }

func (s *scope) child() *scope { return &scope{binder: s.binder, parent: s} }

// enter starts binding a clause, and returns the function that goes back.
func (s *scope) enter(c clause) func() {
	before := s.clause
	s.clause = c
	return func() { s.clause = before }
}

// resolveColumn binds a name, to a slot if it belongs to an outer SELECT.
func (s *scope) resolveColumn(ref *pg.ColumnRef) (*expr.Expr, error) {
	if isStar(ref) {
		return nil, problem.New(problem.Syntax, "* can stand only as a whole item of the select list")
	}
	table, name := splitName(grammar.Name(ref.Fields))
	for owner := s; owner != nil; owner = owner.parent {
		found := owner.find(table, name)
		switch {
		case len(found) > 1:
			return nil, ambiguous(found)
		case len(found) == 1 && !owner.clause.allowsColumns():
			return nil, problem.New(problem.Syntax, "%s can't read the column %s", owner.clause, name)
		case len(found) == 1:
			value := *found[0].value
			value.Position = place(ref.Location)
			if owner != s {
				return owner.capture(&value), nil
			}
			return &value, nil
		case owner.broken:
			s.failures++
			return invalid(), nil
		case table != "" && owner.hasTable(table):
			return nil, owner.undefinedColumn(name)
		}
	}
	if table != "" {
		return nil, s.undefinedQualifier(table)
	}
	return nil, s.undefinedColumn(name)
}

func isStar(ref *pg.ColumnRef) bool {
	return ref != nil && ref.Fields[len(ref.Fields)-1].GetAStar() != nil
}

// splitName drops the schema, which adds nothing once FROM is bound.
func splitName(parts []string) (table, name string) {
	if len(parts) > 1 {
		table = parts[len(parts)-2]
	}
	return table, parts[len(parts)-1]
}

func (c column) within(table string) bool {
	if table == "" {
		return !c.qualified
	}
	return c.table == table
}

func (s *scope) find(table, name string) []column { return findColumns(s.columns, table, name) }

func findColumns(columns []column, table, name string) []column {
	var found []column
	for _, c := range columns {
		if c.name == name && c.within(table) {
			found = append(found, c)
		}
	}
	return found
}

func (s *scope) hasTable(table string) bool {
	return slices.ContainsFunc(s.columns, func(c column) bool { return c.table == table })
}

// viewColumn returns the column of a view that e is, if it is one.
func (s *scope) viewColumn(e *expr.Expr) (*viewSource, *spec.ViewColumn) {
	if e.Op != expr.OpColumn {
		return nil, nil
	}
	for _, v := range s.views {
		if i := e.Index - v.offset; i >= 0 && i < len(v.definition.Columns) {
			return v, &v.definition.Columns[i]
		}
	}
	return nil, nil
}

func (s *scope) hasRole(e *expr.Expr, role spec.Role) bool {
	_, c := s.viewColumn(e)
	return c != nil && c.Role == role
}

func (s *scope) isMeasure(e *expr.Expr) bool { return s.hasRole(e, spec.MeasureRole) }
func (s *scope) isTime(e *expr.Expr) bool    { return s.hasRole(e, spec.TimeRole) }
func (s *scope) isKey(e *expr.Expr) bool     { return s.isTime(e) || s.hasRole(e, spec.KeyRole) }

func ambiguous(found []column) error {
	err := problem.New(problem.AmbiguousColumn, "%s is ambiguous", found[0].name)
	if found[0].table == found[1].table {
		return err.WithHint("give the columns different names")
	}
	return err.WithHint("write %s.%s or %s.%s", found[0].table, found[0].name, found[1].table, found[1].name)
}

func (s *scope) undefinedQualifier(table string) error {
	var known []string
	for _, c := range s.columns {
		known = append(known, c.table)
	}
	err := problem.New(problem.UndefinedTable, "nothing in FROM is called %s", table)
	if nearest, ok := problem.Nearest(table, slices.Compact(known)); ok && nearest != "" {
		return err.WithHint("did you mean %s?", nearest)
	}
	return err
}

func (s *scope) undefinedColumn(name string) error {
	err := problem.New(problem.UndefinedColumn, "there is no column %s", name)
	if s.merged != nil {
		err = problem.New(problem.UndefinedColumn, "%s has no key or measure %s", s.merged.definition.Name, name)
	}
	if len(s.problems) >= maxProblems {
		return err
	}
	if slices.Contains(s.aliases, name) {
		return err.WithHint("%s can't see the names that the select list gives: repeat the expression", s.clause)
	}
	var known, hints []string
	for _, c := range s.columns {
		known = append(known, c.name)
	}
	if nearest, ok := problem.Nearest(name, known); ok {
		hints = append(hints, "did you mean "+nearest+"?")
	}
	if view := s.viewWithColumn(name); view != "" {
		hints = slices.Insert(hints, 0, "it belongs to the view "+view)
	}
	if len(hints) == 0 && s.merged != nil {
		hints = append(hints, "it has "+strings.Join(known, ", "))
	}
	if len(hints) == 0 {
		return err
	}
	return err.WithHint("%s", strings.Join(hints, "; "))
}
