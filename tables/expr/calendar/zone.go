package calendar

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The binary must know the zones on a machine that does not.

	"straum/tables/problem"
)

var (
	// zones holds the zones loaded so far by their names in lower case, so it
	// cannot outgrow the zone database.
	zones       sync.Map
	zoneName    = regexp.MustCompile(`^[A-Za-z][\w+-]{1,30}(/[\w+-]{1,30}){0,2}$`)
	zoneWord    = regexp.MustCompile(`[a-z]+`)
	posixOffset = regexp.MustCompile(`^(?:[A-Za-z]{3,6})?([+-]?)(\d{1,3})(?::([0-5]?\d)(?::([0-5]?\d))?)?$`)
)

// LoadZone returns the zone of an IANA name.
func LoadZone(name string) (*time.Location, error) {
	key := strings.ToLower(name)
	if zone, ok := zones.Load(key); ok {
		return zone.(*time.Location), nil
	}
	// The machine's own zone has these names, and must not decide an answer.
	if zoneName.MatchString(name) && key != "local" && key != "localtime" {
		titled := zoneWord.ReplaceAllStringFunc(key, func(w string) string { return strings.ToUpper(w[:1]) + w[1:] })
		for _, spelling := range []string{name, titled, strings.ToUpper(name)} {
			if zone, err := time.LoadLocation(spelling); err == nil {
				zones.Store(key, zone)
				return zone, nil
			}
		}
	}
	return nil, problem.New(problem.InvalidArgument, "time zone %.80q is not known", name).
		WithHint("use an IANA name such as Europe/Oslo or UTC")
}

// abbreviations gives the minutes east of UTC of the common ones in PostgreSQL's
// default set. They come before zones of the same name: CET has no summer time.
var abbreviations = map[string]int{
	"z": 0, "zulu": 0, "utc": 0, "ut": 0, "gmt": 0, "wet": 0, "bst": 60, "cet": 60, "met": 60, "cest": 120, "mest": 120,
	"eet": 120, "eest": 180, "ist": 120, "sast": 120, "hkt": 480, "jst": 540, "kst": 540, "awst": 480, "acst": 570,
	"acdt": 630, "aest": 600, "aedt": 660, "nzst": 720, "nzdt": 780, "nst": -210, "ndt": -150, "ast": -240,
	"adt": -180, "est": -300, "edt": -240, "cst": -360, "cdt": -300, "mst": -420, "mdt": -360, "pst": -480,
	"pdt": -420, "akst": -540, "akdt": -480, "hst": -600,
}

// ResolveZone reads a zone as SQL names one: an abbreviation, an IANA name, or a
// POSIX offset such as UTC+3, which lies west of Greenwich.
func ResolveZone(name string) (*time.Location, error) {
	if minutes, ok := abbreviations[strings.ToLower(name)]; ok {
		return FixedZone(int64(minutes) * Minute), nil
	}
	parts := posixOffset.FindStringSubmatch(name)
	if parts == nil {
		return LoadZone(name)
	}
	var offset int64
	for _, part := range parts[2:] {
		n, _ := strconv.ParseInt(part, 10, 64) // A part that is left out is 0.
		offset = offset*60 + n*Second
	}
	if offset >= 7*Day {
		return LoadZone(name)
	}
	if parts[1] != "-" {
		offset = -offset
	}
	return FixedZone(offset), nil
}

// FixedZone returns the zone that is always offset east of UTC.
func FixedZone(offset int64) *time.Location {
	if offset == 0 {
		return time.UTC
	}
	return time.FixedZone("", int(offset/Second))
}

// Time returns a finite instant as a time in UTC.
func Time(instant int64) time.Time {
	return time.Unix(FloorDiv(instant, Second)+UnixSeconds, FloorMod(instant, Second)*1000).UTC()
}

// Instant is the inverse of Time.
func Instant(t time.Time) int64 { return (t.Unix()-UnixSeconds)*Second + int64(t.Nanosecond()/1000) }

// Clock converts between instants and the wall times of one zone. It remembers
// the period between two changes of offset that it last read, so it belongs to
// one goroutine. The zero Clock is in UTC.
type Clock struct {
	zone                *time.Location
	from, until, offset int64
}

// In returns a Clock in zone; nil is UTC.
func In(zone *time.Location) Clock { return Clock{zone: zone} }

// Zone returns what the Clock was made with.
func (c *Clock) Zone() *time.Location { return c.zone }

// Period returns the offset east of UTC at a finite instant, and a later instant
// before which it does not change.
func (c *Clock) Period(instant int64) (offset, until int64) {
	if c.zone == nil || c.zone == time.UTC {
		return 0, Future
	}
	if instant < c.from || instant >= c.until {
		c.seek(instant)
	}
	return c.offset, c.until
}

func (c *Clock) seek(instant int64) {
	t := Time(instant).In(c.zone)
	_, seconds := t.Zone()
	start, end := t.ZoneBounds()
	c.offset, c.from, c.until = int64(seconds)*Second, Past, Future
	if !start.IsZero() {
		// Where rules take over from the table of changes, the start that Go
		// reports may lie before the table's last change.
		c.from = Instant(start)
		if _, atStart := start.Zone(); atStart != seconds {
			c.from = instant
		}
	}
	if !end.IsZero() && end.Unix() < endTimestampDate*(Day/Second)+UnixSeconds {
		c.until = Instant(end)
	}
	if c.until <= instant {
		// Go ends a year of rules after 365 days, a day early in a leap year.
		c.until = (FloorDiv(instant, Day) + 1) * Day
	}
}

// Wall returns what the clock shows at a finite instant.
func (c *Clock) Wall(instant int64) int64 {
	offset, _ := c.Period(instant)
	return instant + offset
}

// Instant returns when the clock shows a finite wall time. As in PostgreSQL, a
// time that was skipped takes the offset before the change, and a time that came
// twice the offset after it.
func (c *Clock) Instant(wall int64) int64 {
	offset, until := c.Period(wall - Day)
	for until <= wall+Day {
		after, next := c.Period(until)
		if wall-after < until {
			break
		}
		offset, until = after, next
	}
	return wall - offset
}

// WallPeriod returns a wall time after a finite one, before which Instant keeps
// to the same offset.
func (c *Clock) WallPeriod(wall int64) int64 {
	for _, until := c.Period(wall - Day); until != Future; {
		after, next := c.Period(until)
		if wall-after < until {
			return until + after
		}
		until = next
	}
	return Future
}
