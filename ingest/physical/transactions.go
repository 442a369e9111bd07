package physical

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"

	"straum/ingest/physical/heap"
	"straum/ingest/physical/xlog"
	"straum/tables"
)

// kind is what happened to a row.
type kind uint8

const (
	inserted kind = iota
	deleted
	updated
	// untouched is an update of none of the columns read.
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

// rowChange is a change that waits for its commit.
type rowChange struct {
	target        *target
	before, after storedRow
	at            tables.LSN
	// xid is that of the subtransaction, and place that of the new tuple.
	xid   uint32
	place place
	kind  kind
}

// transaction is what one transaction or subtransaction has done to the tables.
type transaction struct {
	// emptied are the tables that it truncates before its changes.
	emptied []int
	changes []rowChange
	chunks  []chunk
	// outOfLine is set if a row may hold a heap.Pointer.
	outOfLine bool
	// arena is the newest of the blocks that the rows and chunks lie in.
	arena []byte
	bytes int64

	// These are set at the commit, whose record lies from start to end.
	xid        uint32
	time       int64
	start, end tables.LSN
}

const (
	largestArena = 256 << 10
	// A few transactions are kept for reuse, if they are no larger than this.
	spareCount, spareChanges = 4, 4096
)

// reserve makes room at the end of the arena.
func (t *transaction) reserve(size int) {
	if cap(t.arena)-len(t.arena) < size {
		t.arena = make([]byte, 0, max(size, min(2*cap(t.arena), largestArena)))
	}
}

// keep takes what has been appended to the arena since it had a length.
func (t *transaction) keep(from int) []byte {
	t.bytes += int64(len(t.arena) - from)
	return t.arena[from:len(t.arena):len(t.arena)]
}

func (t *transaction) addChange(c rowChange, before, after heap.Tuple) {
	t.reserve(c.target.bound(before) + c.target.bound(after))
	from, ok, outOfLine := len(t.arena), true, false
	if c.kind != inserted {
		t.arena, ok = c.target.appendStored(t.arena, before, &outOfLine)
	}
	middle := len(t.arena)
	if c.kind != deleted && ok {
		t.arena, ok = c.target.appendStored(t.arena, after, &outOfLine)
	}
	switch {
	case c.kind != inserted && before == nil, c.kind != deleted && after == nil:
		c.kind, t.arena, middle = lost, t.arena[:from], from
	case !ok:
		c.kind, t.arena, middle = unreadable, t.arena[:from], from
	case c.kind == updated && bytes.Equal(t.arena[from:middle], t.arena[middle:]):
		// The row is kept only if it tells where a large value has moved to.
		if c.kind, t.arena, middle = untouched, t.arena[:middle], from; !outOfLine {
			t.arena = t.arena[:from]
		}
	}
	rows := t.keep(from)
	c.before, c.after = rows[:middle-from], rows[middle-from:]
	t.changes, t.outOfLine = append(t.changes, c), t.outOfLine || outOfLine
	t.bytes += int64(unsafe.Sizeof(c))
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
	c.Data = t.keep(from)
	t.chunks = append(t.chunks, chunk{Chunk: c, leaf: l, isNew: after != nil})
}

// transactions are those that have changed the tables and not yet been given.
type transactions struct {
	open map[uint32]*transaction
	// last spares a run of records by one transaction the lookup.
	last    *transaction
	lastXID uint32
	spare   []*transaction
	bytes   int64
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
			t = &transaction{}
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
		if c := &t.changes[i]; c.target.leaf == f.leaf && c.place == at {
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
			whole.changes, whole.chunks = append(whole.changes, part.changes...), append(whole.chunks, part.chunks...)
			whole.outOfLine, whole.bytes, merged = whole.outOfLine || part.outOfLine, whole.bytes+part.bytes, true
		}
	}
	if merged && o.Committed {
		slices.SortStableFunc(whole.changes, func(a, b rowChange) int { return cmp.Compare(a.at, b.at) })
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
	if len(ts.spare) < spareCount && cap(t.changes) <= spareChanges && len(t.chunks) == 0 {
		clear(t.changes)
		*t = transaction{changes: t.changes[:0], arena: t.arena[:0]}
		ts.spare = append(ts.spare, t)
	}
}
