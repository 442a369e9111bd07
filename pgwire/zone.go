package pgwire

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/expr/calendar"
	"straum/tables/problem"
)

var (
	hoursEast = regexp.MustCompile(`^[+-]?(0*\d{1,3}(\.\d*)?|\.\d+)$`)
	// posixZone is an offset west of Greenwich, perhaps after a name: JDBC sends GMT-01:00.
	posixZone = regexp.MustCompile(`^(?:<[^>]*>)?([A-Za-z]*[+-]?[\d:]+)$`)
)

func setZone(s *settings, value string) (shown string, err error) {
	if hoursEast.MatchString(value) {
		hours, _ := strconv.ParseFloat(value, 64) // The pattern has checked it.
		value = offsetName(int(math.Round(hours * time.Hour.Seconds())))
	}
	if s.zone, err = expr.LoadZone(value); err == nil {
		return s.zone.String(), nil
	}
	if match := posixZone.FindStringSubmatch(value); match != nil {
		s.zone, err = calendar.ResolveZone(match[1])
	}
	return strings.ToUpper(value), err
}

// offsetName gives PostgreSQL's name for a zone so many seconds east: <+05:30>-05:30.
func offsetName(east int) string {
	signs := "+-"
	if east < 0 {
		signs, east = "-+", -east
	}
	offset := fmt.Sprintf("%02d:%02d:%02d", east/3600, east/60%60, east%60)
	offset = strings.TrimSuffix(strings.TrimSuffix(offset, ":00"), ":00")
	return fmt.Sprintf("<%c%s>%c%s", signs[0], offset, signs[1], offset)
}

// intervalAsHours reads the one cast that SET takes: TIME ZONE INTERVAL '+05:30' HOUR TO MINUTE.
func intervalAsHours(cast *pg.TypeCast) (string, error) {
	text := constantText(cast.Arg.GetAConst())
	span, err := calendar.ParseInterval(text, calendar.Hours)
	if err != nil || span.Months != 0 || span.Days != 0 || !strings.Contains(text, ":") {
		return "", problem.New(problem.InvalidArgument, "the interval %.80q is not a time zone", text).WithHint("write it as '+05:30'")
	}
	// The fields that follow the text, as a mask of PostgreSQL's, cut off what is finer.
	const hour, hourToMinute = 1 << 10, 1<<10 | 1<<11
	if fields := cast.TypeName.GetTypmods(); len(fields) > 0 {
		switch fields[0].GetAConst().GetIval().GetIval() {
		case hour:
			span.Micros -= span.Micros % time.Hour.Microseconds()
		case hourToMinute:
			span.Micros -= span.Micros % time.Minute.Microseconds()
		}
	}
	return strconv.FormatFloat(float64(span.Micros)/float64(calendar.Hour), 'f', -1, 64), nil
}
