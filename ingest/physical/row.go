package physical

import (
	"encoding/binary"

	"straum/ingest/physical/heap"
)

// storedRow is the columns read of one tuple: a slot for each, and then the bytes of those
// that need them. A slot is a mark and a word:
//
//	up to wordSize         so many of the tuple's bytes lie in the word
//	storedMark             the word's halves say where in the row the tuple's bytes start and end
//	integerMark            the word is the value
//	nullMark, missingMark  the word is 0
type storedRow []byte

const wordSize, slotSize = 8, 1 + 8

const (
	storedMark = wordSize + 1 + iota
	integerMark
	nullMark
	missingMark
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

// stored returns the bytes that the tuple had for a column, whose mark is at most storedMark.
func (r storedRow) stored(column int) heap.Varlena {
	mark, word := r.slot(column)
	if mark == storedMark {
		return heap.Varlena(r[word>>32 : uint32(word)])
	}
	return heap.Varlena(r[column*slotSize+1:][:mark])
}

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
		case c.opaque:
			dst.setSlot(i, 0, 0)
		case field.Size() <= wordSize && field.End >= wordSize:
			dst.setSlot(i, uint8(field.Size()), tuple.Integer(field))
		default:
			value := heap.Varlena(tuple.Value(field))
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
		if mark, _ := row.slot(i); mark == storedMark && t.columns[i].variable && row.stored(i).IsPointer() {
			pointer := row.stored(i).Pointer()
			f(&t.columns[i], valueKey{t.leaf, pointer.ID}, pointer)
		}
	}
}
