package precise

import (
	"math"
	"math/big"
)

// PowInt returns x^n, at the precision of x.
func PowInt(x *big.Float, n int64) *big.Float {
	result, square := big.NewFloat(1).SetPrec(x.Prec()), new(big.Float).Set(x)
	for rest := max(n, -n); rest > 0; rest >>= 1 {
		if rest&1 == 1 {
			result.Mul(result, square)
		}
		if rest > 1 {
			square.Mul(square, square)
		}
	}
	if n < 0 {
		result.Quo(big.NewFloat(1), result)
	}
	return result
}

// Exp returns e^x, at the precision of x. It halves x until the series is short,
// and squares the sum back.
func Exp(x *big.Float) *big.Float {
	halvings := max(x.MantExp(nil), 0) + int(math.Sqrt(float64(x.Prec())))
	precision := x.Prec() + uint(halvings) + 32
	small := new(big.Float).SetMantExp(x, -halvings)
	total, term := big.NewFloat(1).SetPrec(precision), big.NewFloat(1).SetPrec(precision)
	for i := 1.0; term.Sign() != 0 && term.MantExp(nil) > -int(precision); i++ {
		term.Quo(term.Mul(term, small), big.NewFloat(i))
		total.Add(total, term)
	}
	for range halvings {
		total.Mul(total, total)
	}
	return total.SetPrec(x.Prec())
}

// RoughLog returns the natural logarithm of a positive x, however large or near 1.
func RoughLog(x *big.Float) float64 {
	if excess, _ := new(big.Float).Sub(x, big.NewFloat(1)).Float64(); math.Abs(excess) < 0.5 {
		return math.Log1p(excess)
	}
	var mantissa big.Float
	exponent := x.MantExp(&mantissa)
	m, _ := mantissa.Float64()
	return math.Log(m) + float64(exponent)*math.Ln2
}

// Log returns the natural logarithm of a positive x, to as many binary places as
// x has bits. Each step of Halley's method triples those that are right.
func Log(x *big.Float) *big.Float {
	y := big.NewFloat(RoughLog(x)).SetPrec(x.Prec() + 32)
	for right := uint(32); right < x.Prec(); right *= 3 {
		power := Exp(y)
		step := new(big.Float).Sub(x, power)
		step.Quo(step, power.Add(x, power))
		y.Add(y, step.SetMantExp(step, 1))
	}
	return y
}
