package format

import (
	"math"
	"strconv"
	"time"

	"straum/tables/expr"
)

// appendValue appends the text of v that all formats share, with no quotes and
// no escapes.
func appendValue(dst []byte, t *expr.Type, v expr.Value) []byte {
	switch coefficient, scale, small := v.Scaled(); {
	case small && t.Kind.IsNumber():
		return expr.AppendScaled(dst, coefficient, scale)
	case v.IsNull():
		return append(dst, "null"...)
	case t.Array:
		return appendArray(dst, *t, v.Elements())
	case t.Kind == expr.Bool:
		return strconv.AppendBool(dst, v.Bool())
	case (t.Kind == expr.Timestamp || t.Kind == expr.TimestampTZ) && v.Int() != expr.NegativeInfinity && v.Int() != expr.PositiveInfinity:
		return v.Time().AppendFormat(dst, time.RFC3339Nano)
	default:
		return t.AppendText(dst, v, time.UTC)
	}
}

func appendArray(dst []byte, t expr.Type, elements []expr.Value) []byte {
	t.Array = false
	var text []byte
	dst = append(dst, '[')
	for i, element := range elements {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = appendJSONValue(dst, &text, &t, element)
	}
	return append(dst, ']')
}

func isNumber(t *expr.Type) bool { return !t.Array && t.Kind.IsNumber() }

// isFinite reports whether a number is neither NaN nor an infinity.
func isFinite(t *expr.Type, v expr.Value) bool {
	if t.Kind.IsFloat() {
		return !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0)
	}
	_, nonFinite := v.NonFinite()
	return !nonFinite
}

// appendAsOf appends t in api.TimeLayout. It goes by way of RFC 3339, which
// package time formats without reading the layout.
func appendAsOf(dst []byte, t time.Time) []byte {
	const leadingOne = 1_000_000 // keeps the zeros in front of the microseconds
	dst = t.UTC().AppendFormat(dst, time.RFC3339)
	point := len(dst) - len("Z")
	dst = strconv.AppendInt(dst[:point], int64(leadingOne+t.Nanosecond()/int(time.Microsecond)), 10)
	dst[point] = '.'
	return append(dst, 'Z')
}

// appendCount appends "1 row" or "4 rows".
func appendCount(dst []byte, n int64, noun string) []byte {
	dst = append(append(strconv.AppendInt(dst, n, 10), ' '), noun...)
	if n != 1 {
		dst = append(dst, 's')
	}
	return dst
}
