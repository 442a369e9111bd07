package expr

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/shopspring/decimal"

	"straum/tables/expr/calendar"
	"straum/tables/problem"
)

// The bounds of PostgreSQL's numeric, and of the scales that it chooses.
const (
	maxWholeDigits    = 131072
	maxScale          = 16383
	maxChosenScale    = 1000
	significantDigits = 16
	// groupDigits is the size of the digit groups by which it estimates magnitudes.
	groupDigits = 4
)

// maxPower is the greatest power of ten in an int64.
const maxPower = 18

var powersOfTen = [maxPower + 1]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9,
	1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

var (
	errNumericOverflow = problem.New(problem.OutOfRange, "value overflows numeric format")
	errDivisionByZero  = problem.New(problem.DivisionByZero, "division by zero")
)

// NewDecimal returns the numeric d, with the scale max(0, -d.Exponent()).
func NewDecimal(d decimal.Decimal) Value {
	coefficient, scale := d.Coefficient(), -d.Exponent()
	if scale < 0 {
		coefficient, scale = coefficient.Mul(coefficient, bigPower(-scale)), 0
	}
	return newBig(coefficient, scale)
}

// newBig keeps a coefficient that is past 64 bits as its sign and its bytes.
func newBig(coefficient *big.Int, scale int32) Value {
	if coefficient.IsInt64() {
		return NewScaled(coefficient.Int64(), scale)
	}
	return Value{s: string(coefficient.Bytes()), n: int64(coefficient.Sign()), aux: scale, form: formBig}
}

// checkedDecimal is NewDecimal for a number that a numeric may be unable to hold.
func checkedDecimal(d decimal.Decimal) (Value, error) {
	if d.IsZero() && d.Exponent() > 0 {
		return NewScaled(0, 0), nil
	}
	if d.Exponent() < -maxScale || d.Exponent() > maxWholeDigits {
		return Value{}, errNumericOverflow
	}
	return checkedNumeric(NewDecimal(d))
}

func checkedNumeric(v Value) (Value, error) {
	// A byte holds under three digits, so most values need no count.
	if len(v.s) > maxWholeDigits/3 && v.wholeDigits() > maxWholeDigits {
		return Value{}, errNumericOverflow
	}
	return v, nil
}

// Decimal returns a finite numeric or an integer. Its exponent is minus the scale.
func (v Value) Decimal() decimal.Decimal {
	if v.form != formBig {
		return decimal.New(v.n, -v.aux)
	}
	return decimal.NewFromBigInt(v.coefficient(), -v.aux)
}

func (v Value) coefficient() *big.Int {
	if v.form != formBig {
		return big.NewInt(v.n)
	}
	n := new(big.Int).SetBytes([]byte(v.s))
	if v.n < 0 {
		n.Neg(n)
	}
	return n
}

