package spec

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/grammar"
	"straum/tables/problem"
)

// definition is a CREATE VIEW statement of a shape that Straum can keep.
type definition struct {
	schema, name string
	statement    string
	at           int

	query   *pg.SelectStmt
	items   []item
	options options
	// tables are those of FROM and of the subqueries, as written.
	tables []*pg.RangeVar
}

// item is an item of the select list.
type item struct {
	// name is the view's column; label is what GROUP BY may call it. They
	// differ if the view has a column list.
	name, label string
	node        *pg.Node
	measure     bool
	// time is set if the item has one of the forms of a view's time.
	time *timeForm
}

// parser checks one statement, and fills in its definition.
type parser struct {
	*definition
	*report
	// qualified are the column references that name their table.
	qualified []*pg.Node
}

func newDefinition(view *pg.ViewStmt, statement string, r *report) *definition {
	name := tableName(view.GetView())
	p := parser{report: r, definition: &definition{
		schema: name.Schema, name: name.Name, statement: statement,
		at: positionOf(view.GetView()), query: view.GetQuery().GetSelectStmt(),
	}}
	before := len(r.List)
	p.options = parseOptions(view.GetOptions(), r)
	if !p.checkShape() {
		return p.definition
	}
	for _, from := range p.query.GetFromClause() {
		p.checkFrom(from)
	}
	p.checkCondition(p.query.GetWhereClause())
	p.readItems(view.GetAliases())
	p.checkGroupBy()
	p.checkClauses()
	if len(r.List) == before {
		// A refused table or option would make these report what is not so.
		p.checkQualifiers()
		p.checkTime()
	}
	r.atPosition(p.definition.at, checkLimit("joins", len(p.tables)-1, maxJoins))
	return p.definition
}

// refuse reports a problem at n or, if n has no position, at the view's name.
func (p *parser) refuse(n *pg.Node, e *problem.Error) {
	if n == nil || grammar.Position(n) == 0 {
		e = e.At(p.definition.at)
	}
	p.report.at(n, e)
}

// checkShape reports whether the query is one SELECT from tables.
func (p *parser) checkShape() bool {
	switch {
	case p.query.GetWithClause() != nil:
		p.refuse(p.query.GetWithClause().GetCtes()[0], unsupported("a view cannot have WITH").
			WithHint("write its tables in FROM and its expressions in place; an ask may use WITH"))
	case p.query.GetLarg() != nil:
		p.refuse(nil, unsupported("a view cannot have UNION, INTERSECT or EXCEPT").
			WithHint("make each SELECT a view, and combine them in the ask"))
	case len(p.query.GetFromClause()) == 0:
		p.refuse(nil, unsupported("%s reads no table", identifier(p.name)).WithHint("name the table to aggregate in FROM"))
	default:
		return true
	}
	return false
}

// checkClauses refuses the clauses that drop or add groups. ORDER BY does
// neither, nor does a plain DISTINCT once every grouped item is selected.
func (p *parser) checkClauses() {
	q := p.query
	if q.GetHavingClause() != nil {
		p.refuse(q.GetHavingClause(), unsupported("a view cannot have HAVING, because asks merge its groups into larger ones").
			WithHint("put the HAVING in the ask"))
	}
	for _, limit := range []*pg.Node{q.GetLimitCount(), q.GetLimitOffset()} {
		if limit != nil {
			p.refuse(limit, unsupported("a view cannot have LIMIT or OFFSET").WithHint("put it in the ask"))
		}
	}
	if distinct := q.GetDistinctClause(); len(distinct) > 0 && distinct[0].GetNode() != nil {
		p.refuse(distinct[0], unsupported("a view cannot have DISTINCT ON").WithHint("use GROUP BY, with min or max"))
	}
	if len(q.GetLockingClause()) > 0 || q.GetIntoClause() != nil {
		p.refuse(nil, unsupported("a view cannot lock rows or have INTO").WithHint("remove that clause"))
	}
}

