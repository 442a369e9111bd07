package sqlengine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"straum/sqlengine/bound"
	"straum/tables/expr"
	"straum/tables/problem"
)

// checkParameters enforces the rules on typed parameters and bucket bounds, for the
// parameters that are both given and understood. It returns the statement's slots.
func checkParameters(s *bound.Statement, given []Parameter, zone *time.Location) ([]expr.Value, problem.List) {
	values := make([]expr.Value, max(s.Slots, len(s.Params)))
	var problems problem.List
	for i := range min(len(s.Params), len(given)) {
		param := &s.Params[i]
		if param.Type.Kind == expr.Unknown {
			continue
		}
		var err error
		if values[i], err = valueOf(param, given[i], zone); err != nil {
			refusal := problem.All(err)[0].At(param.Position)
			refusal.Message = fmt.Sprintf("%s is %s, so it %s", param.Met, withArticle(param.Type), refusal.Message)
			problems = append(problems, refusal)
		}
	}
	for i := range s.Ranges {
		// Several scans may share a bound.
		for _, p := range checkRange(s, &s.Ranges[i], given, values) {
			if !slices.ContainsFunc(problems, func(listed *problem.Error) bool { return listed.Message == p.Message }) {
				problems = append(problems, p)
			}
		}
	}
	return values, problems
}

// shortArray is the most bytes of an array that is sooner read through than sorted.
const shortArray = 32

// setsOf returns Env.Sets for the values of parameters.
func setsOf(params []bound.Param, values []expr.Value) (sets []*expr.Set) {
	for i := range params {
		if !params[i].Type.Array || len(values[i].Str()) <= shortArray {
			continue
		}
		if sets == nil {
			sets = make([]*expr.Set, len(params))
		}
		sets[i] = expr.NewSet(params[i].Type, values[i].Elements())
	}
	return sets
}

// The years 1 to 9999 that RFC 3339 can write, in Unix seconds.
const (
	firstUnixSecond = -62_135_596_800
	lastUnixSecond  = 253_402_300_799
)

func valueOf(param *bound.Param, given Parameter, zone *time.Location) (expr.Value, error) {
	if !param.Bound || given.Form == expr.NullArgument || !param.Type.Kind.IsTime() {
		return given.As(param.Type, zone)
	}
	const forms = "give an RFC 3339 time, such as 2024-01-17T05:00:00Z, or whole Unix seconds"
	if given.Form == expr.LiteralArgument {
		// As in PostgreSQL, a time with no offset is in the session's zone.
		v, err := given.As(param.Type, zone)
		if err == nil || strings.Trim(strings.TrimPrefix(given.Text, "-"), "0123456789") != "" {
			return v, err
		}
		given.Form = expr.NumberArgument
	}
	if given.Form == expr.NumberArgument {
		seconds, err := strconv.ParseInt(given.Text, 10, 64)
		if err != nil || seconds < firstUnixSecond || seconds > lastUnixSecond {
			return expr.Value{}, problem.New(problem.InvalidDatetime, "can't be %s", given).WithHint(forms)
		}
		return expr.NewTime(time.Unix(seconds, 0)), nil
	}
	// An offset counts for a timestamp too, which answers print as its wall clock in UTC.
	if t, err := time.Parse(time.RFC3339Nano, strings.Replace(strings.ToUpper(given.Text), " ", "T", 1)); err == nil {
		return expr.NewTime(t.Round(time.Microsecond)), nil
	}
	if param.Edge && param.Type.Kind == expr.TimestampTZ {
		return expr.Value{}, problem.New(problem.InvalidDatetime, "can't be %s", given).WithHint(forms)
	}
	v, err := given.As(param.Type, zone)
	if err != nil {
		return v, problem.All(err)[0].WithHint(forms)
	}
	return v, nil
}

func withArticle(t expr.Type) string {
	name := t.String()
	switch {
	case t.Array:
		return "compared with an array of " + strings.TrimSuffix(name, "[]")
	case t.Kind == expr.Text:
		return name
	case t.Kind == expr.Enum:
		return "the enum " + name
	case t.Kind == expr.Int4 || t.Kind == expr.Interval:
		return "an " + name
	default:
		return "a " + name
	}
}

func countError(wanted, given int) *problem.Error {
	switch {
	case given > wanted+1:
		return problem.New(problem.UndefinedParam, "$%d to $%d are given, but never used", wanted+1, given)
	case given > wanted:
		return problem.New(problem.UndefinedParam, "$%d is given, but never used", given)
	default:
		return problem.New(problem.UndefinedParam, "$%d has no value", given+1).WithHint("give a parameter for each up to $%d", wanted)
	}
}

// checkRange checks that bucket bounds lie on edges, and that starts come before ends.
func checkRange(s *bound.Statement, r *bound.Range, given []Parameter, values []expr.Value) (problems problem.List) {
	for _, side := range [...][]int{r.Starts, r.Ends} {
		for _, i := range side {
			if i >= len(given) || s.Params[i].Type.Kind == expr.Unknown {
				continue
			}
			if err := checkBound(r, i, given[i], values[i]); err != nil {
				problems = append(problems, err.At(s.Params[i].Position))
			}
		}
	}
	for _, start := range r.Starts {
		for _, end := range r.Ends {
			if from, to := values[start], values[end]; !from.IsNull() && !to.IsNull() && from.Int() >= to.Int() {
				return append(problems, problem.New(problem.InvalidArgument, "the start %s ($%d) is not before the end %s ($%d)",
					bound.Instant(from.Int()), start+1, bound.Instant(to.Int()), end+1).At(s.Params[start].Position))
			}
		}
	}
	return problems
}

func checkBound(r *bound.Range, index int, given Parameter, v expr.Value) *problem.Error {
	grid := bound.Grid(r.Width)
	switch {
	case given.Form == expr.NullArgument:
		return problem.New(problem.InvalidArgument, "$%d bounds %s, so it can't be null", index+1, r.Time).
			WithHint("leave the condition out for an open end")
	case v.IsNull() || grid.Offset(v.Int()) == 0:
		return nil
	default:
		return problem.New(problem.InvalidArgument, "$%d bounds %s, whose buckets are %s wide, and %s is not on an edge",
			index+1, r.Time, bound.Width(r.Width), bound.Instant(v.Int())).
			WithHint("use %s or %s", bound.Instant(grid.Floor(v.Int())), bound.Instant(grid.Ceil(v.Int())))
	}
}
