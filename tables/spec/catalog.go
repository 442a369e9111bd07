package spec

import (
	"regexp"
	"strings"

	"straum/tables/expr"
)

// Catalog is what a database says of the tables that a spec reads.
type Catalog struct {
	// Tables holds every column of each table, in the table's order.
	Tables map[TableName][]CatalogColumn
	// UTC holds if the database's time zone is UTC.
	UTC bool
	// Zone is the name of the database's time zone.
	Zone string
	// DateStyle is the database's, as SHOW prints it. Empty is "ISO, MDY".
	DateStyle string
	// Collation is the database's own; nil is "C".
	Collation *expr.Collation
}

// CatalogColumn is a column that a view may or may not be able to read.
type CatalogColumn struct {
	Column
	// Unsupported says why the column cannot be read, such as "its type is
	// bytea". It is empty if the column can be.
	Unsupported string
	// Opaque marks a type that Straum can only test for NULL. In a Model such a
	// column has the Kind Unknown, and its values are NULL and true.
	Opaque bool
	// NeedsCast marks an Unsupported type that is stored as text but compares in
	// a way of its own, as citext does. Its Type is text, and a cast to text reads it.
	NeedsCast bool
	// PrimaryKey marks the columns of the table's primary key, by which a view
	// may group in place of the table's other columns.
	PrimaryKey bool
}

// String returns the name for messages, such as public.trips.
func (n TableName) String() string { return identifier(n.Schema) + "." + identifier(n.Name) }

// Quoted returns the name for SQL.
func (n TableName) Quoted() string { return quoted(n.Schema) + "." + quoted(n.Name) }

var plainIdentifier = regexp.MustCompile(`^[a-z_][a-z0-9_$]*$`)

// identifier quotes a name if its letters need it.
func identifier(name string) string {
	if plainIdentifier.MatchString(name) {
		return name
	}
	return quoted(name)
}

func quoted(name string) string {
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
