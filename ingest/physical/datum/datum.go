// Package datum decodes values as PostgreSQL stores them. Each is put in the binary
// format of the wire first, so that a row from the WAL and the same row from the load
// come from one decoder, and cannot differ. DecodePlain is a short cut for the most
// common, which tests hold equal to that.
package datum

import (
	"encoding/binary"

	"straum/tables/expr"
	"straum/tables/pgvalue"
)

// Decoder decodes the values of one kind, but for enums, which are stored as OIDs.
type Decoder struct {
	// convert appends the wire's form of a stored value, and is nil if they are the same.
	convert func(dst, stored []byte) ([]byte, bool)
	decode  pgvalue.Decoder
	// integerSize is that of a value which is a plain integer, and else 0.
	integerSize int
	numeric     bool
}

// For returns the Decoder of a kind.
func For(kind expr.Kind) *Decoder {
	d := &Decoder{decode: pgvalue.For(kind), integerSize: pgvalue.IntegerSize(kind), numeric: kind == expr.Numeric}
	switch kind {
	case expr.Int2, expr.Int4, expr.Int8, expr.Float4, expr.Float8, expr.Date, expr.Timestamp, expr.TimestampTZ:
		d.convert = appendWord
	case expr.Interval:
		d.convert = appendInterval
	case expr.Numeric:
		d.convert = appendNumeric
	case expr.JSONB:
		d.convert = appendJSONB
	}
	return d
}

// Decode takes a value with no header of length, and reports whether it is well
// formed. Text in the result lies in stored, or at the end of spare.
func (d *Decoder) Decode(stored []byte, spare *[]byte) (expr.Value, bool) {
	if d.convert == nil {
		return d.decode(stored)
	}
	used := len(*spare)
	wire, ok := d.convert(*spare, stored)
	if !ok {
		return expr.Value{}, false
	}
	*spare = wire
	return d.decode(wire[used:])
}

func appendWord(dst, stored []byte) ([]byte, bool) {
	switch len(stored) {
	case 2:
		return append(dst, stored[1], stored[0]), true
	case 4:
		return binary.BigEndian.AppendUint32(dst, binary.LittleEndian.Uint32(stored)), true
	case 8:
		return binary.BigEndian.AppendUint64(dst, binary.LittleEndian.Uint64(stored)), true
	}
	return dst, false
}

func appendInterval(dst, stored []byte) ([]byte, bool) {
	if len(stored) != 16 {
		return dst, false
	}
	dst, _ = appendWord(dst, stored[:8])
	dst, _ = appendWord(dst, stored[8:12])
	return appendWord(dst, stored[12:])
}

const special, short, negative = 0xC000, 0x8000, 0x4000

func shortHeader(head uint16) (weight, sign, scale uint16) {
	return uint16(int16(head<<9) >> 9), head << 1 & negative, head >> 7 & 0x3F
}

// appendNumeric reads a first word that is one of three forms, by its high bits, and
// then digits in base 10,000:
//
//	11  NaN or an infinity, which the word alone tells apart
//	10  the sign (1 bit), the scale (6) and the weight (7, signed)
//	0x  x is the sign; the scale (14 bits), and the weight in a second word
func appendNumeric(dst, stored []byte) ([]byte, bool) {
	if len(stored) < 2 || len(stored)%2 != 0 {
		return dst, false
	}
	head, digits := binary.LittleEndian.Uint16(stored), stored[2:]
	var weight, sign, scale uint16
	switch {
	case head&special == special:
		sign = head
	case head&special == short:
		weight, sign, scale = shortHeader(head)
	case len(digits) == 0:
		return dst, false
	default:
		weight, sign, scale, digits = binary.LittleEndian.Uint16(digits), head&negative, head&^special, digits[2:]
	}
	dst = binary.BigEndian.AppendUint64(dst, uint64(len(digits)/2)<<48|uint64(weight)<<32|uint64(sign)<<16|uint64(scale))
	for ; len(digits) >= 2; digits = digits[2:] {
		dst = append(dst, digits[1], digits[0])
	}
	return dst, true
}
