package pgvalue

import (
	"encoding/binary"
	"math"
	"slices"

	"straum/tables/expr"
)

// An array is 32-bit words (the number of dimensions, whether an element is null,
// the elements' type, and each dimension's length and first index), and then each
// element after its length.
const (
	arrayHeader     = 12
	dimensionHeader = 8
	nullLength      = math.MaxUint32
)

func appendArray(dst []byte, kind expr.Kind, elements []expr.Value) []byte {
	order := binary.BigEndian
	dst = order.AppendUint32(dst, uint32(min(len(elements), 1)))
	dst = order.AppendUint32(dst, uint32(expr.NewBool(slices.ContainsFunc(elements, expr.Value.IsNull)).Int()))
	dst = order.AppendUint32(dst, BuiltinOf(kind).OID)
	if len(elements) > 0 {
		dst = order.AppendUint32(order.AppendUint32(dst, uint32(len(elements))), 1)
	}
	for _, element := range elements {
		at := len(dst)
		if dst = order.AppendUint32(dst, nullLength); !element.IsNull() {
			dst = appendScalar(dst, kind, element)
			order.PutUint32(dst[at:], uint32(len(dst)-at-4))
		}
	}
	return dst
}

// Decode is the Decoder of any type. An array must have one dimension that starts at 1, or none.
func Decode(t expr.Type, src []byte) (expr.Value, bool) {
	if !t.Array {
		return For(t.Kind)(src)
	}
	order := binary.BigEndian
	if len(src) < arrayHeader || order.Uint32(src[8:]) != BuiltinOf(t.Kind).OID {
		return expr.Value{}, false
	}
	dimensions, src := order.Uint32(src), src[arrayHeader:]
	if dimensions == 0 {
		return expr.NewArray(nil), len(src) == 0
	}
	if dimensions != 1 || len(src) < dimensionHeader || order.Uint32(src[4:]) != 1 {
		return expr.Value{}, false
	}
	elements, ok := decodeElements(For(t.Kind), src[dimensionHeader:])
	return expr.NewArray(elements), ok && len(elements) == int(order.Uint32(src))
}

// mostGrowth bounds the digits of an array's numerics, of which ten bytes can stand for 131,072.
const mostGrowth = 1 << 20

func decodeElements(decode Decoder, src []byte) (elements []expr.Value, ok bool) {
	for room := len(src) + mostGrowth; len(src) >= 4 && room >= 0; {
		var element expr.Value
		length := binary.BigEndian.Uint32(src)
		if src = src[4:]; length != nullLength {
			if int64(length) > int64(len(src)) {
				return nil, false
			}
			if element, ok = decode(src[:length]); !ok {
				return nil, false
			}
			src = src[length:]
		}
		_, scale, _ := element.Scaled()
		elements, room = append(elements, element), room-len(element.Str())-max(int(scale), 0)
	}
	return elements, len(src) == 0
}
