package expr

import (
	"slices"
	"strings"

	"straum/tables/problem"
)

func (b *Binder) conditions(args []*Expr) (_ []*Expr, err error) {
	checked := make([]*Expr, len(args))
	for i, arg := range args {
		if checked[i], err = b.require(arg, Type{Kind: Bool}); err != nil {
			return nil, err
		}
	}
	return checked, nil
}

func (b *Binder) logic(name string, args []*Expr) (*Expr, error) {
	args, err := b.conditions(args)
	if err != nil {
		return nil, err
	}
	if name == "not" {
		return b.predicate(name, total1(func(v Value) Value { return NewBool(!v.Bool()) }), 0, args)
	}
	for _, arg := range args {
		if arg.Op == OpConst && arg.Value == NewBool(name == "or") {
			return arg, nil
		}
	}
	return b.predicate(name, junction(name == "or"), 0, args)
}

// junction is AND or OR: it stops at the first term with the decisive value.
func junction(decisive bool) Func {
	return func(e *Expr, env *Env) (Value, error) {
		result := NewBool(!decisive)
		for _, term := range e.Args {
			v, err := term.Eval(env)
			if err != nil || v == NewBool(decisive) {
				return v, err
			}
			if v.IsNull() {
				result = v
			}
		}
		return result, nil
	}
}

// tests holds the predicates that are never null.
var tests = map[string]Func{
	"is null": isValue(Value{}, true), "is not null": isValue(Value{}, false),
	"is unknown": isValue(Value{}, true), "is not unknown": isValue(Value{}, false),
	"is true": isValue(NewBool(true), true), "is not true": isValue(NewBool(true), false),
	"is false": isValue(NewBool(false), true), "is not false": isValue(NewBool(false), false),
}

func isValue(wanted Value, affirm bool) Func {
	return func(e *Expr, env *Env) (Value, error) {
		v, err := e.Args[0].Eval(env)
		return NewBool((v.form == wanted.form && (v.IsNull() || v.n == wanted.n)) == affirm), err
	}
}

func (b *Binder) test(name string, args []*Expr) (_ *Expr, err error) {
	if !strings.HasSuffix(name, "null") {
		if args, err = b.conditions(args); err != nil {
			return nil, err
		}
	}
	return b.predicate(name, tests[name], 0, args)
}

// unify casts exprs to their common type. A computed numeric has no precision.
func (b *Binder) unify(exprs []*Expr) ([]*Expr, Type, error) {
	t, err := CommonType(exprs...)
	if err != nil {
		return nil, t, err
	}
	exprs, err = b.castAll(exprs, t.unbounded())
	return exprs, t.unbounded(), err
}

// choice builds CASE. PostgreSQL weighs the type of ELSE first.
func (b *Binder) choice(name string, written []*Expr) (*Expr, error) {
	last := len(written) - 1
	results := []*Expr{written[last]}
	for i := 1; i < last; i += 2 {
		results = append(results, written[i])
	}
	results, t, err := b.unify(results)
	if err != nil {
		return nil, err
	}
	var args []*Expr
	for i, result := range results[1:] {
		condition, err := b.require(written[2*i], Type{Kind: Bool})
		if err != nil {
			return nil, err
		}
		args = append(args, condition, result)
	}
	return b.finish(NewCall(name, t, choose, append(args, results[0])...))
}

func choose(e *Expr, env *Env) (Value, error) {
	arms := e.Args
	for ; len(arms) > 1; arms = arms[2:] {
		condition, err := arms[0].Eval(env)
		if err != nil {
			return Value{}, err
		}
		if condition.Bool() {
			return arms[1].Eval(env)
		}
	}
	return arms[0].Eval(env)
}

// gather builds the calls whose arguments all take one type.
func (b *Binder) gather(name string, args []*Expr) (*Expr, error) {
	args, t, err := b.unify(args)
	if err != nil {
		return nil, err
	}
	e := NewCall(name, t, coalesce, args...)
	switch {
	case name == "coalesce":
	case name == "array" && len(args) == 0:
		return nil, problem.New(problem.TypeMismatch, "an empty array has no type").WithHint("cast it, as in ARRAY[]::integer[]")
	case name == "array" && t.Array:
		return nil, unsupported("an array of arrays")
	case name == "array":
		e.call, e.Type.Array = makeArray, true
	case t.Kind == JSON:
		return nil, noOverload(name, args)
	case name == "least":
		e.call, e.reads = extreme(less), less.dependence(t)
	default:
		e.call, e.reads = extreme(greater), greater.dependence(t)
	}
	return b.finish(e)
}

func coalesce(e *Expr, env *Env) (Value, error) {
	for _, arg := range e.Args {
		if v, err := arg.Eval(env); err != nil || !v.IsNull() {
			return v, err
		}
	}
	return Value{}, nil
}

func extreme(better outcome) Func {
	return func(e *Expr, env *Env) (best Value, _ error) {
		for _, arg := range e.Args {
			v, err := arg.Eval(env)
			if err != nil {
				return Value{}, err
			}
			if best.IsNull() || !v.IsNull() && better.holds(e.Type.Compare(v, best)) {
				best = v
			}
		}
		return best, nil
	}
}

func makeArray(e *Expr, env *Env) (_ Value, err error) {
	elements := make([]Value, len(e.Args))
	size := 0
	for i, arg := range e.Args {
		if elements[i], err = arg.Eval(env); err != nil {
			return Value{}, err
		}
		if elements[i].form == formArray {
			return Value{}, unsupported("an array of arrays")
		}
		if size += len(elements[i].s); size > maxTextBytes {
			return Value{}, errTextTooLong
		}
	}
	return NewArray(elements), nil
}

// thresholdBucket builds width_bucket(x, thresholds), for thresholds in order.
func (b *Binder) thresholdBucket(name string, args []*Expr) (*Expr, error) {
	t, err := CommonType(args[0], NewColumn(0, "", args[1].Type.element()))
	if err != nil || t.Kind == JSON {
		return nil, noOverload(name, args)
	}
	t = t.unbounded()
	args, err = b.castEach(args, func(i int) Type { return Type{Kind: t.Kind, Enum: t.Enum, Array: i == 1} })
	if err != nil {
		return nil, err
	}
	e := NewCall(name, Type{Kind: Int4}, pure2(func(x, array Value) (Value, error) {
		var buffer [16]Value
		thresholds := buffer[:0]
		for threshold := range array.each() {
			thresholds = append(thresholds, threshold)
		}
		if slices.ContainsFunc(thresholds, Value.IsNull) {
			return Value{}, problem.New(problem.InvalidArgument, "the thresholds of width_bucket must not hold NULL")
		}
		passed, _ := slices.BinarySearchFunc(thresholds, x, func(threshold, x Value) int { return 2*t.Compare(threshold, x) - 1 })
		return NewInt(int64(passed)), nil
	}), args...)
	e.reads = less.dependence(t)
	return b.finish(e)
}
