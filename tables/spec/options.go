package spec

import (
	"fmt"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/problem"
)

const (
	day = 24 * time.Hour
	// longestSpan bounds widths and keep, well inside a time.Duration.
	longestSpan = 200 * 366 * day
)

// options are what a view's WITH (...) says. Each node is nil if its option is absent.
type options struct {
	buckets     []time.Duration
	bucketsNode *pg.Node
	keep        time.Duration
	keepNode    *pg.Node
}

func parseOptions(list []*pg.Node, r *report) options {
	var o options
	for _, n := range list {
		name, value := n.GetDefElem().GetDefname(), n.GetDefElem().GetArg().GetString_().GetSval()
		var err error
		switch {
		case name == "security_barrier" || name == "security_invoker":
			// These guard PostgreSQL's own view, and change none of its rows.
		case name != "buckets" && name != "keep":
			err = suggesting(problem.New(problem.InvalidArgument, "%s is not an option of a view", identifier(name)).
				WithHint("the options are buckets and keep"), name, []string{"buckets", "keep"})
		case value == "":
			err = problem.New(problem.InvalidArgument, "%s takes a quoted length of time", name).WithHint("write %s = '7 days'", name)
		case name == "buckets" && o.bucketsNode == nil:
			o.bucketsNode = n
			o.buckets, err = parseWidthList(value)
		case name == "keep" && o.keepNode == nil:
			o.keepNode = n
			o.keep, err = parseKeep(value)
		default:
			err = problem.New(problem.InvalidArgument, "%s is given twice", name).WithHint("remove one")
		}
		r.at(n, err)
	}
	return o
}

var intervalType = expr.Type{Kind: expr.Interval}

func parseWidthList(list string) ([]time.Duration, error) {
	var widths []time.Duration
	for text := range strings.SplitSeq(list, ",") {
		interval, err := intervalType.Parse(strings.TrimSpace(text), nil)
		if err != nil {
			return nil, err
		}
		width, err := widthOf(interval)
		if err != nil {
			return nil, err
		}
		widths = append(widths, width)
	}
	return widths, nil
}

func widthOf(interval expr.Value) (time.Duration, error) {
	if months, _, _ := interval.Interval(); months != 0 {
		return 0, unsupported("a bucket's width must be fixed, and months and years are not").
			WithHint("keep buckets of '1 day', and ask for date_trunc('month', bucket)")
	}
	width, ok := spanOf(interval)
	if !ok || width%time.Second != 0 {
		return 0, problem.New(problem.InvalidArgument, "a bucket's width must be whole seconds, from 1 second to 200 years").
			WithHint("write one such as '1 hour'")
	}
	return width, nil
}

func parseKeep(text string) (time.Duration, error) {
	interval, err := intervalType.Parse(text, nil)
	if err != nil {
		return 0, err
	}
	keep, ok := spanOf(interval)
	if !ok {
		return 0, problem.New(problem.InvalidArgument, "keep must be more than nothing and at most 200 years").
			WithHint("write one such as '90 days', or leave it out to hold everything")
	}
	return keep, nil
}

// spanOf returns an interval's length, taking years and months at their longest.
func spanOf(interval expr.Value) (span time.Duration, ok bool) {
	if interval.IsNull() {
		return 0, false
	}
	months, days, micros := interval.Interval()
	allDays := int64(months/12)*366 + int64(months%12)*31 + int64(days)
	if seconds := float64(allDays)*day.Seconds() + float64(micros)/1e6; seconds <= 0 || seconds > longestSpan.Seconds() {
		return 0, false
	}
	return time.Duration(allDays)*day + time.Duration(micros)*time.Microsecond, true
}

// intervalText writes a width as a spec would.
func intervalText(width time.Duration) string {
	count, name := width/time.Second, "second"
	for unit, length := range units {
		if width%length == 0 && width/length < count {
			count, name = width/length, unit
		}
	}
	if count != 1 {
		name += "s"
	}
	return fmt.Sprintf("'%d %s'", int64(count), name)
}
