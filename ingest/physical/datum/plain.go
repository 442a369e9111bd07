package datum

import (
	"encoding/binary"

	"straum/ingest/physical/heap"
	"straum/tables/expr"
)

// DecodePlain fills dst with those values of a column that cost less than a call does: integers,
// and numerics of few digits. It appends the other rows to rest, the nulls among them.
func (d Decoder) DecodePlain(dst expr.Column, tuples []heap.Tuple, fields []heap.Field, rest []int) []int {
	switch d.kind {
	case expr.Int2, expr.Int4, expr.Int8, expr.Timestamp, expr.TimestampTZ:
		return decodeIntegers(dst, tuples, fields, rest)
	case expr.Numeric:
		return decodeShortNumerics(dst, tuples, fields, rest)
	}
	for i := range fields {
		rest = append(rest, i)
	}
	return rest
}

func decodeIntegers(dst expr.Column, tuples []heap.Tuple, fields []heap.Field, rest []int) []int {
	for i, f := range fields[:len(tuples)] {
		if f.IsNull() {
			rest = append(rest, i)
		} else {
			*dst.At(i) = expr.NewInt(tuples[i].Integer(f))
		}
	}
	return rest
}

// decodeShortNumerics takes those of the short form whose header and digits fit a word. Their
// number of digits differs from row to row, so nothing here branches on it.
func decodeShortNumerics(dst expr.Column, tuples []heap.Tuple, fields []heap.Field, rest []int) []int {
	const wordSize, mostDigits = 8, 3
	for i, f := range fields[:len(tuples)] {
		t, size := tuples[i], f.Size()-1
		if size < 2 || size > wordSize || size%2 != 0 || t[f.Start]&1 == 0 {
			rest = append(rest, i)
			continue
		}
		word := binary.LittleEndian.Uint64(t[f.End-wordSize:f.End]) >> ((wordSize - size) * 8 & 63)
		weight, sign, scale := shortHeader(uint16(word))
		// The first digit times 10^(shift-3) is its part of the coefficient. Only the last can reach past the scale.
		shift := 4*int(int16(weight)) + int(scale) + 3
		if word&special != short || shift < 2*size-8 || shift+4*mostDigits >= len(powersOfTen) {
			rest = append(rest, i)
			continue
		}
		powers := powersOfTen[shift+4:][:9]
		coefficient := int64((word>>16&0xFFFF*powers[8] + word>>32&0xFFFF*powers[4] + word>>48*powers[0]) / 1000)
		if sign != 0 {
			coefficient = -coefficient
		}
		*dst.At(i) = expr.NewScaled(coefficient, int32(scale))
	}
	return rest
}

// powersOfTen are as many as a digit can be multiplied by in 64 bits, after room for the digits that are not there.
var powersOfTen = [...]uint64{12: 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}
