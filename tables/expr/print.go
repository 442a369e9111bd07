package expr

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"straum/tables/expr/calendar"
)

// AppendText appends a value that is not null as PostgreSQL prints it. A nil
// zone is UTC.
func (t Type) AppendText(dst []byte, v Value, zone *time.Location) []byte {
	if t.Array {
		return t.element().appendArray(dst, v, zone)
	}
	switch t.Kind {
	case Bool:
		if v.Bool() {
			return append(dst, 't')
		}
		return append(dst, 'f')
	case Int2, Int4, Int8, Numeric:
		return appendNumeric(dst, v)
	case Float4, Float8:
		return appendFloat(dst, v.Float(), t.Kind)
	case Date:
		return calendar.AppendDate(dst, v.n)
	case Timestamp:
		return calendar.AppendTimestamp(dst, v.n, nil)
	case TimestampTZ:
		clock := calendar.In(zone)
		return calendar.AppendTimestamp(dst, v.n, &clock)
	case Interval:
		return v.interval().Append(dst)
	case UUID:
		return appendUUID(dst, v.s)
	}
	return append(dst, v.s...)
}

func appendNumeric(dst []byte, v Value) []byte {
	if f, ok := v.NonFinite(); ok {
		return appendFloat(dst, f, Float8)
	}
	if v.form != formBig {
		return AppendScaled(dst, v.n, v.aux)
	}
	if v.n < 0 {
		dst = append(dst, '-')
	}
	digits := new(big.Int).SetBytes([]byte(v.s)).Append(nil, 10)
	digits = append(bytes.Repeat([]byte{'0'}, max(0, int(v.aux)+1-len(digits))), digits...)
	whole := len(digits) - int(v.aux)
	if dst = append(dst, digits[:whole]...); v.aux > 0 {
		dst = append(dst, '.')
	}
	return append(dst, digits[whole:]...)
}

// AppendScaled appends coefficient / 10^scale, with scale decimals.
func AppendScaled(dst []byte, coefficient int64, scale int32) []byte {
	if coefficient < 0 {
		dst = append(dst, '-')
	}
	n, digits := magnitude(coefficient), int(scale)+1
	for digits <= maxPower && n >= uint64(powersOfTen[digits]) {
		digits++
	}
	start, point := len(dst), digits-int(scale)
	size := digits + min(int(scale), 1)
	dst = slices.Grow(dst, size)[:start+size]
	for text, i := dst[start:], size-1; i >= 0; i-- {
		if i == point {
			text[i] = '.'
		} else {
			text[i], n = byte('0'+n%10), n/10
		}
	}
	return dst
}

// floatShape gives a float's size in bits, the decimal digits that it always
// keeps, and the magnitude from which it cannot hold every integer.
func floatShape(k Kind) (bits, digits int, sparse float64) {
	if k == Float4 {
		return 32, 6, 1 << 24
	}
	return 64, 15, 1 << 53
}

func appendFloat(dst []byte, f float64, k Kind) []byte {
	bits, digits, sparse := floatShape(k)
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size >= sparse:
		return appendSparseFloat(dst, f, bits)
	case size == 0, size < math.Pow10(digits) && size >= roundTo(k, 1e-4):
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'e', -1, bits)
}

// appendSparseFloat appends the shortest digits that lie strictly nearer to f
// than to its neighbours. Go also takes digits that lie halfway, such as 1e23.
func appendSparseFloat(dst []byte, f float64, bits int) []byte {
	text := strconv.AppendFloat(nil, f, 'e', -1, bits)
	for precision := max(bytes.IndexByte(text, 'e')-len("-0."), 0); ; precision++ {
		if exact, ok := new(big.Rat).SetString(string(text)); !ok || isInside(exact, f, bits) {
			return append(dst, text...)
		}
		text = strconv.AppendFloat(text[:0], f, 'e', precision, bits)
	}
}

// isInside reports whether the numbers just around the integer x all round to f.
func isInside(x *big.Rat, f float64, bits int) bool {
	for _, nudge := range []int64{-1, 1} {
		near := new(big.Rat).Add(x, big.NewRat(nudge, 4))
		rounded, _ := near.Float64()
		if bits == 32 {
			narrow, _ := near.Float32()
			rounded = float64(narrow)
		}
		if rounded != f {
			return false
		}
	}
	return true
}

// roundTo rounds f to the precision of a kind of float.
func roundTo(k Kind, f float64) float64 {
	if k == Float4 {
		return float64(float32(f))
	}
	return f
}

func appendUUID(dst []byte, raw string) []byte {
	for i := range len(raw) {
		if i == 4 || i == 6 || i == 8 || i == 10 {
			dst = append(dst, '-')
		}
		dst = hex.AppendEncode(dst, []byte{raw[i]})
	}
	return dst
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// appendArray appends an array of t.
func (t Type) appendArray(dst []byte, array Value, zone *time.Location) []byte {
	dst = append(dst, '{')
	for i, element := range array.Elements() {
		if i > 0 {
			dst = append(dst, ',')
		}
		if element.IsNull() {
			dst = append(dst, "NULL"...)
			continue
		}
		text := string(t.AppendText(nil, element, zone))
		if text == "" || strings.EqualFold(text, "null") || strings.ContainsAny(text, `{},"\`+spaces) {
			text = `"` + arrayEscaper.Replace(text) + `"`
		}
		dst = append(dst, text...)
	}
	return append(dst, '}')
}
