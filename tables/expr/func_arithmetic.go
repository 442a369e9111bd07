package expr

import (
	"math"

	"straum/tables/expr/calendar"
	"straum/tables/problem"
)

var (
	integerKinds = []Kind{Int2, Int4, Int8}
	floatKinds   = []Kind{Float4, Float8}

	errFloatOverflow  = problem.New(problem.OutOfRange, "value out of range: overflow")
	errFloatUnderflow = problem.New(problem.OutOfRange, "value out of range: underflow")
)

func arithmeticOperators() []signature {
	all := []signature{
		define("+", Numeric, pure2(Add), Numeric, Numeric),
		define("-", Numeric, pure2(Subtract), Numeric, Numeric),
		define("*", Numeric, pure2(Multiply), Numeric, Numeric),
		define("/", Numeric, pure2(Divide), Numeric, Numeric),
		define("%", Numeric, pure2(moduloNumeric), Numeric, Numeric),
		define("div", Numeric, pure2(divideWhole), Numeric, Numeric),
		define("-", Numeric, total1(negateNumeric), Numeric),
		define("+", Numeric, identity, Numeric),
	}
	for _, a := range integerKinds {
		all = append(all,
			define("+", a, identity, a),
			define("-", a, strict1(negateInteger), a),
			define("%", a, pure2(moduloInteger), a, a))
		for _, b := range integerKinds {
			all = append(all,
				define("+", max(a, b), integerOperator(calendar.AddChecked), a, b),
				define("-", max(a, b), integerOperator(calendar.SubtractChecked), a, b),
				define("*", max(a, b), integerOperator(multiplyChecked), a, b),
				define("/", max(a, b), strict2(divideInteger), a, b))
		}
	}
	for _, a := range floatKinds {
		all = append(all, define("+", a, identity, a), define("-", a, floatFunction(func(f float64) float64 { return -f }), a))
		for _, b := range floatKinds {
			all = append(all,
				define("+", max(a, b), floatOperator(addFloats), a, b),
				define("-", max(a, b), floatOperator(func(k Kind, x, y float64) (Value, error) { return addFloats(k, x, -y) }), a, b),
				define("*", max(a, b), floatOperator(multiplyFloats), a, b),
				define("/", max(a, b), floatOperator(divideFloats), a, b))
		}
	}
	return all
}

func checkedInteger(k Kind, n int64, fits bool) (Value, error) {
	if !fits || !k.holds(n) {
		return Value{}, problem.New(problem.OutOfRange, "%s out of range", kindNames[k])
	}
	return NewInt(n), nil
}

func integerOperator(op func(a, b int64) (int64, bool)) Func {
	return func(e *Expr, env *Env) (Value, error) {
		a, b, ok, err := e.pair(env)
		if !ok {
			return Value{}, err
		}
		n, fits := op(a.n, b.n)
		return checkedInteger(e.Type.Kind, n, fits)
	}
}

func negateInteger(e *Expr, _ *Env, a Value) (Value, error) {
	return checkedInteger(e.Type.Kind, -a.n, a.n != math.MinInt64)
}

func divideInteger(e *Expr, env *Env, a, b Value) (Value, error) {
	switch b.n {
	case 0:
		return Value{}, errDivisionByZero
	case -1:
		return negateInteger(e, env, a)
	}
	return NewInt(a.n / b.n), nil
}

func moduloInteger(a, b Value) (Value, error) {
	if b.n == 0 {
		return Value{}, errDivisionByZero
	}
	return NewInt(a.n % b.n), nil
}

// checkedFloat rounds f to its kind, and refuses an infinity or a zero that the
// operands do not account for.
func checkedFloat(k Kind, f float64, mayBeInfinite, mayBeZero bool) (Value, error) {
	switch f = roundTo(k, f); {
	case math.IsInf(f, 0) && !mayBeInfinite:
		return Value{}, errFloatOverflow
	case f == 0 && !mayBeZero:
		return Value{}, errFloatUnderflow
	}
	return NewFloat(f), nil
}

func floatOperator(op func(k Kind, x, y float64) (Value, error)) Func {
	return func(e *Expr, env *Env) (Value, error) {
		a, b, ok, err := e.pair(env)
		if !ok {
			return Value{}, err
		}
		return op(e.Type.Kind, a.Float(), b.Float())
	}
}

func floatFunction(f func(float64) float64) Func {
	return total1(func(v Value) Value { return NewFloat(f(v.Float())) })
}

func eitherInfinite(x, y float64) bool { return math.IsInf(x, 0) || math.IsInf(y, 0) }

func addFloats(k Kind, x, y float64) (Value, error) {
	return checkedFloat(k, x+y, eitherInfinite(x, y), true)
}

func multiplyFloats(k Kind, x, y float64) (Value, error) {
	return checkedFloat(k, x*y, eitherInfinite(x, y), x == 0 || y == 0)
}

func divideFloats(k Kind, x, y float64) (Value, error) {
	if y == 0 && !math.IsNaN(x) {
		return Value{}, errDivisionByZero
	}
	return checkedFloat(k, x/y, math.IsInf(x, 0), x == 0 || math.IsInf(y, 0))
}
