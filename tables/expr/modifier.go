package expr

import (
	"math"
	"strings"
	"unicode/utf8"

	"straum/tables/problem"
)

// maxTextBytes bounds a text or an array that an expression makes.
const maxTextBytes = 16 << 20

var errTextTooLong = problem.New(problem.LimitExceeded, "a computed value is longer than the limit of %d MiB", maxTextBytes>>20)

// fitNumeric rounds v to the scale of a numeric(p, s), and checks its precision.
func (t Type) fitNumeric(v Value) (Value, error) {
	f, nonFinite := v.NonFinite()
	if t.Precision == 0 || nonFinite && math.IsNaN(f) {
		return v, nil
	}
	if !nonFinite {
		if v = roundNumeric(v, t.Scale, halfAway); v.sign() == 0 || v.wholeDigits() <= t.Precision-t.Scale {
			return v, nil
		}
	}
	return Value{}, problem.New(problem.OutOfRange, "numeric field overflow: a %s must round to less than 10^%d",
		t, t.Precision-t.Scale)
}

// fitText cuts s to the length of a varchar(n) or a char(n), and pads the latter.
func (t Type) fitText(s string) string {
	if t.Precision == 0 {
		return s
	}
	s = s[:runeOffset(s, int64(t.Precision))]
	if t.Kind == Char {
		s += strings.Repeat(" ", int(t.Precision)-utf8.RuneCountInString(s))
	}
	return s
}

// runeOffset returns the bytes that the first n characters of s take.
func runeOffset(s string, n int64) int {
	for offset := range s {
		if n--; n < 0 {
			return offset
		}
	}
	return len(s)
}
