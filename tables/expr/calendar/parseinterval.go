package calendar

import (
	"math"
	"strings"

	"straum/tables/problem"
)

// ParseInterval reads PostgreSQL's and ISO 8601's forms of an interval. A last
// number with no unit counts bare, which is Seconds unless SQL says otherwise.
func ParseInterval(text string, bare Unit) (Interval, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "infinity", "+infinity":
		return InfiniteInterval(1), nil
	case "-infinity":
		return InfiniteInterval(-1), nil
	}
	r := intervalReader{scanner: scanner{text}}
	var ok bool
	switch {
	case len(text) > longestText:
	case r.take('P'):
		ok = r.iso()
	default:
		ok = r.verbose(bare)
	}
	if !ok || r.seen == 0 {
		return Interval{}, problem.New(problem.InvalidDatetime, "%.80q is not an interval", text).
			WithHint("write it as '1 day', '90 minutes' or '01:30:00'")
	}
	if r.overflow || r.days != int64(int32(r.days)) {
		return Interval{}, problem.New(problem.IntervalOverflow, "interval field value out of range: %q", text)
	}
	return finiteInterval(r.months, r.days, r.micros)
}

type intervalReader struct {
	scanner
	months, days, micros int64
	// seen has a bit for each Unit given so far.
	seen     uint32
	overflow bool
}

func (r *intervalReader) claim(units ...Unit) bool {
	before := r.seen
	var claimed uint32
	for _, u := range units {
		claimed |= 1 << u
	}
	r.seen |= claimed
	return before&claimed == 0
}

func (r *intervalReader) accumulate(total *int64, n, length int64) {
	sum, ok := AddChecked(*total, n*length)
	r.overflow = r.overflow || !ok || abs(n) > (math.MaxInt64-1)/length
	*total = sum
}

// add counts whole and a fraction of the unit u. Fractions of years round to
// months; all others spill down to microseconds.
func (r *intervalReader) add(whole int64, fraction float64, u Unit) bool {
	if !u.IsLength() || u == Quarters {
		return false
	}
	length := Day
	switch {
	case u >= Years:
		r.accumulate(&r.months, whole, unitMonths[u])
		r.accumulate(&r.months, int64(math.RoundToEven(fraction*float64(unitMonths[u]))), 1)
		fraction = 0
	case u == Months:
		r.accumulate(&r.months, whole, 1)
		fraction *= daysPerMonth
	case u >= Days:
		r.accumulate(&r.days, whole, unitMicros[u]/Day)
		fraction *= float64(unitMicros[u] / Day)
	default:
		length = unitMicros[u]
		r.accumulate(&r.micros, whole, length)
	}
	days, fraction := math.Modf(fraction)
	r.accumulate(&r.days, int64(days), 1)
	micros, rest := math.Modf(fraction * float64(length))
	r.accumulate(&r.micros, int64(micros+math.RoundToEven(rest)), 1)
	return r.claim(u)
}

func (r *intervalReader) verbose(bare Unit) bool {
	for {
		r.while(func(c byte) bool { return isSpace(c) || c == '@' || c == ',' })
		switch {
		case r.rest == "":
			return true
		case r.takeFold("ago"):
			r.months, r.days, r.micros = -r.months, -r.days, -r.micros
			return strings.TrimSpace(r.rest) == ""
		case !r.quantity(bare):
			return false
		}
	}
}

func (r *intervalReader) quantity(bare Unit) bool {
	sign := r.sign()
	r.while(isSpace)
	whole, digits := r.number()
	switch {
	case digits == 0 && r.peek() != '.':
		return false
	case r.take(':'):
		hours, micros, ok := r.clock(whole)
		r.accumulate(&r.micros, sign*hours, Hour)
		r.accumulate(&r.micros, sign*micros, 1)
		return ok && r.claim(Hours, Minutes, Seconds, Milliseconds, Microseconds)
	case r.take('-'):
		months, digits := r.number()
		return digits > 0 && months < 12 && r.add(sign*whole, 0, Years) && r.add(sign*months, 0, Months)
	}
	fraction := r.fraction()
	r.while(isSpace)
	unit := bare
	if word := r.while(isLetter); word != "" {
		unit = ParseUnit(word)
	} else if next, _, _ := strings.Cut(r.rest, " "); strings.Contains(next, ":") {
		unit = Days
	} else if r.rest != "" {
		return false
	}
	return r.add(sign*whole, float64(sign)*fraction, unit)
}

var (
	isoDateUnits = map[byte]Unit{'Y': Years, 'M': Months, 'W': Weeks, 'D': Days}
	isoTimeUnits = map[byte]Unit{'H': Hours, 'M': Minutes, 'S': Seconds}
)

func (r *intervalReader) iso() bool {
	units := isoDateUnits
	for r.rest != "" {
		if r.take('T') {
			units = isoTimeUnits
			continue
		}
		sign := r.sign()
		whole, digits := r.number()
		fraction := r.fraction()
		letter := r.peek()
		if digits == 0 || !r.take(letter) || !r.add(sign*whole, float64(sign)*fraction, units[letter]) {
			return false
		}
	}
	return true
}
