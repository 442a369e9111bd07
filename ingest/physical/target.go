package physical

import (
	"fmt"
	"slices"

	"straum/ingest/catalog"
	"straum/ingest/physical/datum"
	"straum/ingest/physical/heap"
	"straum/tables/expr"
	"straum/tables/pgvalue"
)

// target turns a leaf's tuples into the rows of one of the spec's tables.
type target struct {
	leaf *leaf
	// table is an index into Model.Tables.
	table   int
	columns []column
	// attributes run up to the last column read. readAs has the index of each in columns, if it is
	// needed, and fields has room for as many.
	attributes []heap.Attribute
	readAs     []int
	fields     []heap.Field
}

type column struct {
	name string
	// attribute is an index into the target's attributes.
	attribute int
	kind      expr.Kind
	decoder   *datum.Decoder
	// variable is set if its value is needed, and is a heap.Varlena.
	variable bool
	// missing is its value in the rows that are older than the column.
	missing expr.Value
	// labels is nil unless the column is an enum.
	labels map[uint32]string
}

func newTarget(table *catalog.Table, storage *catalog.Storage) (*target, error) {
	t := &target{}
	for _, read := range table.Read {
		at := slices.IndexFunc(storage.Attributes, func(a catalog.Attribute) bool { return a.Name == read.Name })
		if at < 0 {
			return nil, fmt.Errorf("it has no column %s", read.Name)
		}
		a := storage.Attributes[at]
		c := column{
			name: read.Name, attribute: at, kind: read.Type.Kind, decoder: datum.For(read.Type.Kind),
			variable: a.Length < 0 && !read.Opaque, labels: read.Labels(),
		}
		if a.Missing != nil {
			var ok bool
			if c.missing, ok = pgvalue.For(c.kind)(a.Missing); !ok {
				return nil, fmt.Errorf("the default of column %s cannot be read", read.Name)
			}
		}
		t.columns = append(t.columns, c)
		for _, a := range storage.Attributes[min(len(t.attributes), at+1) : at+1] {
			t.attributes = append(t.attributes, heap.Attribute{Length: a.Length, Alignment: a.Alignment})
		}
		t.attributes[at].Need = heap.NeedValue
		if read.Opaque {
			t.attributes[at].Need = heap.NeedPresence
		}
	}
	t.readAs, t.fields = make([]int, len(t.attributes)), make([]heap.Field, len(t.attributes))
	for i, c := range t.columns {
		t.readAs[c.attribute] = i
	}
	return t, nil
}

// eachPointer calls f for each value read that a tuple has out of line.
func (t *target) eachPointer(tuple heap.Tuple, f func(c *column, key valueKey, pointer heap.Pointer)) {
	if !tuple.HasPointers() || !tuple.Split(t.attributes, t.fields) {
		return
	}
	for i := range t.columns {
		c := &t.columns[i]
		if field := t.fields[c.attribute]; c.variable && !field.IsNull() {
			if value := heap.Varlena(tuple.Value(field)); value.IsPointer() {
				f(c, valueKey{t.leaf, value.Pointer().ID}, value.Pointer())
			}
		}
	}
}

func (t *target) unreadable(c *column) error {
	return fmt.Errorf("the WAL has a value for column %s of %s that cannot be read", c.name, t.leaf.name)
}
