package calendar

import "strings"

// Unit is a length of time or a field of a date, as intervals, date_trunc and
// extract name them.
type Unit uint8

// The units. Those up to Millennia are lengths, in rising order.
const (
	NoUnit Unit = iota
	Microseconds
	Milliseconds
	Seconds
	Minutes
	Hours
	Days
	Weeks
	Months
	Quarters
	Years
	Decades
	Centuries
	Millennia
	DayOfWeek
	ISODayOfWeek
	DayOfYear
	ISOYear
	Julian
	Epoch
	ZoneOffset
	ZoneHour
	ZoneMinute
)

// significantLetters is how much of a unit's name PostgreSQL reads.
const significantLetters = 10

// ParseUnit returns the Unit of a name, or NoUnit.
func ParseUnit(name string) Unit {
	switch strings.ToLower(name[:min(len(name), significantLetters)]) {
	case "microsecon", "us", "usec", "usecs", "usecond", "useconds":
		return Microseconds
	case "millisecon", "ms", "msec", "msecs", "msecond", "mseconds":
		return Milliseconds
	case "second", "seconds", "s", "sec", "secs":
		return Seconds
	case "minute", "minutes", "m", "min", "mins":
		return Minutes
	case "hour", "hours", "h", "hr", "hrs":
		return Hours
	case "day", "days", "d":
		return Days
	case "week", "weeks", "w":
		return Weeks
	case "month", "months", "mon", "mons":
		return Months
	case "quarter", "qtr":
		return Quarters
	case "year", "years", "y", "yr", "yrs":
		return Years
	case "decade", "decades", "dec", "decs":
		return Decades
	case "century", "centuries", "c", "cent":
		return Centuries
	case "millennium", "millennia", "mil", "mils":
		return Millennia
	case "dow":
		return DayOfWeek
	case "isodow":
		return ISODayOfWeek
	case "doy":
		return DayOfYear
	case "isoyear":
		return ISOYear
	case "julian", "j", "jd":
		return Julian
	case "epoch":
		return Epoch
	case "timezone":
		return ZoneOffset
	case "timezone_h":
		return ZoneHour
	case "timezone_m":
		return ZoneMinute
	}
	return NoUnit
}

// IsLength reports whether a time can be truncated to u.
func (u Unit) IsLength() bool { return u >= Microseconds && u <= Millennia }

// The lengths of the units: in microseconds up to Weeks, then in months.
var (
	unitMicros = [...]int64{Microseconds: 1, Milliseconds: Millisecond, Seconds: Second, Minutes: Minute,
		Hours: Hour, Days: Day, Weeks: 7 * Day}
	unitMonths = [...]int64{Months: 1, Quarters: 3, Years: 12, Decades: 120, Centuries: 1200, Millennia: 12000}
)

// Truncate returns the start of the length u that holds a finite wall time.
func (u Unit) Truncate(wall int64) int64 {
	switch {
	case u == Hours:
		return wall - FloorMod(wall, Hour) // A constant divisor makes the commonest cases cheap.
	case u == Days:
		return wall - FloorMod(wall, Day)
	case u < Weeks:
		return wall - FloorMod(wall, unitMicros[u])
	case u == Weeks:
		days := FloorDiv(wall, Day)
		return (days - weekday(days)) * Day
	}
	return monthStart(u.firstMonth(wall)) * Day
}

func (u Unit) firstMonth(wall int64) int64 {
	year, month, _ := Civil(FloorDiv(wall, Day))
	months, origin := year*12+month-1, int64(0)
	if u >= Centuries {
		origin = 12 // They start in years that end in 1.
	}
	return months - FloorMod(months-origin, unitMonths[u])
}

// Next returns the end of the length u, or of the ISOYear, that holds a finite
// wall time; Future if that is out of range.
func (u Unit) Next(wall int64) int64 {
	var days int64
	switch {
	case u <= Weeks:
		return u.Truncate(wall) + unitMicros[u]
	case u == ISOYear:
		year, _ := isoWeek(FloorDiv(wall, Day))
		days = isoYearStart(year + 1)
	default:
		days = monthStart(u.firstMonth(wall) + unitMonths[u])
	}
	if days > endTimestampDate {
		return Future
	}
	return days * Day
}

// Grain returns the Unit at whose every end the field u may change.
func (u Unit) Grain() Unit {
	switch u {
	case Milliseconds, Seconds, Julian, Epoch:
		return Microseconds
	case DayOfWeek, ISODayOfWeek, DayOfYear:
		return Days
	}
	return u
}

// OfDate returns a field of a finite date: Days, or any later Unit up to Julian.
func (u Unit) OfDate(days int64) int64 {
	switch u {
	case DayOfWeek:
		return (weekday(days) + 1) % 7
	case ISODayOfWeek:
		return weekday(days) + 1
	case Julian:
		return days - firstDate
	case Weeks:
		_, week := isoWeek(days)
		return week
	case ISOYear:
		year, _ := isoWeek(days)
		return skipZero(year)
	}
	year, month, day := Civil(days)
	switch u {
	case Days:
		return day
	case DayOfYear:
		return days - Date(year, 1, 1) + 1
	case Months:
		return month
	case Quarters:
		return (month + 2) / 3
	case Decades:
		return FloorDiv(year, 10)
	}
	return skipZero(FloorDiv(year-1, unitMonths[u]/12) + 1)
}

// skipZero numbers years and centuries as people do, with -1 before 1.
func skipZero(n int64) int64 {
	if n <= 0 {
		return n - 1
	}
	return n
}

// OfClock returns a field, up to Hours, of a time of day or an interval's time,
// as coefficient / 10^scale.
func (u Unit) OfClock(micros int64) (coefficient int64, scale int32) {
	switch u {
	case Hours:
		return micros / Hour, 0
	case Minutes:
		return micros % Hour / Minute, 0
	}
	return micros % Minute, 3 * int32(u-Microseconds)
}

// OfInterval returns a field, from Days to Millennia, of a finite interval.
func (u Unit) OfInterval(v Interval) int64 {
	months := int64(v.Months)
	switch {
	case u == Days:
		return int64(v.Days)
	case u == Weeks:
		return int64(v.Days / 7)
	case u == Months:
		return months % 12
	case u == Quarters && months < 0:
		return months%12/3 - 1
	case u == Quarters:
		return months%12/3 + 1
	}
	return months / unitMonths[u]
}

// TruncateInterval drops what is finer than u, a length other than Weeks.
func (u Unit) TruncateInterval(v Interval) Interval {
	switch {
	case v.Infinite() != 0:
	case u < Days:
		v.Micros -= v.Micros % unitMicros[u]
	case u == Days:
		v.Micros = 0
	default:
		v = Interval{Months: v.Months - v.Months%int32(unitMonths[u])}
	}
	return v
}
