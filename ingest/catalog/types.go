package catalog

import (
	"straum/tables/expr"
	"straum/tables/pgvalue"
)

// baseType is a column's type beneath any domains.
type baseType struct {
	oid      uint32
	modifier int32
	// class is pg_type.typtype.
	class, name string
	labels      []string
	locale      pgvalue.Locale
	streamed    bool
	// textual holds if its values are stored, sent and cast as text, as citext's are.
	textual bool
}

// describe gives c its type, or the reason why it cannot be read.
func (b baseType) describe(c *Column) {
	t, known := pgvalue.TypeOf(b.oid, b.modifier)
	switch {
	case !b.streamed:
		c.Unsupported = "it is a generated column that PostgreSQL does not replicate; write its expression in the view"
	case b.class == "e":
		c.Type, c.enum = expr.Type{Kind: expr.Enum, Enum: &expr.EnumType{Name: b.name, Labels: b.labels}}, b.oid
	case known && !t.Array:
		t.Collation = b.locale.Collation()
		c.Type = t
	case b.textual:
		c.Type = expr.Type{Kind: expr.Text, Collation: b.locale.Collation()}
		c.Unsupported, c.NeedsCast = "its type is "+b.name, true
	default:
		// IS NULL looks inside a composite value, so its presence is not enough.
		c.Unsupported, c.Opaque = "its type is "+b.name, b.class != "c"
	}
}
