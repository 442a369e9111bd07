package spec

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

// changingFunctions give another result tomorrow for the same row.
var changingFunctions = []string{
	"now", "clock_timestamp", "statement_timestamp", "transaction_timestamp", "timeofday", "age",
	"random", "gen_random_uuid", "uuidv4", "uuidv7", "nextval", "current_setting",
}

func (p *parser) checkFrom(n *pg.Node) {
	switch join := n.GetJoinExpr(); {
	case n.GetRangeVar() != nil:
		p.checkTable(n)
	case join != nil:
		p.checkFrom(join.GetLarg())
		p.checkFrom(join.GetRarg())
		p.checkJoin(join)
	case n.GetRangeTableSample() != nil:
		p.refuse(n, unsupported("a sample of a table cannot be kept exact").WithHint("remove TABLESAMPLE"))
	default:
		p.refuse(n, unsupported("FROM may hold only tables, and this is %s", grammar.Describe(n)).
			WithHint("join the tables themselves, and write their expressions in the select list"))
	}
}

func (p *parser) checkTable(n *pg.Node) {
	table := n.GetRangeVar()
	if !table.GetInh() {
		p.refuse(n, unsupported("a table is read with all its partitions").WithHint("remove ONLY"))
	}
	if table.GetCatalogname() != "" {
		p.refuse(n, unsupported("a spec reads the database of the DSN, and names no other").WithHint("write %s", tableName(table)))
	}
	p.tables = append(p.tables, table)
}

func (p *parser) checkJoin(join *pg.JoinExpr) {
	left, right := join.GetLarg(), join.GetRarg()
	switch kind := join.GetJointype(); {
	case kind == pg.JoinType_JOIN_FULL:
		p.refuse(right, unsupported("FULL JOIN adds rows that have no fact").WithHint("start FROM with the fact, and LEFT JOIN the dim"))
	case kind == pg.JoinType_JOIN_LEFT && right.GetJoinExpr() != nil, kind == pg.JoinType_JOIN_RIGHT && left.GetJoinExpr() != nil:
		p.refuse(right, unsupported("the optional side of an outer join must be one table").
			WithHint("start FROM with the fact, and LEFT JOIN each dim in turn"))
	case join.GetAlias() != nil || join.GetJoinUsingAlias() != nil:
		p.refuse(right, unsupported("a join cannot have an alias").WithHint("name each column by its own table"))
	}
	if join.GetJointype() == pg.JoinType_JOIN_INNER {
		p.checkCondition(join.GetQuals())
	} else {
		p.checkExpression(join.GetQuals(), "a join's condition")
	}
}

// checkCondition checks a condition that every joined row must meet, where
// EXISTS may be a term.
func (p *parser) checkCondition(n *pg.Node) {
	for _, term := range andTerms(n) {
		if link, _, ok := semiJoinOf(term); ok {
			p.checkSubquery(term, link)
		} else {
			p.checkExpression(term, "WHERE or ON")
		}
	}
}

func (p *parser) checkSubquery(term *pg.Node, link *pg.SubLink) {
	q := link.GetSubselect().GetSelectStmt()
	isIn := link.GetTestexpr() != nil
	harmlessLimit := q.GetLimitCount() == nil || !isIn && q.GetLimitCount().GetAConst().GetIval().GetIval() > 0
	if len(q.GetFromClause()) != 1 || q.GetFromClause()[0].GetRangeVar() == nil || q.GetWithClause() != nil ||
		len(q.GetGroupClause()) > 0 || q.GetHavingClause() != nil || q.GetLimitOffset() != nil || !harmlessLimit ||
		isIn && (len(q.GetTargetList()) != 1 || len(q.GetDistinctClause()) > 0 && q.GetDistinctClause()[0].GetNode() != nil) {
		p.refuse(term, unsupported("a subquery must read one table, with no clause but WHERE").WithHint(existsHint))
		return
	}
	p.checkTable(q.GetFromClause()[0])
	p.checkExpression(link.GetTestexpr(), "WHERE or ON")
	p.checkExpression(q.GetWhereClause(), "a subquery")
	for _, target := range q.GetTargetList() {
		if value := target.GetResTarget().GetVal(); isIn || !isStar(value) {
			p.checkExpression(value, "a subquery")
		}
	}
}

