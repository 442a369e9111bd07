package ingest

import (
	"slices"
	"time"

	"straum/tables"
)

// mark says that every commit acknowledged before a moment lies before a position.
type mark struct {
	// at is the moment by the monotonic clock. asOf is the earlier of what this
	// machine and the server took it to be, so that it claims too much by neither.
	at, asOf time.Time
	position tables.LSN
	// urgent is set if an ask waits for the position.
	urgent bool
}

func newMark(at, serverTime time.Time, position tables.LSN) mark {
	asOf := at.UTC().Truncate(time.Microsecond)
	if serverTime.Before(asOf) {
		asOf = serverTime.UTC()
	}
	return mark{at: at, asOf: asOf, position: position}
}

// marks are those not yet reached, oldest first.
type marks []mark

// add appends a mark. In a long lag it replaces the newest instead, which can only
// make as_of earlier than it might be.
func (ms *marks) add(m mark) {
	const plenty, spacing = 64, 250 * time.Millisecond
	if n := len(*ms); n > plenty && m.at.Sub((*ms)[n-2].at) < spacing {
		m.urgent = m.urgent || (*ms)[n-1].urgent
		*ms = (*ms)[:n-1]
	}
	*ms = append(*ms, m)
}

// reach removes the marks up to a position, and returns the newest of them.
func (ms *marks) reach(position tables.LSN) (newest mark, ok bool) {
	n := 0
	for ; n < len(*ms) && (*ms)[n].position <= position; n++ {
		newest = (*ms)[n]
	}
	*ms = slices.Delete(*ms, 0, n)
	return newest, n > 0
}

// awaited returns the first position that an ask waits for.
func (ms *marks) awaited() (tables.LSN, bool) {
	for _, m := range *ms {
		if m.urgent {
			return m.position, true
		}
	}
	return 0, false
}

// needFence reports whether a mark lies in WAL that is not flushed, and is urgent or
// was made before a time. The stream carries only flushed WAL, and what an open
// writer has written can stay unflushed for ever.
func (ms *marks) needFence(flushed tables.LSN, before time.Time) bool {
	return slices.ContainsFunc(*ms, func(m mark) bool { return m.position > flushed && (m.urgent || m.at.Before(before)) })
}
