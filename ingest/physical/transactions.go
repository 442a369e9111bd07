package physical

import (
	"cmp"
	"slices"
	"unsafe"

	"straum/ingest/physical/heap"
	"straum/ingest/physical/pages"
	"straum/ingest/physical/xlog"
	"straum/tables"
)

// kind is what happened to a row.
type kind uint8

const (
	inserted kind = iota
	deleted
	updated
	// untouched is an update that is known to change none of the columns read.
	untouched
	// lost and unreadable are changes to a tuple that is not held, or does not fit its
	// table. Neither is an error until it commits.
	lost
	unreadable
)

// place is where in its table a tuple is.
type place struct {
	block uint32
	slot  uint16
}

// rowChange is a change that waits for its commit. There may be millions, so it has no
// pointer for the collector to follow.
type rowChange struct {
	at tables.LSN
	// xid is that of the subtransaction. The new tuple is in block and slot.
	xid, block uint32
	// Its two tuples, of these sizes, lie from an offset on in one of its transaction's spans.
	span, offset        uint32
	before, after, slot uint16
	kind                kind
}

func (c *rowChange) place() place { return place{c.block, c.slot} }

// span is a run of changes to one target, whose tuples lie in one block.
type span struct {
	target *target
	block  []byte
}

// slots are some that follow each other on a page.
type slots struct {
	page        pages.Key
	first, last uint16
}

// transaction is what one transaction or subtransaction has done to the tables.
type transaction struct {
	// emptied are the tables that it truncates before its changes.
	emptied []int
	changes []rowChange
	spans   []span
	chunks  []chunk
	// vacated hold the tuples that it has deleted or replaced.
	vacated []slots
	// outOfLine is set if a tuple holds a heap.Pointer.
	outOfLine bool
	// arena is the newest of the blocks that the tuples and chunks lie in.
	arena []byte
	// spanning is the target of the last span, if that lies in the arena.
	spanning *target
	bytes    int64

	// These are set at the commit, whose record lies from start to end.
	xid        uint32
	time       int64
	start, end tables.LSN
}

const (
	largestArena = 256 << 10
	// Transactions are kept for reuse if they are no larger than spareChanges, and
	// spareCount of them once the stream has caught up.
	spareCount, spareChanges = 4, 4096
)

// reserve makes room at the end of the arena.
func (t *transaction) reserve(size int) {
	if cap(t.arena)-len(t.arena) < size {
		t.arena, t.spanning = make([]byte, 0, max(size, min(2*cap(t.arena), largestArena))), nil
	}
}

func (t *transaction) tuples(c *rowChange) (target *target, before, after heap.Tuple) {
	s := &t.spans[c.span]
	tuples := s.block[c.offset:]
	return s.target, tuples[:c.before], tuples[c.before:][:c.after]
}

func (t *transaction) addChange(target *target, e *edit, k kind, before, after heap.Tuple) {
	size := len(before) + len(after)
	if t.reserve(size); t.spanning != target {
		t.spans, t.spanning = append(t.spans, span{target, t.arena[:cap(t.arena)]}), target
		t.bytes += int64(unsafe.Sizeof(span{}))
	}
	from, n := len(t.arena), len(t.changes)
	if n == cap(t.changes) {
		t.changes = slices.Grow(t.changes, 1)
	}
	t.arena, t.changes = t.arena[:from+size], t.changes[:n+1]
	t.bytes += int64(size) + int64(unsafe.Sizeof(rowChange{}))
	c := &t.changes[n]
	c.at, c.xid, c.block, c.slot, c.kind = e.record.Start, e.record.XID, e.block.Number, e.slot, k
	c.span, c.offset, c.before, c.after = uint32(len(t.spans)-1), uint32(from), uint16(len(before)), uint16(len(after))
	if len(before) > 0 {
		copy(t.arena[from:], before)
	}
	copy(t.arena[from+len(before):], after)
}

func (t *transaction) vacate(page pages.Key, slot uint16) {
	if n := len(t.vacated); n > 0 && t.vacated[n-1].page == page && t.vacated[n-1].last+1 == slot {
		t.vacated[n-1].last = slot
		return
	}
	t.vacated = append(t.vacated, slots{page, slot, slot})
	t.bytes += int64(unsafe.Sizeof(slots{}))
}

