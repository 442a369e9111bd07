package tally

import (
	"encoding/binary"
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
)

// Merger adds up entries and lists into one list. It belongs to one goroutine.
type Merger struct {
	// entries hold a value as their key and its count as their payload.
	entries []radix.Item
	sorter  radix.Sorter
	// histogram and occupied are all zero between merges.
	histogram []int64
	occupied  []uint64

	values, counts []int64
}

// Add adds count to value's.
func (m *Merger) Add(value, count int64) {
	m.entries = append(m.entries, radix.Item{Key: value, Payload: count})
}

// AddList adds each count of src, times sign.
func (m *Merger) AddList(src Encoded, sign int64) {
	var list List
	list.Open(src)
	start := len(m.entries)
	m.entries = slices.Grow(m.entries, list.len)[:start+list.len]
	added := m.entries[start:]
	if list.flags&unitFlag != 0 {
		for i := range added {
			added[i] = radix.Item{Key: list.values.At(i), Payload: sign}
		}
		return
	}
	previous := int64(0)
	for i := range added {
		extra := list.extras.At(i)
		added[i] = radix.Item{Key: list.values.At(i), Payload: sign * (extra - previous + 1)}
		previous = extra
	}
}

// Append encodes the sum of what was added onto dst, without the values whose
// counts cancel, and empties the Merger.
func (m *Merger) Append(dst []byte) []byte {
	if len(m.entries) == 0 {
		return dst
	}
	m.net()
	if len(m.values) == 0 {
		return dst
	}
	flags, extra := uint64(unitFlag), int64(0)
	for i, count := range m.counts {
		if count != 1 {
			flags &^= unitFlag
		}
		if count < 0 {
			flags |= signedFlag
		}
		extra += count - 1
		m.counts[i] = extra
	}
	dst = binary.AppendUvarint(dst, uint64(len(m.values))<<flagBits|flags)
	dst = packed.Append(dst, m.values)
	if flags&unitFlag == 0 {
		dst = packed.Append(dst, m.counts)
	}
	return slices.Grow(dst, packed.Padding)
}

// net turns entries into ascending values and their counts.
func (m *Merger) net() {
	m.values, m.counts = m.values[:0], m.counts[:0]
	least, greatest := m.entries[0].Key, m.entries[0].Key
	for _, entry := range m.entries {
		least, greatest = min(least, entry.Key), max(greatest, entry.Key)
	}
	if span := uint64(greatest - least); span < min(widestHistogram, uint64(len(m.entries)-1)*sparsestHistogram) {
		m.netByCounting(least, int(span)+1)
	} else {
		m.netBySorting()
	}
	m.entries = m.entries[:0]
}

func (m *Merger) netByCounting(least int64, span int) {
	if len(m.histogram) < span {
		size := max(64, 1<<bits.Len(uint(span-1)))
		m.histogram, m.occupied = make([]int64, size), make([]uint64, size/64)
	}
	histogram, occupied := m.histogram, m.occupied[:(span+63)/64]
	for _, entry := range m.entries {
		place := uint64(entry.Key - least)
		histogram[place] += entry.Payload
		occupied[place/64] |= 1 << (place % 64)
	}
	for i, word := range occupied {
		for ; word != 0; word &= word - 1 {
			place := i*64 + bits.TrailingZeros64(word)
			m.keep(least+int64(place), histogram[place])
			histogram[place] = 0
		}
	}
	clear(occupied)
}

func (m *Merger) netBySorting() {
	m.sorter.Sort(m.entries)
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
