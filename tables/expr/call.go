package expr

import (
	"cmp"
	"slices"
	"strings"

	"straum/tables/problem"
)

const (
	// maxNodes bounds the work of one evaluation. BETWEEN and CASE x WHEN repeat
	// their operand, so nesting them doubles the tree at each level.
	maxNodes = 200_000
	// maxFoldedBytes bounds the constants of one statement, and with them its
	// time. Arithmetic on a long numeric costs far more than copying its bytes.
	maxFoldedBytes  = 64 << 20
	numericByteCost = 64
)

// Call resolves a function or an operator, casting its arguments as PostgreSQL
// does. "case" takes conditions and results in turn, then the result of ELSE.
func Call(name string, args ...*Expr) (*Expr, error) { return surface(new(Binder).call(name, args...)) }

// surface reports the error of a constant that nothing is left to guard.
func surface(e *Expr, err error) (*Expr, error) {
	if err != nil {
		return nil, err
	}
	if e.fault != nil {
		return nil, placed(e.fault, e.Position)
	}
	return e, nil
}

// placed gives an error a position, unless it has one.
func placed(err error, position int) error {
	if all := problem.All(err); len(all) == 1 && all[0].Position == 0 {
		return all[0].At(position)
	}
	return err
}

func (b *Binder) call(name string, args ...*Expr) (*Expr, error) {
	name = cmp.Or(synonyms[name], name)
	if build := b.form(name, args); build != nil {
		return build(name, args)
	}
	s, err := resolve(name, args)
	if err != nil {
		return nil, err
	}
	if args, err = b.castEach(args, func(i int) Type { return s.args[i].asType() }); err != nil {
		return nil, err
	}
	e := NewCall(name, s.result.asType(), s.call, args...)
	e.reads = s.reads
	if s.prepare != nil {
		if err := s.prepare(e); err != nil {
			return nil, err
		}
	}
	return b.finish(e)
}

// form returns the builder of a call that takes any type or any number of
// arguments, or nil if name with such arguments is none.
func (b *Binder) form(name string, args []*Expr) func(name string, args []*Expr) (*Expr, error) {
	switch n := len(args); {
	case n == 2 && outcomes[name] != 0:
		return b.comparison
	case n == 2 && (name == "is distinct from" || name == "nullif"):
		return b.nullComparison
	case n == 2 && (strings.HasSuffix(name, " any") || strings.HasSuffix(name, " all")):
		return b.quantified
	case n >= 2 && name == "in":
		return b.in
	case n >= 1 && (name == "and" || name == "or"), n == 1 && name == "not":
		return b.logic
	case n == 1 && tests[name] != nil:
		return b.test
	case n >= 3 && n%2 == 1 && name == "case":
		return b.choice
	case n >= 1 && (name == "coalesce" || name == "greatest" || name == "least"), name == "array":
		return b.gather
	case n >= 1 && name == "concat", n >= 2 && name == "concat_ws", n == 2 && name == "||" && joinsOtherType(args):
		return b.concatenation
	case n == 2 && name == "width_bucket" && args[1].Type.Array:
		return b.thresholdBucket
	case n == 1 && name == "date":
		return func(_ string, args []*Expr) (*Expr, error) { return b.cast(args[0], Type{Kind: Date}) }
	}
	return nil
}

// castEach casts each argument to its target. A parameter that takes its type
// here has met the first other argument with a target of that category.
func (b *Binder) castEach(args []*Expr, target func(i int) Type) (_ []*Expr, err error) {
	cast := make([]*Expr, len(args))
	for i, arg := range args {
		if arg.params != nil {
			for j, other := range args {
				if other.Type.Kind != Unknown && other.Op != OpConst && target(j).Kind.preferred() == target(i).Kind.preferred() {
					arg.params.meet(arg.Index, other)
					break
				}
			}
		}
		if cast[i], err = b.cast(arg, target(i)); err != nil {
			return nil, err
		}
	}
	return cast, nil
}

func (b *Binder) castAll(args []*Expr, t Type) ([]*Expr, error) {
	return b.castEach(args, func(int) Type { return t })
}

// finish completes a new call: it gives it its collation, checks it, and folds
// it if it is constant.
func (b *Binder) finish(e *Expr) (*Expr, error) {
	if e.size > maxNodes {
		return nil, problem.New(problem.LimitExceeded, "the expression expands to more than %d operations", maxNodes)
	}
	if len(e.Args) > 0 {
		e.Position = e.Args[0].Position
	}
	if e.strength != byClause {
		e.collation, e.strength = b.deriveCollation(e.Args)
	}
	if e.Type.Collation = nil; e.Type.Kind.IsText() {
		e.Type.Collation = e.collation
	}
	if err := cmp.Or(checkWords(e), b.Stored.check(e)); err != nil {
		return nil, err
	}
	varies := func(arg *Expr) bool { return arg.Op != OpConst && arg.fault == nil }
	if e.reads&(readsZone|readsNow) == 0 && !slices.ContainsFunc(e.Args, varies) {
		return b.fold(e)
	}
	if !e.hasConstantGuard() {
		for _, arg := range e.Args {
			e.fault = cmp.Or(e.fault, arg.fault)
		}
	}
	if e.fault != nil {
		return nil, placed(e.fault, e.Position)
	}
	return e, nil
}

// hasConstantGuard reports whether a constant may keep some argument from ever
// being computed. Otherwise PostgreSQL fails on a constant before any row is read.
func (e *Expr) hasConstantGuard() bool {
	for i := 0; i < len(e.Args)-1; i++ {
		if e.Args[i].Op == OpConst && (e.is("coalesce") || e.is("case") && i%2 == 0) {
			return true
		}
	}
	return false
}

func (b *Binder) fold(e *Expr) (*Expr, error) {
	v, err := e.Eval(new(Env))
	if err != nil {
		e.fault = err
		e.call = func(*Expr, *Env) (Value, error) { return Value{}, err }
		return e, nil
	}
	return b.constant(v, e)
}

func (b *Binder) folded() *int {
	if b.Folded == nil {
		b.Folded = new(int)
	}
	return b.Folded
}

// constant returns the constant v in the place of e.
func (b *Binder) constant(v Value, e *Expr) (*Expr, error) {
	cost := len(v.s)
	if v.form == formBig {
		cost *= numericByteCost
	}
	if *b.folded() += cost; *b.Folded > maxFoldedBytes {
		return nil, problem.New(problem.LimitExceeded, "the statement's constants are too large to compute")
	}
	return &Expr{Op: OpConst, Type: e.Type, Value: v, Position: e.Position, strength: e.strength}, nil
}
