package cells

import (
	"iter"
	"slices"
)

// Run is cells in key order, each key once. It is immutable.
type Run struct {
	Segments []*Segment
	Len      int
	Bytes    int
	// draining marks a run that Settle is to merge, or what is left of one.
	draining bool
}

func (r *Run) append(s *Segment) {
	r.Segments = append(r.Segments, s)
	r.Len += s.Len
	r.Bytes += s.bytes
}

// Span is the cells [From, To) of a Segment.
type Span struct {
	*Segment
	From, To int
}

// Between yields the cells whose keys start with a prefix from low to high,
// both included. The two must be of one length.
func (r *Run) Between(low, high []int64) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		first := r.segmentOf(low)
		for i, segment := range r.Segments[first:] {
			span := Span{segment, 0, segment.Len}
			if i == 0 {
				span.From, _ = segment.search(low)
			}
			final := slices.Compare(segment.last[:len(high)], high) > 0
			if final {
				_, span.To = segment.search(high)
			}
			if span.From < span.To && !yield(span) || final {
				return
			}
		}
	}
}

// Next returns the least first key column that is not below from.
func (r *Run) Next(from int64) (int64, bool) {
	i := r.segmentOf([]int64{from})
	if i == len(r.Segments) {
		return 0, false
	}
	segment := r.Segments[i]
	return segment.Keys[0].At(segment.Keys[0].Search(0, segment.Len, from-1)), true
}

// segmentOf returns the first segment that reaches prefix.
func (r *Run) segmentOf(prefix []int64) int {
	from, to := 0, len(r.Segments)
	for from < to {
		middle := int(uint(from+to) >> 1)
		if slices.Compare(r.Segments[middle].last[:len(prefix)], prefix) < 0 {
			from = middle + 1
		} else {
			to = middle
		}
	}
	return from
}

// Amount returns the amount in a lane of the cell with the given key.
func (r *Run) Amount(key []int64, id ID) int64 {
	if i := r.segmentOf(key); i < len(r.Segments) {
		if from, to := r.Segments[i].search(key); from < to {
			return r.Segments[i].Amount(id, from)
		}
	}
	return 0
}
