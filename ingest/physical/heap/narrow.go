package heap

import "encoding/binary"

// Need is how much of a column is of use.
type Need uint8

// The needs. NeedPresence is that of a column which is only tested for null.
const (
	NeedNothing Need = iota
	NeedPresence
	NeedValue
)

// Narrow builds, in dst's memory, a Tuple that has just what is needed of t: the other columns
// are null, or empty. It reports whether t is well formed. Tuples that agree in what is needed,
// and were made with the same columns, give the same bytes.
func (t Tuple) Narrow(dst Tuple, attributes []Attribute) (narrow Tuple, ok bool) {
	const emptyValue = 1<<1 | 1
	at, ok := t.start()
	if !ok {
		return nil, false
	}
	attributes = attributes[:min(len(attributes), t.columns())]
	start := (omitted + tupleHeaderSize + (len(attributes)+7)/8 + 7) &^ 7
	dst = append(dst[:0], make([]byte, start-omitted)...)
	binary.LittleEndian.PutUint16(dst, uint16(len(attributes)))
	dst[flagsField], dst[startField] = hasNulls, byte(start)
	for i, a := range attributes {
		var f Field
		if f, at = t.find(i, a, at); at > len(t) {
			return nil, false
		}
		if f.IsNull() || a.Need == NeedNothing {
			continue
		}
		dst[tupleHeaderSize+i>>3] |= 1 << (i & 7)
		value := Varlena(t.Value(f))
		switch {
		case a.Need == NeedPresence && a.Length < 0:
			dst = append(dst, emptyValue)
		case a.Need == NeedPresence:
			dst = append(dst, make([]byte, a.align(len(dst))-len(dst)+a.Length)...)
		case a.Length < 0 && value[0]&1 != 0:
			if dst = append(dst, value...); value.IsPointer() {
				dst[flagsField] |= hasPointers
			}
		default:
			dst = append(append(dst, make([]byte, a.align(len(dst))-len(dst))...), value...)
		}
	}
	return dst, true
}
