package physical

import (
	"encoding/binary"
	"fmt"
	"slices"

	"straum/ingest/catalog"
	"straum/ingest/change"
	"straum/ingest/physical/datum"
	"straum/ingest/physical/heap"
	"straum/tables/expr"
	"straum/tables/pgvalue"
)

// target turns a leaf's tuples into the rows of one of the spec's tables.
type target struct {
	leaf    *leaf
	columns []column
	// attributes run up to the last column read, and fields has room for as many.
	attributes []heap.Attribute
	fields     [][]byte

	row           change.Row
	before, after []expr.Value
}

type column struct {
	name string
	// attribute is an index into the target's attributes.
	attribute int
	kind      expr.Kind
	decoder   datum.Decoder
	// An opaque column is only tested for null. One that is variable is a heap.Varlena.
	opaque, variable bool
	// missing is its value in the rows that are older than the column.
	missing expr.Value
	// labels is nil unless the column is an enum.
	labels map[uint32]string
}

func newTarget(table *catalog.Table, storage *catalog.Storage) (*target, error) {
	t := &target{before: make([]expr.Value, len(table.Read)), after: make([]expr.Value, len(table.Read))}
	for _, read := range table.Read {
		at := slices.IndexFunc(storage.Attributes, func(a catalog.Attribute) bool { return a.Name == read.Name })
		if at < 0 {
			return nil, fmt.Errorf("it has no column %s", read.Name)
		}
		a := storage.Attributes[at]
		c := column{
			name: read.Name, attribute: at, kind: read.Type.Kind, decoder: datum.For(read.Type.Kind),
			opaque: read.Opaque, variable: a.Length < 0 && !read.Opaque, labels: read.Labels(),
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
	}
	t.fields = make([][]byte, len(t.attributes))
	return t, nil
}

// storedRow is the columns read of one tuple, not yet decoded. Each is 16 bits of
// length and then the bytes that the tuple had, or one of two marks.
type storedRow []byte

const (
	nullMark    = 0xFFFF
	missingMark = 0xFFFE
)

// next takes the first column off the row. The value is nil for a mark.
func (r *storedRow) next() (mark uint16, value []byte) {
	mark, *r = binary.LittleEndian.Uint16(*r), (*r)[2:]
	if mark < missingMark {
		value, *r = (*r)[:mark], (*r)[mark:]
	}
	return mark, value
}

// bound returns the most that appendStored adds.
func (t *target) bound(tuple heap.Tuple) int { return len(tuple) + 2*len(t.columns) }

// appendStored appends the storedRow of a tuple, and reports whether that is well
// formed. It sets outOfLine if the row holds a heap.Pointer.
func (t *target) appendStored(dst []byte, tuple heap.Tuple, outOfLine *bool) ([]byte, bool) {
	present, ok := tuple.Split(t.attributes, t.fields)
	if !ok {
		return dst, false
	}
	for i := range t.columns {
		c := &t.columns[i]
		switch value := t.fields[c.attribute]; {
		case c.attribute >= present:
			dst = binary.LittleEndian.AppendUint16(dst, missingMark)
		case value == nil:
			dst = binary.LittleEndian.AppendUint16(dst, nullMark)
		case c.opaque:
			dst = binary.LittleEndian.AppendUint16(dst, 0)
		default:
			*outOfLine = *outOfLine || c.variable && heap.Varlena(value).IsPointer()
			dst = append(binary.LittleEndian.AppendUint16(dst, uint16(len(value))), value...)
		}
	}
	return dst, true
}

// eachPointer calls f for each value of a row that is stored out of line.
func (t *target) eachPointer(row storedRow, f func(c *column, key valueKey, pointer heap.Pointer)) {
	for i := 0; len(row) > 0; i++ {
		if _, value := row.next(); t.columns[i].variable && heap.Varlena(value).IsPointer() {
			pointer := heap.Varlena(value).Pointer()
			f(&t.columns[i], valueKey{t.leaf, pointer.ID}, pointer)
		}
	}
}

func (t *target) unreadable(c *column) error {
	return fmt.Errorf("the WAL has a value for column %s of %s that cannot be read", c.name, t.leaf.name)
}
