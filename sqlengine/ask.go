package sqlengine

import (
	"straum/tables"
	"straum/tables/expr"
)

// Ask is one question, as any front end puts it.
type Ask struct {
	Query      string
	Parameters []Parameter
	// TimeZone is an IANA name; empty is UTC.
	TimeZone string
	// Fresh waits for every commit acknowledged before the ask.
	Fresh bool
	// After, unless 0, waits for every commit up to that position.
	After tables.LSN
}

// Parameter is a parameter as the caller wrote it. It gets its type from what it
// meets in the query, and is refused if its form cannot have that type.
type Parameter = expr.Argument

// Answer is the whole result of an Ask.
type Answer struct {
	// Columns may repeat a name. They are shared between answers: do not change them.
	Columns []Column
	Rows    [][]expr.Value
	Notices []string
	// State is what the answer was read from.
	State *tables.State
}

// Column is a column of an Answer.
type Column struct {
	Name string
	Type expr.Type
}
