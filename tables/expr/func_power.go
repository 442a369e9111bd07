package expr

import (
	"math"
	"math/big"

	"straum/tables/expr/precise"
	"straum/tables/problem"
)

var (
	errZeroToNegative = problem.New(problem.InvalidPower, "zero raised to a negative power is undefined")
	errComplexPower   = problem.New(problem.InvalidPower, "a negative number raised to a non-integer power yields a complex result")
)

const (
	// maxExponent is the greatest natural logarithm of a power, unless its
	// exponent is a 32-bit integer.
	maxExponent = 6000
	// maxExactDigits bounds a power that is computed in full, and maxLogDigits
	// the precision of one that is computed through a logarithm.
	maxExactDigits = 4000
	maxLogDigits   = 5000
	guardDigits    = 30
)

func checkPower(x, y float64, whole bool) error {
	switch {
	case x == 0 && y < 0:
		return errZeroToNegative
	case x < 0 && !whole && !math.IsNaN(y):
		return errComplexPower
	}
	return nil
}

func powerFloat(k Kind, x, y float64) (Value, error) {
	if err := checkPower(x, y, y == math.Floor(y)); err != nil {
		return Value{}, err
	}
	return checkedFloat(k, precise.Pow(x, y), eitherInfinite(x, y), x == 0 || eitherInfinite(x, y))
}

func powerNumeric(base, exponent Value) (Value, error) {
	whole := Type{}.Canonical(exponent)
	if err := checkPower(base.standIn(), exponent.standIn(), whole.aux == 0); err != nil {
		return Value{}, err
	}
	if eitherNonFinite(base, exponent) {
		return powerNonFinite(base, whole), nil
	}
	n, _, fits := whole.Scaled()
	isSmallInteger := fits && whole.aux == 0 && Int4.holds(n)
	if base.sign() == 0 {
		scale := int32(significantDigits)
		if isSmallInteger {
			scale = chooseScale(scale, base, exponent)
		}
		return roundNumeric(NewBool(n == 0), scale, halfAway), nil
	}
	size := absNumeric(base)
	y, _ := exponent.bigFloat(0).Float64()
	ln := precise.RoughLog(size.bigFloat(size.digits()))
	logarithm := y * ln
	if math.IsNaN(logarithm) {
		logarithm = 0
	}
	digits := logarithm / math.Ln10
	switch {
	case digits > maxWholeDigits, !isSmallInteger && logarithm >= maxExponent:
		return Value{}, errNumericOverflow
	case digits+1 < -maxChosenScale:
		return NewScaled(0, maxChosenScale), nil
	case isSmallInteger:
		return powerInteger(base, n, chooseScale(significantDigits-int32(roughDigits(size, n)), base, exponent), digits)
	}
	result, err := powerByLogarithm(size, exponent, chooseScale(significantDigits-int32(roughLogDigits(size, ln, y)), base, exponent), digits)
	if base.sign() < 0 && whole.coefficient().Bit(0) == 1 {
		result = negateNumeric(result)
	}
	return result, err
}

// roughDigits is PostgreSQL's estimate of the digits of size^n, which sets the scale.
func roughDigits(size Value, n int64) float64 {
	first, count := size.leading()
	v := trimScale(NewScaled(first, min(count, maxPower)-1))
	return float64(n) * (math.Log10(float64(v.n)/float64(powersOfTen[v.aux])) + float64(count-size.aux-1))
}

// roughLogDigits is its estimate for any other exponent y. It works to about eight
// digits, which decides the scale of a result that is all but a power of ten.
func roughLogDigits(size Value, ln, y float64) float64 {
	if ln == 0 {
		return 0
	}
	place := math.Trunc(math.Log10(math.Abs(ln)))
	if excess, err := Subtract(size, NewInt(1)); err == nil && compareNumerics(absNumeric(excess), NewScaled(1, 1)) <= 0 {
		place = float64(excess.wholeDigits() - 1)
	}
	unit := math.Pow10(min(8-int(place), 300))
	return math.Round(math.Round(ln*unit)*y) / unit * math.Log10E
}

// digits counts those of a finite numeric's coefficient.
func (v Value) digits() int32 {
	_, count := v.leading()
	return count
}

// bigFloat returns a finite numeric to so many significant digits, and some more.
func (v Value) bigFloat(digits int32) *big.Float {
	f := new(big.Float).SetPrec(uint(float64(max(digits, 0)+guardDigits) * math.Log2(10)))
	return f.Quo(new(big.Float).SetInt(v.coefficient()), new(big.Float).SetInt(bigPower(v.aux)))
}

func fromBigFloat(f *big.Float, scale int32) (Value, error) {
	// Rounding first within the guard digits keeps an exact half a half.
	const kept = guardDigits / 2
	n, _ := f.Mul(f, new(big.Float).SetInt(bigPower(scale+kept+1))).Int(nil)
	return checkedNumeric(roundNumeric(roundNumeric(newBig(n, scale+kept+1), scale+kept-10, halfAway), scale, halfAway))
}

func powerInteger(base Value, n int64, scale int32, digits float64) (Value, error) {
	count := max(n, -n)
	if count*int64(base.digits()+base.aux) > maxExactDigits {
		return fromBigFloat(precise.PowInt(base.bigFloat(int32(digits)+scale), n), scale)
	}
	exact := newBig(new(big.Int).Exp(base.coefficient(), big.NewInt(count), nil), base.aux*int32(count))
	if n < 0 {
		return divideAt(NewInt(1), exact, scale, halfAway)
	}
	return roundNumeric(exact, scale, halfAway), nil
}

func powerByLogarithm(size, exponent Value, scale int32, digits float64) (Value, error) {
	needed := max(int32(digits)+scale, 0) + max(exponent.wholeDigits(), 0)
	if needed > maxLogDigits {
		return Value{}, problem.New(problem.LimitExceeded, "the power needs more than %d digits to compute", maxLogDigits)
	}
	logarithm := precise.Log(size.bigFloat(needed))
	return fromBigFloat(precise.Exp(logarithm.Mul(logarithm, exponent.bigFloat(needed))), scale)
}

// powerNonFinite follows C's pow, on floats that keep what matters of each
// finite operand: how the base compares with 1, and the exponent's parity.
func powerNonFinite(base, exponent Value) Value {
	x, y := base.standIn(), exponent.standIn()
	if base.form != formNonFinite {
		x = math.Ldexp(x, compareNumerics(absNumeric(base), NewInt(1)))
	}
	if exponent.form != formNonFinite && exponent.coefficient().Bit(0) == 0 {
		y *= 2
	}
	result := math.Pow(x, y)
	if result == 0 || result == 1 {
		return NewScaled(int64(result), 0)
	}
	return NewNonFinite(result)
}
