package expr

import (
	"math"

	"straum/tables/expr/calendar"
	"straum/tables/problem"
)

// fieldFunctions are those whose first argument names a unit.
func fieldFunctions() []signature {
	all := []signature{
		define("date_trunc", TimestampTZ, nil, Text, TimestampTZ, Text).prepared(withUnit(truncateInZone)),
		define("date_trunc", Interval, nil, Text, Interval).prepared(withUnit(truncateInterval)),
		define("date_trunc", Timestamp, nil, Text, Timestamp).prepared(withUnit(truncateTime)),
		define("date_trunc", TimestampTZ, nil, Text, TimestampTZ).reading(readsZone).prepared(withUnit(truncateTime)),
	}
	for name, result := range map[string]Kind{"extract": Numeric, "date_part": Float8} {
		all = append(all,
			define(name, result, nil, Text, Date).prepared(withUnit(dateField)),
			define(name, result, nil, Text, Timestamp).prepared(withUnit(timeField)),
			define(name, result, nil, Text, TimestampTZ).reading(readsZone).prepared(withUnit(timeField)),
			define(name, result, nil, Text, Interval).prepared(withUnit(intervalField)))
	}
	return all
}

// withUnit prepares a call whose unit is read once if it is constant.
func withUnit(f func(e *Expr, env *Env, u calendar.Unit, v Value) (Value, error)) func(e *Expr) error {
	return func(e *Expr) error {
		if name, ok := e.constant(0); ok {
			u, err := e.unit(name)
			if err != nil {
				return placed(err, e.Args[0].Position)
			}
			if u == calendar.Epoch || u <= calendar.Seconds {
				e.reads = 0
			}
			e.call = strict2(func(e *Expr, env *Env, _, v Value) (Value, error) { return f(e, env, u, v) })
		} else {
			e.call = strict2(func(e *Expr, env *Env, name, v Value) (Value, error) {
				u, err := e.unit(name)
				if err != nil {
					return Value{}, err
				}
				return f(e, env, u, v)
			})
		}
		if len(e.Args) > 2 {
			return checkZone(2)(e)
		}
		return nil
	}
}

// unit reads the name of a unit, which must suit the call e.
func (e *Expr) unit(name Value) (calendar.Unit, error) {
	u, k := calendar.ParseUnit(name.s), e.Args[1].Type.Kind
	var suits bool
	switch {
	case u == calendar.NoUnit, e.Name == "date_trunc" && !u.IsLength() && u < calendar.ZoneOffset:
		return u, problem.New(problem.InvalidArgument, "%s does not know the unit %.80q", e.Name, name.s).
			WithHint("use one such as minute, hour, day, week, month, quarter or year")
	case e.Name == "date_trunc":
		suits = u.IsLength() && (k != Interval || u != calendar.Weeks)
	case k == Interval:
		suits = u.IsLength() || u == calendar.Epoch
	default:
		suits = (u < calendar.ZoneOffset || k == TimestampTZ) && (u >= calendar.Days || k != Date || e.Name == "date_part")
	}
	if !suits {
		return u, problem.New(problem.NotSupported, "%s cannot take the unit %q for type %s", e.Name, name.s, kindNames[k])
	}
	return u, nil
}

func truncateTime(e *Expr, env *Env, u calendar.Unit, t Value) (Value, error) {
	if !calendar.IsFinite(t.n) {
		return t, nil
	}
	return intResult(env.clockOf(e.Type.Kind).Truncate(t.n, u))
}

func truncateInZone(e *Expr, env *Env, u calendar.Unit, t Value) (Value, error) {
	zone, err := e.Args[2].Eval(env)
	if err != nil || zone.IsNull() {
		return Value{}, err
	}
	clock, err := env.clockNamed(zone)
	if err != nil || !calendar.IsFinite(t.n) {
		return t, err
	}
	return intResult(clock.Truncate(t.n, u))
}

func truncateInterval(_ *Expr, _ *Env, u calendar.Unit, v Value) (Value, error) {
	return intervalResult(u.TruncateInterval(v.interval()), nil)
}

// field returns n / 10^scale in the type of e. PostgreSQL's date_part adds the
// fraction to the whole as floats.
func (e *Expr) field(n int64, scale int32) (Value, error) {
	if e.Type.Kind == Numeric {
		return NewScaled(n, scale), nil
	}
	if scale == 0 {
		return NewFloat(float64(n)), nil
	}
	fraction, unit := n%calendar.Second, powersOfTen[scale]
	return NewFloat(float64((n-fraction)/unit) + float64(fraction)/float64(unit)), nil
}

