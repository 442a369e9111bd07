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
	// integerSize is the size of a value that is a plain integer, and else 0.
	integerSize int
	numeric     bool
}

const countSize, sizeSize = 2, 4

var integerSizes = map[expr.Kind]int{expr.Int2: 2, expr.Int4: 4, expr.Int8: 8, expr.Timestamp: 8, expr.TimestampTZ: 8}

// IntegerSize returns the size of a kind whose bytes are just what Value.Int gives, and else 0.
func IntegerSize(kind expr.Kind) int { return integerSizes[kind] }

// ForRows returns the RowDecoder for columns of some kinds.
func ForRows(kinds []expr.Kind) RowDecoder {
	d := make(RowDecoder, len(kinds))
	for i, kind := range kinds {
		d[i] = field{For(kind), IntegerSize(kind), kind == expr.Numeric}
	}
	return d
}

// Decode makes dst the values of some rows, at least one and at most expr.BlockRows, a column
// at a time. It reports whether all are well formed. Text in dst is the rows' own bytes.
func (d RowDecoder) Decode(dst *expr.Block, rows [][]byte) bool {
	var offsets [expr.BlockRows]int
	read := offsets[:len(rows)]
	for i, row := range rows {
		if read[i] = countSize; len(row) < countSize || int(binary.BigEndian.Uint16(row)) != len(d) {
			return false
		}
	}
	dst.Resize(len(d), len(rows))
	for place, f := range d {
		if !f.read(dst.Column(place), rows, read) {
			return false
		}
	}
	for i, row := range rows {
		if read[i] != len(row) {
			return false
		}
	}
	return true
}

// read fills dst with the value at each row's offset, and moves the offsets on.
func (f field) read(dst expr.Column, rows [][]byte, offsets []int) bool {
	for i := 0; i < len(rows); i++ {
		if f.integerSize > 0 {
			i = readIntegers(dst, f.integerSize, rows, offsets, i)
		} else if f.numeric {
			i = readNumerics(dst, rows, offsets, i)
		}
		if i == len(rows) {
			break
		}
		row, start := rows[i], offsets[i]+sizeSize
		if start > len(row) {
			return false
		}
		v, ok, size := expr.Value{}, true, int(int32(binary.BigEndian.Uint32(row[start-sizeSize:start])))
		end := start + max(size, 0)
		if offsets[i] = end; end > len(row) {
			return false
		}
		if size >= 0 {
			v, ok = f.decode(row[start:end])
		}
		if *dst.At(i) = v; !ok {
			return false
		}
	}
	return true
}

// readIntegers is read for the most common values, which cost less than a call does. It goes
// from row i on, and returns the first that has no integer of that size.
func readIntegers(dst expr.Column, size int, rows [][]byte, offsets []int, i int) int {
	const wordSize = 8
	unused := uint(64-8*size) & 63
	for offsets = offsets[:len(rows)]; i < len(rows); i++ {
		row, start := rows[i], offsets[i]
		end := start + sizeSize + size
		if end > len(row) || int(binary.BigEndian.Uint32(row[start:start+sizeSize])) != size {
			break
		}
		// The row's count and the value's size make up the word.
		dst.At(i).SetInt(int64(binary.BigEndian.Uint64(row[end-wordSize:end])) << unused >> unused)
		offsets[i] = end
	}
	return i
}
