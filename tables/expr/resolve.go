package expr

import (
	"slices"

	"straum/tables/problem"
)

// This file follows the chapter "Type Conversion" of PostgreSQL's manual.

// preferred returns the preferred type of k's category, which also names the category.
func (k Kind) preferred() Kind {
	switch {
	case k.IsNumber():
		return Float8
	case k.IsText():
		return Text
	case k.IsTime():
		return TimestampTZ
	}
	return k
}

// promotesTo reports whether t becomes u with no cast written. Within a category
// the kinds are declared in the order in which they widen.
func (t Type) promotesTo(u Type) bool {
	switch {
	case t.Kind == Unknown:
		return true
	case t.Array != u.Array || t.Kind.preferred() != u.Kind.preferred():
		return false
	}
	return t.sameBase(u) || t.Kind.IsText() || t.Kind < u.Kind
}

// CommonType returns the type that CASE or UNION gives to a mix of exprs. It has
// a precision only if all of them have that same one.
func CommonType(exprs ...*Expr) (Type, error) {
	var common Type
	for _, e := range exprs {
		switch t := e.Type; {
		case t.Kind == Unknown:
		case common.Kind == Unknown:
			common = t
		case t.promotesTo(common):
		case common.promotesTo(t):
			common = t
		default:
			return Type{}, problem.New(problem.TypeMismatch, "the types %s and %s cannot be matched", common.unbounded(), t.unbounded()).
				WithHint("cast one to the other").At(e.Position)
		}
	}
	if common.Kind == Unknown {
		common.Kind = Text
	}
	if slices.ContainsFunc(exprs, func(e *Expr) bool {
		return e.Type.Kind != common.Kind || e.Type.Precision != common.Precision || e.Type.Scale != common.Scale
	}) {
		common = common.unbounded()
	}
	if common.Kind.IsText() {
		common.Collation, _ = new(Binder).deriveCollation(exprs)
	}
	return common, nil
}

// resolve picks the overload that PostgreSQL would.
func resolve(name string, args []*Expr) (signature, error) {
	if overloads[name] == nil {
		return signature{}, unknownFunction(name)
	}
	var candidates []signature
	for _, s := range overloads[name] {
		if slices.EqualFunc(args, s.args, func(e *Expr, k Kind) bool { return e.Type.promotesTo(k.asType()) }) {
			candidates = append(candidates, s)
		}
	}
	if len(candidates) == 0 {
		return signature{}, noOverload(name, args)
	}
	exact := func(t Type, k Kind) bool { return t.sameBase(k.asType()) }
	if !isWord(name) {
		if alike := assumeAlike(candidates, args, exact); len(alike) == 1 {
			return alike[0], nil
		}
	}
	candidates = keepBest(candidates, args, exact)
	candidates = keepBest(candidates, args, func(t Type, k Kind) bool {
		return exact(t, k) || t.Kind != Unknown && k == k.preferred()
	})
	if candidates = settleUnknowns(candidates, args); len(candidates) > 1 {
		candidates = assumeAlike(candidates, args, func(t Type, k Kind) bool { return t.promotesTo(k.asType()) })
	}
	if len(candidates) != 1 {
		return signature{}, problem.New(problem.AmbiguousFunction, "the %s is ambiguous", describeCall(name, args)).
			WithHint("give the arguments types, as in interval '1 day' or $1::timestamptz")
	}
	return candidates[0], nil
}

// keepBest keeps the candidates that suit the most arguments.
func keepBest(candidates []signature, args []*Expr, suits func(Type, Kind) bool) []signature {
	kept, best := candidates[:0], 0
	for _, s := range candidates {
		score := 0
		for i, arg := range args {
			if suits(arg.Type, s.args[i]) {
				score++
			}
		}
		if score > best {
			kept, best = kept[:0], score
		}
		if score == best {
			kept = append(kept, s)
		}
	}
	return kept
}

