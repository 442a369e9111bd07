package calendar

import (
	"bytes"
	"strconv"
)

// appendPadded appends n with zeros up to width digits.
func appendPadded(dst []byte, n int64, width int) []byte {
	magnitude := uint64(n)
	if n < 0 {
		dst, magnitude = append(dst, '-'), -magnitude
	}
	for limit := uint64(10); width > 1; width, limit = width-1, limit*10 {
		if magnitude < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendUint(dst, magnitude, 10)
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

// appendCivil appends a date, and returns the era that must end its text.
func appendCivil(dst []byte, days int64) (_ []byte, era string) {
	year, month, day := Civil(days)
	year, bc := eraYear(year)
	if bc {
		era = " BC"
	}
	dst = append(appendPadded(dst, year, 4), '-')
	dst = append(appendPadded(dst, month, 2), '-')
	return appendPadded(dst, day, 2), era
}

// appendClock appends the magnitude of micros as hours, minutes and seconds.
func appendClock(dst []byte, micros int64) []byte {
	dst = append(appendPadded(dst, abs(micros/Hour), 2), ':')
	micros = abs(micros % Hour)
	dst = append(appendPadded(dst, micros/Minute, 2), ':')
	dst = appendPadded(dst, micros%Minute/Second, 2)
	if fraction := micros % Second; fraction != 0 {
		dst = bytes.TrimRight(appendPadded(append(dst, '.'), fraction, 6), "0")
	}
	return dst
}

// appendOffset appends an offset's sign and hours, and its minutes if it has any.
func appendOffset(dst []byte, offset int64) []byte {
	dst = appendPadded(append(dst, signOf(offset)), abs(offset)/Hour, 2)
	if rest := abs(offset) % Hour; rest != 0 {
		dst = appendPadded(append(dst, ':'), rest/Minute, 2)
	}
	return dst
}

func signOf(n int64) byte {
	if n < 0 {
		return '-'
	}
	return '+'
}

func abs(n int64) int64 { return max(n, -n) }

// AppendDate appends a date as PostgreSQL prints it.
func AppendDate(dst []byte, days int64) []byte {
	if !IsFinite(days) {
		return appendInfinity(dst, days < 0)
	}
	dst, era := appendCivil(dst, days)
	return append(dst, era...)
}

// AppendTimestamp appends a timestamp as PostgreSQL prints it: a wall time if
// clock is nil, else an instant with the clock's offset.
func AppendTimestamp(dst []byte, t int64, clock *Clock) []byte {
	if !IsFinite(t) {
		return appendInfinity(dst, t < 0)
	}
	wall := t
	if clock != nil {
		wall = clock.Wall(t)
	}
	dst, era := appendCivil(dst, FloorDiv(wall, Day))
	dst = appendClock(append(dst, ' '), FloorMod(wall, Day))
	if clock != nil {
		dst = appendOffset(dst, wall-t)
		if seconds := abs(wall-t) % Minute / Second; seconds != 0 {
			dst = appendPadded(append(dst, ':'), seconds, 2)
		}
	}
	return append(dst, era...)
}

// Append appends the interval in PostgreSQL's default style.
func (v Interval) Append(dst []byte) []byte {
	if sign := v.Infinite(); sign != 0 {
		return appendInfinity(dst, sign < 0)
	}
	start, afterNegative := len(dst), false
	separate := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if n < 0 || afterNegative {
			dst = append(dst, signOf(n))
		}
		afterNegative = n < 0
	}
	units := [...]string{" year", " mon", " day"}
	for i, n := range [...]int64{int64(v.Months / 12), int64(v.Months % 12), int64(v.Days)} {
		if n == 0 {
			continue
		}
		separate(n)
		dst = append(strconv.AppendInt(dst, abs(n), 10), units[i]...)
		if n != 1 {
			dst = append(dst, 's')
		}
	}
	if v.Micros != 0 || len(dst) == start {
		separate(v.Micros)
		dst = appendClock(dst, v.Micros)
	}
	return dst
}
