package expr

import (
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr/calendar"
	"straum/tables/grammar"
	"straum/tables/problem"
)

// kindsByName has the names that the parser leaves: it turns integer into int4.
var kindsByName = map[string]Kind{
	"bool": Bool, "int2": Int2, "int4": Int4, "int8": Int8, "numeric": Numeric, "float4": Float4, "float8": Float8,
	"text": Text, "varchar": Varchar, "bpchar": Char, "date": Date, "timestamp": Timestamp, "timestamptz": TimestampTZ,
	"interval": Interval, "uuid": UUID, "json": JSON, "jsonb": JSONB,
}

// The greatest modifiers that PostgreSQL takes.
const (
	maxPrecision    = 1000
	maxTextLength   = 10 << 20
	secondPrecision = 6
)

// intervalFields maps the parser's mask for interval '1' day and the like.
var intervalFields = map[int32]calendar.Unit{
	1 << 1: calendar.Months, 1 << 2: calendar.Years, 1 << 3: calendar.Days,
	1 << 10: calendar.Hours, 1 << 11: calendar.Minutes, 1 << 12: calendar.Seconds,
}

func (b *Binder) typeCast(c *pg.TypeCast) (*Expr, error) {
	t, err := b.namedType(c.TypeName)
	if err != nil {
		// The operand may be the column that brings the enum.
		if _, argErr := b.bind(c.Arg); argErr != nil {
			return nil, argErr
		}
		if t, err = b.namedType(c.TypeName); err != nil {
			return nil, err
		}
	}
	modifiers := make([]int32, len(c.TypeName.Typmods))
	for i, n := range c.TypeName.Typmods {
		if n.GetAConst().GetIval() == nil {
			return nil, problem.New(problem.Syntax, "the modifiers of the type %s must be integers", t)
		}
		modifiers[i] = n.GetAConst().GetIval().Ival
	}
	arg, err := b.castOperand(c.Arg, t)
	switch {
	case err != nil:
		return nil, err
	case len(modifiers) == 0:
		return b.cast(arg, t)
	case t.Kind == Interval && !t.Array:
		return intervalLiteral(arg, modifiers)
	case (t.Kind == Timestamp || t.Kind == TimestampTZ) && !t.Array && len(modifiers) == 1 && modifiers[0] >= 0:
		return b.roundedTime(arg, t, min(modifiers[0], secondPrecision))
	}
	if t, err = t.modified(modifiers); err != nil {
		return nil, err
	}
	return b.cast(arg, t)
}

// castOperand binds what is cast to t. The elements of ARRAY[...] take the type
// of the cast directly, so there may be none, or a mix.
func (b *Binder) castOperand(n *pg.Node, t Type) (*Expr, error) {
	if n.GetAArrayExpr() == nil || !t.Array {
		return b.bind(n)
	}
	elements, err := b.bindAll(n.GetAArrayExpr().Elements...)
	if err == nil {
		elements, err = b.castAll(elements, t.element())
	}
	if err != nil {
		return nil, err
	}
	return b.finish(NewCall("array", t, makeArray, elements...))
}

func (b *Binder) namedType(n *pg.TypeName) (Type, error) {
	name, isArray := builtinName(n.Names), len(n.ArrayBounds) > 0
	if k, ok := kindsByName[name]; ok {
		return Type{Kind: k, Array: isArray}, nil
	}
	written := grammar.Name(n.Names)
	for _, enum := range b.Enums {
		if strings.Trim(enum.Name[strings.LastIndexByte(enum.Name, '.')+1:], `"`) == written[len(written)-1] {
			return Type{Kind: Enum, Array: isArray, Enum: enum}, nil
		}
	}
	err := problem.New(problem.UndefinedObject, "the type %s is unknown or not supported", name).At(int(n.Location) + 1)
	if nearest, ok := problem.Nearest(name, slices.Sorted(maps.Keys(kindsByName))); ok {
		err = err.WithHint("did you mean %s?", nearest)
	}
	return Type{}, err
}

func (t Type) modified(modifiers []int32) (Type, error) {
	most, count := int32(0), 0
	switch t.Kind {
	case Numeric:
		most, count = maxPrecision, 2
	case Varchar, Char:
		most, count = maxTextLength, 1
	}
	if t.Precision = modifiers[0]; len(modifiers) == 2 {
		t.Scale = modifiers[1]
	}
	if len(modifiers) > count || t.Precision < 1 || t.Precision > most || t.Scale < -maxPrecision || t.Scale > maxPrecision {
		return Type{}, problem.New(problem.InvalidArgument, "the type %s cannot have the modifiers %v", t.unbounded(), modifiers)
	}
	return t, nil
}

func intervalLiteral(arg *Expr, modifiers []int32) (*Expr, error) {
	unit, ok := intervalFields[modifiers[0]]
	if !ok || len(modifiers) > 1 || arg.Op != OpConst || arg.Type.Kind != Unknown || arg.Value.IsNull() {
		return nil, unsupported("an interval with such fields or a precision").WithHint("write it as interval '1 day 2 hours'")
	}
	span, err := calendar.ParseInterval(arg.Value.s, unit)
	if unit != calendar.Seconds {
		span = unit.TruncateInterval(span)
	}
	v, err := intervalResult(span, err)
	return NewConst(v, Type{Kind: Interval}), err
}

// roundedTime casts to timestamp(digits).
func (b *Binder) roundedTime(arg *Expr, t Type, digits int32) (*Expr, error) {
	arg, err := b.cast(arg, t)
	if err != nil || digits == secondPrecision {
		return arg, err
	}
	return b.finish(NewCall("round", t, pure2(func(v, digits Value) (Value, error) {
		if !calendar.IsFinite(v.n) {
			return v, nil
		}
		return NewInt(roundNumeric(v, int32(digits.n)-secondPrecision, halfAway).n), nil
	}), arg, NewConst(NewInt(int64(digits)), Type{Kind: Int4})))
}
