package cube

import (
	"iter"
	"slices"

	"straum/tables/cube/cells"
	"straum/tables/cube/measure"
)

// layout says how a table of cells is keyed: by the chunk, then the axes in the
// order given, then the period's place in its chunk.
//
// A chunk is usually one period, and then the last column is left out. Where
// the first axis has many values a chunk is several periods, so that one value's
// history lies in a few stretches of cells.
type layout struct {
	// buckets is the width of a period.
	buckets int64
	axes    []int
	// chunkBits is the base 2 logarithm of the periods in a chunk.
	chunkBits uint
	// values holds if the cells have the lists of all their inputs' values.
	values bool
	// extremes has, by input, whether cells without values have at least the ends of its
	// list. The planner trims them, and changes add to them whole.
	extremes []bool
}

// table is cells with their layout: a view's finest cells, or a rollup of them.
// It is immutable.
type table struct {
	layout
	stack cells.Stack
	// wish is what the table was made for, if scans asked for it.
	wish *wish
}

func (l *layout) keyWidth() int { return 1 + len(l.axes) + int(min(l.chunkBits, 1)) }

// column returns the key column of an axis, or 0 if there is none.
func (l *layout) column(axis int) int { return 1 + slices.Index(l.axes, axis) }

// serves reports whether cells of l tell apart all that cells of other do.
func (l *layout) serves(other *layout) bool {
	if other.buckets%l.buckets != 0 || other.values && !l.values {
		return false
	}
	for _, axis := range other.axes {
		if l.column(axis) == 0 {
			return false
		}
	}
	return true
}

func (l *layout) equal(other *layout) bool {
	return l.buckets == other.buckets && l.chunkBits == other.chunkBits &&
		l.values == other.values && slices.Equal(l.axes, other.axes)
}

// chunkOf returns the chunk that holds a bucket.
func (l *layout) chunkOf(bucket int64) int64 { return floorDiv(bucket, l.buckets) >> l.chunkBits }

// chunkStart returns a chunk's first bucket.
func (l *layout) chunkStart(chunk int64) int64 { return chunk << l.chunkBits * l.buckets }

// firstBucket returns the first bucket of a cell's period.
func (l *layout) firstBucket(s *cells.Segment, cell int) int64 {
	period := s.Keys[0].At(cell)
	if l.chunkBits > 0 {
		period = period<<l.chunkBits + s.Keys[len(s.Keys)-1].At(cell)
	}
	return period * l.buckets
}

// firstBuckets appends the first bucket of each selected cell's period.
func (l *layout) firstBuckets(dst []int64, s *cells.Segment, places []int32) []int64 {
	dst = s.Keys[0].Gather(dst, places)
	buckets := dst[len(dst)-len(places):]
	if l.chunkBits > 0 {
		inChunk := &s.Keys[len(s.Keys)-1]
		for i, place := range places {
			buckets[i] = buckets[i]<<l.chunkBits + inChunk.At(int(place))
		}
	}
	if l.buckets > 1 {
		for i := range buckets {
			buckets[i] *= l.buckets
		}
	}
	return dst
}

// chunks yields the cells of every chunk that overlaps the buckets [from, to).
func (l *layout) chunks(run *cells.Run, from, to int64) iter.Seq[cells.Span] {
	return run.Between([]int64{l.chunkOf(from)}, []int64{l.chunkOf(to - 1)})
}

// within filters places, in place, to the cells in the buckets [from, to), which
// must be whole periods. The cells must be of chunks that overlap them.
func (l *layout) within(s *cells.Segment, places []int32, from, to int64) []int32 {
	if l.chunkBits == 0 || len(places) == 0 {
		return places
	}
	chunks := &s.Keys[0]
	if l.chunkStart(chunks.At(int(places[0]))) >= from && l.chunkStart(chunks.At(int(places[len(places)-1]))+1) <= to {
		return places
	}
	if chunk := chunks.At(int(places[0])); chunk == chunks.At(int(places[len(places)-1])) {
		start := l.chunkStart(chunk)
		first, end := ceilDiv(max(from, start)-start, l.buckets), ceilDiv(min(to, l.chunkStart(chunk+1))-start, l.buckets)
		if first >= end {
			return places[:0]
		}
		return s.Keys[len(s.Keys)-1].Keep(places, first, end-1)
	}
	return slices.DeleteFunc(places, func(place int32) bool {
		bucket := l.firstBucket(s, int(place))
		return bucket < from || bucket >= to
	})
}

// appendKeys gives a batch the keys, in l, of some cells of a segment in src.
func (l *layout) appendKeys(keys [][]int64, src *layout, s *cells.Segment, places []int32) {
	keys[0] = src.firstBuckets(keys[0], s, places)
	chunks := keys[0][len(keys[0])-len(places):]
	bucket, period := int64(0), int64(0)
	for i := range chunks {
		if chunks[i] != bucket {
			bucket, period = chunks[i], floorDiv(chunks[i], l.buckets)
		}
		chunks[i] = period >> l.chunkBits
		if last := len(keys) - 1; l.chunkBits > 0 {
			keys[last] = append(keys[last], period&(1<<l.chunkBits-1))
		}
	}
	for i, axis := range l.axes {
		keys[1+i] = s.Keys[src.column(axis)].Gather(keys[1+i], places)
	}
}

func (l *layout) keepsList(id cells.ID) bool {
	return l.values || !measure.IsValues(id) || l.extremes != nil && l.extremes[measure.InputOf(id)]
}

// appendKey appends the key in l, which must be of single buckets, of a cell
// that has the given key in the natural layout.
func (l *layout) appendKey(dst, natural []int64) []int64 {
	dst = append(dst, natural[0]>>l.chunkBits)
	for _, axis := range l.axes {
		dst = append(dst, natural[1+axis])
	}
	if l.chunkBits > 0 {
		dst = append(dst, natural[0]&(1<<l.chunkBits-1))
	}
	return dst
}

// rowsAt returns the rows of the cell with the given key.
func (t *table) rowsAt(key []int64) int64 {
	var rows int64
	for i := range t.stack {
		rows += t.stack[i].Amount(key, measure.Rows)
	}
	return rows
}
