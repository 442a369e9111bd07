package calendar

import (
	"strings"
	"time"

	"straum/tables/problem"
)

// Moment is a date and a time of day, as some text gave them.
type Moment struct {
	// Days is a date, which may be infinite or out of range.
	Days   int64
	Micros int64
	// Zone is nil if the text named none.
	Zone *time.Location
}

// Date returns the moment's date.
func (m Moment) Date() (int64, error) {
	if !IsFinite(m.Days) {
		return m.Days, nil
	}
	return CheckDate(m.Days)
}

// Wall returns the moment as a timestamp, whatever its zone.
func (m Moment) Wall() (int64, error) {
	m.Zone = nil
	return m.Instant(nil)
}

// Instant returns the moment in its own zone, or else in zone.
func (m Moment) Instant(zone *time.Location) (int64, error) {
	if !IsFinite(m.Days) {
		return m.Days, nil
	}
	midnight, err := Midnight(m.Days)
	if err != nil {
		return 0, err
	}
	if m.Zone != nil {
		zone = m.Zone
	}
	clock := In(zone)
	return CheckTimestamp(clock.Instant(midnight + m.Micros))
}

// ParseMoment reads ISO 8601, PostgreSQL's own output, 1/17/2024 and dates with
// the name of their month, each with an optional time, zone and era.
func ParseMoment(text string) (Moment, error) {
	switch word := strings.ToLower(strings.TrimSpace(text)); word {
	case "infinity", "+infinity":
		return Moment{Days: Future, Zone: time.UTC}, nil
	case "-infinity":
		return Moment{Days: Past, Zone: time.UTC}, nil
	case "epoch":
		return Moment{Days: Date(1970, 1, 1), Zone: time.UTC}, nil
	case "now", "today", "tomorrow", "yesterday":
		return Moment{}, problem.New(problem.NotSupported, "the time %q is not supported", word).
			WithHint("use now() or current_date")
	}
	r := momentReader{scanner: scanner{text}, text: text}
	if len(text) > longestText {
		return Moment{}, r.malformed()
	}
	for r.rest != "" {
		if err := r.field(); err != nil {
			return Moment{}, err
		}
	}
	return r.moment()
}

type momentReader struct {
	scanner
	text string
	// numbers are the parts of the date as written, and widths their digits.
	numbers    [3]int64
	widths     [3]int
	count      int
	namedMonth int64
	hasClock   bool
	micros     int64
	meridiem   string
	bc         bool
	zone       *time.Location
}

func (r *momentReader) malformed() error {
	return problem.New(problem.InvalidDatetime, "%.80q is not a date or a time", r.text).
		WithHint("write it as 2024-01-17 or 2024-01-17T05:00:00Z")
}

func (r *momentReader) outOfRange() error {
	return problem.New(problem.DatetimeOverflow, "date/time field value out of range: %.80q", r.text)
}

func (r *momentReader) hasDate() bool { return r.count == 3 || r.count == 2 && r.namedMonth != 0 }

func (r *momentReader) field() error {
	switch c := r.peek(); {
	case isDigit(c):
		return r.numeric()
	case isLetter(c):
		return r.word()
	case (c == '+' || c == '-') && (r.hasDate() || r.hasClock):
		return r.offset()
	case isSpace(c), c == ',', !r.hasDate() && r.count+int(r.namedMonth) > 0 && strings.IndexByte("-/.", c) >= 0:
		r.take(c)
		return nil
	}
	return r.malformed()
}

func (r *momentReader) numeric() error {
	n, digits := r.number()
	switch {
	case !r.hasClock && r.take(':'):
		hours, micros, ok := r.clock(n)
		return r.setClock(hours, micros, ok)
	case !r.hasClock && r.hasDate() && (digits == 4 || digits == 6):
		if digits == 4 {
			n *= 100
		}
		minutes, seconds := n/100%100, n%100
		return r.setClock(n/10000, minutes*Minute+seconds*Second+fractionMicros(r.fraction()), minutes < 60 && seconds <= 60)
	case r.hasDate():
		return r.malformed()
	case r.count == 0 && r.namedMonth == 0 && (digits == 8 || digits == 6) && r.peek() != '-':
		r.numbers, r.widths, r.count = [3]int64{n / 10000, n / 100 % 100, n % 100}, [3]int{4, 2, 2}, 3
		if digits == 6 {
			r.numbers[0] = nearYear(r.numbers[0])
		}
	default:
		r.numbers[r.count], r.widths[r.count] = n, digits
		r.count++
	}
	return nil
}

