package expr

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"straum/tables/expr/calendar"
	"straum/tables/expr/jsontext"
	"straum/tables/problem"
)

// Cast returns e::t. If that changes no value, it may return e itself.
func Cast(e *Expr, t Type) (*Expr, error) { return surface(new(Binder).cast(e, t)) }

// conversion turns a value that is not null into one of another type.
type conversion func(env *Env, v Value) (Value, error)

func (b *Binder) cast(e *Expr, t Type) (_ *Expr, err error) {
	if e.Type.Kind == Unknown {
		if e, err = b.adopt(e, t.unbounded()); err != nil {
			return nil, err
		}
	}
	from := e.Type
	if from.sameBase(t) && (t.Precision == 0 || t.Precision == from.Precision && t.Scale == from.Scale) {
		return e, nil
	}
	convert := converter(from, t)
	if convert == nil {
		return nil, problem.New(problem.CannotCast, "cannot cast type %s to %s", from, t).At(e.Position)
	}
	convert = b.Stored.guard(convert, from, t)
	cast := NewCall("cast", t, func(e *Expr, env *Env) (Value, error) {
		v, err := e.Args[0].Eval(env)
		if err != nil || v.IsNull() {
			return Value{}, err
		}
		return convert(env, v)
	}, e)
	if (from.Kind == TimestampTZ) != (t.Kind == TimestampTZ) {
		cast.reads = readsZone
	}
	return b.finish(cast)
}

// adopt gives a parameter or a literal of Unknown type the type t, or one that
// casts to it.
func (b *Binder) adopt(e *Expr, t Type) (*Expr, error) {
	if e.params != nil {
		return e.params.settle(e, t), nil
	}
	if t.Collation = nil; t.Kind.IsText() {
		t.Collation = e.Type.Collation
	}
	if e.Op != OpConst {
		return Settle(e), nil
	}
	v := e.Value
	if !v.IsNull() {
		var err error
		if v, err = t.Parse(v.s, nil); t.Kind.IsTime() {
			err = cmp.Or(b.Stored.checkReading(e.Value.s), err)
		}
		if err != nil {
			return nil, placed(err, e.Position)
		}
		if t.Kind == TimestampTZ && t.lacksZone(e.Value.s, v) {
			// The session's zone is known only when the expression runs.
			if t.Array {
				return Settle(e), nil
			}
			t.Kind = Timestamp
		}
	}
	return b.constant(v, &Expr{Type: t, Position: e.Position})
}

// lacksZone reports whether text, which is inUTC in UTC, reads otherwise elsewhere.
func (t Type) lacksZone(text string, inUTC Value) bool {
	elsewhere, err := t.Parse(text, calendar.FixedZone(calendar.Hour))
	return err != nil || elsewhere != inUTC
}

// converter returns nil if PostgreSQL has no such cast.
func converter(from, to Type) conversion {
	if from.Array && to.Array {
		convert := converter(from.element(), to.element())
		if convert == nil {
			return nil
		}
		return func(env *Env, array Value) (Value, error) {
			return mapArray(array, func(v Value) (Value, error) { return convert(env, v) })
		}
	}
	switch {
	case to.Kind.IsText() && !to.Array:
		return toText(from, to)
	case from.Kind.IsText() && !from.Array, from.Kind == JSON && to.Kind == JSONB && !from.Array && !to.Array:
		return func(env *Env, v Value) (Value, error) { return to.Parse(v.s, env.Zone) }
	case from.Array || to.Array:
		return nil
	case from.Kind.IsNumber() && to.Kind.IsNumber():
		return numberConverter(from.Kind, to)
	case from.Kind.IsTime() && to.Kind.IsTime():
		return func(env *Env, v Value) (Value, error) { return convertTime(env.clock(), v, from.Kind, to.Kind) }
	case from.Kind == Int4 && to.Kind == Bool:
		return func(_ *Env, v Value) (Value, error) { return NewBool(v.n != 0), nil }
	case from.Kind == Bool && to.Kind == Int4, from.Kind == JSONB && to.Kind == JSON:
		return func(_ *Env, v Value) (Value, error) { return v, nil }
	case from.Kind == JSONB && (to.Kind == Bool || to.Kind.IsNumber()):
		return fromJSONB(to)
	}
	return nil
}

func toText(from, to Type) conversion {
	return func(env *Env, v Value) (Value, error) {
		text := v.s
		switch {
		case from.Kind == Bool && !from.Array:
			text = strconv.FormatBool(v.Bool())
		case v.form != formString || from.Kind == UUID:
			var buffer [64]byte
			text = string(from.AppendText(buffer[:0], v, env.Zone))
		case from.Kind == Char && to.Kind != Char:
			text = trimPadding(text)
		}
		if len(text) > maxTextBytes && v.form == formArray {
			return Value{}, errTextTooLong
		}
		return NewString(to.fitText(text)), nil
	}
}

