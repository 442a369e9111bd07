package measure

import (
	"math"
	"math/big"

	"straum/tables/expr"
	"straum/tables/problem"
	"straum/tables/spec"
)

// exactBits holds any sum of squares of floats, times any count, with no rounding.
const exactBits = 2*(1024+1074) + 128

// floatResult computes an aggregate of floats from their exact sums.
func (t *Totals) floatResult(a *spec.Aggregate) (expr.Value, error) {
	if special, found := t.nonFinite(a.Function); found {
		return expr.NewFloat(special), nil
	}
	exact := t.floatMoment(sumPart)
	if isSpread(a.Function) {
		n, squares := new(big.Float).SetInt64(t.count), t.floatMoment(squarePart)
		squares.Sub(squares.Mul(squares, n), exact.Mul(exact, exact))
		exact.SetPrec(128).Quo(squares, n)
		exact.Quo(exact, new(big.Float).SetInt64(t.degreesOfFreedom(a.Function)))
	}
	result, _ := exact.Float64()
	switch {
	case math.IsInf(result, 0):
		return expr.Value{}, problem.New(problem.OutOfRange, "value out of range: overflow")
	case a.Function == spec.Avg:
		result /= float64(t.count)
	case isDeviation(a.Function):
		result = math.Sqrt(result)
	}
	return expr.NewFloat(result), nil
}

// floatMoment returns the exact sum of the values or of their squares.
func (t *Totals) floatMoment(p part) *big.Float {
	var digits, digit big.Int
	for _, a := range t.lanes {
		if a.lane.part() == p {
			digits.Add(&digits, digit.Lsh(digit.SetInt64(a.n), uint(a.lane.digit()*digitBits)))
		}
	}
	floor := floatFloor
	if p == squarePart {
		floor *= 2
	}
	total := new(big.Float).SetPrec(exactBits).SetInt(&digits)
	total.SetMantExp(total, floor)
	for _, entry := range t.counted {
		term := new(big.Float).SetPrec(exactBits).SetFloat64(entry.value.Float())
		if p == squarePart {
			term.Mul(term, term)
		}
		total.Add(total, term.Mul(term, new(big.Float).SetInt64(entry.count)))
	}
	return total
}