func (r *momentReader) setClock(hours, micros int64, ok bool) error {
	if !ok || hours > 24 || hours*Hour+micros > Day {
		return r.outOfRange()
	}
	r.hasClock, r.micros = true, hours*Hour+micros
	return nil
}

func (r *momentReader) offset() error {
	sign := r.sign()
	hours, digits := r.number()
	var minutes, seconds int64
	if r.take(':') {
		if minutes, _ = r.number(); r.take(':') {
			seconds, _ = r.number()
		}
	} else if digits > 2 {
		hours, minutes = hours/100, hours%100
	}
	if digits == 0 || r.zone != nil {
		return r.malformed()
	}
	if hours > 15 || minutes > 59 || seconds > 59 {
		return r.outOfRange()
	}
	r.zone = FixedZone(sign * (hours*Hour + minutes*Minute + seconds*Second))
	return nil
}

// nameIndex finds a word among names and their first three letters, from 1.
func nameIndex(word string, names []string) int64 {
	for i, name := range names {
		if strings.EqualFold(word, name) || strings.EqualFold(word, name[:3]) {
			return int64(i) + 1
		}
	}
	return 0
}

func (r *momentReader) word() (err error) {
	start := r.rest
	word := strings.ToLower(r.while(isLetter))
	switch month := nameIndex(word, monthNames[:]); {
	case word == "t" && r.hasDate() && isDigit(r.peek()), word == "ad", nameIndex(word, dayNames[:]) != 0:
	case word == "bc":
		r.bc = true
	case word == "am" || word == "pm":
		r.meridiem = word
	case month != 0 && r.namedMonth == 0 && r.count < 3:
		r.namedMonth = month
	case r.zone != nil || !r.hasDate() && !r.hasClock:
		return r.malformed()
	default:
		r.rest = start
		r.zone, err = ResolveZone(r.while(func(c byte) bool { return !isSpace(c) }))
	}
	return err
}

// nearYear reads a year of two digits as one from 1970 to 2069.
func nearYear(year int64) int64 { return 1970 + FloorMod(year-70, 100) }

func (r *momentReader) moment() (Moment, error) {
	if !r.hasDate() {
		return Moment{}, r.malformed()
	}
	n, yearFirst := r.numbers, r.widths[0] > 2
	year, month, day, yearDigits := n[0], n[1], n[2], r.widths[0]
	switch {
	case r.namedMonth != 0 && yearFirst:
		month, day = r.namedMonth, n[1]
	case r.namedMonth != 0:
		year, month, day, yearDigits = n[1], r.namedMonth, n[0], r.widths[1]
	case !yearFirst:
		year, month, day, yearDigits = n[2], n[0], n[1], r.widths[2]
	}
	if yearDigits <= 2 && !r.bc {
		year = nearYear(year)
	}
	if year < 1 || r.meridiem != "" && r.micros >= 13*Hour {
		return Moment{}, r.outOfRange()
	}
	if r.bc {
		year = 1 - year
	}
	if r.meridiem != "" {
		r.micros %= 12 * Hour
	}
	if r.meridiem == "pm" {
		r.micros += 12 * Hour
	}
	if !IsDate(year, month, day) {
		return Moment{}, r.outOfRange()
	}
	return Moment{Days: Date(year, month, day), Micros: r.micros, Zone: r.zone}, nil
}

// IsDate reports whether the calendar has such a day.
func IsDate(year, month, day int64) bool {
	return abs(year) < 1<<31 && month >= 1 && month <= 12 && day >= 1 && day <= DaysInMonth(year, month)
}
