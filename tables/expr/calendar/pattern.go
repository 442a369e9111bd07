package calendar

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"straum/tables/problem"
)

// Pattern is a compiled pattern of to_char, to_date and to_timestamp.
type Pattern []element

// element is a keyword, or else one character of text.
type element struct {
	*keyword
	// text is the character, or the keyword in the letter case that was written.
	text string
	// fill is the prefix FM, which drops padding, and ordinal the suffix TH or th.
	fill    bool
	ordinal string
	quoted  bool
}

type keyword struct {
	name string
	// grain is the Unit at whose ends its text may change.
	grain Unit
	// A keyword is a number of width digits, or else a word.
	number func(shown) int64
	width  int
	word   func(shown) string
}

// shown is a time as a clock shows it.
type shown struct {
	date, micros, offset int64
	year, month, day     int64
	zone                 string
}

func field(u Unit) func(shown) int64 { return func(t shown) int64 { return u.OfDate(t.date) } }

func clockPart(length, cycle int64) func(shown) int64 {
	return func(t shown) int64 { return t.micros % cycle / length }
}

func yearDigits(u Unit, digits int) func(shown) int64 {
	return func(t shown) int64 {
		return abs(u.OfDate(t.date)) % [...]int64{1: 10, 2: 100, 3: 1000, 4: Future}[digits]
	}
}

func hour12(t shown) int64 { return (t.micros/Hour+11)%12 + 1 }

func meridiem(t shown) string { return [...]string{"AM", "PM"}[t.micros/(12*Hour)] }

func era(t shown) string {
	if t.year <= 0 {
		return "BC"
	}
	return "AD"
}

// longestName is that of September and of Wednesday, to which names are padded.
const longestName = 9

// keywords lists the longer of two that start alike first. One with neither a
// number nor a word is PostgreSQL's but not supported, and must not pass as text.
var keywords = []keyword{
	{name: "A.D."}, {name: "A.M."}, {name: "B.C."}, {name: "P.M."}, {name: "Y,YYY"}, {name: "RM"}, {name: "FX"}, {name: "TM"},
	{name: "YYYY", grain: Years, width: 4, number: yearDigits(Years, 4)},
	{name: "YYY", grain: Years, width: 3, number: yearDigits(Years, 3)},
	{name: "YY", grain: Years, width: 2, number: yearDigits(Years, 2)},
	{name: "Y", grain: Years, width: 1, number: yearDigits(Years, 1)},
	{name: "IYYY", grain: ISOYear, width: 4, number: yearDigits(ISOYear, 4)},
	{name: "IYY", grain: ISOYear, width: 3, number: yearDigits(ISOYear, 3)},
	{name: "IY", grain: ISOYear, width: 2, number: yearDigits(ISOYear, 2)},
	{name: "IW", grain: Weeks, width: 2, number: field(Weeks)},
	{name: "IDDD", grain: Days, width: 3, number: func(t shown) int64 { return (Weeks.OfDate(t.date)-1)*7 + weekday(t.date) + 1 }},
	{name: "ID", grain: Days, width: 1, number: field(ISODayOfWeek)},
	{name: "I", grain: ISOYear, width: 1, number: yearDigits(ISOYear, 1)},
	{name: "CC", grain: Centuries, width: 2, number: field(Centuries)},
	{name: "Q", grain: Quarters, width: 1, number: field(Quarters)},
	{name: "MONTH", grain: Months, width: longestName, word: func(t shown) string { return monthNames[t.month-1] }},
	{name: "MON", grain: Months, word: func(t shown) string { return monthNames[t.month-1][:3] }},
	{name: "MM", grain: Months, width: 2, number: func(t shown) int64 { return t.month }},
	{name: "WW", grain: Days, width: 2, number: func(t shown) int64 { return (DayOfYear.OfDate(t.date) + 6) / 7 }},
	{name: "W", grain: Days, width: 1, number: func(t shown) int64 { return (t.day + 6) / 7 }},
	{name: "DAY", grain: Days, width: longestName, word: func(t shown) string { return dayNames[weekday(t.date)] }},
	{name: "DY", grain: Days, word: func(t shown) string { return dayNames[weekday(t.date)][:3] }},
	{name: "DDD", grain: Days, width: 3, number: field(DayOfYear)},
	{name: "DD", grain: Days, width: 2, number: func(t shown) int64 { return t.day }},
	{name: "D", grain: Days, width: 1, number: func(t shown) int64 { return DayOfWeek.OfDate(t.date) + 1 }},
	{name: "J", grain: Days, width: 1, number: field(Julian)},
	{name: "HH24", grain: Hours, width: 2, number: clockPart(Hour, Day)},
	{name: "HH12", grain: Hours, width: 2, number: hour12},
	{name: "HH", grain: Hours, width: 2, number: hour12},
	{name: "MI", grain: Minutes, width: 2, number: clockPart(Minute, Hour)},
	{name: "SSSSS", grain: Seconds, width: 1, number: clockPart(Second, Day)},
	{name: "SSSS", grain: Seconds, width: 1, number: clockPart(Second, Day)},
	{name: "SS", grain: Seconds, width: 2, number: clockPart(Second, Minute)},
	{name: "MS", grain: Milliseconds, width: 3, number: clockPart(Millisecond, Second)},
	{name: "US", grain: Microseconds, width: 6, number: clockPart(1, Second)},
	{name: "FF1", grain: Milliseconds, width: 1, number: clockPart(1e5, Second)},
	{name: "FF2", grain: Milliseconds, width: 2, number: clockPart(1e4, Second)},
	{name: "FF3", grain: Milliseconds, width: 3, number: clockPart(1e3, Second)},
	{name: "FF4", grain: Microseconds, width: 4, number: clockPart(1e2, Second)},
	{name: "FF5", grain: Microseconds, width: 5, number: clockPart(1e1, Second)},
	{name: "FF6", grain: Microseconds, width: 6, number: clockPart(1, Second)},
	{name: "AM", grain: Hours, word: meridiem},
	{name: "PM", grain: Hours, word: meridiem},
	{name: "AD", grain: Centuries, word: era},
	{name: "BC", grain: Centuries, word: era},
	{name: "TZH", grain: ZoneOffset, word: func(t shown) string { return string(appendOffset(nil, t.offset)[:len("+00")]) }},
	{name: "TZM", grain: ZoneOffset, word: func(t shown) string { return string(appendPadded(nil, abs(t.offset)%Hour/Minute, 2)) }},
	{name: "TZ", grain: ZoneOffset, word: func(t shown) string { return t.zone }},
	{name: "OF", grain: ZoneOffset, word: func(t shown) string { return string(appendOffset(nil, t.offset)) }},
}

