package expr

import "fmt"

// Kind is a PostgreSQL base type. A domain has the Kind of its base.
type Kind uint8

// The kinds. Unknown is a quoted literal, a NULL or a parameter that has not
// yet met a type.
const (
	Unknown Kind = iota
	Bool
	Int2
	Int4
	Int8
	Numeric
	Float4
	Float8
	Text
	Varchar
	Char
	Date
	Timestamp
	TimestampTZ
	Interval
	UUID
	JSON
	JSONB
	Enum
)

// Type is a Kind with its modifiers.
type Type struct {
	Kind Kind
	// Array marks a one-dimensional array of Kind.
	Array bool
	// Precision is p of numeric(p, s) or n of char(n) and varchar(n); 0 if not
	// declared. Every finite value of a numeric(p, s) has the scale max(s, 0).
	Precision int32
	Scale     int32
	// Collation is nil for "C".
	Collation *Collation
	Enum      *EnumType
}

// Collation is what Straum needs to know of a collation other than "C".
type Collation struct {
	Name string
	// Bytewise holds if text sorts as under "C".
	Bytewise bool
	// ASCII holds if only A to Z have a letter case.
	ASCII bool
	// PlainDigits holds if only 0 to 9 are digits.
	PlainDigits bool
	// FullCase, unless empty, is the language under whose rules letters change case
	// in context and perhaps in number, as ß does to SS. It is "und" for none.
	FullCase string
	// Nondeterministic holds if different bytes may be equal.
	Nondeterministic bool
}

// EnumType is an enum. Its values are their labels.
type EnumType struct {
	Name string
	// Labels are in the enum's own order.
	Labels []string
}

// IsInteger reports whether k is smallint, integer or bigint.
func (k Kind) IsInteger() bool { return k >= Int2 && k <= Int8 }

// IsFloat reports whether k is real or double precision.
func (k Kind) IsFloat() bool { return k == Float4 || k == Float8 }

// IsNumber reports whether k is an integer, a numeric or a float.
func (k Kind) IsNumber() bool { return k >= Int2 && k <= Float8 }

// IsText reports whether k is text, varchar or char.
func (k Kind) IsText() bool { return k >= Text && k <= Char }

// IsTime reports whether k is date, timestamp or timestamptz.
func (k Kind) IsTime() bool { return k >= Date && k <= TimestampTZ }

var kindNames = [...]string{
	Unknown: "unknown", Bool: "boolean", Int2: "smallint", Int4: "integer", Int8: "bigint", Numeric: "numeric",
	Float4: "real", Float8: "double precision", Text: "text", Varchar: "varchar", Char: "char", Date: "date",
	Timestamp: "timestamp", TimestampTZ: "timestamptz", Interval: "interval", UUID: "uuid", JSON: "json",
	JSONB: "jsonb", Enum: "enum",
}

// String names the type as SQL does.
func (t Type) String() string {
	name := kindNames[t.Kind]
	switch {
	case t.Enum != nil:
		name = t.Enum.Name
	case t.Precision > 0 && t.Kind == Numeric:
		name = fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case t.Precision > 0:
		name = fmt.Sprintf("%s(%d)", name, t.Precision)
	}
	if t.Array {
		return name + "[]"
	}
	return name
}

// element returns the type of an array's elements.
func (t Type) element() Type {
	t.Array = false
	return t
}

// unbounded returns t without its precision and scale.
func (t Type) unbounded() Type {
	t.Precision, t.Scale = 0, 0
	return t
}

// sameBase reports whether the types differ at most in modifiers and collation.
func (t Type) sameBase(u Type) bool {
	return t.Kind == u.Kind && t.Array == u.Array && (t.Kind != Enum || t.Enum.Name == u.Enum.Name)
}
