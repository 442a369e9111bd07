package spec

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

var functionNames = [...]string{
	Count: "count", Sum: "sum", Avg: "avg", Min: "min", Max: "max",
	StddevSamp: "stddev_samp", StddevPop: "stddev_pop", VarSamp: "var_samp", VarPop: "var_pop",
	PercentileDisc: "percentile_disc", PercentileCont: "percentile_cont", Mode: "mode",
	BoolAnd: "bool_and", BoolOr: "bool_or",
}

var functionAliases = map[string]Function{"stddev": StddevSamp, "variance": VarSamp, "every": BoolAnd}

// String returns the function's name in SQL.
func (f Function) String() string { return functionNames[f] }

func functionNamed(name string) (Function, bool) {
	if i := slices.Index(functionNames[:], name); i >= 0 {
		return Function(i), true
	}
	f, ok := functionAliases[name]
	return f, ok
}

func (f Function) takesFraction() bool { return f == PercentileDisc || f == PercentileCont }

// withinGroup reports whether f's input is written WITHIN GROUP (ORDER BY input).
func (f Function) withinGroup() bool { return f.takesFraction() || f == Mode }

// ordersInput reports whether f's result depends on how its input sorts.
func (f Function) ordersInput() bool { return f.withinGroup() || f == Min || f == Max }

func (f Function) usage() string {
	switch {
	case f.takesFraction():
		return f.String() + "(0.5) WITHIN GROUP (ORDER BY column)"
	case f == Mode:
		return "mode() WITHIN GROUP (ORDER BY column)"
	default:
		return f.String() + "(column)"
	}
}

// otherAggregates maps aggregates that cells cannot hold to what serves instead.
var otherAggregates = map[string]string{
	"array_agg": listHint, "string_agg": listHint, "json_agg": listHint, "jsonb_agg": listHint,
	"json_object_agg": listHint, "jsonb_object_agg": listHint, "xmlagg": listHint, "range_agg": listHint,
	"corr": momentsHint, "covar_pop": momentsHint, "covar_samp": momentsHint, "regr_slope": momentsHint,
	"regr_intercept": momentsHint, "regr_r2": momentsHint,
	"bit_and": bitsHint, "bit_or": bitsHint, "bit_xor": bitsHint,
	"any_value": "write min", "median": "write percentile_cont(0.5) WITHIN GROUP (ORDER BY column)",
}

const (
	listHint    = "make its input a key, and ask for a row for each value"
	momentsHint = "compute it from count, sum(x), sum(y), sum(x * y), sum(x * x) and sum(y * y)"
	bitsHint    = "write bool_and or bool_or of a condition for each bit"
)

func isAggregate(call *pg.FuncCall) bool {
	name := builtinName(call.GetFuncname())
	_, known := functionNamed(name)
	return known || otherAggregates[name] != "" ||
		call.GetAggStar() || call.GetAggDistinct() || call.GetAggWithinGroup() || call.GetAggFilter() != nil
}

// aggregateCall is a well-formed call of an aggregate. The input of count(*) is nil.
type aggregateCall struct {
	Aggregate
	input, filter *pg.Node
}

func parseAggregate(call *pg.FuncCall) (aggregateCall, error) {
	name := builtinName(call.GetFuncname())
	f, ok := functionNamed(name)
	if !ok {
		e := unsupported("%s() is not an aggregate that Straum keeps", name)
		if hint := otherAggregates[name]; hint != "" {
			return aggregateCall{}, e.WithHint("%s", hint)
		}
		return aggregateCall{}, suggesting(e.WithHint("docs/specs.md lists the measures"), name, functionNames[:])
	}
	c := aggregateCall{Aggregate: Aggregate{Function: f}, filter: call.GetAggFilter()}
	switch args := call.GetArgs(); {
	case f == Count && call.GetAggStar() && !call.GetAggWithinGroup():
		return c, nil
	case !f.withinGroup() && !call.GetAggWithinGroup() && len(args) == 1:
		c.input = args[0]
		c.Distinct = call.GetAggDistinct() && !slices.Contains([]Function{Min, Max, BoolAnd, BoolOr}, f)
		return c, nil
	case f.withinGroup() && call.GetAggWithinGroup() && len(call.GetAggOrder()) == 1 && (f == Mode && len(args) == 0 || f != Mode && len(args) == 1):
		err := c.readOrder(call.GetAggOrder()[0].GetSortBy(), args)
		return c, err
	default:
		return c, problem.New(problem.UndefinedFunction, "%s cannot be called this way", name).WithHint("write %s", f.usage())
	}
}

func (c *aggregateCall) readOrder(order *pg.SortBy, args []*pg.Node) error {
	if order.GetSortbyDir() == pg.SortByDir_SORTBY_USING {
		return unsupported("an aggregate cannot sort with USING").WithHint("write ASC or DESC")
	}
	c.input, c.Descending = order.GetNode(), order.GetSortbyDir() == pg.SortByDir_SORTBY_DESC
	if !c.Function.takesFraction() {
		return nil
	}
	fraction, err := constant(args[0], expr.Type{Kind: expr.Float8}, true)
	c.Fraction = fraction.Float()
	if inRange := c.Fraction >= 0 && c.Fraction <= 1; err != nil || fraction.IsNull() || !inRange {
		return problem.New(problem.OutOfRange, "a percentile's fraction must be one number from 0 to 1").
			WithHint("write a measure such as %s for each", c.Function.usage()).At(grammar.Position(args[0]))
	}
	return nil
}
