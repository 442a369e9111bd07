package spec

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

// boundAggregate is an aggregate whose input and filter read a joined row.
type boundAggregate struct {
	aggregateCall
	value, condition *expr.Expr
}

// bindMeasure returns an expression whose columns index the query's aggregates.
func (b *binder) bindMeasure(it item) *expr.Expr {
	var r report
	binder := b.in(b.scope)
	binder.Resolve = func(n *pg.Node) (*expr.Expr, error) {
		switch {
		case n.GetColumnRef() != nil:
			return nil, problem.New(problem.Grouping, "%s stands outside the aggregates of %s, and has no one value once cells are merged", sqlOf(n), identifier(it.name)).
				WithHint("move it inside an aggregate, or compute with it in the ask").At(grammar.Position(n))
		case !isAggregate(n.GetFuncCall()):
			return nil, nil
		}
		aggregate, err := b.bindAggregate(n.GetFuncCall())
		if err != nil {
			r.at(n, err)
			// A null fits most places, so the measure's other aggregates get checked.
			return expr.NewConst(expr.Value{}, expr.Type{}), nil
		}
		b.aggregates = append(b.aggregates, aggregate)
		return expr.NewColumn(len(b.aggregates)-1, sqlOf(n), aggregate.Type), nil
	}
	e, err := binder.Bind(it.node)
	if len(r.List) > 0 {
		err = r.List
	}
	if err != nil {
		b.at(it.node, err)
		return nil
	}
	return expr.Settle(e)
}

func (b *binder) bindAggregate(call *pg.FuncCall) (boundAggregate, error) {
	parsed, err := parseAggregate(call)
	if err != nil {
		return boundAggregate{}, err
	}
	a := boundAggregate{aggregateCall: parsed}
	var r report
	if a.filter != nil {
		a.condition, err = b.in(b.scope).Condition(a.filter)
		r.at(a.filter, err)
	}
	if a.value, err = b.bindInput(parsed); err == nil {
		a.Type, err = expr.AggregateType(a.Function.String(), a.value.Type)
	}
	if err == nil {
		err = parsed.checkInput(a.value.Type)
	}
	r.at(a.input, err)
	return a, r.Err()
}

var everyRow = expr.NewConst(expr.NewBool(true), expr.Type{Kind: expr.Bool})

func (b *binder) bindInput(c aggregateCall) (*expr.Expr, error) {
	if c.input == nil {
		return everyRow, nil
	}
	plainCount := c.Function == Count && !c.Distinct
	if plainCount && c.input.GetColumnRef() != nil {
		return b.scope.nullable(c.input)
	}
	value, err := b.in(b.scope).Bind(c.input)
	switch {
	case err != nil:
		return nil, err
	case plainCount && value.Op == expr.OpConst && !value.Value.IsNull():
		return everyRow, nil
	case c.widens(value.Type):
		return expr.Cast(value, expr.Type{Kind: expr.Float8})
	default:
		return expr.Settle(value), nil
	}
}

// widens reports whether the call computes on an input in double precision. A
// sum of reals does so here, since an exact sum has more digits than a real.
func (c aggregateCall) widens(t expr.Type) bool {
	if t.Array || !t.Kind.IsNumber() || t.Kind == expr.Float8 {
		return false
	}
	return c.Function == PercentileCont || c.Function == Sum && t.Kind == expr.Float4
}

func (c aggregateCall) checkInput(t expr.Type) error {
	if !c.Distinct && !c.Function.ordersInput() {
		return nil
	}
	if c.Function.ordersInput() && t.Collation != nil && !t.Collation.Bytewise {
		return problem.New(problem.Collation, "%s of %s depends on the collation %s, and Straum orders text bytewise", c.Function, sqlOf(c.input), t.Collation.Name).
			WithHint(`write %s COLLATE "C"`, operandOf(c.input))
	}
	return checkGroupable(t, sqlOf(c.input), operandOf(c.input))
}

// checkGroupable refuses a type whose equal values Straum cannot bring together.
// The value is called name, and written as operand.
func checkGroupable(t expr.Type, name, operand string) error {
	switch {
	case t.Array:
		return unsupported("%s is an array, which Straum cannot group or compare", name).WithHint("use a value for each element")
	case t.Kind == expr.JSON || t.Kind == expr.JSONB:
		return unsupported("%s is %s, which Straum cannot group or compare", name, t).
			WithHint("take text out of it with ->>, or write %s::text", operand)
	case t.Collation != nil && t.Collation.Nondeterministic:
		return problem.New(problem.Collation, "the collation %s of %s makes different texts equal", t.Collation.Name, name).
			WithHint(`write %s COLLATE "C", or lower(%[1]s COLLATE "C") to ignore letter case`, operand)
	default:
		return nil
	}
}

// checkInputs refuses the aggregates that read a dim.
func (b *binder) checkInputs() {
	for _, a := range b.aggregates {
		dims := b.reads(a.value) &^ only(b.fact)
		if dims == 0 {
			continue
		}
		e := unsupported("%s reads the dim %s, and a measure's input may read only the fact, %s",
			sqlOf(a.input), identifier(b.relations[dims.first()].alias), identifier(b.relations[b.fact].alias))
		if a.Function == Count && !a.Distinct {
			b.at(a.input, e.WithHint("write count(*) FILTER (WHERE %s IS NOT NULL)", operandOf(a.input)))
		} else {
			b.at(a.input, e.WithHint("test the dim's column in FILTER (WHERE ...), make it a key, or start FROM with the table to aggregate"))
		}
	}
}
