package calendar

import (
	"cmp"
	"math"
)

// Interval is PostgreSQL's interval. An infinite one has every field at its extreme.
type Interval struct {
	Months, Days int32
	Micros       int64
}

const daysPerMonth = 30

// InfiniteInterval returns the infinity of a sign.
func InfiniteInterval(sign int) Interval {
	if sign < 0 {
		return Interval{math.MinInt32, math.MinInt32, math.MinInt64}
	}
	return Interval{math.MaxInt32, math.MaxInt32, math.MaxInt64}
}

// Infinite returns the sign of an infinite interval, and 0 for any other.
func (v Interval) Infinite() int {
	switch v {
	case InfiniteInterval(1):
		return 1
	case InfiniteInterval(-1):
		return -1
	}
	return 0
}

func infiniteSign(t int64) int {
	if IsFinite(t) {
		return 0
	}
	return cmp.Compare(t, 0)
}

func finiteInterval(months, days, micros int64) (Interval, error) {
	v := Interval{int32(months), int32(days), micros}
	if int64(v.Months) != months || int64(v.Days) != days || v.Infinite() != 0 {
		return Interval{}, ErrIntervalRange
	}
	return v, nil
}

// MakeInterval adds up its parts, whose integers are of 32 bits.
func MakeInterval(years, months, weeks, days, hours, minutes int64, seconds float64) (Interval, error) {
	if _, err := finiteInterval(years*12, weeks*7, 0); err != nil {
		return Interval{}, err
	}
	fine := math.RoundToEven(seconds * 1e6)
	micros, ok := AddChecked(hours*Hour+minutes*Minute, int64(fine))
	if !ok || !(fine >= -(1<<63) && fine < 1<<63) {
		return Interval{}, ErrIntervalRange
	}
	return finiteInterval(years*12+months, weeks*7+days, micros)
}

// span is the length by which intervals compare.
func (v Interval) span() (days, micros int64) {
	return int64(v.Months)*daysPerMonth + int64(v.Days) + FloorDiv(v.Micros, Day), FloorMod(v.Micros, Day)
}

// Compare orders intervals by length, with months of 30 days.
func (v Interval) Compare(w Interval) int {
	vDays, vMicros := v.span()
	wDays, wMicros := w.span()
	return cmp.Or(cmp.Compare(vDays, wDays), cmp.Compare(vMicros, wMicros))
}

// Canonical returns the same interval for all that compare equal.
func (v Interval) Canonical() Interval {
	clamp := func(n int64) int64 { return min(max(n, math.MinInt32), math.MaxInt32) }
	total, micros := v.span()
	months := clamp(total / daysPerMonth)
	days := clamp(total - months*daysPerMonth)
	return Interval{int32(months), int32(days), micros + (total-months*daysPerMonth-days)*Day}
}

// AddChecked returns a + b, and whether it fits.
func AddChecked(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

// SubtractChecked returns a - b, and whether it fits.
func SubtractChecked(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (difference < a) == (b > 0)
}

// Negate returns -v.
func (v Interval) Negate() (Interval, error) { return Interval{}.Subtract(v) }

// sumOfInfinities adds two signs, of which at least one is not 0.
func sumOfInfinities(a, b int) (Interval, error) {
	if a+b == 0 {
		return Interval{}, ErrIntervalRange
	}
	return InfiniteInterval(a + b), nil
}

// Add returns v + w.
func (v Interval) Add(w Interval) (Interval, error) { return v.combine(w, 1, AddChecked) }

// Subtract returns v - w.
func (v Interval) Subtract(w Interval) (Interval, error) { return v.combine(w, -1, SubtractChecked) }

func (v Interval) combine(w Interval, sign int64, op func(a, b int64) (int64, bool)) (Interval, error) {
	if a, b := v.Infinite(), w.Infinite(); a != 0 || b != 0 {
		return sumOfInfinities(a, int(sign)*b)
	}
	micros, ok := op(v.Micros, w.Micros)
	if !ok {
		return Interval{}, ErrIntervalRange
	}
	return finiteInterval(int64(v.Months)+sign*int64(w.Months), int64(v.Days)+sign*int64(w.Days), micros)
}

// Multiply returns v * factor.
func (v Interval) Multiply(factor float64) (Interval, error) {
	if v.Infinite() == 0 && !math.IsInf(factor, 0) {
		return v.scale(func(x float64) float64 { return float64(x * factor) })
	}
	if math.IsNaN(factor) {
		return Interval{}, ErrIntervalRange
	}
	return sumOfInfinities(v.Compare(Interval{})*cmp.Compare(factor, 0), 0)
}

// Divide returns v / divisor, which is not zero.
func (v Interval) Divide(divisor float64) (Interval, error) {
	if v.Infinite() != 0 {
		return v.Multiply(1 / divisor)
	}
	return v.scale(func(x float64) float64 { return x / divisor })
}

// scale applies op to each field. Fractions of months spill into days and those
// of days into time, rounded to millionths at each step as in PostgreSQL.
func (v Interval) scale(op func(float64) float64) (Interval, error) {
	const secondsPerDay = float64(Day / Second)
	round := func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 }
	months, monthFraction := math.Modf(op(float64(v.Months)))
	days, dayFraction := math.Modf(op(float64(v.Days)))
	spilled := round(monthFraction * daysPerMonth)
	seconds := round((dayFraction + spilled - math.Trunc(spilled)) * secondsPerDay)
	carried := math.Trunc(seconds / secondsPerDay)
	micros := math.RoundToEven(op(float64(v.Micros)) + float64((seconds-carried*secondsPerDay)*1e6))
	fits := func(x, limit float64) bool { return x >= -limit && x < limit }
	if !fits(months, 1<<31) || !fits(days, 1<<31) || !fits(micros, 1<<63) {
		return Interval{}, ErrIntervalRange
	}
	return finiteInterval(int64(months), int64(days+carried+math.Trunc(spilled)), int64(micros))
}