// infiniteField is an infinity for a field that only grows, and NULL for one that cycles.
func (e *Expr) infiniteField(grows bool, sign int64) (Value, error) {
	infinity := math.Copysign(math.Inf(1), float64(sign))
	switch {
	case !grows:
		return Value{}, nil
	case e.Type.Kind == Numeric:
		return NewNonFinite(infinity), nil
	}
	return NewFloat(infinity), nil
}

func countsYears(u calendar.Unit) bool {
	return u >= calendar.Years && u <= calendar.Millennia || u >= calendar.ISOYear && u <= calendar.Epoch
}

func dateField(e *Expr, env *Env, u calendar.Unit, date Value) (Value, error) {
	switch {
	case e.Type.Kind == Float8 || !calendar.IsFinite(date.n):
		t, err := convertTime(nil, date, Date, Timestamp)
		if err != nil {
			return Value{}, err
		}
		return timeField(e, env, u, t)
	case u == calendar.Epoch:
		return e.field(date.n*(calendar.Day/calendar.Second)+calendar.UnixSeconds, 0)
	}
	return e.field(u.OfDate(date.n), 0)
}

func timeField(e *Expr, env *Env, u calendar.Unit, t Value) (Value, error) {
	switch {
	case !calendar.IsFinite(t.n):
		return e.infiniteField(countsYears(u), t.n)
	case u == calendar.Epoch && e.Type.Kind == Numeric:
		return Add(NewScaled(t.n, secondPrecision), NewScaled(-UnixEpoch, secondPrecision))
	case u == calendar.Epoch && t.n < PositiveInfinity+UnixEpoch:
		return NewFloat(float64(t.n-UnixEpoch) / 1e6), nil
	case u == calendar.Epoch:
		return NewFloat((float64(t.n) - float64(UnixEpoch)) / 1e6), nil
	}
	wall := env.clockOf(e.Args[1].Type.Kind).Wall(t.n)
	date, micros := calendar.FloorDiv(wall, calendar.Day), calendar.FloorMod(wall, calendar.Day)
	switch offset := wall - t.n; {
	case u < calendar.Days:
		return e.field(u.OfClock(micros))
	case u == calendar.ZoneOffset:
		return e.field(offset/calendar.Second, 0)
	case u == calendar.ZoneHour:
		return e.field(calendar.Hours.OfClock(offset))
	case u == calendar.ZoneMinute:
		return e.field(calendar.Minutes.OfClock(offset))
	case u == calendar.Julian:
		return e.julian(u.OfDate(date), micros)
	}
	return e.field(u.OfDate(date), 0)
}

func (e *Expr) julian(day, micros int64) (Value, error) {
	if e.Type.Kind == Float8 {
		seconds, err := e.field(micros, secondPrecision)
		return NewFloat(float64(day) + seconds.Float()/float64(calendar.Day/calendar.Second)), err
	}
	fraction, err := Divide(NewInt(micros), NewInt(calendar.Day))
	if err != nil {
		return Value{}, err
	}
	return Add(NewInt(day), fraction)
}

// The lengths that the epoch of an interval gives its fields.
const (
	secondsPerDay   = 86_400
	secondsPerMonth = 30 * secondsPerDay
	secondsPerYear  = 1461 * secondsPerDay / 4
)

func intervalField(e *Expr, _ *Env, u calendar.Unit, v Value) (Value, error) {
	span := v.interval()
	switch {
	case span.Infinite() != 0:
		return e.infiniteField(countsYears(u) || u == calendar.Hours || u == calendar.Days, span.Micros)
	case u < calendar.Days:
		return e.field(u.OfClock(span.Micros))
	case u != calendar.Epoch:
		return e.field(u.OfInterval(span), 0)
	}
	years, months, days := int64(span.Months/12)*secondsPerYear, int64(span.Months%12)*secondsPerMonth, int64(span.Days)*secondsPerDay
	if e.Type.Kind == Float8 {
		return NewFloat(float64(span.Micros)/1e6 + float64(years) + float64(months) + float64(days)), nil
	}
	return Add(NewScaled(span.Micros, secondPrecision), NewInt(years+months+days))
}
