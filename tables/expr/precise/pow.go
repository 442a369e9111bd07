// Package precise computes powers to more digits than are kept, so that the
// digits that are kept agree with PostgreSQL's.
package precise

import "math"

// wide is a float of about 106 bits: the unevaluated sum of two.
type wide struct{ high, low float64 }

var ln2 = wide{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}

func sum(a, b float64) wide {
	s := a + b
	fromB := s - a
	return wide{s, (a - (s - fromB)) + (b - fromB)}
}

func (a wide) plus(b wide) wide {
	s := sum(a.high, b.high)
	return sum(s.high, s.low+a.low+b.low)
}

func (a wide) times(b wide) wide {
	p := float64(a.high * b.high)
	return sum(p, math.FMA(a.high, b.high, -p)+a.high*b.low+a.low*b.high)
}

func (a wide) over(b wide) wide {
	q := a.high / b.high
	return sum(q, a.plus(b.times(wide{high: -q})).high/b.high)
}

// terms brings both series below 2^-80 on their reduced ranges.
const terms = 18

// Pow is math.Pow, rounded correctly as C's pow all but always is. Go's own can
// be off by several units in the last place.
func Pow(x, y float64) float64 {
	rough := math.Pow(x, y)
	if y == 2 {
		return x * x
	}
	if size := math.Abs(rough); !(size >= 0x1p-1022 && size <= math.MaxFloat64) || y == 0 || math.Abs(x) == 1 {
		return rough
	}
	mantissa, exponent := math.Frexp(math.Abs(x))
	if mantissa < math.Sqrt2/2 {
		mantissa, exponent = 2*mantissa, exponent-1
	}
	// ln m = 2 atanh((m - 1) / (m + 1))
	z := sum(mantissa, -1).over(sum(mantissa, 1))
	var series wide
	for i, square := terms, z.times(z); i >= 0; i-- {
		series = series.times(square).plus(wide{high: 2}.over(wide{high: float64(2*i + 1)}))
	}
	logarithm := series.times(z).plus(ln2.times(wide{high: float64(exponent)})).times(wide{high: y})
	twos := math.Round(logarithm.high / ln2.high)
	rest, power := logarithm.plus(ln2.times(wide{high: -twos})), wide{high: 1}
	for i := terms; i > 0; i-- {
		power = power.times(rest).over(wide{high: float64(i)}).plus(wide{high: 1})
	}
	return math.Copysign(math.Ldexp(power.high, int(twos)), rough)
}
