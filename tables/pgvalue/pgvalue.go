// Package pgvalue owns the OIDs of PostgreSQL's types and the binary format of
// their values, which COPY, pgoutput and the wire protocol share.
package pgvalue

import (
	"encoding/binary"
	"math"
	"unsafe"

	"straum/tables/expr"
)

// Decoder decodes one value that is not null, and reports whether it is well
// formed. Text in the result is src itself, so it is valid only while src is.
type Decoder func(src []byte) (expr.Value, bool)

// For returns the Decoder of a kind. That of Unknown, a column which is only
// tested for null, gives true for any bytes.
func For(kind expr.Kind) Decoder {
	switch kind {
	case expr.Bool:
		return decodeBool
	case expr.Int2:
		return decodeInt2
	case expr.Int4:
		return decodeInt4
	case expr.Int8, expr.Timestamp, expr.TimestampTZ:
		return decodeInt8
	case expr.Numeric:
		return decodeNumeric
	case expr.Float4:
		return decodeFloat4
	case expr.Float8:
		return decodeFloat8
	case expr.Date:
		return decodeDate
	case expr.Interval:
		return decodeInterval
	case expr.UUID:
		return decodeUUID
	case expr.JSONB:
		return decodeJSONB
	case expr.Text, expr.Varchar, expr.Char, expr.JSON, expr.Enum:
		return decodeText
	default:
		return decodePresence
	}
}

func decodePresence([]byte) (expr.Value, bool) { return expr.NewBool(true), true }

func decodeBool(src []byte) (expr.Value, bool) {
	if len(src) != 1 {
		return expr.Value{}, false
	}
	return expr.NewBool(src[0] != 0), true
}

func decodeInt2(src []byte) (expr.Value, bool) {
	if len(src) != 2 {
		return expr.Value{}, false
	}
	return expr.NewInt(int64(int16(binary.BigEndian.Uint16(src)))), true
}

func decodeInt4(src []byte) (expr.Value, bool) {
	if len(src) != 4 {
		return expr.Value{}, false
	}
	return expr.NewInt(int64(int32(binary.BigEndian.Uint32(src)))), true
}

func decodeInt8(src []byte) (expr.Value, bool) {
	if len(src) != 8 {
		return expr.Value{}, false
	}
	return expr.NewInt(int64(binary.BigEndian.Uint64(src))), true
}

func decodeFloat4(src []byte) (expr.Value, bool) {
	bits, ok := decodeInt4(src)
	return expr.NewFloat(float64(math.Float32frombits(uint32(bits.Int())))), ok
}

func decodeFloat8(src []byte) (expr.Value, bool) {
	bits, ok := decodeInt8(src)
	return expr.NewFloat(math.Float64frombits(uint64(bits.Int()))), ok
}

func decodeDate(src []byte) (expr.Value, bool) {
	days, ok := decodeInt4(src)
	switch days.Int() {
	case math.MinInt32:
		days = expr.NewInt(expr.NegativeInfinity)
	case math.MaxInt32:
		days = expr.NewInt(expr.PositiveInfinity)
	}
	return days, ok
}

func decodeInterval(src []byte) (expr.Value, bool) {
	if len(src) != 16 {
		return expr.Value{}, false
	}
	micros, days, months := binary.BigEndian.Uint64(src), binary.BigEndian.Uint32(src[8:]), binary.BigEndian.Uint32(src[12:])
	return expr.NewInterval(int32(months), int32(days), int64(micros)), true
}

func decodeText(src []byte) (expr.Value, bool) {
	return expr.NewString(unsafe.String(unsafe.SliceData(src), len(src))), true
}

func decodeUUID(src []byte) (expr.Value, bool) {
	if len(src) != 16 {
		return expr.Value{}, false
	}
	return decodeText(src)
}

const jsonbVersion = 1

func decodeJSONB(src []byte) (expr.Value, bool) {
	if len(src) == 0 || src[0] != jsonbVersion {
		return expr.Value{}, false
	}
	return decodeText(src[1:])
}
