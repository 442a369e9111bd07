package front

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/sqlengine/bound"
	"straum/tables/expr"
	"straum/tables/problem"
)

// aggregateArity gives each aggregate's number of arguments, that of WITHIN GROUP included.
var aggregateArity = map[string]int{
	"count": 1, "sum": 1, "avg": 1, "min": 1, "max": 1, "bool_and": 1, "bool_or": 1, "every": 1,
	"stddev": 1, "stddev_samp": 1, "stddev_pop": 1, "variance": 1, "var_samp": 1, "var_pop": 1,
	"mode": 1, "percentile_disc": 2, "percentile_cont": 2, "string_agg": 2,
}

var aggregateSynonyms = map[string]string{"every": "bool_and", "stddev": "stddev_samp", "variance": "var_samp"}

func isOrderedSet(name string) bool { return name == "mode" || strings.HasPrefix(name, "percentile_") }

func (s *scope) resolveAggregate(name string, node *pg.FuncCall) (*expr.Expr, error) {
	if !s.clause.allowsAggregates() {
		err := problem.New(problem.Grouping, "the aggregate %s can't stand in %s", name, s.clause)
		if s.clause == inWhere {
			err = err.WithHint("it belongs in HAVING")
		}
		return nil, err
	}
	defer s.enter(inAggregate)()
	failures, outerReads := s.failures, s.parent.outerReads()
	call, err := s.bindAggregateCall(name, node)
	if s.failures != failures {
		return invalid(), nil
	}
	if err != nil {
		return nil, err
	}
	c := &computed{kind: aggregateValue, call: call}
	if s.parent.outerReads() != outerReads && !slices.ContainsFunc(c.reads(), readsRow) {
		return nil, unsupported("an aggregate of an outer SELECT's columns").WithHint("compute it in that SELECT")
	}
	if len(s.views) > 0 {
		if err := s.checkOverCells(c); err != nil {
			return nil, err
		}
	}
	return s.standIn(c, place(node.Location)), nil
}

func (s *scope) bindAggregateCall(name string, node *pg.FuncCall) (*bound.Call, error) {
	call := &bound.Call{Name: name, Distinct: node.AggDistinct, Args: mapAll(node.Args, s.bindOpen), Order: s.bindOrder(node.AggOrder, s.bind)}
	if synonym, ok := aggregateSynonyms[name]; ok {
		call.Name = synonym
	}
	if node.AggFilter != nil {
		call.Filter = s.bindCondition(node.AggFilter)
		s.noteBoundParams(call.Filter)
	}
	switch {
	case node.AggWithinGroup != isOrderedSet(name):
		return nil, problem.New(problem.Syntax, "WITHIN GROUP (ORDER BY ...) goes with percentile_disc, percentile_cont and mode, and only with them")
	case node.AggWithinGroup:
		call.Args = append(sortExprs(call.Order), call.Args...)
	case node.AggStar && name == "count":
		call.Args = []*expr.Expr{always()}
	}
	if len(call.Args) != aggregateArity[name] || node.AggWithinGroup && len(call.Order) != 1 {
		return nil, problem.New(problem.UndefinedFunction, "%s can't take %d arguments", name, len(call.Args))
	}
	if call.Distinct && slices.ContainsFunc(call.Order, func(key bound.SortKey) bool { return exprList(call.Args).index(key.Expr) < 0 }) {
		return nil, problem.New(problem.Grouping, "under DISTINCT, an aggregate's ORDER BY can use only its arguments")
	}
	return call, s.typeAggregate(call)
}

func (s *scope) typeAggregate(call *bound.Call) (err error) {
	call.Args[0] = expr.Settle(call.Args[0])
	if call.Distinct {
		s.comparable(call.Args)
	}
	if call.Name == "string_agg" {
		if call.Args[1] = expr.Settle(call.Args[1]); !isText(call.Args[0].Type) || !isText(call.Args[1].Type) {
			return problem.New(problem.UndefinedFunction, "string_agg joins text, not %s", call.Args[0].Type).WithHint("cast it to text")
		}
		call.Type = textType
		call.Args[0] = s.cast(call.Args[0], textType)
		return nil
	}
	if call.Type, err = expr.AggregateType(call.Name, call.Args[0].Type); err != nil || len(call.Args) == 1 {
		return err
	}
	if fraction := call.Args[1]; readsRow(fraction) || fraction.Type.Array {
		return unsupported("a percentile's fraction that is an array or reads a column")
	}
	call.Args[0], call.Args[1] = s.cast(call.Args[0], call.Type), s.cast(call.Args[1], doubleType)
	return nil
}

func isText(t expr.Type) bool { return t.Kind.IsText() && !t.Array }

// mostGroupingArgs is how many bits the result of GROUPING holds.
const mostGroupingArgs = 31

func (s *scope) resolveGrouping(node *pg.GroupingFunc) (*expr.Expr, error) {
	if !s.clause.allowsAggregates() {
		return nil, problem.New(problem.Grouping, "GROUPING can't stand in %s", s.clause)
	}
	if len(node.Args) > mostGroupingArgs {
		return nil, problem.New(problem.LimitExceeded, "GROUPING takes at most %d arguments", mostGroupingArgs)
	}
	defer s.enter(inAggregate)()
	call := &bound.Call{Name: "grouping", Type: integerType, Args: mapAll(node.Args, s.bind)}
	return s.standIn(&computed{kind: groupingValue, call: call}, place(node.Location)), nil
}
