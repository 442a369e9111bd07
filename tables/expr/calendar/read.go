package calendar

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"straum/tables/problem"
)

// patternReader gathers the fields that a text gives.
type patternReader struct {
	scanner
	text string
	// spare counts the spaces skipped that literal text in the pattern may stand for.
	spare int

	year, month, day, dayOfYear      int64
	hour, minute, second, micros     int64
	zoneSign, zoneHours, zoneMinutes int64
	twelveHour, afternoon, bc        bool
}

// Read reads text by the pattern, as leniently as PostgreSQL does.
func (p Pattern) Read(text string) (Moment, error) {
	r := patternReader{scanner: scanner{text}, text: text}
	for i, e := range p {
		if r.rest == "" {
			break
		}
		if i == 0 || e.keyword != nil {
			r.spare += len(r.while(isSpace))
		}
		if e.keyword == nil {
			r.literal(e)
			continue
		}
		if err := r.field(e, i+1 < len(p) && p[i+1].startsWithDigit()); err != nil {
			return Moment{}, err
		}
		r.spare = len(r.while(isSpace))
	}
	return r.moment()
}

func (e element) startsWithDigit() bool {
	if e.keyword == nil {
		return e.text != "" && isDigit(e.text[0])
	}
	return e.number != nil || e.name == "TZM"
}

func isSeparator(c byte) bool { return c != 0 && c < utf8.RuneSelf && !isLetter(c) && !isDigit(c) }

func (r *patternReader) literal(e element) {
	switch {
	case e.text == "":
	case !e.quoted && isSeparator(e.text[0]):
		if !isSeparator(r.peek()) || !r.take(r.peek()) {
			r.spare--
		}
	case r.spare > 0:
		r.spare--
	default:
		r.character()
	}
}

func (r *patternReader) invalid(e element) error {
	return problem.New(problem.InvalidDatetime, "%.80q has no valid value for %s", r.text, e.text)
}

// field reads a keyword. A number that another follows at once has a fixed width.
func (r *patternReader) field(e element, fixed bool) error {
	switch e.name {
	case "MONTH", "MON":
		return r.set(e, &r.month, r.name(monthNames[:], e.width == 0))
	case "DAY", "DY":
		return r.set(e, new(int64), r.name(dayNames[:], e.width == 0))
	case "AM", "PM":
		half := r.name([]string{"AM", "PM"}, false)
		r.twelveHour, r.afternoon = true, half == 2
		return r.set(e, new(int64), half)
	case "AD", "BC":
		era := r.name([]string{"AD", "BC"}, false)
		r.bc = era == 2
		return r.set(e, new(int64), era)
	case "TZH", "OF":
		return r.zone(e, fixed)
	}
	width := cmp.Or(e.width, 2)
	n, digits := r.digits(width, fixed && !e.fill && e.ordinal == "")
	if e.ordinal != "" {
		r.character()
		r.character()
	}
	return r.setNumber(e, n, digits)
}

func (r *patternReader) setNumber(e element, n int64, digits int) error {
	switch e.name {
	case "YYYY":
		return r.set(e, &r.year, n)
	case "YY":
		if n >= 0 && n < 100 && digits < 4 {
			n = nearYear(n)
		} else if n >= 0 && digits < 4 {
			n = 1520 + FloorMod(n-520, 1000)
		}
		return r.set(e, &r.year, n)
	case "MM":
		return r.set(e, &r.month, n)
	case "DD":
		return r.set(e, &r.day, n)
	case "DDD":
		return r.set(e, &r.dayOfYear, n)
	case "HH24", "HH12", "HH":
		r.twelveHour = r.twelveHour || e.name != "HH24"
		return r.set(e, &r.hour, n)
	case "MI":
		return r.set(e, &r.minute, n)
	case "SS":
		return r.set(e, &r.second, n)
	case "MS", "US", "FF6":
		for digits = min(digits, e.width); n > 0 && digits < 6; digits++ {
			n *= 10
		}
		return r.set(e, &r.micros, n)
	case "TZM":
		r.zoneSign = cmp.Or(r.zoneSign, 1)
		return r.set(e, &r.zoneMinutes, n)
	}
	return problem.New(problem.NotSupported, "the time pattern %s is not supported for reading", e.text)
}

// missing stands for a name or a number that the text does not have.
const missing = -1

// set refuses a missing value, and one that contradicts an earlier one.
func (r *patternReader) set(e element, field *int64, n int64) error {
	if n == missing || *field != 0 && *field != n {
		return r.invalid(e)
	}
	*field = n
	return nil
}

func (r *patternReader) name(names []string, short bool) int64 {
	for i, name := range names {
		if short {
			name = name[:3]
		}
		if r.takeFold(name) {
			return int64(i) + 1
		}
	}
	return missing
}

func (r *patternReader) digits(width int, fixed bool) (n int64, count int) {
	part := scanner{r.rest}
	if fixed {
		part.rest = r.rest[:min(width, len(r.rest))]
	}
	if n, count = part.number(); count == 0 || fixed && count < width || n >= 1<<31 {
		return missing, 0
	}
	r.rest = r.rest[count:]
	return n, count
}

func (r *patternReader) zone(e element, fixed bool) error {
	// A separator in the pattern may have taken the sign.
	before := strings.TrimSuffix(r.text, r.rest)
	if r.zoneSign = r.sign(); r.spare > 0 && strings.HasSuffix(before, "-") && before+r.rest == r.text {
		r.zoneSign = -1
	}
	hours, _ := r.digits(2, fixed)
	if e.name == "OF" && r.take(':') {
		r.zoneMinutes, _ = r.digits(2, fixed)
	}
	return r.set(e, &r.zoneHours, hours)
}

func (r *patternReader) moment() (Moment, error) {
	outOfRange := (&momentReader{text: r.text}).outOfRange
	if r.twelveHour {
		if r.hour > 12 || r.hour < 1 {
			return Moment{}, problem.New(problem.InvalidDatetime, "the hour %d is not on the 12-hour clock", r.hour).WithHint("use HH24")
		}
		if r.hour %= 12; r.afternoon {
			r.hour += 12
		}
	}
	if r.bc && r.year != 0 {
		r.year = 1 - r.year
	}
	month, day := max(r.month, 1), max(r.day, 1)
	if r.dayOfYear != 0 && (month == 1 || day == 1) {
		year, m, d := Civil(Date(r.year, 1, r.dayOfYear))
		if year != r.year {
			return Moment{}, outOfRange()
		}
		month, day = m, d
	}
	if !IsDate(r.year, month, day) || r.hour > 23 || r.minute > 59 || r.second > 59 || r.micros >= Second ||
		r.zoneHours > 15 || r.zoneMinutes > 59 || r.zoneMinutes < 0 {
		return Moment{}, outOfRange()
	}
	m := Moment{Days: Date(r.year, month, day), Micros: r.hour*Hour + r.minute*Minute + r.second*Second + r.micros}
	if r.zoneSign != 0 {
		m.Zone = FixedZone(r.zoneSign * (r.zoneHours*Hour + r.zoneMinutes*Minute))
	}
	return m, nil
}