// assumeAlike keeps the candidates that suit the arguments if those of Unknown
// type have the one type of the others.
func assumeAlike(candidates []signature, args []*Expr, suits func(Type, Kind) bool) (kept []signature) {
	var known Type
	for _, arg := range args {
		if known.Kind == Unknown {
			known = arg.Type
		} else if arg.Type.Kind != Unknown && !arg.Type.sameBase(known) {
			return nil
		}
	}
	for _, s := range candidates {
		if !slices.ContainsFunc(s.args, func(k Kind) bool { return !suits(known, k) }) {
			kept = append(kept, s)
		}
	}
	return kept
}

// settleUnknowns gives each argument of Unknown type a category: text if any
// candidate takes it there, else the one that all take.
func settleUnknowns(candidates []signature, args []*Expr) []signature {
	kept := slices.Clone(candidates)
	for i, arg := range args {
		if arg.Type.Kind != Unknown {
			continue
		}
		category := candidates[0].args[i].preferred()
		outside := func(s signature) bool { return s.args[i].preferred() != category }
		if slices.ContainsFunc(candidates, func(s signature) bool { return s.args[i].IsText() }) {
			category = Text
		} else if slices.ContainsFunc(candidates, outside) {
			return candidates
		}
		hasPreferred := slices.ContainsFunc(candidates, func(s signature) bool { return s.args[i] == category })
		kept = slices.DeleteFunc(kept, func(s signature) bool { return outside(s) || hasPreferred && s.args[i] != category })
	}
	if len(kept) == 0 {
		return candidates
	}
	return kept
}

// comparisonType returns the type in which values of a and b are compared.
func comparisonType(a, b Type) (t Type, ok bool) {
	switch {
	case a.Kind == Unknown && b.Kind == Unknown:
		t = Type{Kind: Text}
	case a.Kind == Unknown:
		t = b
	case b.Kind == Unknown, a.sameBase(b):
		t = a
	case a.Array || b.Array || !a.promotesTo(b) && !b.promotesTo(a):
		return Type{}, false
	case a.Kind.IsFloat() || b.Kind.IsFloat():
		t = Type{Kind: Float8}
	case a.Kind == Text || b.Kind == Text:
		t = Type{Kind: Text}
	default:
		t = Type{Kind: max(a.Kind, b.Kind)}
	}
	return t.unbounded(), t.Kind != JSON
}

var aggregates = []string{"count", "sum", "avg", "min", "max", "mode", "percentile_disc", "percentile_cont", "stddev",
	"stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop", "bool_and", "bool_or", "every"}

// AggregateType returns the type that PostgreSQL gives an aggregate of input.
func AggregateType(name string, input Type) (Type, error) {
	if !slices.Contains(aggregates, name) {
		return Type{}, unknownFunction(name)
	}
	if name == "count" {
		return Type{Kind: Int8}, nil
	}
	result := input.unbounded()
	if result.Kind = aggregateKind(name, input.Kind); result.Kind == Unknown || input.Array {
		return Type{}, problem.New(problem.UndefinedFunction, "there is no function %s(%s)", name, input.unbounded()).
			WithHint("cast the argument to a type that it takes")
	}
	return result, nil
}

// aggregateKind returns Unknown if the aggregate does not take k.
func aggregateKind(name string, k Kind) Kind {
	switch name {
	case "min", "max":
		if k == Varchar || k == Unknown {
			return Text
		}
		return keepIf(k, !slices.Contains([]Kind{Bool, UUID, JSON, JSONB}, k))
	case "mode", "percentile_disc":
		return keepIf(k, k != JSON)
	case "bool_and", "bool_or", "every":
		return keepIf(k, k == Bool)
	}
	switch {
	case k == Interval:
		return keepIf(k, name == "sum" || name == "avg" || name == "percentile_cont")
	case !k.IsNumber():
		return Unknown
	case name == "sum" && k <= Int4:
		return Int8
	case name == "sum" && k == Float4:
		return Float4
	case k.IsFloat() || name == "percentile_cont":
		return Float8
	}
	return Numeric
}

func keepIf(k Kind, keep bool) Kind {
	if keep {
		return k
	}
	return Unknown
}
