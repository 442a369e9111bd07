package datum

import "encoding/binary"

// Scaled decodes a numeric of the short form as coefficient / 10^scale, if it has few digits.
func Scaled(stored []byte) (coefficient int64, scale uint8, fits bool) {
	const mostDigits = 3
	count := len(stored)/2 - 1
	if count < 0 || count > mostDigits || len(stored)%2 != 0 {
		return 0, 0, false
	}
	head := binary.LittleEndian.Uint16(stored)
	// The digits times 10^(shift-3) are the coefficient. Only the last can reach past the scale.
	weight, sign, shortScale := shortHeader(head)
	shift := 4*(int(int16(weight))+1-count) + int(shortScale) + 3
	if head&special != short || shift < 0 || shift+4*max(count-1, 0) >= len(powersOfTen) {
		return 0, 0, false
	}
	var n uint64
	for i := 2; i+1 < len(stored); i += 2 {
		n = n*10_000 + uint64(binary.LittleEndian.Uint16(stored[i:]))
	}
	if coefficient = int64(n * powersOfTen[shift] / 1000); sign != 0 {
		coefficient = -coefficient
	}
	return coefficient, uint8(shortScale), true
}

// powersOfTen are as many as a digit can be multiplied by in 64 bits.
var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14}