const existsHint = "write [NOT] EXISTS (SELECT FROM dim WHERE dim.id = fact.dim_id) as an AND term of WHERE, or join the table"

func isStar(n *pg.Node) bool {
	fields := n.GetColumnRef().GetFields()
	return len(fields) > 0 && fields[len(fields)-1].GetAStar() != nil
}

// checkExpression refuses what no stored expression may hold, and reports
// whether n calls an aggregate. If it may not, noAggregates names its place.
func (p *parser) checkExpression(root *pg.Node, noAggregates string) (aggregates bool) {
	walk(root, func(n *pg.Node) bool {
		switch call := n.GetFuncCall(); {
		case isStar(n):
			p.refuse(n, unsupported("a view cannot select *").WithHint("list its keys and measures"))
		case len(n.GetColumnRef().GetFields()) > 1:
			p.qualified = append(p.qualified, n)
		case n.GetSubLink() != nil:
			p.refuse(n, unsupported("a view cannot have this subquery").WithHint(existsHint))
			return false
		case n.GetParamRef() != nil:
			p.refuse(n, unsupported("a view cannot have parameters").WithHint("make the column a key, and filter on it in the ask"))
		case n.GetSqlvalueFunction() != nil:
			p.refuse(n, changing(n))
		case call.GetOver() != nil:
			p.refuse(n, unsupported("a window function cannot be kept in a view").
				WithHint("keep the aggregates here, and put the OVER in the ask"))
			aggregates = true
			return false
		case isAggregate(call):
			p.checkAggregate(n, noAggregates)
			aggregates = true
			return false
		case call != nil:
			p.checkFunction(n)
		}
		return true
	})
	return aggregates
}

func (p *parser) checkFunction(n *pg.Node) {
	call := n.GetFuncCall()
	switch name := builtinName(call.GetFuncname()); {
	case slices.Contains(changingFunctions, name):
		p.refuse(n, changing(n))
	case isBuckets(n):
		p.refuse(n, unsupported("buckets() must be a whole item of the select list").WithHint("compute on the bucket in the ask"))
	case !expr.IsFunction(name):
		p.refuse(n, problem.New(problem.UndefinedFunction, "%s() is not a function that Straum computes", name))
	}
}

func changing(n *pg.Node) *problem.Error {
	return unsupported("%s changes while the rows do not, so it cannot be kept", sqlOf(n)).
		WithHint("use it in the ask or store it in a column; to hold only recent rows, write CREATE VIEW ... WITH (keep = '90 days')")
}

func (p *parser) checkAggregate(n *pg.Node, noAggregates string) {
	if noAggregates != "" {
		p.refuse(n, problem.New(problem.Grouping, "an aggregate cannot stand in %s", noAggregates).
			WithHint("select it as a measure, and use that in the ask"))
		return
	}
	call, err := parseAggregate(n.GetFuncCall())
	if err != nil {
		p.report.at(n, err)
		return
	}
	p.checkExpression(call.input, "another aggregate")
	p.checkExpression(call.filter, "FILTER")
}

func (p *parser) checkQualifiers() {
	var aliases []string
	for _, table := range p.tables {
		aliases = append(aliases, aliasOf(table))
	}
	for _, n := range p.qualified {
		parts := grammar.Name(n.GetColumnRef().GetFields())
		if alias := parts[len(parts)-2]; !slices.Contains(aliases, alias) {
			p.refuse(n, unknownAlias(alias, aliases))
		}
	}
}

func unknownAlias(alias string, known []string) *problem.Error {
	e := problem.New(problem.UndefinedTable, "no table is called %s here", identifier(alias)).WithHint("join it before this point")
	return suggesting(e, alias, known)
}
