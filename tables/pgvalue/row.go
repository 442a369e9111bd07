package pgvalue

import (
	"encoding/binary"

	"straum/tables/expr"
)

// RowDecoder decodes the rows of a binary COPY: a count of 16 bits, and then each value
// after its size in 32 bits, which is negative for a null.
type RowDecoder []field

type field struct {
	decode Decoder
	// integerSize is the size of a value that is a plain integer, and else no size at all.
	integerSize int
}

// ForRows returns the RowDecoder for columns of some kinds.
func ForRows(kinds []expr.Kind) RowDecoder {
	const noSize = 1 << 32
	d := make(RowDecoder, len(kinds))
	for i, kind := range kinds {
		switch d[i] = (field{For(kind), noSize}); kind {
		case expr.Int2:
			d[i].integerSize = 2
		case expr.Int4:
			d[i].integerSize = 4
		case expr.Int8, expr.Timestamp, expr.TimestampTZ:
			d[i].integerSize = 8
		default:
		}
	}
	return d
}

// Decode fills dst, and reports whether the row is well formed. Text in dst is src itself.
func (d RowDecoder) Decode(dst []expr.Value, src []byte) bool {
	const countSize, sizeSize, wordSize = 2, 4, 8
	if len(src) < countSize || int(binary.BigEndian.Uint16(src)) != len(d) {
		return false
	}
	dst, end := dst[:len(d)], countSize
	for i := range d {
		start := end + sizeSize
		if start > len(src) {
			return false
		}
		size := int(int32(binary.BigEndian.Uint32(src[end:start])))
		if end = start + max(size, 0); end > len(src) {
			return false
		}
		// Integers are the most common values, and a call would cost more than reading one.
		if size == d[i].integerSize && end >= wordSize {
			unused := uint(64-8*size) & 63
			dst[i] = expr.NewInt(int64(binary.BigEndian.Uint64(src[end-wordSize:end])) << unused >> unused)
			continue
		}
		v, ok := expr.Value{}, true
		if size >= 0 {
			v, ok = d[i].decode(src[start:end])
		}
		if dst[i] = v; !ok {
			return false
		}
	}
	return end == len(src)
}
