package pgvalue

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"

	"github.com/shopspring/decimal"

	"straum/tables/expr"
)

// A numeric is four 16-bit words (the number of digits, the weight of the first,
// the sign and the scale) and then its digits, in base 10,000.
const (
	numericHeader = 8
	numericBase   = 10_000
	maxScale      = 0x3FFF

	signPositive         = 0x0000
	signNegative         = 0x4000
	signNaN              = 0xC000
	signPositiveInfinity = 0xD000
	signNegativeInfinity = 0xF000
)

var powersOfTen = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// numericHead is a numeric's header.
type numericHead uint64

func (h numericHead) count() int   { return int(h >> 48) }
func (h numericHead) sign() uint16 { return uint16(h >> 16) }
func (h numericHead) scale() int32 { return int32(uint16(h)) }

// shift is the power of ten by which the digits, read as one integer, fall short of the
// coefficient. Only the last digit can reach past the scale, so it is at least leastShift.
func (h numericHead) shift() int { return 4*(int(int16(h>>32))+1-h.count()) + int(h.scale()) }

const leastShift = -3

// readNumerics is field.read for the most common numerics: those that are not negative, and have at
// most two digits. How many cannot be foreseen, so it reads both with no branch.
func readNumerics(dst expr.Column, rows [][]byte, offsets []int, i int) int {
	const shifts = 10 // Two digits times 10^9 fit.
	for offsets = offsets[:len(rows)]; i < len(rows); i++ {
		row, start := rows[i], offsets[i]
		if start+sizeSize+numericHeader > len(row) {
			break
		}
		prefix := (*[sizeSize + numericHeader]byte)(row[start:])
		size, head := uint(binary.BigEndian.Uint32(prefix[:])), numericHead(binary.BigEndian.Uint64(prefix[sizeSize:]))
		count, raised, end := uint(head.count()), uint(head.shift()-leastShift), start+sizeSize+int(size)
		if count > 2 || size != numericHeader+2*count || end > len(row) || raised >= shifts || uint32(head)&^maxScale != 0 {
			break
		}
		digits := uint64(binary.BigEndian.Uint32(row[end-4:end])) & (1<<(16*count&63) - 1)
		dst.At(i).SetScaled(int64((digits>>16*numericBase+digits&0xFFFF)*powersOfTen[raised]/1000), head.scale())
		offsets[i] = end
	}
	return i
}

func decodeNumeric(src []byte) (expr.Value, bool) {
	if len(src) < numericHeader {
		return expr.Value{}, false
	}
	head, digits := numericHead(binary.BigEndian.Uint64(src)), src[numericHeader:]
	sign, scale, shift := head.sign(), head.scale(), head.shift()
	if sign&^signNegative != signPositive {
		return decodeNonFinite(sign)
	}
	if len(digits) != 2*head.count() || scale > maxScale || shift < leastShift {
		return expr.Value{}, false
	}
	coefficient, fits := smallCoefficient(digits, shift)
	if !fits {
		return decodeLarge(digits, shift, sign, scale)
	}
	if sign == signNegative {
		coefficient = -coefficient
	}
	return expr.NewScaled(coefficient, scale), true
}

func smallCoefficient(digits []byte, shift int) (coefficient int64, fits bool) {
	if len(digits) > 8 || shift >= len(powersOfTen) {
		return 0, false
	}
	var n uint64
	for ; len(digits) >= 2; digits = digits[2:] {
		n = n*numericBase + uint64(binary.BigEndian.Uint16(digits))
	}
	if shift < 0 {
		return int64(n / powersOfTen[-shift]), true
	}
	high, low := bits.Mul64(n, powersOfTen[shift])
	return int64(low), high == 0 && low <= math.MaxInt64
}

func decodeLarge(digits []byte, shift int, sign uint16, scale int32) (expr.Value, bool) {
	n, base, digit := new(big.Int), big.NewInt(numericBase), new(big.Int)
	for ; len(digits) >= 2; digits = digits[2:] {
		n.Mul(n, base).Add(n, digit.SetUint64(uint64(binary.BigEndian.Uint16(digits))))
	}
	n = decimal.NewFromBigInt(n, int32(shift)).BigInt()
	if sign == signNegative {
		n.Neg(n)
	}
	return expr.NewDecimal(decimal.NewFromBigInt(n, -scale)), true
}

func decodeNonFinite(sign uint16) (expr.Value, bool) {
	switch sign {
	case signNaN:
		return expr.NewNonFinite(math.NaN()), true
	case signPositiveInfinity:
		return expr.NewNonFinite(math.Inf(1)), true
	case signNegativeInfinity:
		return expr.NewNonFinite(math.Inf(-1)), true
	}
	return expr.Value{}, false
}
