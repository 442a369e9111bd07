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
	omitted         = 18
	tupleHeaderSize = 5

	countMask = 0x7FF
	hasNulls  = 0x01
)

// dataOffset returns where the columns begin, and whether that is inside t.
func (t Tuple) dataOffset() (int, bool) {
	if len(t) < tupleHeaderSize {
		return 0, false
	}
	offset := int(t[4]) - omitted
	return offset, offset > tupleHeaderSize && offset <= len(t)
}

// Attribute is how one column is stored.
type Attribute struct {
	// Length is -1 for a value that begins with its length.
	Length int
	// Alignment is 1, 2, 4 or 8.
	Alignment int
}

// Field is where in its Tuple a value lies. That of a null is zero. It is no slice, since
// storing a pointer costs more than finding the value.
type Field struct{ Start, End uint16 }

// IsNull reports whether there is no value.
func (f Field) IsNull() bool { return f.End == 0 }

// Size returns the number of bytes of a value, with its header if it has one.
func (f Field) Size() int { return int(f.End - f.Start) }

// Value returns a stored value, with its header if it has one.
func (t Tuple) Value(f Field) []byte { return t[f.Start:f.End] }

// Integer returns a value of up to 8 bytes as a number. It must end at least 8 bytes in, as any
// of 2 or more does after the header.
func (t Tuple) Integer(f Field) int64 {
	return int64(binary.LittleEndian.Uint64(t[f.End-8:f.End])) >> ((f.Start - f.End) * 8 & 63)
}

// Split finds the first columns, one for each attribute, and puts them in fields. It
// returns how many of those the tuple has, which is fewer if it is older than some, and
// whether it is well formed.
func (t Tuple) Split(attributes []Attribute, fields []Field) (present int, ok bool) {
	at, ok := t.dataOffset()
	if !ok || len(t) > xlog.PageSize {
		return 0, false
	}
	present = min(int(binary.LittleEndian.Uint16(t)&countMask), len(attributes))
	start, nullable := at, t[2]&hasNulls != 0
	if nullable && present > 8*(start-tupleHeaderSize) {
		return 0, false
	}
	fields = fields[:present]
	for i, a := range attributes[:present] {
		if nullable && t[tupleHeaderSize+i>>3]&(1<<(i&7)) == 0 {
			fields[i] = Field{}
			continue
		}
		length := a.Length
		switch {
		case length > 0:
			at += (start - at) & (a.Alignment - 1)
		case at >= len(t):
			return 0, false
		case Varlena(t[at:]).IsShort():
			length = int(t[at] >> 1)
		default:
			if t[at] == 0 { // Padding is zeros, and no header of one byte is.
				at += (start - at) & (a.Alignment - 1)
			}
			if length = Varlena(t[min(at, len(t)):]).size(); length == 0 {
				return 0, false
			}
		}
		fields[i] = Field{uint16(at), uint16(at + length)}
		at += length
	}
	if at > len(t) {
		return 0, false
	}
	return present, true
}
