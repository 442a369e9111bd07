package spec

import (
	"fmt"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/grammar"
)

// Names says how a query finds what a spec names, with no search path.
type Names struct {
	// StandIns names the WITH queries to read in place of tables.
	StandIns map[TableName]string
	// EnumSchemas holds the schema of each enum.
	EnumSchemas map[string]string
}

// Recomputation is the query with which PostgreSQL computes what a view holds. It gives
// the keys, the time first and in order; then each of the Aggregates; and then, for
// each that SumsFloats, the magnitude of its input: a sum's sum, or else the largest.
type Recomputation struct {
	SQL string
	// Keys are the columns that are no measures.
	Keys []ViewColumn
	// Labels name the Aggregates. One that no measure needs has none, and gives NULL.
	Labels []string
}

// SumsFloats reports whether PostgreSQL's result depends on the order of the rows.
func (a *Aggregate) SumsFloats() bool { return a.Type.Kind.IsFloat() && !a.Function.ordersInput() }

func (a *Aggregate) magnitude() Function {
	if a.Function == Sum {
		return Sum
	}
	return Max
}

// Recompute returns the view's own statement as a Recomputation. Unless horizon is
// NULL, it reads only the buckets from there on.
func (v *View) Recompute(names Names, horizon expr.Value) (*Recomputation, error) {
	tree, err := pg.Parse(v.Statement) // It has passed the guards before.
	if err != nil {
		return nil, err
	}
	statement := tree.GetStmts()[0]
	query := statement.GetStmt().GetViewStmt().GetQuery().GetSelectStmt()
	r := &Recomputation{Labels: make([]string, len(v.Aggregates))}
	var keys []*pg.Node
	calls := make([]*pg.Node, len(v.Aggregates))
	for i, column := range v.Columns {
		switch node := query.GetTargetList()[i].GetResTarget().GetVal(); column.Role {
		case TimeRole:
			bucket, kept := v.recomputeTime(node, column.Expr.Type, horizon)
			query.WhereClause = pg.MakeBoolExprNode(pg.BoolExprType_AND_EXPR, append(andTerms(query.GetWhereClause()), kept), 0)
			keys, r.Keys = slices.Insert(keys, 0, bucket), slices.Insert(r.Keys, 0, column)
		case KeyRole:
			keys, r.Keys = append(keys, node), append(r.Keys, column)
		case MeasureRole:
			v.findCalls(node, column, calls, r.Labels)
		}
	}
	query.TargetList, query.GroupClause, query.SortClause, query.DistinctClause = nil, nil, nil, nil
	for _, node := range slices.Concat(keys, v.withMagnitudes(calls)) {
		query.TargetList = append(query.TargetList, pg.MakeResTargetNodeWithVal(node, 0))
	}
	for i := range keys {
		query.GroupClause = append(query.GroupClause, pg.MakeAConstIntNode(int64(i+1), 0))
	}
	statement.Stmt = &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: query}}
	walk(statement.GetStmt(), names.qualify)
	if r.SQL, err = pg.Deparse(tree); v.Time != nil {
		r.SQL += " ORDER BY 1 NULLS FIRST"
	}
	return r, err
}

// recomputeTime returns the time as PostgreSQL can compute it, and the condition on
// the rows that are kept.
func (v *View) recomputeTime(item *pg.Node, t expr.Type, horizon expr.Value) (bucket, kept *pg.Node) {
	column := parseTime(item).column
	literal := func(text string) *pg.Node { return castNode(pg.MakeAConstStrNode(text, 0), t.String()) }
	bucket, kept = item, castNode(pg.MakeAConstStrNode("true", 0), "bool")
	if isBuckets(item) {
		width := pg.MakeAConstStrNode(fmt.Sprintf("%d seconds", v.Time.Widths[0]/time.Second), 0)
		bucket = callNode("date_bin", width, castNode(column, t.String()), literal("epoch"))
	}
	if !horizon.IsNull() {
		start := literal(horizon.Time().Format(time.RFC3339))
		kept = pg.MakeAExprNode(pg.A_Expr_Kind_AEXPR_OP, []*pg.Node{pg.MakeStrNode(">=")}, bucket, start, 0)
	}
	return bucket, kept
}

// findCalls notes the call and the label of each aggregate in a measure.
func (v *View) findCalls(item *pg.Node, column ViewColumn, calls []*pg.Node, labels []string) {
	written := map[string]*pg.Node{}
	walk(item, func(n *pg.Node) bool {
		if isAggregate(n.GetFuncCall()) {
			written[sqlOf(n)] = n
		}
		return true
	})
	column.Expr.Walk(func(part *expr.Expr) bool {
		if i := part.Index - len(v.Fields); part == column.Expr && part.Op == expr.OpColumn {
			calls[i], labels[i] = written[part.Name], column.Name
		} else if part.Op == expr.OpColumn && calls[i] == nil {
			calls[i], labels[i] = written[part.Name], part.Name
		}
		return true
	})
}

// withMagnitudes has floats summed in double precision, and appends their magnitudes.
func (v *View) withMagnitudes(calls []*pg.Node) []*pg.Node {
	null := &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true}}}
	for i, a := range v.Aggregates {
		call := calls[i].GetFuncCall()
		magnitude := null
		if call == nil {
			calls[i] = null
		} else if a.SumsFloats() {
			call.Args[0] = castNode(call.GetArgs()[0], "float8")
			magnitude = callNode(a.magnitude().String(), callNode("abs", call.GetArgs()[0]))
			magnitude.GetFuncCall().AggFilter = call.GetAggFilter()
		}
		if a.SumsFloats() {
			calls = append(calls, magnitude)
		}
	}
	return calls
}

// qualify is a visitor.
func (names Names) qualify(n *pg.Node) bool {
	if table := n.GetRangeVar(); table != nil {
		name := tableName(table)
		table.Schemaname = name.Schema
		if standIn, ok := names.StandIns[name]; ok {
			if table.Alias == nil {
				table.Alias = &pg.Alias{Aliasname: name.Name}
			}
			table.Schemaname, table.Relname = "", standIn
		}
	}
	if column := n.GetColumnRef(); len(column.GetFields()) > 2 {
		parts := grammar.Name(column.GetFields())
		if last := len(parts) - 1; names.StandIns[TableName{Schema: parts[last-2], Name: parts[last-1]}] != "" {
			column.Fields = column.GetFields()[last-1:]
		}
	}
	if t := n.GetTypeCast().GetTypeName(); len(t.GetNames()) == 1 {
		if schema, ok := names.EnumSchemas[grammar.Name(t.GetNames())[0]]; ok {
			t.Names = slices.Insert(t.GetNames(), 0, pg.MakeStrNode(schema))
		}
	}
	return true
}

func callNode(name string, args ...*pg.Node) *pg.Node {
	return pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode(name)}, args, 0)
}

func castNode(n *pg.Node, typeName string) *pg.Node {
	t := &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode(typeName)}, Typemod: -1}
	return &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: n, TypeName: t}}}
}
