// Package packed owns integer columns that take only the bits their values
// need, and the loops that read them.
//
// A column of n values is its least value as a varint; then, if n > 1, a byte
// that gives the width in bits, and each value's excess over the least at that
// width, little-endian.
package packed

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Padding is how many bytes of capacity must follow a column: a value is read
// with one 8-byte load, wherever it starts.
const Padding = 8

// widestShifted is the widest value that one load holds at any bit offset.
// Wider ones take all 64 bits, and so start on a byte.
const widestShifted = 57

// Column reads packed values in place. It is immutable.
type Column struct {
	data  []byte
	least int64
	width uint
	mask  uint64
}

// Zeros returns a column of any length whose values are all 0.
func Zeros() Column { return Column{data: noBits[:]} }

var noBits [Padding]byte

// Append packs values, of which there must be at least one, onto dst.
func Append(dst []byte, values []int64) []byte {
	least, greatest := Bounds(values)
	return AppendWithin(dst, values, least, greatest)
}

// AppendWithin is Append for values whose bounds are known.
func AppendWithin(dst []byte, values []int64, least, greatest int64) []byte {
	dst = binary.AppendVarint(dst, least)
	if len(values) == 1 {
		return dst
	}
	width := uint(bits.Len64(uint64(greatest - least)))
	if width > widestShifted {
		width = 64
	}
	dst = append(dst, byte(width))
	size := byteLen(len(values), width)
	dst = slices.Grow(dst, size+Padding)
	pack(dst[len(dst):len(dst)+size+Padding], values, least, width)
	return dst[:len(dst)+size]
}

func pack(dst []byte, values []int64, least int64, width uint) {
	var word uint64
	var at int
	var filled uint
	for _, v := range values {
		excess := uint64(v - least)
		word |= excess << (filled & 63)
		if filled += width; filled >= 64 {
			binary.LittleEndian.PutUint64(dst[at:at+8], word)
			at, filled = at+8, filled-64
			word = excess >> 1 >> ((width - filled - 1) & 63)
		}
	}
	binary.LittleEndian.PutUint64(dst[at:at+8], word)
}

// Open points c at the column of n values that starts src, and returns what
// follows it.
func (c *Column) Open(src []byte, n int) (rest []byte) {
	least, used := binary.Varint(src)
	c.least, c.width = least, 0
	if n > 1 {
		c.width = uint(src[used])
		used++
	}
	c.data, c.mask = src[used:cap(src)], 1<<c.width-1
	return src[used+byteLen(n, c.width):]
}

func byteLen(n int, width uint) int { return (n*int(width) + 7) / 8 }

// Bounds returns the least and the greatest of values, which must not be empty.
func Bounds(values []int64) (least, greatest int64) {
	least, greatest = values[0], values[0]
	for _, v := range values {
		least, greatest = min(least, v), max(greatest, v)
	}
	return least, greatest
}

// Least returns the least value.
func (c *Column) Least() int64 { return c.least }

// At returns the i'th value.
func (c *Column) At(i int) int64 {
	bit := uint(i) * c.width
	return c.least + int64(load(c.data, bit)&c.mask)
}

func load(data []byte, bit uint) uint64 {
	start := bit >> 3
	return binary.LittleEndian.Uint64(data[start:start+8]) >> (bit & 7)
}

// Search returns the first place in [from, to) whose value is above v, or to.
// The values there must be ascending.
func (c *Column) Search(from, to int, v int64) int {
	for from < to {
		if middle := int(uint(from+to) >> 1); c.At(middle) <= v {
			from = middle + 1
		} else {
			to = middle
		}
	}
	return from
}

// Unpack fills dst with the values from a place on, and returns it.
func (c *Column) Unpack(dst []int64, from int) []int64 {
	data, least, width, mask := c.data, c.least, c.width, c.mask
	bit, rest := uint(from)*width, dst
	// Most columns are so narrow that one load holds four values.
	for ; 4*width <= widestShifted && len(rest) >= 4; rest, bit = rest[4:], bit+4*width {
		first := load(data, bit)
		second := first >> (width & 63)
		third := second >> (width & 63)
		rest[0], rest[1] = least+int64(first&mask), least+int64(second&mask)
		rest[2], rest[3] = least+int64(third&mask), least+int64(third>>(width&63)&mask)
	}
	for i := range rest {
		rest[i] = least + int64(load(data, bit)&mask)
		bit += width
	}
	return dst
}

// Gather appends the values at the given places to dst.
func (c *Column) Gather(dst []int64, places []int32) []int64 {
	dst = slices.Grow(dst, len(places))
	out := dst[len(dst):][:len(places)]
	data, least, width, mask := c.data, c.least, c.width, c.mask
	for i, place := range places {
		out[i] = least + int64(load(data, uint(place)*width)&mask)
	}
	return dst[:len(dst)+len(places)]
}

// AddTo adds the value at places[i] to sums[slots[i]], for each i.
func (c *Column) AddTo(sums []int64, places, slots []int32) {
	slots = slots[:len(places)]
	data, least, width, mask := c.data, c.least, c.width, c.mask
	for i, place := range places {
		sums[slots[i]] += least + int64(load(data, uint(place)*width)&mask)
	}
}

// Keep filters places, in place, to those whose value is in [from, to].
func (c *Column) Keep(places []int32, from, to int64) []int32 {
	data, width, mask := c.data, c.width, c.mask
	offset, span := uint64(from-c.least), uint64(to-from)
	kept := 0
	for _, place := range places {
		places[kept] = place
		if load(data, uint(place)*width)&mask-offset <= span {
			kept++
		}
	}
	return places[:kept]
}
