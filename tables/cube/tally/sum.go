package tally

import (
	"math"
	"sort"
)

const (
	// shortList is the length under which a list is cheaper to merge than to search.
	shortList = 48
	// searchCost is about how many entries can be merged in the time of one search.
	searchCost = 16
	// mergeCost is about how many entries can be marked as seen in the time that one is merged.
	mergeCost = 8
	// bytesPerMergedEntry is the scratch space that merging takes.
	bytesPerMergedEntry = 56
)

// Sum answers questions about the sum of several lists, merging them only
// where it has to. The sum must have no negative count, and all but Merged and
// Distinct need it not to be empty. A Sum belongs to one goroutine.
type Sum struct {
	parts   []Encoded
	windows []window
	merger  Merger
	merged  []byte
	// seen is a bitmap or a hash table of values.
	seen  []uint64
	piece [pieceLen]int64

	budget Budget
	// reserved is the most bytes that the budget has allowed.
	reserved int
}

// Budget is told the bytes that are about to be taken, and may refuse them.
type Budget interface{ Reserve(bytes int) error }

// window is the part of a list in which a search goes on.
type window struct {
	List
	from, to, cut int
}

// Reset empties the sum.
func (s *Sum) Reset() {
	clear(s.parts)
	clear(s.windows)
	// A merge that its budget refused has left lists behind.
	s.merger.Reset()
	s.parts, s.windows = s.parts[:0], s.windows[:0]
}

// Limit has merges take their scratch space from a budget.
func (s *Sum) Limit(b Budget) { s.budget, s.reserved = b, 0 }

// Empty reports whether no list has been added.
func (s *Sum) Empty() bool { return len(s.parts) == 0 }

// Add adds a list, which must stay unchanged until Reset.
func (s *Sum) Add(part Encoded) { s.parts = append(s.parts, part) }

// Merged returns the sum as one list, valid until Reset.
func (s *Sum) Merged() (*List, error) {
	if err := s.open(math.MaxInt); err != nil {
		return nil, err
	}
	if len(s.windows) == 0 {
		s.windows = append(s.windows, window{})
	}
	return &s.windows[0].List, nil
}

// open fills windows with the parts, after merging those shorter than limit
// into one, which comes last.
func (s *Sum) open(limit int) error {
	s.windows = s.windows[:0]
	if len(s.parts) == 1 {
		limit = 0
	}
	merging := 0
	for _, part := range s.parts {
		n := encodedLen(part)
		if n >= limit {
			s.openWindow(part)
			continue
		}
		merging += n
		if err := s.reserve(merging * bytesPerMergedEntry); err != nil {
			return err
		}
		s.merger.AddList(part, 1)
	}
	s.merged = s.merger.Append(s.merged[:0])
	s.openWindow(s.merged)
	return nil
}

// reserve has the budget allow scratch space of some size.
func (s *Sum) reserve(bytes int) error {
	if bytes <= s.reserved || s.budget == nil {
		return nil
	}
	bytes += bytes / 4
	if err := s.budget.Reserve(bytes - s.reserved); err != nil {
		return err
	}
	s.reserved = bytes
	return nil
}

func (s *Sum) openWindow(part Encoded) {
	if len(part) > 0 {
		s.windows = append(s.windows, window{})
		s.windows[len(s.windows)-1].Open(part)
	}
}

// At returns the value of the given rank, from 0.
func (s *Sum) At(rank int64) (int64, error) {
	if err := s.open(shortList); err != nil {
		return 0, err
	}
	if len(s.windows) == 1 {
		list := &s.windows[0].List
		return list.Value(sort.Search(list.len-1, func(i int) bool { return list.before(i+1) > rank })), nil
	}
	return s.bisect(rank), nil
}

// bisect finds the least value up to which more than rank are counted, by
// halving the range of values and searching each list for the middle.
func (s *Sum) bisect(rank int64) int64 {
	for i := range s.windows {
		s.windows[i].from, s.windows[i].to = 0, s.windows[i].len
	}
	for {
		low, high := int64(math.MaxInt64), int64(math.MinInt64)
		for i := range s.windows {
			if w := &s.windows[i]; w.from < w.to {
				low, high = min(low, w.Value(w.from)), max(high, w.Value(w.to-1))
			}
		}
		if low >= high {
			return low
		}
		middle, counted := low+int64(uint64(high-low)/2), int64(0)
		for i := range s.windows {
			w := &s.windows[i]
			w.cut = w.values.Search(w.from, w.to, middle)
			counted += w.before(w.cut)
		}
		for i := range s.windows {
			if w := &s.windows[i]; counted > rank {
				w.to = w.cut
			} else {
				w.from = w.cut
			}
		}
	}
}
