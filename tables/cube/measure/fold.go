package measure

import (
	"math"
	"math/big"
	"math/bits"

	"straum/tables/cube/cells"
	"straum/tables/cube/dict"
	"straum/tables/expr"
)

// Folder turns one input's values into the amounts of a batch's cells. It
// belongs to the batch's goroutine.
type Folder struct {
	needs      Needs
	kind       expr.Kind
	fixedScale bool
	coding     coding
	dictionary *dict.Dictionary

	batch               *cells.Batch
	first               cells.ID
	values, codes, rare *cells.BatchList
	// lanes has the amounts of the lanes in opened, which are those that this Fold has used.
	lanes  [][]int64
	opened []lane
	// rest has the rows that need more than one addition.
	rest [expr.BlockRows]int32
}

// NewFolder returns a Folder for an input of type t.
func NewFolder(batch *cells.Batch, input int, t expr.Type, needs Needs, d *dict.Dictionary) Folder {
	first := firstID(input)
	return Folder{
		needs: needs, kind: t.Kind, fixedScale: t.Kind != expr.Numeric || t.Precision > 0,
		coding: codingOf(t), dictionary: d,
		batch: batch, first: first,
		values: batch.List(first | valuesList), codes: batch.List(first | codesList), rare: batch.List(first | rareList),
	}
}

// Fold adds the amounts of each row's value, times sign, to the row's cell of the batch.
func (f *Folder) Fold(cells []int32, values expr.Column, sign int64) {
	if f.needs&NeedValues != 0 {
		f.list(cells, values, sign)
	}
	for _, row := range f.sumDigits(cells, values, sign) {
		cell, v := int(cells[row]), values.At(int(row))
		if v.IsNull() {
			f.lane(laneOf(skippedPart, 0))[cell] += sign
		} else if !f.sum(cell, v, sign) {
			f.rare.Add(cell, f.dictionary.Code(*v), sign)
		}
	}
	for _, l := range f.opened {
		f.lanes[l] = nil
	}
	f.opened = f.opened[:0]
}

func (f *Folder) list(cells []int32, values expr.Column, sign int64) {
	whole := f.coding == byInt || f.coding == byCoefficient
	for row, cell := range cells {
		v := values.At(row)
		n, _, ok := v.Scaled()
		if !ok || !whole {
			if v.IsNull() {
				continue
			}
			n, ok = f.coding.encode(*v)
		}
		if ok {
			f.values.Add(int(cell), n, sign)
		} else {
			f.codes.Add(int(cell), f.dictionary.Code(*v), sign)
		}
	}
}

// sumDigits sums the values that are one digit at the scale of the first, as most are.
// It returns the rows that are left: the nulls, and the other values if they are summed.
func (f *Folder) sumDigits(cells []int32, values expr.Column, sign int64) []int32 {
	rest, left := f.rest[:len(cells)], 0
	if f.needs&NeedSum == 0 {
		for row := range cells {
			if rest[left] = int32(row); values.At(row).IsNull() {
				left++
			}
		}
		return rest[:left]
	}
	scale, small := firstScale(values, len(cells))
	if !small || f.needs&NeedSquares != 0 {
		return places(rest)
	}
	sums, counts := f.lane(laneOf(sumPart, scale)), []int64(nil)
	if !f.fixedScale {
		counts = f.lane(laneOf(scalePart, scale))
	}
	for row, cell := range cells {
		if n, own, small := values.At(row).Scaled(); small && own == scale && uint64(n+digitMask) <= 2*digitMask {
			if sums[cell] += n * sign; counts != nil {
				counts[cell] += sign
			}
		} else {
			rest[left] = int32(row)
			left++
		}
	}
	return rest[:left]
}

// firstScale returns the scale of the first value that is not null, if lanes can hold it.
func firstScale(values expr.Column, rows int) (scale int32, ok bool) {
	for row := range rows {
		if v := values.At(row); !v.IsNull() {
			_, scale, ok = v.Scaled()
			return scale, ok && scale < scaleLimit
		}
	}
	return 0, false
}

func places(dst []int32) []int32 { return cells.Places(dst[:0], 0, len(dst)) }