func fromJSONB(to Type) conversion {
	wanted, parse, convert := jsontext.Boolean, parseBool, conversion(nil)
	if to.Kind != Bool {
		wanted, parse, convert = jsontext.Number, parseNumeric, numberConverter(Numeric, to)
	}
	return func(env *Env, doc Value) (Value, error) {
		kind := jsontext.KindOf(doc.s)
		if kind == jsontext.Null {
			return Value{}, nil
		}
		if kind != wanted {
			return Value{}, problem.New(problem.InvalidArgument, "cannot cast jsonb %s to type %s", kind, to)
		}
		v, err := parse(doc.s)
		if err != nil || convert == nil {
			return v, err
		}
		return convert(env, v)
	}
}

func convertTime(clock *calendar.Clock, v Value, from, to Kind) (_ Value, err error) {
	wall := v.n
	switch {
	case !calendar.IsFinite(v.n):
		return v, nil
	case from == TimestampTZ:
		wall = clock.Wall(v.n)
	case from == Date:
		if wall, err = calendar.Midnight(v.n); err != nil {
			return Value{}, err
		}
	}
	switch to {
	case Date:
		return NewInt(calendar.FloorDiv(wall, calendar.Day)), nil
	case TimestampTZ:
		return intResult(calendar.CheckTimestamp(clock.Instant(wall)))
	}
	return intResult(calendar.CheckTimestamp(wall))
}

func numberConverter(from Kind, to Type) conversion {
	switch k := to.Kind; {
	case k == Numeric && from.IsFloat():
		return func(_ *Env, v Value) (Value, error) { return to.fitNumeric(floatToNumeric(v.Float(), from)) }
	case k == Numeric:
		return func(_ *Env, v Value) (Value, error) {
			if v.form == formInt {
				v.form = formScaled
			}
			return to.fitNumeric(v)
		}
	case k.IsInteger():
		return func(_ *Env, v Value) (Value, error) { return toInteger(v, k) }
	case from.IsFloat():
		return func(_ *Env, v Value) (Value, error) {
			return checkedFloat(k, v.Float(), math.IsInf(v.Float(), 0), v.Float() == 0)
		}
	case k == Float4 && from.IsInteger():
		return func(_ *Env, v Value) (Value, error) { return NewFloat(float64(float32(v.n))), nil }
	case from.IsInteger():
		return func(_ *Env, v Value) (Value, error) { return NewFloat(float64(v.n)), nil }
	}
	return func(_ *Env, v Value) (Value, error) { return numericToFloat(v, to.Kind) }
}

func toInteger(v Value, k Kind) (Value, error) {
	switch v.form {
	case formInt:
		return checkedInteger(k, v.n, true)
	case formFloat:
		f := math.RoundToEven(v.Float())
		return checkedInteger(k, int64(f), f >= -(1<<63) && f < 1<<63)
	case formNonFinite:
		return Value{}, problem.New(problem.NotSupported, "cannot convert %s to %s", appendNumeric(nil, v), kindNames[k])
	}
	n, _, fits := roundNumeric(v, 0, halfAway).Scaled()
	return checkedInteger(k, n, fits)
}

// exactPowers is the greatest power of ten that a real holds exactly.
const exactPowers = 10

func numericToFloat(v Value, k Kind) (Value, error) {
	if f, ok := v.NonFinite(); ok {
		return NewFloat(f), nil
	}
	// One division of two exact floats rounds correctly.
	_, _, sparse := floatShape(k)
	if n, scale, ok := v.Scaled(); ok && scale <= exactPowers && float64(magnitude(n)) < sparse || v.form == formInt {
		return NewFloat(roundTo(k, float64(n)/float64(powersOfTen[scale]))), nil
	}
	return parseFloat(string(appendNumeric(nil, v)), k)
}

// floatToNumeric keeps the digits that the kind of float always holds.
func floatToNumeric(f float64, k Kind) Value {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return NewNonFinite(f)
	}
	_, digits, _ := floatShape(k)
	var buffer [32]byte
	mantissa, power, _ := strings.Cut(string(strconv.AppendFloat(buffer[:0], f, 'e', digits-1, 64)), "e")
	v, _ := parsePlainNumeric(mantissa) // AppendFloat wrote both parts.
	exponent, _ := strconv.Atoi(power)
	if v.aux -= int32(exponent); v.aux < 0 {
		return roundNumeric(v, 0, towardZero)
	}
	return trimScale(v)
}
