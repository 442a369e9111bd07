// Package tally owns value-count lists: the state behind min, max, the
// percentiles, mode and DISTINCT. A count may be negative, so that a list can
// also be a change to another, and lists merge by adding their counts.
//
// An encoded list is a uvarint header (the number of entries, then the flags),
// a trimmed list's gap as two varints, a packed column of the values, ascending, and
// unless every count is 1 a packed column of running totals of count-1. Both
// columns can be searched in place, so a percentile reads only a few entries.
package tally

import (
	"encoding/binary"

	"straum/tables/cube/packed"
)

const (
	unitFlag   = 1 << iota // every count is 1
	signedFlag             // some count is negative
	gapFlag                // the list is trimmed
	flagBits   = iota

	// loneHeader is that of the most common list: one value, once.
	loneHeader = 1<<flagBits | unitFlag
)

// Encoded is a list's bytes, with packed.Padding of capacity after them. The
// empty list has none.
type Encoded []byte

// List reads an encoded list in place.
type List struct {
	values packed.Column
	extras packed.Column
	len    int
	flags  uint64
	gap    gap
}

// Open points l at an encoded list.
func (l *List) Open(src Encoded) {
	header, used := binary.Uvarint(src)
	l.len, l.flags = int(header>>flagBits), header&(1<<flagBits-1)
	if l.gap = noGap; l.len == 0 {
		return
	}
	if l.Trimmed() {
		low, lowBytes := binary.Varint(src[used:])
		high, highBytes := binary.Varint(src[used+lowBytes:])
		l.gap, used = gap{low, high}, used+lowBytes+highBytes
	}
	rest := l.values.Open(src[used:], l.len)
	if l.flags&unitFlag == 0 {
		l.extras.Open(rest, l.len)
	} else {
		l.extras = packed.Zeros()
	}
}

// Len returns the number of distinct values.
func (l *List) Len() int { return l.len }

// Value returns the i'th least value.
func (l *List) Value(i int) int64 { return l.values.At(i) }

// Count returns the count of the i'th least value.
func (l *List) Count(i int) int64 { return l.before(i+1) - l.before(i) }

// before returns the sum of the counts of the first i values.
func (l *List) before(i int) int64 {
	if i == 0 {
		return 0
	}
	return int64(i) + l.extras.At(i-1)
}

// countOf returns the count of value, which is 0 if it is absent.
func (l *List) countOf(value int64) int64 {
	if i := l.values.Search(0, l.len, value) - 1; i >= 0 && l.Value(i) == value {
		return l.Count(i)
	}
	return 0
}

func (l *List) signed() bool { return l.flags&signedFlag != 0 }

// encodedLen returns the number of entries of a list without opening it.
func encodedLen(src Encoded) int {
	header, _ := binary.Uvarint(src)
	return int(header >> flagBits)
}
