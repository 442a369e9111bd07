package physical

import (
	"slices"
	"unsafe"
)

const (
	// Transactions are kept for reuse if they are no larger than spareChanges, and
	// spareCount of them once the stream has caught up.
	spareCount, spareChanges = 4, 4096
	// mostLent bounds the room that open transactions began with, which is not counted as held.
	// A savepoint of one row would keep it until its parent ends.
	mostLent = 4 << 20
)

// spares gives transactions room to begin with, since growing each would leave twice its size as garbage.
type spares struct {
	kept []*transaction
	// A backlog has none kept at first. The next that is made then gets room for so many changes and bytes.
	changes, bytes int
	lent           int
}

// take returns an empty transaction.
func (s *spares) take() (t *transaction) {
	if n := len(s.kept); n > 0 {
		t = s.kept[n-1]
		s.kept = slices.Delete(s.kept, n-1, n)
	} else {
		t = &transaction{changes: make([]rowChange, 0, s.changes), arena: make([]byte, 0, s.bytes)}
		s.changes, s.bytes = 0, 0
	}
	t.lent = cap(t.arena) + cap(t.changes)*int(unsafe.Sizeof(rowChange{}))
	if s.lent+t.lent > mostLent {
		return &transaction{}
	}
	s.lent += t.lent
	return t
}

// expect notes the size of a transaction that has ended, if there is one.
func (s *spares) expect(t *transaction) {
	if t != nil && len(t.changes) <= spareChanges {
		s.changes, s.bytes = len(t.changes), min(int(t.bytes), largestArena)
	}
}

func (s *spares) keep(t *transaction) {
	if cap(t.changes) <= spareChanges && len(t.chunks) == 0 {
		clear(t.spans)
		*t = transaction{changes: t.changes[:0], spans: t.spans[:0], vacated: t.vacated[:0], arena: t.arena[:0]}
		s.kept = append(s.kept, t)
	}
}

// trim lets go of those that only a backlog needs.
func (s *spares) trim() {
	if len(s.kept) > spareCount {
		s.kept = slices.Clone(s.kept[:spareCount])
	}
}
