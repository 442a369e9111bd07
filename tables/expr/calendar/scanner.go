package calendar

import (
	"math"
	"strconv"
	"strings"
)

// longestText bounds the text of a date, a time or an interval.
const longestText = 256

// scanner is what is left of a text being read.
type scanner struct{ rest string }

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isSpace(c byte) bool  { return c == ' ' || c >= '\t' && c <= '\r' }

// peek returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	if s.rest == "" {
		return 0
	}
	return s.rest[0]
}

// take consumes the next byte if it is c.
func (s *scanner) take(c byte) bool {
	if s.rest == "" || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// takeFold consumes word, in any letter case, if it comes next.
func (s *scanner) takeFold(word string) bool {
	if len(s.rest) < len(word) || !strings.EqualFold(s.rest[:len(word)], word) {
		return false
	}
	s.rest = s.rest[len(word):]
	return true
}

func (s *scanner) while(accept func(byte) bool) string {
	n := 0
	for n < len(s.rest) && accept(s.rest[n]) {
		n++
	}
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	return taken
}

// sign consumes an optional sign, and returns 1 or -1.
func (s *scanner) sign() int64 {
	if s.take('-') {
		return -1
	}
	s.take('+')
	return 1
}

// number consumes digits, and says how many. One that overflows reads as the
// greatest int64, which every range check refuses.
func (s *scanner) number() (n int64, digits int) {
	text := s.while(isDigit)
	if text != "" {
		n, _ = strconv.ParseInt(text, 10, 64)
	}
	return n, len(text)
}

// fraction consumes an optional point and the digits after it.
func (s *scanner) fraction() float64 {
	text := s.rest
	if !s.take('.') {
		return 0
	}
	f, _ := strconv.ParseFloat(text[:1+len(s.while(isDigit))], 64) // A point alone is 0.
	return f
}

func fractionMicros(f float64) int64 { return int64(math.RoundToEven(f * 1e6)) }

// clock consumes what follows the first number and colon of h:m, h:m:s.f or
// m:s.f. It returns the hours apart, since an interval may have very many.
func (s *scanner) clock(first int64) (hours, micros int64, ok bool) {
	hours = first
	minutes, digits := s.number()
	var seconds int64
	if s.take(':') {
		seconds, _ = s.number()
	} else if s.peek() == '.' {
		hours, minutes, seconds = 0, hours, minutes
	}
	micros = minutes*Minute + seconds*Second + fractionMicros(s.fraction())
	return hours, micros, digits > 0 && minutes < 60 && seconds <= 60
}
