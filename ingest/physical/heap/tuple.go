package heap

import (
	"encoding/binary"

	"straum/ingest/physical/xlog"
)

// Tuple is a row as the WAL has it, with none of the header's fields for visibility:
// the number of columns (16 bits, of which 11), flags (16), where the columns begin (8),
// a bitmap of those that are not null if some are, and the columns.
type Tuple []byte

const (
	// omitted is the size of the fields that a Tuple lacks. Offsets count them.
	omitted                = 18
	tupleHeaderSize        = 5
	flagsField, startField = 2, 4
	widestAlignment        = 8

	// longestTuple allows for the bitmap that Narrow may add to one that fills a page.
	longestTuple = xlog.PageSize + 256

	countMask   = 0x7FF
	hasNulls    = 0x01
	hasPointers = 0x04
)

// dataOffset returns where the columns begin, and whether that is inside t.
func (t Tuple) dataOffset() (int, bool) {
	if len(t) < tupleHeaderSize {
		return 0, false
	}
	offset := int(t[startField]) - omitted
	return offset, offset > tupleHeaderSize && offset <= len(t)
}

// start is dataOffset for a tuple whose columns are to be found.
func (t Tuple) start() (int, bool) {
	at, ok := t.dataOffset()
	return at, ok && t[startField]%widestAlignment == 0 && len(t) <= longestTuple &&
		(t[flagsField]&hasNulls == 0 || t.columns() <= 8*(at-tupleHeaderSize))
}

func (t Tuple) columns() int { return int(binary.LittleEndian.Uint16(t) & countMask) }

// HasPointers reports whether any of its values is stored out of line.
func (t Tuple) HasPointers() bool { return len(t) > flagsField && t[flagsField]&hasPointers != 0 }

// Attribute is how one column is stored, and what is needed of it.
type Attribute struct {
	// Length is -1 for a value that begins with its length.
	Length int
	// Alignment is 1, 2, 4 or 8.
	Alignment int
	Need      Need
}

func (a Attribute) align(at int) int { return at + -(at+omitted)&(a.Alignment-1) }

// Field is where in its Tuple or Sheet a value lies. That of a null is zero. It is no slice, since
// storing a pointer costs more than finding the value.
type Field struct{ Start, End uint16 }

// Missing is the Field of a column that is newer than the tuple.
var Missing = Field{Start: 1}

// IsNull reports whether there is no value, as also for Missing.
func (f Field) IsNull() bool { return f.End == 0 }

// Size returns the number of bytes of a value, with its header if it has one.
func (f Field) Size() int { return int(f.End - f.Start) }

// Value returns a stored value, with its header if it has one.
func (t Tuple) Value(f Field) []byte { return t[f.Start:f.End] }

// Split fills fields with the first columns, one for each attribute, and reports whether they
// are well formed.
func (t Tuple) Split(attributes []Attribute, fields []Field) bool {
	at, ok := t.start()
	for i := 0; ok && i < len(attributes); i++ {
		fields[i], at = t.find(i, attributes[i], at)
		ok = at <= len(t)
	}
	return ok
}

// find returns a column's Field and its end, given that of the columns before. The end is past
// the tuple's if it is malformed.
func (t Tuple) find(column int, a Attribute, at int) (f Field, end int) {
	length := a.Length
	switch {
	case column >= t.columns():
		return Missing, at
	case t[flagsField]&hasNulls != 0 && t[tupleHeaderSize+column>>3]&(1<<(column&7)) == 0:
		return Field{}, at
	case length > 0:
		at = a.align(at)
	default:
		if at < len(t) && t[at] == 0 { // Padding is zeros, and no header of one byte is.
			at = a.align(at)
		}
		if length = Varlena(t[min(at, len(t)):]).size(); length == 0 {
			return Field{}, len(t) + 1
		}
	}
	return Field{uint16(at), uint16(at + length)}, at + length
}
