package measure

import (
	"math"

	"straum/tables/expr"
)

// coding is how values become integers that keep their order.
type coding uint8

const (
	noCoding coding = iota
	byInt
	byCoefficient
	// byMillionths is for a numeric of no fixed scale: the millionths, then the
	// scale in the lowest bits. It suits most such values, but not all.
	byMillionths
	byFloatBits
)

const (
	// int64Digits is how many decimal digits an int64 always holds.
	int64Digits = 18

	millionthsScale = 6
	scaleBits       = 3
)

func codingOf(t expr.Type) coding {
	switch {
	case t.Array:
		return noCoding
	case t.Kind == expr.Bool || t.Kind.IsInteger() || t.Kind.IsTime():
		return byInt
	case t.Kind.IsFloat():
		return byFloatBits
	case t.Kind != expr.Numeric:
		return noCoding
	case t.Precision == 0:
		return byMillionths
	default:
		return byCoefficient
	}
}

// encode returns the integer for v, if it has one.
func (c coding) encode(v expr.Value) (n int64, ok bool) {
	switch coefficient, scale, small := v.Scaled(); c {
	case byInt:
		return v.Int(), true
	case byCoefficient:
		return coefficient, small
	case byMillionths:
		if !small || scale > millionthsScale {
			return 0, false
		}
		most := int64(powersOfTen[int64Digits-millionthsScale+scale])
		return coefficient*int64(powersOfTen[millionthsScale-scale])<<scaleBits | int64(scale), -most < coefficient && coefficient < most
	case byFloatBits:
		// Both zeros become 0, and NaN, which is positive, follows infinity.
		if n = int64(math.Float64bits(v.Float())); n < 0 {
			n = math.MinInt64 - n
		}
		return n, true
	default:
		return 0, false
	}
}

func (c coding) decode(n int64, t *expr.Type) expr.Value {
	switch c {
	case byCoefficient:
		return expr.NewScaled(n, max(t.Scale, 0))
	case byMillionths:
		scale := int32(n & (1<<scaleBits - 1))
		return expr.NewScaled(n>>scaleBits/int64(powersOfTen[millionthsScale-scale]), scale)
	case byFloatBits:
		if n < 0 {
			n = math.MinInt64 - n
		}
		return expr.NewFloat(math.Float64frombits(uint64(n)))
	default:
		return expr.NewInt(n)
	}
}