func bigPower(n int32) *big.Int {
	if n <= maxPower {
		return big.NewInt(powersOfTen[n])
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

// sign is that of a finite numeric.
func (v Value) sign() int { return cmp.Compare(v.n, 0) }

// leading returns up to 18 of the first digits of a finite numeric's coefficient,
// and how many digits it has in all.
func (v Value) leading() (first int64, count int32) {
	if v.form == formBig || magnitude(v.n) >= 1e18 {
		n := v.coefficient()
		digits := n.Abs(n).Text(10)
		first, _ = strconv.ParseInt(digits[:maxPower], 10, 64) // Eighteen digits always fit.
		return first, int32(len(digits))
	}
	first = int64(magnitude(v.n))
	for first >= powersOfTen[count] {
		count++
	}
	return first, count
}

// wholeDigits returns the least n for which a nonzero numeric is below 10^n.
func (v Value) wholeDigits() int32 {
	_, count := v.leading()
	return count - v.aux
}

// firstGroup returns the place and the value of the first nonzero group of a
// finite numeric's digits, as PostgreSQL stores it.
func (v Value) firstGroup() (weight int32, group int64) {
	first, count := v.leading()
	if first == 0 {
		return 0, 0
	}
	exponent := count - v.aux - 1
	weight = int32(calendar.FloorDiv(int64(exponent), groupDigits))
	excess := min(count, maxPower) - (exponent - weight*groupDigits + 1)
	if excess < 0 {
		return weight, first * powersOfTen[-excess]
	}
	return weight, first / powersOfTen[excess]
}

func multiplyChecked(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && (low <= math.MaxInt64 || low == 1<<63 && (a < 0) != (b < 0))
}

// at returns the coefficient of v at a scale no less than its own, if it fits.
func (v Value) at(scale int32) (int64, bool) {
	n, own, ok := v.Scaled()
	if !ok || scale == own {
		return n, ok
	}
	if scale-own > maxPower {
		return 0, n == 0
	}
	return multiplyChecked(n, powersOfTen[scale-own])
}

// align returns two coefficients at the greater of their scales, if both fit.
func align(a, b Value) (x, y int64, scale int32, ok bool) {
	scale = max(a.aux, b.aux)
	x, xFits := a.at(scale)
	y, yFits := b.at(scale)
	return x, y, scale, xFits && yFits
}

func eitherNonFinite(a, b Value) bool { return a.form == formNonFinite || b.form == formNonFinite }

// standIn returns a float that behaves as v does beside a NaN or an infinity.
func (v Value) standIn() float64 {
	if f, ok := v.NonFinite(); ok {
		return f
	}
	return float64(v.sign())
}

func compareNumerics(a, b Value) int {
	if x, y, _, ok := align(a, b); ok {
		return cmp.Compare(x, y)
	}
	if eitherNonFinite(a, b) {
		return compareFloats(a.standIn(), b.standIn())
	}
	return a.Decimal().Cmp(b.Decimal())
}

// trimScale drops the zeros that end a numeric's fraction.
func trimScale(v Value) Value {
	if v.form == formBig {
		digits, zeros := v.coefficient().Text(10), int32(0)
		for zeros < v.aux && digits[len(digits)-1-int(zeros)] == '0' {
			zeros++
		}
		return roundNumeric(v, v.aux-zeros, towardZero)
	}
	for v.aux > 0 && v.n%10 == 0 {
		v.n, v.aux = v.n/10, v.aux-1
	}
	return v
}

// rounding says which way a quotient goes when it is not whole.
type rounding uint8

const (
	halfAway rounding = iota
	towardZero
	downward
	upward
)

// adjustment is what to add to a quotient that was cut toward zero, given the
// sign of what was cut and whether that was at least a half.
func (r rounding) adjustment(sign int, half bool) int64 {
	if r == halfAway && half || r == downward && sign < 0 || r == upward && sign > 0 {
		return int64(sign)
	}
	return 0
}

func (r rounding) divide(n, divisor *big.Int) *big.Int {
	quotient, rest := new(big.Int).QuoRem(n, divisor, new(big.Int))
	sign := rest.Sign() * divisor.Sign()
	half := rest.Lsh(rest, 1).CmpAbs(divisor) >= 0
	return quotient.Add(quotient, big.NewInt(r.adjustment(sign, half)))
}

// roundNumeric rounds v to a number of decimal places, which may be negative.
// The result has the scale max(places, 0).
func roundNumeric(v Value, places int32, r rounding) Value {
	if v.form == formNonFinite {
		return v
	}
	scale, dropped := max(places, 0), v.aux-places
	if dropped <= 0 {
		if n, ok := v.at(scale); ok {
			return NewScaled(n, scale)
		}
		n := v.coefficient()
		return newBig(n.Mul(n, bigPower(-dropped)), scale)
	}
	if v.form != formBig && dropped <= maxPower {
		unit := powersOfTen[dropped]
		rest := v.n % unit
		n := v.n/unit + r.adjustment(cmp.Compare(rest, 0), 2*magnitude(rest) >= uint64(unit))
		if n, ok := multiplyChecked(n, powersOfTen[scale-places]); ok {
			return NewScaled(n, scale)
		}
	}
	n := r.divide(v.coefficient(), bigPower(dropped))
	return newBig(n.Mul(n, bigPower(scale-places)), scale)
}