// Between returns the timestamp a less the timestamp b, in days and time.
func Between(a, b int64) (Interval, error) {
	if !IsFinite(a) || !IsFinite(b) {
		return sumOfInfinities(infiniteSign(a), -infiniteSign(b))
	}
	micros, ok := SubtractChecked(a, b)
	if !ok {
		return Interval{}, ErrIntervalRange
	}
	return Interval{Days: int32(micros / Day), Micros: micros % Day}, nil
}

// Add returns t + v. Months and days move the clock's wall time, one after the
// other, and the rest moves the instant.
func (c *Clock) Add(t int64, v Interval) (_ int64, err error) {
	switch sign := v.Infinite(); {
	case sign != 0 && sign == -infiniteSign(t):
		return 0, ErrTimestampRange
	case sign > 0:
		return Future, nil
	case sign < 0:
		return Past, nil
	case !IsFinite(t):
		return t, nil
	}
	if v.Months != 0 {
		if t, err = c.moveDate(t, int64(v.Months), 0); err != nil {
			return 0, err
		}
	}
	if v.Days != 0 {
		if t, err = c.moveDate(t, 0, int64(v.Days)); err != nil {
			return 0, err
		}
	}
	t, ok := AddChecked(t, v.Micros)
	if !ok {
		return 0, ErrTimestampRange
	}
	return CheckTimestamp(t)
}

func (c *Clock) moveDate(t, months, days int64) (int64, error) {
	wall := c.Wall(t)
	date := FloorDiv(wall, Day) + days
	if months != 0 {
		year, month, day := Civil(date)
		months += year*12 + month - 1
		date = min(monthStart(months)+day, monthStart(months+1)) - 1
	}
	midnight, err := Midnight(date)
	if err != nil {
		return 0, err
	}
	return CheckTimestamp(c.Instant(midnight + FloorMod(wall, Day)))
}

// Truncate returns the start of the length u that holds a finite instant. Below
// a day it keeps the instant's offset, so that a repeated hour stays two hours.
func (c *Clock) Truncate(t int64, u Unit) (int64, error) {
	wall := c.Wall(t)
	if u < Days {
		return CheckTimestamp(u.Truncate(wall) - (wall - t))
	}
	return CheckTimestamp(c.Instant(u.Truncate(wall)))
}

// Bin returns the last multiple of a positive stride from origin that is not
// after t. Both times are finite.
func Bin(stride, t, origin int64) (int64, error) {
	distance, ok := SubtractChecked(t, origin)
	if !ok {
		return 0, ErrIntervalRange
	}
	start, ok := SubtractChecked(t, FloorMod(distance, stride))
	if !ok {
		return 0, ErrTimestampRange
	}
	return CheckTimestamp(start)
}

// Fixed returns the length of the days and the time, with days of 24 hours.
func (v Interval) Fixed() (micros int64, ok bool) {
	if abs(int64(v.Days)) > math.MaxInt64/Day {
		return 0, false
	}
	return AddChecked(int64(v.Days)*Day, v.Micros)
}

// Steady returns for how long from a finite t the result of Add keeps its
// distance from t, or some shorter positive time.
func (c *Clock) Steady(t int64, v Interval) int64 {
	steady := Future
	for _, move := range [...]Interval{{Months: v.Months}, {Days: v.Days}} {
		if move == (Interval{}) {
			continue
		}
		offset, until := c.Period(t)
		wall := t + offset
		moved, err := new(Clock).Add(wall, move)
		if err != nil {
			return 1
		}
		steady = min(steady, Until(t, until), Until(moved, c.WallPeriod(moved)))
		if move.Months != 0 {
			// Every month has the first 28 days; later ones may be clamped.
			_, _, day := Civil(FloorDiv(wall, Day))
			steady = min(steady, Days.Next(wall)+max(28-day, 0)*Day-wall)
		}
		t = c.Instant(moved)
	}
	return steady
}

// Until returns the time from a finite t to a later end: Future if there is no end.
func Until(t, end int64) int64 {
	if length, ok := SubtractChecked(end, t); ok && end != Future {
		return length
	}
	return Future
}
