package tally

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"straum/tables/cube/packed"
	"straum/tables/cube/radix"
)

const (
	// widestHistogram keeps a histogram within the processor's cache.
	widestHistogram = 1 << 17
	// sparsestHistogram is the widest range per entry at which counting into a
	// histogram still beats sorting.
	sparsestHistogram = 256
	// pieceLen is how many entries of a list are unpacked at once.
	pieceLen = 256
)

// Merger adds up entries and lists into one list. It belongs to one goroutine.
type Merger struct {
	// entries hold a value as their key and its count as their payload.
	entries []radix.Item
	lists   []signedList
	sorter  radix.Sorter
	// histogram and occupied are all zero between merges.
	histogram []int64
	occupied  []uint64
	words     []int32

	values, counts []int64
}

type signedList struct {
	List
	sign int64
}

// Add adds count to value's.
func (m *Merger) Add(value, count int64) {
	m.entries = append(m.entries, radix.Item{Key: value, Payload: count})
}

// AddAll adds entries whose keys are values, and whose payloads are counts.
func (m *Merger) AddAll(entries []radix.Item) { m.entries = append(m.entries, entries...) }

// AddList adds each count of src, times sign. src must stay unchanged until Append.
func (m *Merger) AddList(src Encoded, sign int64) {
	if len(src) == 0 {
		return
	}
	if src[0] == loneHeader {
		value, _ := binary.Varint(src[1:])
		m.Add(value, sign)
		return
	}
	m.lists = slices.Grow(m.lists, 1)[:len(m.lists)+1]
	added := &m.lists[len(m.lists)-1]
	added.Open(src)
	added.sign = sign
}

// Reset forgets what was added.
func (m *Merger) Reset() {
	clear(m.lists)
	m.entries, m.lists = m.entries[:0], m.lists[:0]
}

// Append encodes the sum of what was added onto dst, without the values whose
// counts cancel, and empties the Merger.
func (m *Merger) Append(dst []byte) []byte { return m.encode(dst, false) }

// AppendTrimmed is Append for a list of which only the extremes are wanted.
func (m *Merger) AppendTrimmed(dst []byte) []byte { return m.encode(dst, true) }

func (m *Merger) encode(dst []byte, trim bool) []byte {
	if len(m.entries)+len(m.lists) == 0 {
		return dst
	}
	if len(m.entries) == 1 && len(m.lists) == 0 && m.entries[0].Payload == 1 {
		dst, m.entries = binary.AppendVarint(append(dst, loneHeader), m.entries[0].Key), m.entries[:0]
		return slices.Grow(dst, packed.Padding)
	}
	unknown := m.net()
	if n := len(m.values); trim && n > 2*keptExtremes+1 {
		unknown = unknown.join(gap{m.values[keptExtremes-1], m.values[n-keptExtremes]})
	}
	if unknown != noGap {
		unknown = m.closeGap(unknown)
	}
	if len(m.values) == 0 {
		return dst
	}
	flags, least, greatest := totalExtras(m.counts)
	if header := uint64(len(m.values))<<flagBits | flags; unknown == noGap {
		dst = binary.AppendUvarint(dst, header)
	} else {
		dst = binary.AppendVarint(binary.AppendVarint(binary.AppendUvarint(dst, header|gapFlag), unknown.low), unknown.high)
	}
	dst = packed.AppendWithin(dst, m.values, m.values[0], m.values[len(m.values)-1])
	if flags&unitFlag == 0 {
		dst = packed.AppendWithin(dst, m.counts, least, greatest)
	}
	return slices.Grow(dst, packed.Padding)
}

// totalExtras replaces counts by the running totals of count-1, and returns the list's flags and their bounds.
func totalExtras(counts []int64) (flags uint64, least, greatest int64) {
	var total, extras int64
	for i, count := range counts {
		total, extras = total+count-1, extras|(count-1)
		counts[i] = total
	}
	switch {
	case extras == 0:
		return unitFlag, 0, 0
	case extras > 0:
		return 0, counts[0], total
	}
	least, greatest = packed.Bounds(counts)
	return signedFlag, least, greatest
}

