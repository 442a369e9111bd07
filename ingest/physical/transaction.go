package physical

import (
	"slices"
	"unsafe"

	"straum/ingest/physical/heap"
	"straum/ingest/physical/pages"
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

	// lent is the room that it began with.
	lent int

	// These are set at the commit, whose record lies from start to end.
	xid        uint32
	time       int64
	start, end tables.LSN
}

const largestArena = 256 << 10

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
	t.reserve(size)
	if t.spanning != target {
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
