package pgvalue

import (
	"cmp"
	"slices"
	"strings"

	"straum/tables/expr"
)

// The values of pg_collation.collprovider.
const (
	DefaultProvider = "d"
	builtinProvider = "b"
	libcProvider    = "c"
	icuProvider     = "i"
)

// Locale is the collation of a column or of a database, as the catalog has it.
type Locale struct {
	// Provider is "" for a type with no collation.
	Name, Provider   string
	Order, CType     string
	Nondeterministic bool
	Encoding         string
}

// Collation returns what expressions need to know of l.
func (l Locale) Collation() *expr.Collation {
	if l.Provider == "" {
		return nil
	}
	among := func(name string, names ...string) bool { return slices.Contains(names, strings.ToUpper(name)) }
	byCode := l.Provider == builtinProvider || l.Provider == libcProvider && among(l.Order, "C", "POSIX", "C.UTF-8", "C.UTF8")
	c := &expr.Collation{
		Name: l.Name,
		// Straum orders UTF-8, and few other encodings order their codes alike.
		Bytewise:         byCode && among(l.Encoding, "UTF8", "LATIN1"),
		ASCII:            l.Provider != icuProvider && among(l.CType, "C", "POSIX"),
		PlainDigits:      l.Provider == builtinProvider,
		Nondeterministic: l.Nondeterministic,
	}
	switch {
	case l.Provider == icuProvider:
		c.FullCase = cmp.Or(l.CType, "und")
	case l.Provider == builtinProvider && among(l.CType, "PG_UNICODE_FAST"):
		c.FullCase = "und"
	}
	if c.Bytewise && c.ASCII {
		return nil
	}
	return c
}
