package measure

import (
	"math/big"
	"slices"

	"straum/tables/expr"
	"straum/tables/expr/calendar"
	"straum/tables/problem"
	"straum/tables/spec"
)

// intervalResult computes a sum or an average of intervals.
func (t *Totals) intervalResult(f spec.Function) (expr.Value, error) {
	if infinite := slices.DeleteFunc(slices.Clone(t.counted), func(c counted) bool { return !isInfinite(c.value) }); len(infinite) > 0 {
		// There are at most two, and adding the opposite ones fails.
		return operate("+", interval(infinite[0].value), interval(infinite[len(infinite)-1].value))
	}
	var fields [3]big.Int
	for _, a := range t.lanes {
		field := &fields[a.lane.scale()]
		field.Add(field, a.big())
	}
	for _, entry := range t.counted {
		months, days, micros := entry.value.Interval()
		for i, n := range [...]int64{int64(months), int64(days), micros} {
			fields[i].Add(&fields[i], big.NewInt(n))
		}
	}
	months, days, micros := &fields[0], &fields[1], &fields[2]
	if months.BitLen() > 31 || days.BitLen() > 31 || !micros.IsInt64() {
		return expr.Value{}, problem.New(problem.DatetimeOverflow, "interval out of range")
	}
	sum := expr.NewInterval(int32(months.Int64()), int32(days.Int64()), micros.Int64())
	if f == spec.Sum {
		return sum, nil
	}
	return operate("/", interval(sum), float(float64(t.count)))
}

func isInfinite(v expr.Value) bool {
	months, days, micros := v.Interval()
	return calendar.Interval{Months: months, Days: days, Micros: micros}.Infinite() != 0
}

func interpolateIntervals(low, high expr.Value, proportion float64) (expr.Value, error) {
	gap, err := operate("-", interval(high), interval(low))
	if err != nil {
		return expr.Value{}, err
	}
	step, err := operate("*", interval(gap), float(proportion))
	if err != nil {
		return expr.Value{}, err
	}
	return operate("+", interval(step), interval(low))
}

func interval(v expr.Value) *expr.Expr { return expr.NewConst(v, expr.Type{Kind: expr.Interval}) }

func float(x float64) *expr.Expr {
	return expr.NewConst(expr.NewFloat(x), expr.Type{Kind: expr.Float8})
}

func operate(operator string, left, right *expr.Expr) (expr.Value, error) {
	call, err := expr.Call(operator, left, right)
	if err != nil {
		return expr.Value{}, err
	}
	return call.Eval(&expr.Env{})
}
