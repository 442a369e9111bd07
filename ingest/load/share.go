package load

import "sync"

// A chunk is one COPY. It is long enough that the pause between two is nothing,
// and shrinks towards the end so that the workers finish together.
const (
	largestChunk  = 8192
	smallestChunk = 128
)

// span is a half-open range of pages.
type span struct{ from, to int64 }

func (s span) pages() int64 { return s.to - s.from }

// shares deals out the pages of all leaves, laid end to end. Each worker reads on
// from where it was, since neighbouring rows tend to fall in the same cells; one
// that runs out takes the second half of the largest share left.
type shares struct {
	mu   sync.Mutex
	left []span
}

func newShares(pages int64, workers int) *shares {
	s := &shares{left: make([]span, workers)}
	for i := range s.left {
		s.left[i] = span{pages * int64(i) / int64(workers), pages * int64(i+1) / int64(workers)}
	}
	return s
}

// take returns a worker's next chunk, which is empty when all are dealt.
func (s *shares) take(worker int) span {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := &s.left[worker]
	if own.pages() == 0 {
		largest := own
		for i := range s.left {
			if s.left[i].pages() > largest.pages() {
				largest = &s.left[i]
			}
		}
		middle := largest.from + largest.pages()/2
		*own, largest.to = span{middle, largest.to}, middle
	}
	size := min(max(own.pages()/2, smallestChunk), largestChunk, own.pages())
	own.from += size
	return span{own.from - size, own.from}
}
