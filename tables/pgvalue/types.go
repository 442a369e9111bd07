package pgvalue

import (
	"github.com/jackc/pgx/v5/pgtype"

	"straum/tables/expr"
)

// Builtin is one of PostgreSQL's own types, as pg_type has it.
type Builtin struct {
	OID, ArrayOID uint32
	// Name is the short one, such as int4, and SQLName the one that format_type gives.
	Name, SQLName string
	// Size is -1 if it varies.
	Size int16
}

var builtins = [...]Builtin{
	expr.Bool:        {pgtype.BoolOID, pgtype.BoolArrayOID, "bool", "boolean", 1},
	expr.Int2:        {pgtype.Int2OID, pgtype.Int2ArrayOID, "int2", "smallint", 2},
	expr.Int4:        {pgtype.Int4OID, pgtype.Int4ArrayOID, "int4", "integer", 4},
	expr.Int8:        {pgtype.Int8OID, pgtype.Int8ArrayOID, "int8", "bigint", 8},
	expr.Numeric:     {pgtype.NumericOID, pgtype.NumericArrayOID, "numeric", "numeric", -1},
	expr.Float4:      {pgtype.Float4OID, pgtype.Float4ArrayOID, "float4", "real", 4},
	expr.Float8:      {pgtype.Float8OID, pgtype.Float8ArrayOID, "float8", "double precision", 8},
	expr.Text:        {pgtype.TextOID, pgtype.TextArrayOID, "text", "text", -1},
	expr.Varchar:     {pgtype.VarcharOID, pgtype.VarcharArrayOID, "varchar", "character varying", -1},
	expr.Char:        {pgtype.BPCharOID, pgtype.BPCharArrayOID, "bpchar", "character", -1},
	expr.Date:        {pgtype.DateOID, pgtype.DateArrayOID, "date", "date", 4},
	expr.Timestamp:   {pgtype.TimestampOID, pgtype.TimestampArrayOID, "timestamp", "timestamp without time zone", 8},
	expr.TimestampTZ: {pgtype.TimestamptzOID, pgtype.TimestamptzArrayOID, "timestamptz", "timestamp with time zone", 8},
	expr.Interval:    {pgtype.IntervalOID, pgtype.IntervalArrayOID, "interval", "interval", 16},
	expr.UUID:        {pgtype.UUIDOID, pgtype.UUIDArrayOID, "uuid", "uuid", 16},
	expr.JSON:        {pgtype.JSONOID, pgtype.JSONArrayOID, "json", "json", -1},
	expr.JSONB:       {pgtype.JSONBOID, pgtype.JSONBArrayOID, "jsonb", "jsonb", -1},
}

// BuiltinOf returns the type of a kind. That of an enum, which has the same
// formats, and that of Unknown, is text.
func BuiltinOf(kind expr.Kind) *Builtin {
	if kind == expr.Unknown || kind == expr.Enum {
		kind = expr.Text
	}
	return &builtins[kind]
}

// OID returns the OID of t's BuiltinOf, or of an array of that.
func OID(t expr.Type) uint32 {
	if t.Array {
		return BuiltinOf(t.Kind).ArrayOID
	}
	return BuiltinOf(t.Kind).OID
}

// NoModifier is the modifier of a type with no precision or length.
const NoModifier = -1

const modifierHeader = 4

// Modifier returns t's precision and scale as pg_attribute.atttypmod has them.
func Modifier(t expr.Type) int32 {
	switch {
	case t.Precision == 0:
		return NoModifier
	case t.Kind == expr.Numeric:
		return (t.Precision<<16 | t.Scale&0x7FF) + modifierHeader
	}
	return t.Precision + modifierHeader
}

// TypeOf is the inverse of OID and Modifier, for the types that Straum has.
func TypeOf(oid uint32, modifier int32) (t expr.Type, known bool) {
	for kind := expr.Bool; int(kind) < len(builtins); kind++ {
		if b := &builtins[kind]; oid == b.OID || oid == b.ArrayOID {
			t = expr.Type{Kind: kind, Array: oid == b.ArrayOID}
		}
	}
	switch modifier -= modifierHeader; {
	case modifier < 0:
	case t.Kind == expr.Numeric: // The scale is the low 11 bits, with a sign.
		t.Precision, t.Scale = modifier>>16, modifier<<21>>21
	case t.Kind == expr.Char, t.Kind == expr.Varchar:
		t.Precision = modifier
	}
	return t, t.Kind != expr.Unknown
}
