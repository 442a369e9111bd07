package expr

import (
	"cmp"
	"math"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr/calendar"
	"straum/tables/problem"
)

func timeOperators() []signature {
	all := []signature{
		define("+", Date, pure2(addDays), Date, Int4),
		define("+", Date, pure2(func(days, date Value) (Value, error) { return addDays(date, days) }), Int4, Date),
		define("-", Date, pure2(func(date, days Value) (Value, error) { return addDays(date, NewInt(-days.n)) }), Date, Int4),
		define("-", Int4, pure2(daysBetween), Date, Date),
		define("-", Interval, pure2(timeBetween), Timestamp, Timestamp),
		define("-", Interval, pure2(timeBetween), TimestampTZ, TimestampTZ),
		define("+", Interval, intervalOperator(calendar.Interval.Add), Interval, Interval),
		define("-", Interval, intervalOperator(calendar.Interval.Subtract), Interval, Interval),
		define("-", Interval, pure1(func(v Value) (Value, error) { return intervalResult(v.interval().Negate()) }), Interval),
		define("*", Interval, pure2(multiplyInterval), Interval, Float8),
		define("*", Interval, pure2(func(factor, v Value) (Value, error) { return multiplyInterval(v, factor) }), Float8, Interval),
		define("/", Interval, pure2(divideInterval), Interval, Float8),
		define("make_interval", Interval, makeInterval, Int4, Int4, Int4, Int4, Int4, Int4, Float8),
	}
	for _, k := range []Kind{Date, Timestamp, TimestampTZ} {
		result := max(k, Timestamp)
		all = append(all,
			define("+", result, strict2(shiftTime), k, Interval).prepared(prepareShift),
			define("+", result, strict2(shiftTime), Interval, k).prepared(prepareShift),
			define("-", result, strict2(shiftTime), k, Interval).prepared(prepareShift))
	}
	return all
}

func addDays(date, days Value) (Value, error) {
	if !calendar.IsFinite(date.n) {
		return date, nil
	}
	return intResult(calendar.CheckDate(date.n + days.n))
}

func daysBetween(a, b Value) (Value, error) {
	if !calendar.IsFinite(a.n) || !calendar.IsFinite(b.n) {
		return Value{}, problem.New(problem.DatetimeOverflow, "cannot subtract infinite dates")
	}
	return NewInt(min(max(a.n-b.n, math.MinInt32), math.MaxInt32)), nil
}

func timeBetween(a, b Value) (Value, error) { return intervalResult(calendar.Between(a.n, b.n)) }

func intervalOperator(op func(a, b calendar.Interval) (calendar.Interval, error)) Func {
	return pure2(func(a, b Value) (Value, error) { return intervalResult(op(a.interval(), b.interval())) })
}

func multiplyInterval(v, factor Value) (Value, error) {
	return intervalResult(v.interval().Multiply(factor.Float()))
}

func divideInterval(v, divisor Value) (Value, error) {
	if divisor.Float() == 0 {
		return Value{}, errDivisionByZero
	}
	return intervalResult(v.interval().Divide(divisor.Float()))
}

// intervalParts names the arguments of make_interval. Each may be left out.
var intervalParts = [...]string{"years", "months", "weeks", "days", "hours", "mins", "secs"}

// intervalArguments puts those given by name in their places, and 0 in the empty ones.
func intervalArguments(given []*pg.Node) ([]*pg.Node, error) {
	var args [len(intervalParts)]*pg.Node
	for i, arg := range given {
		place := i
		if named := arg.GetNamedArgExpr(); named != nil {
			place, arg = slices.Index(intervalParts[:], named.Name), named.Arg
		} else if i > 0 && given[i-1].GetNamedArgExpr() != nil {
			return nil, problem.New(problem.Syntax, "an argument with no name cannot follow one with a name")
		}
		if place < 0 || place >= len(args) || args[place] != nil {
			return nil, problem.New(problem.UndefinedFunction, "make_interval takes %s, each at most once", strings.Join(intervalParts[:], ", "))
		}
		args[place] = arg
	}
	for i, arg := range args {
		args[i] = cmp.Or(arg, pg.MakeAConstIntNode(0, -1))
	}
	return args[:], nil
}

func makeInterval(e *Expr, env *Env) (_ Value, err error) {
	var parts [len(intervalParts)]Value
	for i, arg := range e.Args {
		if parts[i], err = arg.Eval(env); err != nil {
			return Value{}, err
		}
	}
	if slices.ContainsFunc(parts[:], Value.IsNull) {
		return Value{}, nil
	}
	seconds := parts[6].Float()
	if !math.IsInf(seconds, 0) && math.IsInf(seconds*1e6, 0) {
		return Value{}, errFloatOverflow
	}
	return intervalResult(calendar.MakeInterval(parts[0].n, parts[1].n, parts[2].n, parts[3].n, parts[4].n, parts[5].n, seconds))
}

// prepareShift puts the time first. Only months and days depend on the zone.
func prepareShift(e *Expr) error {
	if e.Args[0].Type.Kind == Interval {
		e.Args[0], e.Args[1] = e.Args[1], e.Args[0]
	}
	span, isConstant := e.constant(1)
	if months, days, _ := span.Interval(); e.Type.Kind == TimestampTZ && (!isConstant || months != 0 || days != 0) {
		e.reads = readsZone
	}
	return nil
}

// shift returns what a time ± span adds to the time.
func (e *Expr) shift(span Value) (calendar.Interval, error) {
	if e.Name == "-" {
		return span.interval().Negate()
	}
	return span.interval(), nil
}

func shiftTime(e *Expr, env *Env, t, span Value) (Value, error) {
	shift, err := e.shift(span)
	if err == nil && e.Args[0].Type.Kind == Date {
		t, err = convertTime(nil, t, Date, Timestamp)
	}
	if err != nil {
		return Value{}, err
	}
	return intResult(env.clockOf(e.Type.Kind).Add(t.n, shift))
}
