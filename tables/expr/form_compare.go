package expr

import (
	"slices"
	"strings"

	"straum/tables/problem"
)

// outcome is the set of results of Type.Compare under which a comparison holds.
type outcome uint8

const (
	less outcome = 1 << iota
	same
	greater
)

var outcomes = map[string]outcome{"<": less, "<=": less | same, "=": same, "<>": less | greater, ">=": same | greater, ">": greater}

func (o outcome) holds(order int) bool { return o>>(min(max(order, -1), 1)+1)&1 != 0 }

// dependence returns what comparing values of t reads.
func (o outcome) dependence(t Type) dependence {
	ordered := o != same && o != less|greater
	switch {
	case ordered && (t.Kind.IsText() || t.Kind == JSONB):
		return ordersText
	case t.Kind.IsText():
		return matchesText
	}
	return 0
}

// alike casts args, whose types are those of the first two, for comparing.
func (b *Binder) alike(name string, args []*Expr) ([]*Expr, Type, error) {
	t, ok := comparisonType(args[0].Type, args[1].Type)
	if !ok {
		return nil, t, noOverload(name, args[:2])
	}
	args, err := b.castEach(args, func(i int) Type { return comparedAs(args[i].Type, t) })
	return args, t, err
}

// comparedAs spares integers the cast to a wider one, which would change no Value.
func comparedAs(own, t Type) Type {
	if own.Kind.IsInteger() && t.Kind.IsInteger() {
		return own
	}
	return t
}

func (b *Binder) predicate(name string, fn Func, reads dependence, args []*Expr) (*Expr, error) {
	e := NewCall(name, Type{Kind: Bool}, fn, args...)
	e.reads = reads
	return b.finish(e)
}

func (b *Binder) comparison(name string, args []*Expr) (*Expr, error) {
	args, t, err := b.alike(name, args)
	if err != nil {
		return nil, err
	}
	wanted := outcomes[name]
	return b.predicate(name, func(e *Expr, env *Env) (Value, error) {
		x, y, ok, err := e.pair(env)
		if !ok {
			return Value{}, err
		}
		return NewBool(wanted.holds(t.Compare(x, y))), nil
	}, wanted.dependence(t), args)
}

// nullComparison builds IS DISTINCT FROM and nullif.
func (b *Binder) nullComparison(name string, args []*Expr) (*Expr, error) {
	if name == "nullif" {
		return b.nullIf(args)
	}
	if isNull := func(e *Expr) bool { return e.Op == OpConst && e.Type.Kind == Unknown && e.Value.IsNull() }; isNull(args[1]) {
		return b.call("is not null", args[0])
	}
	args, t, err := b.alike("=", args)
	if err != nil {
		return nil, err
	}
	return b.predicate(name, func(e *Expr, env *Env) (Value, error) {
		x, y, ok, err := e.pair(env)
		return NewBool(x.IsNull() != y.IsNull() || ok && t.Compare(x, y) != 0), err
	}, same.dependence(t), args)
}

// nullIf has the type of its first argument as PostgreSQL's = takes it. That has
// operators across the floats and across the times, but none for varchar. So the
// call's third argument is its result, where that is not the first.
func (b *Binder) nullIf(written []*Expr) (*Expr, error) {
	args, t, err := b.alike("=", written)
	if err != nil {
		return nil, err
	}
	result := args[0].Type.unbounded()
	if own := written[0].Type; own.Kind != t.Kind && (own.Kind.IsFloat() || own.Kind.IsTime()) {
		result, args = own, append(args, written[0])
	} else if t.Kind == Varchar && !t.Array {
		result.Kind = Text
	}
	e := NewCall("nullif", result, func(e *Expr, env *Env) (Value, error) {
		x, y, ok, err := e.pair(env)
		if err != nil || ok && t.Compare(x, y) == 0 {
			return Value{}, err
		}
		if len(e.Args) > 2 {
			return e.Args[2].Eval(env)
		}
		return x, nil
	}, args...)
	e.reads = same.dependence(t)
	return b.finish(e)
}

// in builds x IN (list). As in PostgreSQL, items that read no column first take
// their common type with x, and any others are compared one by one.
func (b *Binder) in(name string, args []*Expr) (*Expr, error) {
	if len(args) > 2 {
		common, err := CommonType(args...)
		if err != nil || common.Array || slices.ContainsFunc(args[1:], (*Expr).readsRow) {
			return b.anyEqual(args[0], args[1:])
		}
		subject := args[0]
		args, err = b.castEach(args, func(i int) Type {
			if i == 0 && subject.Type.Kind != Unknown {
				return subject.Type
			}
			return common
		})
		if err != nil {
			return nil, err
		}
	}
	args, t, err := b.alike("=", args)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(args[1:], func(e *Expr) bool { return e.Op != OpConst }) {
		return b.predicate(name, inList(t), same.dependence(t), args)
	}
	values := make([]Value, len(args)-1)
	for i, item := range args[1:] {
		values[i] = item.Value
	}
	return b.predicate(name, inSet(t, values, false), same.dependence(t), args)
}

