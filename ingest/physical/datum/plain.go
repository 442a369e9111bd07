package datum

import (
	"straum/ingest/physical/heap"
	"straum/tables/expr"
)

// DecodePlain fills dst with those values of a column that cost less than a call does: integers,
// and numerics of few digits. It goes from row i on, and returns the first that has another, or none.
func (d *Decoder) DecodePlain(dst expr.Column, sheet *heap.Sheet, fields []heap.Field, i int) int {
	switch {
	case d.integerSize > 0:
		return decodeIntegers(dst, sheet, fields, i, d.integerSize)
	case d.numeric:
		return decodeShortNumerics(dst, sheet, fields, i)
	}
	return i
}

func decodeIntegers(dst expr.Column, sheet *heap.Sheet, fields []heap.Field, i, size int) int {
	unused := uint(64-8*size) & 63
	for ; uint(i) < uint(len(fields)) && !fields[i].IsNull(); i++ {
		dst.At(i).SetInt(int64(sheet.Word(fields[i].Start)) << unused >> unused)
	}
	return i
}

// decodeShortNumerics takes those of the short form that have up to three digits. Their number
// differs from row to row, so nothing here branches on it.
func decodeShortNumerics(dst expr.Column, sheet *heap.Sheet, fields []heap.Field, i int) int {
	for ; uint(i) < uint(len(fields)) && !fields[i].IsNull(); i++ {
		at := fields[i].Start
		size, word := &shortSizes[sheet[at]], sheet.Word(at+1)
		head := uint16(word)
		place := shortPlaces[head]
		if size.lowestPlace == 0 || place < size.lowestPlace {
			break
		}
		digits, worth := word>>16&size.digits, &digitWorths[place%places]
		coefficient := int64((digits&0xFFFF*worth[0] + digits>>16&0xFFFF*worth[1] + digits>>32*worth[2]) / 1000)
		_, sign, scale := shortHeader(head)
		if sign != 0 {
			coefficient = -coefficient
		}
		dst.At(i).SetScaled(coefficient, int32(scale))
	}
	return i
}

// A digit's place is 1 if it counts thousandths of the coefficient's unit, and one more for each
// power of ten above. So many places keep the sum within 64 bits.
const places = 16

// shortPlaces has the first digit's place for each header, or 0 if it has none or is of another form.
var shortPlaces = func() (byHeader [1 << 16]uint8) {
	for head := uint16(short); head&special == short; head++ {
		weight, _, scale := shortHeader(head)
		if place := 4*int(int16(weight)) + int(scale) + 4; place > 0 && place < places {
			byHeader[head] = uint8(place)
		}
	}
	return byHeader
}()

// digitWorths has, by the place of the first of three digits, what each is worth in thousandths.
var digitWorths = func() (byPlace [places][3]uint64) {
	for place, worth := 1, uint64(1); place < places; place, worth = place+1, 10*worth {
		byPlace[place] = [3]uint64{worth, worth / 1e4, worth / 1e8}
	}
	return byPlace
}()

// shortSizes is by the first byte of a value, which for these is its size. It has a mask for the
// digits, and the lowest place of the first at which the last has one too. Other sizes have 0.
var shortSizes = [256]struct {
	digits      uint64
	lowestPlace uint8
}{3<<1 | 1: {0, 1}, 5<<1 | 1: {1<<16 - 1, 1}, 7<<1 | 1: {1<<32 - 1, 5}, 9<<1 | 1: {1<<48 - 1, 9}}