// takeKeyword consumes a keyword in upper or lower case; the names of months and
// days may also have a capital.
func (s *scanner) takeKeyword() (*keyword, string) {
	for i := range keywords {
		k, before := &keywords[i], s.rest
		if !s.takeFold(k.name) {
			continue
		}
		text := before[:len(k.name)]
		isName := k.word != nil && (k.grain == Months || k.grain == Days)
		if text == k.name || text == strings.ToLower(text) || isName && text[1:] == strings.ToLower(text[1:]) {
			return k, text
		}
		s.rest = before
	}
	return nil, ""
}

// takeOneOf consumes and returns the first of the words that comes next, if any.
func (s *scanner) takeOneOf(words ...string) string {
	for _, word := range words {
		if rest, ok := strings.CutPrefix(s.rest, word); ok {
			s.rest = rest
			return word
		}
	}
	return ""
}

func (s *scanner) character() string {
	_, size := utf8.DecodeRuneInString(s.rest)
	return s.takeOneOf(s.rest[:size])
}

// Compile reads a pattern.
func Compile(text string) (Pattern, error) {
	if len(text) > longestText {
		return nil, problem.New(problem.LimitExceeded, "a time pattern may be %d bytes long", longestText)
	}
	var p Pattern
	for s := (scanner{text}); s.rest != ""; {
		e := element{fill: s.takeOneOf("FM", "fm") != ""}
		switch e.keyword, e.text = s.takeKeyword(); {
		case e.keyword == nil && s.take('"'):
			for s.rest != "" && !s.take('"') {
				if len(s.rest) > 1 {
					s.take('\\')
				}
				p = append(p, element{text: s.character(), quoted: true})
			}
			e.quoted = true
		case e.keyword == nil:
			e.text = strings.TrimPrefix(s.takeOneOf(`\"`), `\`)
			if e.text == "" {
				e.text = s.character()
			}
		case e.number == nil && e.word == nil, e.fill && e.name == "OF":
			return nil, problem.New(problem.NotSupported, "the time pattern %s is not supported", e.text).
				WithHint("put text that is no pattern in double quotes")
		default:
			e.ordinal = s.takeOneOf("TH", "th", "SP")
		}
		p = append(p, e)
	}
	return p, nil
}

// Grains returns the units at whose ends the pattern's text may change.
func (p Pattern) Grains() (grains []Unit) {
	for _, e := range p {
		if e.keyword != nil && !slices.Contains(grains, e.grain) {
			grains = append(grains, e.grain)
		}
	}
	return grains
}

// Append appends a finite timestamp: a wall time if clock is nil, else an instant.
func (p Pattern) Append(dst []byte, t int64, clock *Clock) []byte {
	var at shown
	if clock != nil {
		at.offset, _ = clock.Period(t)
	}
	at.date, at.micros = FloorDiv(t+at.offset, Day), FloorMod(t+at.offset, Day)
	at.year, at.month, at.day = Civil(at.date)
	for _, e := range p {
		switch {
		case e.keyword == nil:
			dst = append(dst, e.text...)
		case e.number != nil:
			dst = e.appendNumber(dst, e.number(at))
		default:
			if e.name == "TZ" && clock != nil {
				at.zone, _ = Time(t).In(cmp.Or(clock.zone, FixedZone(0))).Zone()
			}
			dst = e.appendWord(dst, e.word(at))
		}
	}
	return dst
}

func (e element) appendNumber(dst []byte, n int64) []byte {
	width := e.width
	if e.fill && e.grain >= Seconds {
		width = 1
	}
	dst = appendPadded(dst, n, width)
	if e.ordinal != "TH" && e.ordinal != "th" {
		return dst
	}
	suffix := "th"
	if n = abs(n); n%10 <= 3 && n%100/10 != 1 {
		suffix = [...]string{"th", "st", "nd", "rd"}[n%10]
	}
	return element{keyword: &keyword{name: "TH"}, text: e.ordinal}.appendWord(dst, suffix)
}

// appendWord appends word in the letter case of the keyword.
func (e element) appendWord(dst []byte, word string) []byte {
	for _, c := range []byte(word) {
		switch {
		case !isLetter(c):
		case e.text == e.name:
			c &^= 0x20
		case e.text[0] != e.name[0]:
			c |= 0x20
		}
		dst = append(dst, c)
	}
	for n := len(word); n < e.width && !e.fill; n++ {
		dst = append(dst, ' ')
	}
	return dst
}
