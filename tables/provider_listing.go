package tables

import (
	"github.com/dolthub/go-mysql-server/sql"

	"straum/tables/cube"
	"straum/tables/expr"
	"straum/tables/spec"
)

// Listing is a table of fixed rows, such as those that describe the catalog.
type Listing struct {
	Columns []spec.Column

	name string
	rows cube.Groups
}

// NewListing returns a table of rows, each with a value for each column.
func NewListing(name string, columns []spec.Column, rows [][]expr.Value) *Listing {
	l := &Listing{Columns: columns, name: name, rows: cube.Groups{Len: len(rows), Width: len(columns)}}
	for _, row := range rows {
		l.rows.Values = append(l.rows.Values, row...)
	}
	return l
}

// Name implements sql.Table.
func (l *Listing) Name() string { return l.name }

func (l *Listing) String() string { return l.name }

// Collation implements sql.Table.
func (l *Listing) Collation() sql.CollationID { return sql.Collation_binary }

// Schema implements sql.Table.
func (l *Listing) Schema(*sql.Context) sql.Schema {
	columns := make(sql.Schema, len(l.Columns))
	for i, c := range l.Columns {
		columns[i] = &sql.Column{Name: c.Name, Type: &Type{Of: c.Type}, Source: l.name, Nullable: true}
	}
	return columns
}

// Partitions implements sql.Table.
func (l *Listing) Partitions(*sql.Context) (sql.PartitionIter, error) { return &whole{}, nil }

// PartitionRows implements sql.Table.
func (l *Listing) PartitionRows(*sql.Context, sql.Partition) (sql.RowIter, error) {
	return &groupRows{groups: l.rows}, nil
}

// NewSchema returns a schema of listings, for NewProvider.
func NewSchema(name string, listings []*Listing) sql.Database {
	s := &schema{name: name}
	for _, listing := range listings {
		s.tables = append(s.tables, listing)
	}
	return s
}
