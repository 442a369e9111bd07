package measure

import (
	"math"

	"straum/tables/cube/dict"
	"straum/tables/expr"
)

// coding is how a value becomes the integer that a list holds. All but byCode
// keep the values' order.
type coding uint8

const (
	byCode coding = iota
	byInt
	byCoefficient
	byFloatBits
)

// int64Digits is how many decimal digits an int64 always holds.
const int64Digits = 18

// nanCoefficient stands for NaN, which a numeric(p, s) can hold and sorts last.
const nanCoefficient = math.MaxInt64

func codingOf(t expr.Type) coding {
	switch {
	case t.Array:
		return byCode
	case t.Kind == expr.Bool || t.Kind.IsInteger() || t.Kind.IsTime():
		return byInt
	case t.Kind.IsFloat():
		return byFloatBits
	case t.Kind == expr.Numeric && t.Precision > 0 && t.Precision-min(t.Scale, 0) <= int64Digits:
		return byCoefficient
	default:
		return byCode
	}
}

func (c coding) encode(v expr.Value, d *dict.Dictionary) int64 {
	switch c {
	case byInt:
		return v.Int()
	case byCoefficient:
		if coefficient, _, finite := v.Scaled(); finite {
			return coefficient
		}
		return nanCoefficient
	case byFloatBits:
		// Both zeros become 0, and NaN, which is positive, follows infinity.
		bits := int64(math.Float64bits(v.Float()))
		if bits < 0 {
			return math.MinInt64 - bits
		}
		return bits
	default:
		return d.Code(v)
	}
}

func (c coding) decode(n int64, t expr.Type, d *dict.Version) expr.Value {
	switch c {
	case byInt:
		return expr.NewInt(n)
	case byCoefficient:
		if n == nanCoefficient {
			return expr.NewNonFinite(math.NaN())
		}
		return expr.NewScaled(n, max(t.Scale, 0))
	case byFloatBits:
		if n < 0 {
			n = math.MinInt64 - n
		}
		return expr.NewFloat(math.Float64frombits(uint64(n)))
	default:
		return d.Value(n)
	}
}
