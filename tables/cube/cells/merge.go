package cells

import "slices"

// cursor is what is left of a run during a merge.
type cursor struct {
	segments []*Segment
	// from and to bound the cells of segments[0] in the present window.
	from, to int
}

// Merge returns the sum of runs. Segments that overlap no other are shared
// with the result, not copied, so data that arrives in key order is packed once.
func (r *Reducer) Merge(runs ...Run) Run {
	var merged Run
	cursors := make([]cursor, 0, len(runs))
	for _, run := range runs {
		if run.Len > 0 {
			merged, cursors = run, append(cursors, cursor{segments: run.Segments})
		}
	}
	if len(cursors) <= 1 {
		return merged
	}
	merged = Run{}
	r.merging.Reset(len(cursors[0].segments[0].Keys))
	for len(cursors) > 0 {
		if alone := nextWindow(cursors); alone != nil && alone.full() {
			r.reduceOnto(&merged, &r.merging)
			merged.append(alone)
		} else if r.unpack(cursors); r.merging.Holds(2 * SegmentCells) {
			r.reduceOnto(&merged, &r.merging)
		}
		cursors = advance(cursors)
	}
	r.reduceOnto(&merged, &r.merging)
	return merged
}

// nextWindow extends each cursor up to the first key at which a segment ends.
// If the window is exactly one segment, it returns that.
func nextWindow(cursors []cursor) (alone *Segment) {
	lead := slices.MinFunc(cursors, func(a, b cursor) int {
		return slices.Compare(a.segments[0].last, b.segments[0].last)
	}).segments[0]
	cells, whole := 0, false
	for i := range cursors {
		c := &cursors[i]
		_, c.to = c.segments[0].search(lead.last)
		cells += c.to - c.from
		whole = whole || c.segments[0] == lead && c.from == 0
	}
	if whole && cells == lead.Len {
		return lead
	}
	return nil
}

// unpack adds the window's cells to the batch being merged.
func (r *Reducer) unpack(cursors []cursor) {
	for _, c := range cursors {
		r.merging.Copy(Span{c.segments[0], c.from, c.to})
	}
}

// advance moves past the window, and drops the cursors that have ended.
func advance(cursors []cursor) []cursor {
	left := cursors[:0]
	for _, c := range cursors {
		if c.from = c.to; c.from == c.segments[0].Len {
			c = cursor{segments: c.segments[1:]}
		}
		if len(c.segments) > 0 {
			left = append(left, c)
		}
	}
	return left
}
