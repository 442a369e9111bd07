package physical

import (
	"encoding/binary"

	"straum/ingest/physical/datum"
	"straum/ingest/physical/heap"
	"straum/tables/expr"
)

// storedRow is the columns read of one tuple: a slot for each, and then the bytes of those
// that need them. A slot is a mark and a word:
//
//	up to datum.MostScale  a numeric of that scale, whose coefficient is the word
//	integerMark            the word is the value
//	storedMark             the word's halves say where in the row the tuple's bytes start and end
//	nullMark, missingMark  the word is 0
type storedRow []byte

const (
	integerMark = datum.MostScale + 1 + iota
	storedMark
	nullMark
	missingMark

	slotSize = 1 + 8
)

func (r storedRow) slot(column int) (mark uint8, word int64) {
	slot := (*[slotSize]byte)(r[column*slotSize:])
	return slot[0], int64(binary.LittleEndian.Uint64(slot[1:]))
}

func (r storedRow) setSlot(column int, mark uint8, word int64) {
	slot := (*[slotSize]byte)(r[column*slotSize:])
	slot[0] = mark
	binary.LittleEndian.PutUint64(slot[1:], uint64(word))
}

// stored returns the bytes of a slot that has a storedMark.
func (r storedRow) stored(word int64) heap.Varlena { return heap.Varlena(r[word>>32 : uint32(word)]) }

// bound returns more than the size of a tuple's storedRow.
func (t *target) bound(tuple heap.Tuple) int { return 1 + len(tuple) + slotSize*len(t.columns) }

// store writes the storedRow of a tuple, and returns its size and whether the tuple is
// well formed. It sets outOfLine if the row holds a heap.Pointer.
func (t *target) store(dst storedRow, tuple heap.Tuple, outOfLine *bool) (size int, ok bool) {
	present, ok := tuple.Split(t.attributes, t.fields)
	if !ok {
		return 0, false
	}
	columns, fields, size := t.columns, t.fields, slotSize*len(t.columns)
	for i := range columns {
		c := &columns[i]
		switch field := fields[c.attribute]; {
		case c.attribute >= present:
			dst.setSlot(i, missingMark, 0)
		case field.IsNull():
			dst.setSlot(i, nullMark, 0)
		case c.integer:
			dst.setSlot(i, integerMark, tuple.Integer(field))
		default:
			value := heap.Varlena(tuple.Value(field))
			if c.kind == expr.Numeric && value.IsShort() {
				if coefficient, scale, fits := datum.Scaled(value[1:]); fits {
					dst.setSlot(i, scale, coefficient)
					continue
				}
			}
			if c.opaque {
				value = nil
			}
			*outOfLine = *outOfLine || c.variable && value.IsPointer()
			dst.setSlot(i, storedMark, int64(size)<<32|int64(size+len(value)))
			size += copy(dst[size:], value)
		}
	}
	return size, true
}

// eachPointer calls f for each value of a row that is stored out of line.
func (t *target) eachPointer(row storedRow, f func(c *column, key valueKey, pointer heap.Pointer)) {
	for i := range min(len(t.columns), len(row)/slotSize) {
		if mark, word := row.slot(i); mark == storedMark && t.columns[i].variable && row.stored(word).IsPointer() {
			pointer := row.stored(word).Pointer()
			f(&t.columns[i], valueKey{t.leaf, pointer.ID}, pointer)
		}
	}
}
