package catalog

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"straum/tables/expr"
)

var kinds = map[uint32]expr.Kind{
	pgtype.BoolOID:        expr.Bool,
	pgtype.Int2OID:        expr.Int2,
	pgtype.Int4OID:        expr.Int4,
	pgtype.Int8OID:        expr.Int8,
	pgtype.NumericOID:     expr.Numeric,
	pgtype.Float4OID:      expr.Float4,
	pgtype.Float8OID:      expr.Float8,
	pgtype.TextOID:        expr.Text,
	pgtype.VarcharOID:     expr.Varchar,
	pgtype.BPCharOID:      expr.Char,
	pgtype.DateOID:        expr.Date,
	pgtype.TimestampOID:   expr.Timestamp,
	pgtype.TimestamptzOID: expr.TimestampTZ,
	pgtype.IntervalOID:    expr.Interval,
	pgtype.UUIDOID:        expr.UUID,
	pgtype.JSONOID:        expr.JSON,
	pgtype.JSONBOID:       expr.JSONB,
}

// baseType is a column's type beneath any domains.
type baseType struct {
	oid      uint32
	modifier int32
	// class is pg_type.typtype.
	class, name string
	labels      []string
	locale      locale
	streamed    bool
}

// describe gives c its type, or the reason why it cannot be read.
func (b baseType) describe(c *Column) {
	kind, known := kinds[b.oid]
	switch {
	case !b.streamed:
		c.Unsupported = "it is a generated column that PostgreSQL does not replicate; write its expression in the view"
	case b.class == "e":
		c.Type, c.enum = expr.Type{Kind: expr.Enum, Enum: &expr.EnumType{Name: b.name, Labels: b.labels}}, b.oid
	case known:
		c.Type = expr.Type{Kind: kind, Collation: b.locale.collation()}
		c.Type.Precision, c.Type.Scale = splitModifier(kind, b.modifier)
	default:
		// IS NULL looks inside a composite value, so its presence is not enough.
		c.Unsupported, c.Opaque = "its type is "+b.name, b.class != "c"
	}
}

func splitModifier(kind expr.Kind, modifier int32) (precision, scale int32) {
	const header = 4
	switch modifier -= header; {
	case modifier < 0:
		return 0, 0
	case kind == expr.Numeric: // The scale is the low 11 bits, with a sign.
		return modifier >> 16, modifier << 21 >> 21
	case kind == expr.Char, kind == expr.Varchar:
		return modifier, 0
	}
	return 0, 0
}

// The values of pg_collation.collprovider.
const (
	defaultProvider = "d"
	builtinProvider = "b"
	libcProvider    = "c"
	icuProvider     = "i"
)

// locale is the collation of a column or of the database.
type locale struct {
	// provider is "" for a type with no collation.
	name, provider   string
	order, ctype     string
	nondeterministic bool
	encoding         string
}

func (l locale) collation() *expr.Collation {
	if l.provider == "" {
		return nil
	}
	among := func(name string, names ...string) bool { return slices.Contains(names, strings.ToUpper(name)) }
	byCode := l.provider == builtinProvider || l.provider == libcProvider && among(l.order, "C", "POSIX", "C.UTF-8", "C.UTF8")
	c := &expr.Collation{
		Name: l.name,
		// Straum orders UTF-8, and few other encodings order their codes alike.
		Bytewise:         byCode && among(l.encoding, "UTF8", "LATIN1"),
		ASCII:            l.provider != icuProvider && among(l.ctype, "C", "POSIX"),
		Nondeterministic: l.nondeterministic,
	}
	if c.Bytewise && c.ASCII {
		return nil
	}
	return c
}
