package expr

import (
	"math"

	"straum/tables/expr/calendar"
	"straum/tables/problem"
)

var errZoneInterval = problem.New(problem.InvalidArgument, "an interval that stands for a time zone must be at most 24 hours, with no months or days")

func timeFunctions() []signature {
	all := []signature{
		define("now", TimestampTZ, now).reading(readsNow),
		define("current_date", Date, now).reading(readsNow),
		define("localtimestamp", Timestamp, now).reading(readsNow),
		define("to_timestamp", TimestampTZ, pure1(fromUnixSeconds), Float8),
		define("to_timestamp", TimestampTZ, nil, Text, Text).reading(readsZone).prepared(withPattern(readTime)),
		define("to_date", Date, nil, Text, Text).prepared(withPattern(readTime)),
		define("to_char", Text, nil, Timestamp, Text).prepared(withPattern(formatTime)),
		define("to_char", Text, nil, TimestampTZ, Text).reading(readsZone).prepared(withPattern(formatTime)),
		define("make_date", Date, pureN(makeDate), Int4, Int4, Int4),
		define("isfinite", Bool, total1(func(v Value) Value { return NewBool(v.interval().Infinite() == 0) }), Interval),
	}
	for _, k := range []Kind{Date, Timestamp, TimestampTZ} {
		all = append(all, define("isfinite", Bool, total1(func(v Value) Value { return NewBool(calendar.IsFinite(v.n)) }), k))
	}
	for k, other := range map[Kind]Kind{Timestamp: TimestampTZ, TimestampTZ: Timestamp} {
		all = append(all,
			define("date_bin", k, pureN(dateBin), Interval, k, k),
			define("timezone", other, strict2(atTimeZone), Text, k).prepared(checkZone(0)),
			define("timezone", other, strict2(atTimeZone), Interval, k).prepared(checkZone(0)))
	}
	return all
}

func now(e *Expr, env *Env) (Value, error) {
	if e.Type.Kind == TimestampTZ {
		return NewInt(env.Now), nil
	}
	return convertTime(env.clock(), NewInt(env.Now), TimestampTZ, e.Type.Kind)
}

// checkZone refuses a wrong constant zone in argument i before any row is read.
func checkZone(i int) func(e *Expr) error {
	return func(e *Expr) error {
		if zone, ok := e.constant(i); ok {
			if _, err := new(Env).clockNamed(zone); err != nil {
				return placed(err, e.Args[i].Position)
			}
		}
		return nil
	}
}

func atTimeZone(e *Expr, env *Env, zone, t Value) (Value, error) {
	if !calendar.IsFinite(t.n) {
		return t, nil
	}
	clock, err := env.clockNamed(zone)
	if err != nil {
		return Value{}, err
	}
	return convertTime(clock, t, e.Args[1].Type.Kind, e.Type.Kind)
}

func fromUnixSeconds(v Value) (Value, error) {
	if math.IsInf(v.Float(), 1) {
		return NewInt(PositiveInfinity), nil
	}
	if math.IsInf(v.Float(), -1) {
		return NewInt(NegativeInfinity), nil
	}
	micros := math.RoundToEven((v.Float() - float64(calendar.UnixSeconds)) * 1e6)
	if !(math.Abs(micros) < 1<<63) {
		return Value{}, calendar.ErrTimestampRange
	}
	return intResult(calendar.CheckTimestamp(int64(micros)))
}

func makeDate(args operands) (Value, error) {
	year, month, day := args[0].n, args[1].n, args[2].n
	if year < 0 {
		year++
	}
	if args[0].n == 0 || !calendar.IsDate(year, month, day) {
		return Value{}, problem.New(problem.DatetimeOverflow, "date field value out of range: %d-%02d-%02d", args[0].n, month, day)
	}
	return intResult(calendar.CheckDate(calendar.Date(year, month, day)))
}

// stride returns the width of date_bin's bins.
func stride(v Value) (int64, error) {
	micros, ok := v.interval().Fixed()
	switch {
	case v.interval().Months != 0:
		return 0, problem.New(problem.NotSupported, "date_bin cannot take months or years").WithHint("use date_trunc")
	case !ok:
		return 0, calendar.ErrIntervalRange
	case micros <= 0:
		return 0, problem.New(problem.DatetimeOverflow, "the stride of date_bin must be greater than zero")
	}
	return micros, nil
}

func dateBin(args operands) (Value, error) {
	t, origin := args[1].n, args[2].n
	if !calendar.IsFinite(t) {
		return args[1], nil
	}
	if !calendar.IsFinite(origin) {
		return Value{}, problem.New(problem.DatetimeOverflow, "the origin of date_bin must be finite")
	}
	width, err := stride(args[0])
	if err != nil {
		return Value{}, err
	}
	return intResult(calendar.Bin(width, t, origin))
}

// withPattern prepares a call whose second argument is a pattern, which is
// compiled once if it is constant.
func withPattern(f func(e *Expr, env *Env, v Value, p calendar.Pattern) (Value, error)) func(e *Expr) error {
	return func(e *Expr) (err error) {
		text, isConstant := e.constant(1)
		var compiled calendar.Pattern
		if isConstant {
			compiled, err = calendar.Compile(text.s)
		}
		e.call = strict2(func(e *Expr, env *Env, v, text Value) (_ Value, err error) {
			pattern := compiled
			if !isConstant {
				if pattern, err = calendar.Compile(text.s); err != nil {
					return Value{}, err
				}
			}
			return f(e, env, v, pattern)
		})
		return err
	}
}

func formatTime(e *Expr, env *Env, t Value, p calendar.Pattern) (Value, error) {
	if !calendar.IsFinite(t.n) || len(p) == 0 {
		return Value{}, nil
	}
	var clock *calendar.Clock
	if e.Args[0].Type.Kind == TimestampTZ {
		clock = env.clock()
	}
	var buffer [64]byte
	return NewString(string(p.Append(buffer[:0], t.n, clock))), nil
}

func readTime(e *Expr, env *Env, text Value, p calendar.Pattern) (Value, error) {
	moment, err := p.Read(text.s)
	switch {
	case err != nil:
		return Value{}, err
	case e.Type.Kind == Date:
		return intResult(moment.Date())
	}
	return intResult(moment.Instant(env.Zone))
}
