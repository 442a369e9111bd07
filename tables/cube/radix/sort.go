// Package radix sorts integer keys with their payloads. The load spends much
// of its time here, and a comparison sort is several times slower.
package radix

import (
	"math/bits"
	"slices"
)

// Item is a key and what travels with it.
type Item struct{ Key, Payload int64 }

const (
	insertionLimit = 24
	// A pass takes at most widestDigit bits, unless it can take all that are left.
	widestDigit     = 11
	widestLastDigit = 17
)

// Sorter holds scratch space between sorts. It belongs to one goroutine.
type Sorter struct {
	spare []Item
	// ends is a stack of each open pass's bucket ends.
	ends []int32
}

// Sort orders items by key, and keeps the order of equal keys.
func (s *Sorter) Sort(items []Item) {
	if len(items) <= insertionLimit {
		insertionSort(items)
		return
	}
	least, greatest, sorted := survey(items)
	if sorted {
		return
	}
	// Split by the top digit of the keys' range, then sort each bucket likewise.
	rangeBits := bits.Len64(uint64(greatest - least))
	digitBits, lenBits := rangeBits, bits.Len(uint(len(items)))
	if rangeBits > min(widestLastDigit, lenBits+1) {
		digitBits = min(widestDigit, lenBits-1)
	}
	shift := uint(rangeBits-digitBits) & 63

	base, buckets := len(s.ends), 1<<digitBits
	s.ends = append(s.ends, make([]int32, buckets)...)
	s.scatter(items, s.ends[base:], least, shift)
	if shift > 0 {
		start := int32(0)
		for _, end := range s.ends[base : base+buckets] {
			if end-start > 1 {
				s.Sort(items[start:end])
			}
			start = end
		}
	}
	s.ends = s.ends[:base]
}

// scatter orders items by one digit, and leaves each bucket's end in ends.
func (s *Sorter) scatter(items []Item, ends []int32, least int64, shift uint) {
	for _, item := range items {
		ends[uint64(item.Key-least)>>shift]++
	}
	start := int32(0)
	for digit, size := range ends {
		ends[digit] = start
		start += size
	}
	s.spare = slices.Grow(s.spare[:0], len(items))
	spare := s.spare[:len(items)]
	for _, item := range items {
		place := &ends[uint64(item.Key-least)>>shift]
		spare[*place] = item
		*place++
	}
	copy(items, spare)
}

func survey(items []Item) (least, greatest int64, sorted bool) {
	least, greatest = items[0].Key, items[0].Key
	var descents int64
	for _, item := range items {
		greatest = max(greatest, item.Key)
		least = min(least, item.Key)
		descents |= greatest ^ item.Key
	}
	return least, greatest, descents == 0
}

func insertionSort(items []Item) {
	for i := 1; i < len(items); i++ {
		item, j := items[i], i
		for ; j > 0 && items[j-1].Key > item.Key; j-- {
			items[j] = items[j-1]
		}
		items[j] = item
	}
}
