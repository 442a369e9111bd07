package exec

import (
	"math"
	"strings"

	"github.com/shopspring/decimal"

	"straum/sqlengine/bound"
	"straum/tables/expr"
	"straum/tables/problem"
)

// total is an exact sum of integers or numerics.
type total struct {
	sum   expr.Value
	count int64
	// scale is the largest among the values, and atScale how many have it.
	scale   int32
	atScale int64
}

func scaleOf(v expr.Value) int32 {
	if _, scale, ok := v.Scaled(); ok {
		return scale
	}
	if _, nonFinite := v.NonFinite(); nonFinite {
		return 0
	}
	return -v.Decimal().Exponent()
}

func (t *total) include(v expr.Value) (err error) {
	if t.count == 0 {
		*t = total{sum: expr.NewScaled(0, 0)}
	}
	switch scale := scaleOf(v); {
	case scale > t.scale:
		t.scale, t.atScale = scale, 1
	case scale == t.scale:
		t.atScale++
	}
	t.count++
	t.sum, err = expr.Add(t.sum, v)
	return err
}

// remove fails where subtracting would leave the scale, or the NaN, of a value that has gone.
func (t *total) remove(v expr.Value) bool {
	if scaleOf(v) == t.scale {
		t.atScale--
	}
	if _, nonFinite := t.sum.NonFinite(); nonFinite || t.atScale == 0 {
		return false
	}
	var err error
	t.count--
	t.sum, err = expr.Subtract(t.sum, v)
	return err == nil
}

// exactSum is sum or avg of integers or numerics.
type exactSum struct {
	total
	call *bound.Call
}

func (s *exactSum) add(inputs []expr.Value) error { return s.include(inputs[0]) }

func (s *exactSum) result() (expr.Value, error) {
	switch {
	case s.count == 0:
		return expr.Value{}, nil
	case s.call.Name == "avg":
		return expr.Divide(s.sum, expr.NewScaled(s.count, 0))
	case s.call.Type.Kind == expr.Int8:
		// An ask can't make enough 32-bit values to overflow this.
		return expr.NewInt(s.sum.Int()), nil
	default:
		return s.sum, nil
	}
}

// roundedSum is sum or avg of floats or intervals, by their own operators.
type roundedSum struct {
	planner *planner
	// plus reads the row (sum, value); divide, nil for a sum, reads (sum, count).
	plus, divide *expr.Expr
	sum          expr.Value
	count        float64
}

func (p *planner) roundedSumStarter(call *bound.Call) (func() accumulator, error) {
	sum := expr.NewColumn(0, "sum", call.Type)
	plus, err := expr.Call("+", sum, expr.NewColumn(1, "value", call.Type))
	var divide *expr.Expr
	if err == nil && call.Name == "avg" {
		divide, err = expr.Call("/", sum, expr.NewColumn(1, "count", expr.Type{Kind: expr.Float8}))
	}
	return func() accumulator { return &roundedSum{planner: p, plus: plus, divide: divide} }, err
}

func (s *roundedSum) add(inputs []expr.Value) (err error) {
	if s.count++; s.count == 1 {
		s.sum = inputs[0]
		return nil
	}
	s.sum, err = s.planner.apply(s.plus, s.sum, inputs[0])
	return err
}

func (s *roundedSum) result() (expr.Value, error) {
	if s.divide == nil || s.count == 0 {
		return s.sum, nil
	}
	return s.planner.apply(s.divide, s.sum, expr.NewFloat(s.count))
}

// spread says which of the variances and deviations an aggregate is.
type spread struct{ sample, root bool }

func spreadOf(name string) spread {
	return spread{sample: strings.HasSuffix(name, "_samp"), root: strings.HasPrefix(name, "stddev")}
}

func (s spread) degreesOfFreedom(count int64) int64 {
	if s.sample {
		return count - 1
	}
	return count
}

type exactSpread struct {
	spread
	values, squares total
}

func (s *exactSpread) add(inputs []expr.Value) error {
	square, err := expr.Multiply(inputs[0], inputs[0])
	if err == nil {
		err = s.squares.include(square)
	}
	if err == nil {
		err = s.values.include(inputs[0])
	}
	return err
}

func (s *exactSpread) remove(v expr.Value) bool {
	square, err := expr.Multiply(v, v)
	return err == nil && s.squares.remove(square) && s.values.remove(v)
}

func (s *exactSpread) result() (expr.Value, error) {
	count := s.values.count
	if s.degreesOfFreedom(count) <= 0 {
		return expr.Value{}, nil
	}
	if _, nonFinite := s.squares.sum.NonFinite(); nonFinite {
		return expr.NewNonFinite(math.NaN()), nil
	}
	n, sum := decimal.NewFromInt(count), s.values.sum.Decimal()
	numerator := n.Mul(s.squares.sum.Decimal()).Sub(sum.Mul(sum))
	if numerator.Sign() <= 0 {
		return expr.NewScaled(0, 0), nil
	}
	variance, err := expr.Divide(expr.NewDecimal(numerator), expr.NewScaled(count*s.degreesOfFreedom(count), 0))
	if err != nil || !s.root {
		return variance, err
	}
	// The root has the variance's scale. Taking it much finer first keeps it from being rounded twice.
	const finer = 30
	scale := scaleOf(variance)
	root, err := expr.Sqrt(expr.NewDecimal(variance.Decimal().Add(decimal.New(0, -scale-finer))))
	if err != nil {
		return root, err
	}
	return expr.NewDecimal(root.Decimal().Round(scale)), nil
}

// floatSpread follows Youngs and Cramer, as PostgreSQL does, so that it rounds alike.
type floatSpread struct {
	spread
	count        int64
	sum, squares float64
}

func (s *floatSpread) add(inputs []expr.Value) error {
	x, before := inputs[0].Float(), s.sum
	s.count++
	s.sum += x
	if n := float64(s.count); n > 1 {
		// The conversions keep the compiler from fusing the operations.
		d := float64(x*n) - s.sum
		s.squares += float64(d*d) / (n * (n - 1))
	}
	if math.IsInf(x, 0) || math.IsNaN(x) || math.IsInf(before, 0) {
		s.squares = math.NaN()
	} else if math.IsInf(s.sum, 0) || math.IsInf(s.squares, 0) {
		return problem.New(problem.OutOfRange, "value out of range: overflow")
	}
	return nil
}

func (s *floatSpread) result() (expr.Value, error) {
	freedom := s.degreesOfFreedom(s.count)
	if freedom <= 0 {
		return expr.Value{}, nil
	}
	variance := s.squares / float64(freedom)
	if s.root {
		return expr.NewFloat(math.Sqrt(variance)), nil
	}
	return expr.NewFloat(variance), nil
}
