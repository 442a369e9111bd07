package heap

import "encoding/binary"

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
	return offset, offset >= tupleHeaderSize && offset <= len(t)
}

// Attribute is how one column is stored.
type Attribute struct {
	// Length is -1 for a value that begins with its length.
	Length int
	// Alignment is 1, 2, 4 or 8.
	Alignment int
}

// Split finds the stored values of the first columns, one for each attribute and nil
// for a null, and puts them in fields. It returns how many of those columns the tuple
// has, which is fewer if it is older than some, and whether it is well formed.
func (t Tuple) Split(attributes []Attribute, fields [][]byte) (present int, ok bool) {
	start, ok := t.dataOffset()
	if !ok {
		return 0, false
	}
	present = min(int(binary.LittleEndian.Uint16(t)&countMask), len(attributes))
	bitmap, data, nullable := t[tupleHeaderSize:start], t[start:], t[2]&hasNulls != 0
	if nullable && present > 8*len(bitmap) {
		return 0, false
	}
	at := 0
	for i, a := range attributes[:present] {
		if nullable && bitmap[i>>3]&(1<<(i&7)) == 0 {
			fields[i] = nil
			continue
		}
		length := a.Length
		// A value with a one-byte header is not aligned, and padding is zeros.
		if length > 0 || at < len(data) && data[at] == 0 {
			at = (at + a.Alignment - 1) &^ (a.Alignment - 1)
		}
		if length < 0 && at < len(data) {
			length = Varlena(data[at:]).size()
		}
		if length <= 0 || at+length > len(data) {
			return 0, false
		}
		fields[i] = data[at : at+length]
		at += length
	}
	return present, true
}
