package expr

import (
	"math"

	"straum/tables/problem"
)

func mathFunctions() []signature {
	all := []signature{
		define("abs", Numeric, total1(absNumeric), Numeric),
		define("abs", Float4, floatFunction(math.Abs), Float4),
		define("abs", Float8, floatFunction(math.Abs), Float8),
		define("sign", Numeric, total1(signNumeric), Numeric),
		define("sign", Float8, floatFunction(signFloat), Float8),
		define("round", Numeric, roundWhole(halfAway), Numeric),
		define("round", Numeric, roundPlaces(halfAway), Numeric, Int4),
		define("round", Float8, floatFunction(math.RoundToEven), Float8),
		define("trunc", Numeric, roundWhole(towardZero), Numeric),
		define("trunc", Numeric, roundPlaces(towardZero), Numeric, Int4),
		define("trunc", Float8, floatFunction(math.Trunc), Float8),
		define("floor", Numeric, roundWhole(downward), Numeric),
		define("floor", Float8, floatFunction(math.Floor), Float8),
		define("ceil", Numeric, roundWhole(upward), Numeric),
		define("ceil", Float8, floatFunction(math.Ceil), Float8),
		define("trim_scale", Numeric, total1(Type{Kind: Numeric}.Canonical), Numeric),
		define("sqrt", Numeric, pure1(Sqrt), Numeric),
		define("sqrt", Float8, pure1(sqrtFloat), Float8),
		define("power", Numeric, pure2(powerNumeric), Numeric, Numeric),
		define("power", Float8, floatOperator(powerFloat), Float8, Float8),
		define("width_bucket", Int4, widthBucket(Numeric, numericBucket), Numeric, Numeric, Numeric, Int4),
		define("width_bucket", Int4, widthBucket(Float8, floatBucket), Float8, Float8, Float8, Int4),
	}
	for _, k := range integerKinds {
		all = append(all, define("abs", k, strict1(absInteger), k))
	}
	return all
}

func absInteger(e *Expr, env *Env, v Value) (Value, error) {
	if v.n < 0 {
		return negateInteger(e, env, v)
	}
	return v, nil
}

func absNumeric(v Value) Value {
	if v.standIn() < 0 {
		return negateNumeric(v)
	}
	return v
}

func signFloat(f float64) float64 {
	if f == 0 || math.IsNaN(f) {
		return 0
	}
	return math.Copysign(1, f)
}

func signNumeric(v Value) Value {
	if math.IsNaN(v.standIn()) {
		return v
	}
	return NewScaled(int64(signFloat(v.standIn())), 0)
}

func roundWhole(r rounding) Func {
	return pure1(func(v Value) (Value, error) { return checkedNumeric(roundNumeric(v, 0, r)) })
}

func roundPlaces(r rounding) Func {
	return pure2(func(v, places Value) (Value, error) {
		return checkedNumeric(roundNumeric(v, int32(min(max(places.n, -maxWholeDigits-1), maxScale)), r))
	})
}

func sqrtFloat(v Value) (Value, error) {
	if v.Float() < 0 {
		return Value{}, errNegativeRoot
	}
	return NewFloat(math.Sqrt(v.Float())), nil
}

// widthBucket handles all but a value inside the bounds, of which inside counts
// the whole buckets before it.
func widthBucket(k Kind, inside func(x, from, to Value, count int64) (int64, error)) Func {
	t := Type{Kind: k}
	asFloat := Value.standIn
	if k == Float8 {
		asFloat = Value.Float
	}
	return pureN(func(args operands) (Value, error) {
		x, from, to, count := args[0], args[1], args[2], args[3].n
		direction := t.Compare(to, from)
		if count <= 0 || direction == 0 || math.IsNaN(asFloat(x)) || math.IsNaN(asFloat(from)*0+asFloat(to)*0) {
			return Value{}, problem.New(problem.InvalidBucket,
				"width_bucket needs a value that is not NaN, two different finite bounds and a count above zero")
		}
		switch {
		case t.Compare(x, from) == -direction:
			return NewInt(0), nil
		case t.Compare(x, to) != -direction:
			return checkedInteger(Int4, count+1, true)
		}
		before, err := inside(x, from, to, count)
		return NewInt(min(before, count-1) + 1), err
	})
}

func floatBucket(x, from, to Value, count int64) (int64, error) {
	offset, width := x.Float()-from.Float(), to.Float()-from.Float()
	if math.IsInf(width, 0) {
		offset, width = x.Float()/2-from.Float()/2, to.Float()/2-from.Float()/2
	}
	return int64(float64(count) * (offset / width)), nil
}

func numericBucket(x, from, to Value, count int64) (int64, error) {
	width, err := Subtract(to, from)
	if err != nil {
		return 0, err
	}
	if x, err = Subtract(x, from); err == nil {
		x, err = Multiply(x, NewInt(count))
	}
	if err == nil {
		x, err = divideWhole(x, width)
	}
	return x.n, err
}