// sum reports whether v fits the lanes.
func (f *Folder) sum(cell int, v *expr.Value, sign int64) bool {
	coefficient, scale, small := v.Scaled()
	switch {
	case small && scale < scaleLimit:
		f.countScale(cell, scale, sign)
		f.sumShifted(cell, coefficient, scale, 0, sign)
		return true
	case f.kind.IsFloat():
		return f.sumFloat(cell, v.Float(), sign)
	case f.kind == expr.Interval:
		if isInfinite(*v) {
			return false
		}
		// An interval's three fields take the places of three scales.
		months, days, micros := v.Interval()
		for field, n := range [...]int64{int64(months), int64(days), micros} {
			f.sumShifted(cell, n, int32(field), 0, sign)
		}
		return true
	default:
		_, nonFinite := v.NonFinite()
		return !nonFinite && f.sumBig(cell, *v, sign)
	}
}

func (f *Folder) countScale(cell int, scale int32, sign int64) {
	if !f.fixedScale {
		f.lane(laneOf(scalePart, scale))[cell] += sign
	}
}

func (f *Folder) sumFloat(cell int, x float64, sign int64) bool {
	if x == 0 {
		return true
	}
	const fractionBits, bias = 52, 1023
	word := math.Float64bits(x)
	exponent := int(word>>fractionBits&0x7FF) - bias
	shift := exponent - fractionBits - floatFloor
	// The exponents of NaN and the infinities are out of range too.
	if shift < 0 || exponent >= -floatFloor {
		return false
	}
	mantissa := int64(word&(1<<fractionBits-1) | 1<<fractionBits)
	if x < 0 {
		mantissa = -mantissa
	}
	f.sumShifted(cell, mantissa, 0, uint(shift), sign)
	return true
}

// sumShifted adds n * 2^shift, and its square if that is needed.
func (f *Folder) sumShifted(cell int, n int64, scale int32, shift uint, sign int64) {
	magnitude, direction := uint64(n), sign
	if n < 0 {
		magnitude, direction = -magnitude, -sign
	}
	// A float's 53 bits take three digits at any shift, as do an integer's 64 at none.
	l, low := laneOf(sumPart, scale)+lane(shift/digitBits), shift%digitBits
	high := magnitude >> ((digitBits - low) & 63)
	f.lane(l)[cell] += direction * int64(magnitude<<(low&63)&digitMask)
	f.lane(l + 1)[cell] += direction * int64(high&digitMask)
	f.lane(l + 2)[cell] += direction * int64(high>>digitBits)
	if f.needs&NeedSquares != 0 {
		high, low := bits.Mul64(magnitude, magnitude)
		f.spread(laneOf(squarePart, scale), cell, high, low, 2*shift, sign)
	}
}

// spread writes the digits of a 128-bit number times 2^shift, from lane l on.
func (f *Folder) spread(l lane, cell int, high, low uint64, shift uint, sign int64) {
	l += lane(shift / digitBits)
	shift %= digitBits
	f.lane(l)[cell] += sign * int64(low<<shift&digitMask)
	taken := digitBits - shift
	high, low = high>>(taken&63), low>>(taken&63)|high<<((64-taken)&63)
	for ; high|low != 0; high, low = high>>digitBits, low>>digitBits|high<<(64-digitBits) {
		l++
		f.lane(l)[cell] += sign * int64(low&digitMask)
	}
}

func (f *Folder) sumBig(cell int, v expr.Value, sign int64) bool {
	decimal := v.Decimal()
	coefficient, scale := decimal.Coefficient(), -decimal.Exponent()
	if scale >= scaleLimit || coefficient.BitLen() > valueDigits*digitBits {
		return false
	}
	f.countScale(cell, scale, sign)
	if f.needs&NeedSquares != 0 {
		f.spreadBig(laneOf(squarePart, scale), cell, new(big.Int).Mul(coefficient, coefficient), sign)
	}
	f.spreadBig(laneOf(sumPart, scale), cell, coefficient, sign)
	return true
}

// spreadBig writes the digits of n from lane l on, and uses n up.
func (f *Folder) spreadBig(l lane, cell int, n *big.Int, sign int64) {
	sign *= int64(n.Sign())
	for n.Abs(n); n.Sign() != 0; l++ {
		f.lane(l)[cell] += sign * int64(n.Bits()[0]&digitMask)
		n.Rsh(n, digitBits)
	}
}

// lane returns each cell's amount in a lane.
func (f *Folder) lane(l lane) []int64 {
	if int(l) >= len(f.lanes) || f.lanes[l] == nil {
		f.open(l)
	}
	return f.lanes[l]
}

func (f *Folder) open(l lane) {
	f.lanes = append(f.lanes, make([][]int64, max(0, int(l)+1-len(f.lanes)))...)
	f.lanes[l], f.opened = f.batch.Amounts(f.first|cells.ID(l)), append(f.opened, l)
}