func (b *Binder) anyEqual(subject *Expr, items []*Expr) (_ *Expr, err error) {
	fixed := slices.DeleteFunc(slices.Clone(items), (*Expr).readsRow)
	var terms []*Expr
	if group := append([]*Expr{subject}, fixed...); len(fixed) > 1 {
		if common, err := CommonType(group...); err == nil && !common.Array {
			term, err := b.in("in", group)
			if err != nil {
				return nil, err
			}
			terms, items = append(terms, term), slices.DeleteFunc(slices.Clone(items), func(e *Expr) bool { return !e.readsRow() })
		}
	}
	for _, item := range items {
		term, err := b.call("=", subject, item)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	return b.call("or", terms...)
}

// inList computes every item, so that it fails whenever PostgreSQL does.
func inList(t Type) Func {
	return func(e *Expr, env *Env) (Value, error) {
		x, err := e.Args[0].Eval(env)
		if err != nil {
			return Value{}, err
		}
		result := NewBool(false)
		for _, item := range e.Args[1:] {
			switch y, err := item.Eval(env); {
			case err != nil:
				return Value{}, err
			case result.Bool():
			case x.IsNull() || y.IsNull():
				result = Value{}
			case t.Compare(x, y) == 0:
				result = NewBool(true)
			}
		}
		return result, nil
	}
}

// inSet searches constants, of which there is at least one.
func inSet(t Type, values []Value, deny bool) Func {
	set := NewSet(t, values)
	return strict1(func(_ *Expr, _ *Env, x Value) (Value, error) { return set.test(x, deny), nil })
}

// quantified builds x op ANY (array) and x op ALL (array).
func (b *Binder) quantified(name string, args []*Expr) (*Expr, error) {
	operator, quantifier, _ := strings.Cut(name, " ")
	if args[1].Type.Kind != Unknown && !args[1].Type.Array || args[0].Type.Array {
		return nil, problem.New(problem.TypeMismatch, "%s needs one value on its left and an array on its right", strings.ToUpper(name))
	}
	t, ok := comparisonType(args[0].Type, args[1].Type.element())
	wanted, subject, reads := outcomes[operator], comparedAs(args[0].Type, t), matchesText
	holds := func(_ *Expr, x, y Value) (bool, error) { return wanted.holds(t.Compare(x, y)), nil }
	if like, isLike := likes[operator]; isLike {
		ok, holds, t = ok && t.Kind.IsText(), like.holds, Type{Kind: Text}
		if subject = t; args[0].Type.Kind == Char {
			subject.Kind = Char
		}
	} else if reads = wanted.dependence(t); wanted == 0 {
		return nil, unknownFunction(name)
	}
	if !ok {
		return nil, noOverload(name, args)
	}
	list := comparedAs(args[1].Type, t)
	list.Array = true
	args, err := b.castEach(args, func(i int) Type { return [...]Type{subject, list}[i] })
	if err != nil {
		return nil, err
	}
	search := overArray(holds, quantifier == "any")
	switch array := args[1]; {
	case name != "= any" && name != "<> all":
	case array.Op == OpConst && array.Value.n > 0:
		search = inSet(t, array.Value.Elements(), quantifier == "all")
	case array.Op == OpParam:
		search = inParam(search, quantifier == "all")
	}
	return b.predicate(name, search, reads, args)
}

// inParam searches a parameter's Set, and leaves one that has none to otherwise.
func inParam(otherwise Func, deny bool) Func {
	return func(e *Expr, env *Env) (Value, error) {
		array := e.Args[1]
		if array.Op != OpParam || array.Index >= len(env.Sets) || env.Sets[array.Index] == nil {
			return otherwise(e, env)
		}
		x, err := e.Args[0].Eval(env)
		if err != nil || x.IsNull() {
			return Value{}, err
		}
		return env.Sets[array.Index].test(x, deny), nil
	}
}

// overArray stops at the first element for which holds gives the decisive result.
func overArray(holds func(e *Expr, x, y Value) (bool, error), decisive bool) Func {
	return func(e *Expr, env *Env) (Value, error) {
		x, array, _, err := e.pair(env)
		if err != nil || array.IsNull() {
			return Value{}, err
		}
		result := NewBool(!decisive)
		for y := range array.each() {
			if x.IsNull() || y.IsNull() {
				result = Value{}
			} else if held, err := holds(e, x, y); err != nil || held == decisive {
				return NewBool(decisive), err
			}
		}
		return result, nil
	}
}
