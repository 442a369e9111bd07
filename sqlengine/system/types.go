package system

import (
	"fmt"
	"hash/crc32"

	"straum/tables/expr"
	"straum/tables/pgvalue"
)

// typeOID gives an enum an OID that is far above any other, and outlasts a reload.
func typeOID(t expr.Type) uint32 {
	if t.Enum != nil {
		return 1<<31 | crc32.ChecksumIEEE([]byte(t.Enum.Name))
	}
	return pgvalue.OID(t)
}

// shortName is pg_type.typname.
func shortName(t expr.Type) string {
	name := pgvalue.BuiltinOf(t.Kind).Name
	if t.Enum != nil {
		if parts, ok := splitIdentifier(t.Enum.Name); ok {
			name = parts[len(parts)-1]
		}
	}
	if t.Array {
		return "_" + name
	}
	return name
}

// inputFunction is pg_type.typinput, by which JDBC tells an array.
func inputFunction(t expr.Type) string {
	switch k := t.Kind; {
	case t.Array:
		return "array_in"
	case k == expr.Enum:
		return "enum_in"
	case k == expr.Numeric || k >= expr.Date:
		return shortName(t) + "_in"
	}
	return shortName(t) + "in"
}

// standardName is information_schema's data_type.
func standardName(t expr.Type) string {
	switch {
	case t.Array:
		return "ARRAY"
	case t.Enum != nil:
		return "USER-DEFINED"
	}
	return pgvalue.BuiltinOf(t.Kind).SQLName
}

func formatType(c call) (expr.Value, error) {
	oid, modifier := c.args[0], c.args[1]
	if oid.IsNull() {
		return expr.Value{}, nil
	}
	for _, enum := range c.enums {
		if int64(typeOID(expr.Type{Enum: enum})) == oid.Int() {
			return expr.NewString(enum.Name), nil
		}
	}
	t, known := pgvalue.TypeOf(uint32(oid.Int()), int32(modifier.Int()))
	name := pgvalue.BuiltinOf(t.Kind).SQLName
	switch {
	case oid.Int() == 0:
		name = "-"
	case !known:
		name = "???"
	case t.Kind == expr.Numeric && t.Precision > 0:
		name += fmt.Sprintf("(%d,%d)", t.Precision, t.Scale)
	case t.Precision > 0:
		name += fmt.Sprintf("(%d)", t.Precision)
	case t.Kind == expr.Char && !modifier.IsNull():
		name = "bpchar" // A bare `character` would be read as character(1).
	}
	if t.Array {
		name += "[]"
	}
	return expr.NewString(name), nil
}
