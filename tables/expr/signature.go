package expr

import (
	"maps"
	"slices"
	"strings"

	"straum/tables/problem"
)

// signature is one overload of a function or an operator.
type signature struct {
	name   string
	args   []Kind
	result Kind
	call   Func
	reads  dependence
	// prepare, if set, sees the finished call. It may check constant arguments,
	// and narrow the call's code or what it reads.
	prepare func(e *Expr) error
}

// dependence is what a call reads besides its arguments.
type dependence uint8

const (
	readsZone dependence = 1 << iota
	readsNow
	// matchesText and ordersText mark what the collation of the arguments decides.
	matchesText
	ordersText
	// findsWords marks what needs the collation's idea of a word.
	findsWords
)

// textArray stands in a signature for text[].
const textArray = Enum + 1

func (k Kind) asType() Type {
	if k == textArray {
		return Type{Kind: Text, Array: true}
	}
	return Type{Kind: k}
}

// define returns the signature name(args) -> result.
func define(name string, result Kind, call Func, args ...Kind) signature {
	return signature{name: name, args: args, result: result, call: call}
}

func (s signature) reading(d dependence) signature {
	s.reads |= d
	return s
}

func (s signature) prepared(prepare func(e *Expr) error) signature {
	s.prepare = prepare
	return s
}

// overloads holds every function and operator whose types a signature can state.
// The rest are the forms of Binder.form.
var overloads = index(arithmeticOperators(), mathFunctions(), textFunctions(), likeOperators(), jsonOperators(),
	timeOperators(), timeFunctions(), fieldFunctions())

func index(families ...[]signature) map[string][]signature {
	byName := map[string][]signature{}
	for _, s := range slices.Concat(families...) {
		byName[s.name] = append(byName[s.name], s)
	}
	return byName
}

// synonyms maps a function's other names to the one that calls of it bear.
var synonyms = map[string]string{
	"!=": "<>", "ceiling": "ceil", "pow": "power", "^": "power", "mod": "%", "substr": "substring", "position": "strpos",
	"char_length": "length", "character_length": "length", "current_timestamp": "now",
	"transaction_timestamp": "now", "statement_timestamp": "now",
}

// polymorphic lists the functions among the forms.
var polymorphic = []string{"coalesce", "nullif", "greatest", "least", "concat", "concat_ws", "date"}

// IsFunction reports whether name is a scalar function that a Binder knows.
func IsFunction(name string) bool {
	return overloads[name] != nil || synonyms[name] != "" || slices.Contains(polymorphic, name)
}

// volatile lists the functions that people reach for whose result is not settled
// by their arguments.
var volatile = []string{"random", "random_normal", "clock_timestamp", "timeofday", "gen_random_uuid", "uuidv4", "uuidv7",
	"nextval", "currval", "setval", "pg_sleep"}

// operatorRewrites says what may serve in place of operators that people miss.
var operatorRewrites = map[string]string{
	"~": "write LIKE", "~*": "write ILIKE", "!~": "write NOT LIKE", "!~*": "write NOT ILIKE",
	"@>": "on JSON, write doc ->> 'key' = 'value'", "?": "write doc -> 'key' IS NOT NULL",
}

func unknownFunction(name string) *problem.Error {
	if !isWord(name) {
		return problem.New(problem.UndefinedFunction, "the operator %s is not supported", name).WithHint("%s", operatorRewrites[name])
	}
	if slices.Contains(volatile, name) {
		return problem.New(problem.NotSupported, "the function %s is volatile, so no answer that uses it could be exact", name)
	}
	err := problem.New(problem.UndefinedFunction, "the function %s is unknown or not supported", name)
	known := slices.Concat(slices.Sorted(maps.Keys(overloads)), slices.Sorted(maps.Keys(synonyms)), polymorphic, aggregates)
	if nearest, ok := problem.Nearest(name, slices.DeleteFunc(known, func(s string) bool { return !isWord(s) })); ok && nearest != name {
		return err.WithHint("did you mean %s?", nearest)
	}
	return err
}

func typeNames(args []*Expr) []string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type.unbounded().String()
	}
	return names
}

// describeCall names a call by its types: "operator text + integer".
func describeCall(name string, args []*Expr) string {
	types := typeNames(args)
	switch {
	case isWord(name) || len(args) == 0:
		return "function " + name + "(" + strings.Join(types, ", ") + ")"
	case len(args) == 1:
		return "operator " + name + " " + types[0]
	}
	return "operator " + strings.Join(types, " "+name+" ")
}

func noOverload(name string, args []*Expr) *problem.Error {
	return problem.New(problem.UndefinedFunction, "there is no %s", describeCall(name, args)).
		WithHint("cast the arguments to types that it takes")
}

// The adapters below make a Func of code that is never given a NULL.

func strict1(f func(e *Expr, env *Env, a Value) (Value, error)) Func {
	return func(e *Expr, env *Env) (Value, error) {
		a, err := e.Args[0].Eval(env)
		if err != nil || a.IsNull() {
			return Value{}, err
		}
		return f(e, env, a)
	}
}

// pair evaluates the first two arguments; ok is false after an error or a NULL.
func (e *Expr) pair(env *Env) (a, b Value, ok bool, err error) {
	// Most operands are a column or a constant, and a call costs more than reading one.
	left, right := e.Args[0], e.Args[1]
	if left.Op == OpColumn {
		a = env.Row[left.Index]
	} else if a, err = left.Eval(env); err != nil {
		return a, b, false, err
	}
	switch right.Op {
	case OpColumn:
		b = env.Row[right.Index]
	case OpConst:
		b = right.Value
	default:
		b, err = right.Eval(env)
	}
	return a, b, err == nil && !a.IsNull() && !b.IsNull(), err
}

func strict2(f func(e *Expr, env *Env, a, b Value) (Value, error)) Func {
	return func(e *Expr, env *Env) (Value, error) {
		a, b, ok, err := e.pair(env)
		if !ok {
			return Value{}, err
		}
		return f(e, env, a, b)
	}
}

// operands are the arguments of a call. Those past its last are NULL.
type operands [4]Value

func strictN(f func(e *Expr, env *Env, args operands) (Value, error)) Func {
	return func(e *Expr, env *Env) (_ Value, err error) {
		var args operands
		null := false
		for i, arg := range e.Args {
			if args[i], err = arg.Eval(env); err != nil {
				return Value{}, err
			}
			null = null || args[i].IsNull()
		}
		if null {
			return Value{}, nil
		}
		return f(e, env, args)
	}
}

func pure1(f func(a Value) (Value, error)) Func {
	return strict1(func(_ *Expr, _ *Env, a Value) (Value, error) { return f(a) })
}

func total1(f func(a Value) Value) Func {
	return strict1(func(_ *Expr, _ *Env, a Value) (Value, error) { return f(a), nil })
}

func pure2(f func(a, b Value) (Value, error)) Func {
	return func(e *Expr, env *Env) (Value, error) {
		a, b, ok, err := e.pair(env)
		if !ok {
			return Value{}, err
		}
		return f(a, b)
	}
}

func pureN(f func(args operands) (Value, error)) Func {
	return strictN(func(_ *Expr, _ *Env, args operands) (Value, error) { return f(args) })
}

func identity(e *Expr, env *Env) (Value, error) { return e.Args[0].Eval(env) }

// constant returns the value of argument i, if it is a constant other than NULL.
func (e *Expr) constant(i int) (Value, bool) {
	return e.Args[i].Value, e.Args[i].Op == OpConst && !e.Args[i].Value.IsNull()
}
