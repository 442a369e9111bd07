package catalog

import (
	"cmp"
	"slices"
	"strings"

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
	locale      locale
	streamed    bool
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
		t.Collation = b.locale.collation()
		c.Type = t
	default:
		// IS NULL looks inside a composite value, so its presence is not enough.
		c.Unsupported, c.Opaque = "its type is "+b.name, b.class != "c"
	}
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
	switch {
	case l.provider == icuProvider:
		c.FullCase = cmp.Or(l.ctype, "und")
	case l.provider == builtinProvider && among(l.ctype, "PG_UNICODE_FAST"):
		c.FullCase = "und"
	}
	if c.Bytewise && c.ASCII {
		return nil
	}
	return c
}
