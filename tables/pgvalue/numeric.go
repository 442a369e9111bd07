package pgvalue

import (
	"encoding/binary"
	"math"
	"math/big"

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

func decodeNumeric(src []byte) (expr.Value, bool) {
	if len(src) < numericHeader {
		return expr.Value{}, false
	}
	header, digits := binary.BigEndian.Uint64(src), src[numericHeader:]
	count, weight, sign, scale := int(header>>48), int(int16(header>>32)), uint16(header>>16), int32(uint16(header))
	if sign&^signNegative != signPositive {
		return decodeNonFinite(sign)
	}
	// The digits, read as one integer, times 10^shift are the coefficient. Only
	// the last digit can reach past the scale.
	shift := 4*(weight+1-count) + int(scale)
	if len(digits) != 2*count || scale > maxScale || shift < -3 {
		return expr.Value{}, false
	}
	if count > 4 || shift >= len(powersOfTen) {
		return decodeLarge(digits, shift, sign, scale)
	}
	// How many digits there are cannot be foreseen, so all four are read with no branch.
	const evenDigits = 0x0000FFFF0000FFFF
	word := binary.BigEndian.Uint64(src[len(src)-8:]) & digitMasks[count]
	pairs := (word>>16&evenDigits)*numericBase + word&evenDigits
	n := (pairs>>32)*numericBase*numericBase + pairs&math.MaxUint32
	switch {
	case n <= math.MaxUint32 && shift <= 6: // This leaves one division, by a constant.
		n = n * powersOfTen[shift+3] / 1000
	case shift < 0:
		n /= powersOfTen[-shift]
	case n <= math.MaxInt64/powersOfTen[shift]:
		n *= powersOfTen[shift]
	default:
		return decodeLarge(digits, shift, sign, scale)
	}
	if sign == signNegative {
		n = -n
	}
	return expr.NewScaled(int64(n), scale), true
}

// digitMasks keep so many digits at the end of a word.
var digitMasks = [...]uint64{0, 1<<16 - 1, 1<<32 - 1, 1<<48 - 1, 1<<64 - 1}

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