// absorb takes over what a subtransaction did.
func (t *transaction) absorb(part *transaction) {
	for _, c := range part.changes {
		c.span += uint32(len(t.spans))
		t.changes = append(t.changes, c)
	}
	t.spans, t.chunks = append(t.spans, part.spans...), append(t.chunks, part.chunks...)
	t.vacated = append(t.vacated, part.vacated...)
	t.outOfLine, t.bytes = t.outOfLine || part.outOfLine, t.bytes+part.bytes
}

// addChunk keeps a chunk that comes or goes. One that is not held may well belong to a
// column that is not read, so it is missed only if its value is needed.
func (t *transaction) addChunk(l *leaf, before, after heap.Tuple) {
	tuple := before
	if after != nil {
		tuple = after
	}
	c, ok := tuple.Chunk()
	if !ok {
		return
	}
	t.reserve(len(c.Data))
	from := len(t.arena)
	t.arena = append(t.arena, c.Data...)
	c.Data, t.bytes = t.arena[from:], t.bytes+int64(len(c.Data))
	t.chunks = append(t.chunks, chunk{Chunk: c, leaf: l, isNew: after != nil})
}

// transactions are those that have changed the tables and not yet been given.
type transactions struct {
	open map[uint32]*transaction
	// last spares a run of records by one transaction the lookup.
	last    *transaction
	lastXID uint32
	spare   []*transaction
	// likely is the size of the last to end, which the next that is made gets room for. A backlog
	// has no spare ones at first, and growing each would leave twice its size as garbage.
	likely struct{ changes, bytes int }
	bytes  int64
}

func newTransactions() transactions { return transactions{open: map[uint32]*transaction{}} }

// of returns an open transaction, which it makes if need be.
func (ts *transactions) of(xid uint32) *transaction {
	if ts.last != nil && ts.lastXID == xid {
		return ts.last
	}
	t := ts.open[xid]
	if t == nil {
		if n := len(ts.spare); n > 0 {
			t, ts.spare = ts.spare[n-1], ts.spare[:n-1]
		} else {
			t = &transaction{changes: make([]rowChange, 0, ts.likely.changes), arena: make([]byte, 0, ts.likely.bytes)}
			ts.likely.changes, ts.likely.bytes = 0, 0
		}
		ts.open[xid] = t
	}
	ts.last, ts.lastXID = t, xid
	return t
}

// cancel takes back an insert, which is the last thing that its transaction did to the leaf.
func (ts *transactions) cancel(xid uint32, f *file, at place) {
	t := ts.open[xid]
	if t == nil || f.toast {
		return
	}
	left := len(f.leaf.targets)
	for i := len(t.changes) - 1; i >= 0 && left > 0; i-- {
		if c := &t.changes[i]; t.spans[c.span].target.leaf == f.leaf && c.place() == at {
			t.changes, left = slices.Delete(t.changes, i, i+1), left-1
		}
	}
}

// end returns all that a transaction and its subtransactions did, in order, or nil. A
// record names only its own subtransaction, so this is the first that links them.
func (ts *transactions) end(o *xlog.Outcome) *transaction {
	whole, merged := ts.close(o.XID), false
	for xid := range o.Children() {
		switch part := ts.close(xid); {
		case whole == nil:
			whole = part
		case part != nil:
			whole.absorb(part)
			merged = true
		}
	}
	if merged && o.Committed {
		slices.SortStableFunc(whole.changes, func(a, b rowChange) int { return cmp.Compare(a.at, b.at) })
	}
	if whole != nil && len(whole.changes) <= spareChanges {
		ts.likely.changes, ts.likely.bytes = len(whole.changes), min(int(whole.bytes), largestArena)
	}
	return whole
}

func (ts *transactions) close(xid uint32) *transaction {
	t := ts.open[xid]
	if t != nil {
		delete(ts.open, xid)
		ts.last = nil
	}
	return t
}

// release frees a transaction that has ended, if there is one.
func (ts *transactions) release(t *transaction) {
	if t == nil {
		return
	}
	ts.bytes -= t.bytes
	if cap(t.changes) <= spareChanges && len(t.chunks) == 0 {
		clear(t.spans)
		*t = transaction{changes: t.changes[:0], spans: t.spans[:0], vacated: t.vacated[:0], arena: t.arena[:0]}
		ts.spare = append(ts.spare, t)
	}
}

// trim lets go of the spare transactions that only a backlog needs.
func (ts *transactions) trim() {
	if len(ts.spare) > spareCount {
		ts.spare = slices.Clone(ts.spare[:spareCount])
	}
}
