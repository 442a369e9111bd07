package pgvalue

import (
	"bytes"
	"encoding/binary"
	"math"

	"straum/tables/expr"
)

// Append appends a value that is not null.
func Append(dst []byte, t *expr.Type, v expr.Value) []byte {
	if t.Array {
		return appendArray(dst, t.Kind, v.Elements())
	}
	return appendScalar(dst, t.Kind, v)
}

func appendScalar(dst []byte, kind expr.Kind, v expr.Value) []byte {
	order := binary.BigEndian
	switch kind {
	case expr.Bool:
		return append(dst, byte(v.Int()))
	case expr.Int2:
		return order.AppendUint16(dst, uint16(v.Int()))
	case expr.Int4, expr.Date: // The infinite dates become the limits of 32 bits.
		return order.AppendUint32(dst, uint32(min(max(v.Int(), math.MinInt32), math.MaxInt32)))
	case expr.Int8, expr.Timestamp, expr.TimestampTZ:
		return order.AppendUint64(dst, uint64(v.Int()))
	case expr.Numeric:
		return appendNumeric(dst, v)
	case expr.Float4:
		return order.AppendUint32(dst, math.Float32bits(float32(v.Float())))
	case expr.Float8:
		return order.AppendUint64(dst, math.Float64bits(v.Float()))
	case expr.Interval:
		months, days, micros := v.Interval()
		return order.AppendUint32(order.AppendUint32(order.AppendUint64(dst, uint64(micros)), uint32(days)), uint32(months))
	case expr.JSONB:
		return append(append(dst, jsonbVersion), v.Str()...)
	default:
		return append(dst, v.Str()...)
	}
}

// appendNumeric prints v, encodes those digits after them, and moves the result down.
func appendNumeric(dst []byte, v expr.Value) []byte {
	if f, ok := v.NonFinite(); ok {
		return binary.BigEndian.AppendUint64(dst, nonFiniteSign(f)<<16)
	}
	start := len(dst)
	dst = expr.Type{Kind: expr.Numeric}.AppendText(dst, v, nil)
	text, negative := bytes.CutPrefix(dst[start:], []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))

	header := len(dst)
	dst = append(dst, make([]byte, numericHeader)...)
	weight := (len(whole)+3)/4 - 1
	for i := len(whole) - 4*(weight+1); i < len(whole); i += 4 {
		dst = binary.BigEndian.AppendUint16(dst, fourDigits(whole, i))
	}
	for i := 0; i < len(fraction); i += 4 {
		dst = binary.BigEndian.AppendUint16(dst, fourDigits(fraction, i))
	}
	digits := dst[header+numericHeader:]
	for ; len(digits) > 0 && digits[0]|digits[1] == 0; weight-- {
		digits = digits[2:]
	}
	for len(digits) > 0 && digits[len(digits)-2]|digits[len(digits)-1] == 0 {
		digits = digits[:len(digits)-2]
	}

	fields := uint64(len(digits)/2)<<48 | uint64(len(fraction))
	if len(digits) > 0 {
		fields |= uint64(uint16(weight)) << 32
	}
	if negative {
		fields |= signNegative << 16
	}
	return append(binary.BigEndian.AppendUint64(dst[:start], fields), digits...)
}

// fourDigits reads the decimal digits from at on, with zeros beyond either end.
func fourDigits(text []byte, at int) (n uint16) {
	for i := at; i < at+4; i++ {
		if n *= 10; i >= 0 && i < len(text) {
			n += uint16(text[i] - '0')
		}
	}
	return n
}

func nonFiniteSign(f float64) uint64 {
	switch {
	case f > 0:
		return signPositiveInfinity
	case f < 0:
		return signNegativeInfinity
	}
	return signNaN
}
