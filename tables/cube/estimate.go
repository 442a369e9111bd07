package cube

import (
	"math"
	"math/bits"

	"straum/tables/cube/cells"
	"straum/tables/cube/dict"
)

const (
	// sampleCells is how many cells an estimate reads, if whole periods allow.
	sampleCells = 32 << 10
	// smallSample is how many times smaller than its table a sample must be to be worth rolling up.
	smallSample = 8
)

// sample returns the buckets of some whole periods of l in the middle of a table's largest run.
func sample(src *table, l *layout) (from, to int64) {
	run := &src.stack[0]
	periodAt := func(cell int) int64 {
		for _, segment := range run.Segments {
			if cell < segment.Len {
				return floorDiv(src.chunkStart(segment.Keys[0].At(cell)), l.buckets)
			}
			cell -= segment.Len
		}
		return floorDiv(beyondEveryBucket, l.buckets)
	}
	first := max(0, run.Len-sampleCells) / 2
	return periodAt(first) * l.buckets, (periodAt(first+sampleCells)+1)*l.buckets + src.chunkStart(1) - src.buckets
}

// estimate returns about how many cells a table has in layout l, from how a sample shrinks.
func (w *workshop) estimate(src *table, l *layout) int {
	run, read := &src.stack[0], 0
	from, to := sample(src, l)
	w.keys.reset(run.Len)
	for span := range src.chunks(run, from, to) {
		w.places = src.within(span.Segment, cells.Places(w.places[:0], span.From, span.To), from, to)
		w.countKeys(src, l, span.Segment)
		// Past this many, no rollup pays, whatever else the sample holds.
		if read += len(w.places); w.keys.distinct() > run.Len/leastShrink {
			return src.stack.Len()
		}
	}
	return max(1, int(int64(src.stack.Len())*int64(w.keys.distinct())/int64(max(read, 1))))
}

// estimateLists returns about how many bytes the lists of a table take in layout l, or 0 if
// finding out is not much less work than making them.
func (w *workshop) estimateLists(src *table, l *layout) int {
	from, to := sample(src, l)
	read := 0
	for span := range src.chunks(&src.stack[0], from, to) {
		read += span.To - span.From
	}
	if read == 0 || read*smallSample > src.stack.Len() {
		return 0
	}
	return cells.Stack{w.projectRange(src, l, from, to)}.ListBytes() * (src.stack.Len() / read)
}

// listForecast follows the bytes of the lists of some axes from one level of time to the next.
type listForecast struct {
	allowed, bytes int
	// kept is the part of them that the last level to be estimated kept.
	kept float64
}

// fit reports whether the next level's lists are within what is allowed, given their
// estimate. Without one, they are taken to go on shrinking as they did.
func (f *listForecast) fit(estimate int) bool {
	if estimate > 0 {
		f.kept = min(1, float64(estimate)/float64(max(f.bytes, 1)))
	} else {
		estimate = int(float64(f.bytes) * f.kept)
	}
	f.bytes = estimate
	return estimate <= f.allowed
}

// countPinned returns about how many cells that meet some pins a table has in layout l.
func (w *workshop) countPinned(src *table, l *layout, pins []pinned) int {
	w.keys.reset(src.stack.Len())
	src.search(src.searchable(nil, pins), beforeEveryBucket, beyondEveryBucket, func(span cells.Span) {
		w.places = src.narrow(w.places, span, pins)
		w.countKeys(src, l, span.Segment)
	})
	return w.keys.distinct()
}

// countKeys counts the keys, in layout l, of a segment's cells at w.places.
func (w *workshop) countKeys(src *table, l *layout, segment *cells.Segment) {
	w.batch.Reset(l.keyWidth())
	l.appendKeys(w.batch.Keys, &src.layout, segment, w.places)
	w.keys.add(w.batch.Keys)
	w.batch.Reset(l.keyWidth())
}

// keyCounter estimates how many keys are distinct, from how many bits their hashes set.
type keyCounter struct {
	bitmap []uint64
	set    int
	hashes []uint64
}

// reset readies c for at most so many keys, which then leave over a tenth of its bits clear.
func (c *keyCounter) reset(most int) {
	const leastWords = 1 << 10
	c.bitmap, c.set = append(c.bitmap[:0], make([]uint64, max(leastWords, 1<<bits.Len(uint(most/128))))...), 0
}

func (c *keyCounter) add(keys [][]int64) {
	c.hashes = cells.Hashes(c.hashes, keys, 0)
	bitmap, mask, set := c.bitmap, uint64(len(c.bitmap)-1), c.set
	for _, hash := range c.hashes {
		hash = dict.Mix(hash)
		word := &bitmap[hash>>6&mask]
		set += int(^*word >> (hash & 63) & 1)
		*word |= 1 << (hash & 63)
	}
	c.set = set
}

func (c *keyCounter) distinct() int {
	size := float64(64 * len(c.bitmap))
	return int(math.Round(-size * math.Log1p(-float64(c.set)/size)))
}
