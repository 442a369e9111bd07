package expr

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
	// Nondeterministic holds if different bytes may be equal.
	Nondeterministic bool
}

// EnumType is an enum. Its values are their labels.
type EnumType struct {
	Name string
	// Labels are in the enum's own order.
	Labels []string
}
