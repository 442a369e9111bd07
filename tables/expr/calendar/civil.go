// Package calendar owns PostgreSQL's dates, times and intervals as plain
// numbers: their arithmetic, their zones and their text.
//
// A date counts days, and a timestamp microseconds, since 2000-01-01 in the
// proleptic Gregorian calendar. Years are astronomical: 0 is 1 BC. A "wall"
// timestamp is what a clock shows; an "instant" is in UTC.
package calendar

import (
	"math"

	"straum/tables/problem"
)

// Lengths of time, in microseconds.
const (
	Millisecond int64 = 1000
	Second            = 1000 * Millisecond
	Minute            = 60 * Second
	Hour              = 60 * Minute
	Day               = 24 * Hour
)

// The infinite dates and timestamps.
const (
	Past   int64 = math.MinInt64
	Future int64 = math.MaxInt64
)

// UnixSeconds is 2000-01-01 in seconds since 1970.
const UnixSeconds int64 = 946_684_800

// The ranges of the types: 4714-11-24 BC up to the years 5874898 and 294277.
const (
	firstDate        int64 = -2_451_545
	endDate          int64 = 2_145_031_949
	endTimestampDate int64 = 106_751_983
)

// The errors of a result that its type cannot hold.
var (
	ErrDateRange      = problem.New(problem.DatetimeOverflow, "date out of range")
	ErrTimestampRange = problem.New(problem.DatetimeOverflow, "timestamp out of range")
	ErrIntervalRange  = problem.New(problem.DatetimeOverflow, "interval out of range")
)

// IsFinite reports whether a date or a timestamp is neither infinity.
func IsFinite(t int64) bool { return t != Past && t != Future }

// CheckDate returns days if it is a valid finite date.
func CheckDate(days int64) (int64, error) {
	if days < firstDate || days >= endDate {
		return 0, ErrDateRange
	}
	return days, nil
}

// CheckTimestamp returns t if it is a valid finite timestamp.
func CheckTimestamp(t int64) (int64, error) {
	if t < firstDate*Day || t >= endTimestampDate*Day {
		return 0, ErrTimestampRange
	}
	return t, nil
}

// Midnight returns the wall time at which a finite date starts. It lets through
// a day on either side of the range, which a zone's offset may bring back in.
func Midnight(days int64) (int64, error) {
	if days < firstDate-1 || days > endTimestampDate {
		return 0, ErrTimestampRange
	}
	return days * Day, nil
}

// FloorDiv divides by a positive b, rounding down.
func FloorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// FloorMod is the remainder of FloorDiv.
func FloorMod(a, b int64) int64 { return a - FloorDiv(a, b)*b }

// The calendar repeats every era of 400 years. Counting years from March puts
// the leap day last, and gives the months a linear formula.
const (
	daysPerEra  = 146_097
	daysToMarch = 60
)

// Date returns the date of a year, a month from 1 to 12 and a day.
func Date(year, month, day int64) int64 {
	if month -= 3; month < 0 {
		year, month = year-1, month+12
	}
	era := FloorDiv(year-2000, 400)
	y := year - 2000 - era*400
	return era*daysPerEra + y*365 + y/4 - y/100 + (153*month+2)/5 + day - 1 + daysToMarch
}

// Civil is the inverse of Date.
func Civil(days int64) (year, month, day int64) {
	era := FloorDiv(days-daysToMarch, daysPerEra)
	d := uint32(days - daysToMarch - era*daysPerEra)
	y := (d - d/1460 + d/36524 - d/146096) / 365
	d -= 365*y + y/4 - y/100
	m := (5*d + 2) / 153
	year, month, day = 2000+era*400+int64(y), int64(m)+3, int64(d-(153*m+2)/5)+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// monthStart returns the first date of a month, counted from January of year 0.
func monthStart(months int64) int64 { return Date(FloorDiv(months, 12), FloorMod(months, 12)+1, 1) }

// DaysInMonth returns the length of a month.
func DaysInMonth(year, month int64) int64 {
	return monthStart(year*12+month) - Date(year, month, 1)
}

// weekday counts from Monday as 0.
func weekday(days int64) int64 { return FloorMod(days+5, 7) }

// isoWeek returns the ISO 8601 year and week: those of the week's Thursday.
func isoWeek(days int64) (year, week int64) {
	thursday := days - weekday(days) + 3
	year, _, _ = Civil(thursday)
	return year, (thursday-Date(year, 1, 1))/7 + 1
}

// isoYearStart returns the Monday of the first week of an ISO 8601 year.
func isoYearStart(year int64) int64 {
	fourth := Date(year, 1, 4)
	return fourth - weekday(fourth)
}

// eraYear returns a year as it is written, and whether it is BC.
func eraYear(year int64) (written int64, bc bool) {
	if year <= 0 {
		return 1 - year, true
	}
	return year, false
}

var (
	monthNames = [...]string{"January", "February", "March", "April", "May", "June", "July",
		"August", "September", "October", "November", "December"}
	dayNames = [...]string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}
)