func (p *parser) readItems(columnList []*pg.Node) {
	targets := p.query.GetTargetList()
	p.atPosition(p.definition.at, checkLimit("columns", len(targets), maxColumns))
	names := grammar.Name(columnList)
	if len(names) > len(targets) {
		p.refuse(nil, problem.New(problem.Syntax, "%s names %d columns but selects %d", identifier(p.name), len(names), len(targets)).
			WithHint("remove the names that are left over"))
	}
	for i, target := range targets {
		it := p.readItem(target.GetResTarget())
		if i < len(names) {
			it.name = names[i]
		}
		if slices.ContainsFunc(p.items, func(other item) bool { return other.name == it.name }) {
			p.refuse(it.node, problem.New(problem.DuplicateObject, "%s has two columns named %s", identifier(p.name), identifier(it.name)).
				WithHint("give this one another name with AS"))
		}
		p.items = append(p.items, it)
	}
}

func (p *parser) readItem(target *pg.ResTarget) item {
	it := item{label: target.GetName(), node: target.GetVal(), time: parseTime(target.GetVal())}
	if it.label == "" {
		it.label = grammar.ColumnName(it.node)
	}
	it.name = it.label
	it.measure = p.checkGrouped(it.node, "")
	return it
}

// checkGrouped checks a selected or grouped expression: the two places where
// buckets() may stand.
func (p *parser) checkGrouped(n *pg.Node, noAggregates string) (aggregates bool) {
	if !isBuckets(n) {
		return p.checkExpression(n, noAggregates)
	}
	for _, arg := range n.GetFuncCall().GetArgs() {
		p.checkExpression(arg, "buckets()")
	}
	return false
}

func (p *parser) checkGroupBy() {
	groups := p.groupBy()
	for _, group := range groups {
		switch position := group.GetAConst(); {
		case group.GetGroupingSet() != nil:
			p.refuse(group, unsupported("a view cannot have ROLLUP, CUBE or GROUPING SETS").
				WithHint("list the keys plainly: an ask may group by any of them, or use ROLLUP"))
		case position == nil:
			p.checkGrouped(group, "GROUP BY")
		default:
			p.checkPosition(group, int(position.GetIval().GetIval()))
		}
	}
	if len(groups) > 0 {
		return
	}
	if !slices.ContainsFunc(p.items, func(it item) bool { return it.measure }) {
		p.refuse(nil, unsupported("%s does not aggregate, and Straum keeps no rows of a fact", identifier(p.name)).
			WithHint("select a measure such as count(*), and GROUP BY the other items"))
		return
	}
	for i, it := range p.items {
		if !it.measure {
			p.refuse(it.node, notGrouped(it, i))
		}
	}
}

func (p *parser) checkPosition(group *pg.Node, position int) {
	switch count := len(p.items); {
	case position < 1 || position > count:
		p.refuse(group, problem.New(problem.Grouping, "GROUP BY %s is not a position in the select list", sqlOf(group)).
			WithHint("write a name, or a number from 1 to %d", count))
	case p.items[position-1].measure:
		p.refuse(group, groupedMeasure(p.items[position-1]))
	}
}

// groupBy returns the items of GROUP BY, where (a, b) means a, b.
func (d *definition) groupBy() []*pg.Node {
	var groups []*pg.Node
	for _, group := range d.query.GetGroupClause() {
		switch {
		case group.GetRowExpr() != nil:
			groups = append(groups, group.GetRowExpr().GetArgs()...)
		case group.GetGroupingSet().GetKind() != pg.GroupingSetKind_GROUPING_SET_EMPTY:
			groups = append(groups, group)
		}
	}
	return groups
}

func notGrouped(it item, index int) *problem.Error {
	return problem.New(problem.Grouping, "%s is neither grouped nor aggregated", identifier(it.name)).
		WithHint("add its position, %d, to GROUP BY", index+1)
}

func groupedMeasure(it item) *problem.Error {
	return problem.New(problem.Grouping, "%s is a measure, so it cannot stand in GROUP BY", identifier(it.name)).
		WithHint("group by the keys only")
}