// net turns what was added into ascending values and their counts, and returns
// what the lists' gaps span.
func (m *Merger) net() (unknown gap) {
	unknown = noGap
	least, greatest, n := int64(math.MaxInt64), int64(math.MinInt64), len(m.entries)
	for _, entry := range m.entries {
		least, greatest = min(least, entry.Key), max(greatest, entry.Key)
	}
	for i := range m.lists {
		list := &m.lists[i]
		least, greatest, n = min(least, list.Value(0)), max(greatest, list.Value(list.len-1)), n+list.len
		unknown = unknown.join(list.gap)
	}
	if span := uint64(greatest - least); span < min(widestHistogram, uint64(n-1)*sparsestHistogram) {
		m.netByCounting(least, int(span)+1, n)
	} else {
		m.netBySorting(n)
	}
	m.Reset()
	return unknown
}

func (m *Merger) netByCounting(least int64, span, entries int) {
	if len(m.histogram) < span {
		size := max(64, 1<<bits.Len(uint(span-1)))
		m.histogram, m.occupied = make([]int64, size), make([]uint64, size/64)
	}
	histogram, occupied := m.histogram, m.occupied[:(span+63)/64]
	for _, entry := range m.entries {
		count(histogram, occupied, entry.Key-least, entry.Payload)
	}
	m.eachPiece(func(values, counts []int64) {
		for i, n := range counts[:len(values)] {
			count(histogram, occupied, values[i]-least, n)
		}
	})
	m.takeHistogram(occupied, least, min(entries, span))
}

// eachPiece gives f the entries of the lists, some at a time.
func (m *Merger) eachPiece(f func(values, counts []int64)) {
	for i := range m.lists {
		l, before := &m.lists[i], int64(0)
		for from := 0; from < l.len; from += pieceLen {
			n := min(pieceLen, l.len-from)
			m.values, m.counts = resized(m.values, n), resized(m.counts, n)
			values, counts := l.values.Unpack(m.values, from), l.extras.Unpack(m.counts, from)
			for i, extra := range counts {
				counts[i], before = l.sign*(extra-before+1), extra
			}
			f(values, counts)
		}
	}
}

// takeHistogram moves its entries, which are at most so many, to values and counts. It does
// not branch on which words are occupied or which counts cancel, as neither can be guessed.
func (m *Merger) takeHistogram(occupied []uint64, least int64, most int) {
	words, n := resized(m.words, len(occupied)), 0
	for i, word := range occupied {
		if words[n] = int32(i); word != 0 {
			n++
		}
	}
	histogram, values, counts, kept := m.histogram, resized(m.values, most), resized(m.counts, most), 0
	for _, i := range words[:n] {
		for word := occupied[i]; word != 0; word &= word - 1 {
			place := int(i)*64 + bits.TrailingZeros64(word)
			count := histogram[place]
			if values[kept], counts[kept], histogram[place] = least+int64(place), count, 0; count != 0 {
				kept++
			}
		}
		occupied[i] = 0
	}
	m.words, m.values, m.counts = words, values[:kept], counts[:kept]
}

func resized[T int32 | int64](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func count(histogram []int64, occupied []uint64, place, n int64) {
	histogram[place] += n
	occupied[place>>6] |= 1 << (place & 63)
}

func (m *Merger) netBySorting(entries int) {
	m.entries = slices.Grow(m.entries, entries-len(m.entries))
	m.eachPiece(func(values, counts []int64) {
		for i, n := range counts[:len(values)] {
			m.Add(values[i], n)
		}
	})
	m.sorter.Sort(m.entries)
	m.values, m.counts = m.values[:0], m.counts[:0]
	value, count := m.entries[0].Key, int64(0)
	for _, entry := range m.entries {
		if entry.Key != value {
			m.keep(value, count)
			value, count = entry.Key, 0
		}
		count += entry.Payload
	}
	m.keep(value, count)
}

func (m *Merger) keep(value, count int64) {
	if count != 0 {
		m.values, m.counts = append(m.values, value), append(m.counts, count)
	}
}
