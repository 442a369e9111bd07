package expr

import (
	"math"
	"math/big"
	"math/bits"

	"straum/tables/expr/calendar"
	"straum/tables/problem"
)

var errNegativeRoot = problem.New(problem.InvalidPower, "cannot take square root of a negative number")

// Add returns the numeric a + b. Like the others here, it takes integers too.
func Add(a, b Value) (Value, error) {
	if x, y, scale, ok := align(a, b); ok {
		if sum, ok := calendar.AddChecked(x, y); ok {
			return NewScaled(sum, scale), nil
		}
	}
	if eitherNonFinite(a, b) {
		return NewNonFinite(a.standIn() + b.standIn()), nil
	}
	return checkedDecimal(a.Decimal().Add(b.Decimal()))
}

// Subtract returns the numeric a - b.
func Subtract(a, b Value) (Value, error) { return Add(a, negateNumeric(b)) }

func negateNumeric(v Value) Value {
	switch {
	case v.form == formNonFinite:
		return NewNonFinite(-v.Float())
	case v.form == formBig || v.n == math.MinInt64:
		return NewDecimal(v.Decimal().Neg())
	}
	return NewScaled(-v.n, v.aux)
}

// Multiply returns the numeric a * b, whose scale is the sum of theirs.
func Multiply(a, b Value) (Value, error) {
	if eitherNonFinite(a, b) {
		return NewNonFinite(a.standIn() * b.standIn()), nil
	}
	scale := a.aux + b.aux
	if n, ok := multiplyChecked(a.n, b.n); ok && a.form != formBig && b.form != formBig && scale <= maxScale {
		return NewScaled(n, scale), nil
	}
	product := NewDecimal(a.Decimal().Mul(b.Decimal()))
	if scale > maxScale {
		product = roundNumeric(product, maxScale, halfAway)
	}
	return checkedNumeric(product)
}

// Divide returns the numeric a / b, with at least 16 significant digits.
func Divide(a, b Value) (Value, error) {
	if eitherNonFinite(a, b) || b.n == 0 {
		return divideSpecial(a, b)
	}
	aWeight, aGroup := a.firstGroup()
	bWeight, bGroup := b.firstGroup()
	weight := aWeight - bWeight
	if aGroup <= bGroup {
		weight--
	}
	return divideAt(a, b, chooseScale(significantDigits-weight*groupDigits, a, b), halfAway)
}

// chooseScale bounds the scale of an inexact result by those of its operands.
func chooseScale(wanted int32, a, b Value) int32 {
	return min(max(wanted, a.aux, b.aux, 0), maxChosenScale)
}

// divideSpecial divides by zero, or with a NaN or an infinity.
func divideSpecial(a, b Value) (Value, error) {
	x, y := a.standIn(), b.standIn()
	switch {
	case y == 0 && !math.IsNaN(x):
		return Value{}, errDivisionByZero
	case x/y == 0:
		return NewScaled(0, 0), nil
	}
	return NewNonFinite(x / y), nil
}

// divideAt divides finite numerics, to a given scale. The divisor is not zero.
func divideAt(a, b Value, scale int32, r rounding) (Value, error) {
	shift := scale + b.aux - a.aux
	if a.form != formBig && b.form != formBig && shift >= 0 && shift <= 2*maxPower {
		n, fits := multiplyChecked(a.n, powersOfTen[max(shift-maxPower, 0)])
		high, low := bits.Mul64(magnitude(n), uint64(powersOfTen[min(shift, maxPower)]))
		if divisor := magnitude(b.n); fits && high < divisor {
			if quotient, rest := bits.Div64(high, low, divisor); quotient < math.MaxInt64 {
				sign := a.sign() * b.sign()
				return NewScaled(int64(sign)*int64(quotient)+r.adjustment(sign*int(min(rest, 1)), rest >= divisor-rest), scale), nil
			}
		}
	}
	n, divisor := a.coefficient(), b.coefficient()
	if shift >= 0 {
		n.Mul(n, bigPower(shift))
	} else {
		divisor.Mul(divisor, bigPower(-shift))
	}
	return checkedNumeric(newBig(r.divide(n, divisor), scale))
}

// divideWhole returns the quotient of two numerics, cut toward zero.
func divideWhole(a, b Value) (Value, error) {
	if eitherNonFinite(a, b) || b.n == 0 {
		return divideSpecial(a, b)
	}
	if x, y, _, ok := align(a, b); ok {
		a, b = NewInt(x), NewInt(y)
	}
	return divideAt(a, b, 0, towardZero)
}

func moduloNumeric(a, b Value) (Value, error) {
	if eitherNonFinite(a, b) || b.n == 0 {
		quotient, err := divideSpecial(a, b)
		if err != nil || quotient.form != formNonFinite {
			return a, err
		}
		return NewNonFinite(math.NaN()), nil
	}
	x, y, scale, ok := align(a, b)
	if ok {
		return NewScaled(x%y, scale), nil
	}
	n := roundNumeric(a, scale, towardZero).coefficient()
	return newBig(n.Rem(n, roundNumeric(b, scale, towardZero).coefficient()), scale), nil
}

// Sqrt returns the numeric square root, with at least 16 significant digits.
func Sqrt(v Value) (Value, error) {
	if v.standIn() < 0 {
		return Value{}, errNegativeRoot
	}
	if v.form == formNonFinite {
		return v, nil
	}
	weight, _ := v.firstGroup()
	scale := chooseScale(significantDigits-(weight*groupDigits/2+1), v, v)
	// One more place, cut short, decides the rounding.
	square := roundNumeric(v, 2*(scale+1), towardZero).coefficient()
	return roundNumeric(newBig(new(big.Int).Sqrt(square), scale+1), scale, halfAway), nil
}
