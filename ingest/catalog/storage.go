package catalog

import (
	"context"
	_ "embed" // for the query

	"github.com/jackc/pgx/v5"
)

//go:embed storage.sql
var storageSQL string

// NoPublication is the name to read a Catalog with for the physical WAL, which carries
// every table. Its leaves then all count as published, and have a Storage.
const NoPublication = ""

// Storage is how a leaf lies on disk.
type Storage struct {
	// Toast has the Number 0 if there is no TOAST table.
	File, Toast File
	// Method is the table's access method.
	Method string
	// Attributes are the columns in the order of a tuple, with those that were dropped.
	Attributes []Attribute
	// Replaced holds if the leaf has had another File since it was first read.
	Replaced bool
}

// File names the storage of a relation as the WAL does.
type File struct{ Tablespace, Database, Number uint32 }

// Attribute is how a column is stored.
type Attribute struct {
	Name string
	// Length is -1 if it varies.
	Length, Alignment int
	// Missing is its value in the rows that are older than it, in the binary format.
	// It is nil for a null, and empty for a value of a type that Straum cannot read.
	Missing []byte
}

func (c *Catalog) readStorage(ctx context.Context, tx pgx.Tx) error {
	var oids []uint32
	stored := map[uint32]*Storage{}
	for _, t := range c.Tables {
		for _, leaf := range t.Leaves {
			if stored[leaf.OID] == nil {
				oids, stored[leaf.OID] = append(oids, leaf.OID), &Storage{}
			}
			leaf.Storage = stored[leaf.OID]
		}
	}
	rows, err := tx.Query(ctx, storageSQL, oids)
	if err != nil {
		return err
	}
	var oid uint32
	var s Storage
	var names []string
	var lengths, alignments []int
	var missing [][]byte
	into := []any{&oid, &s.File.Database, &s.File.Tablespace, &s.File.Number, &s.Toast.Tablespace, &s.Toast.Number, &s.Method,
		&names, &lengths, &alignments, &missing}
	_, err = pgx.ForEachRow(rows, into, func() error {
		s.Toast.Database, s.Attributes = s.File.Database, nil
		for i, name := range names {
			s.Attributes = append(s.Attributes, Attribute{name, lengths[i], alignments[i], missing[i]})
		}
		*stored[oid] = s
		return nil
	})
	return err
}

// Branches returns the OIDs of the partitioned tables in the table's tree.
func (t *Table) Branches() []uint32 { return t.branches }

// Labels returns an enum's labels by the OIDs that are stored for them, and nil for a
// column of another type.
func (c Column) Labels() map[uint32]string {
	if c.Type.Enum == nil {
		return nil
	}
	labels := map[uint32]string{}
	for i, oid := range c.labelOIDs {
		labels[oid] = c.Type.Enum.Labels[i]
	}
	return labels
}
