package physical

import (
	"cmp"
	"slices"

	"straum/ingest/physical/xlog"
)

// transactions are those that have changed the tables and not yet been given.
type transactions struct {
	open map[uint32]*transaction
	// last spares a run of records by one transaction the lookup.
	last    *transaction
	lastXID uint32
	bytes   int64
	spares  spares
}

func newTransactions() transactions { return transactions{open: map[uint32]*transaction{}} }

// of returns an open transaction, which it makes if need be.
func (ts *transactions) of(xid uint32) *transaction {
	if ts.last != nil && ts.lastXID == xid {
		return ts.last
	}
	t := ts.open[xid]
	if t == nil {
		t = ts.spares.take()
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
	ts.spares.expect(whole)
	return whole
}

func (ts *transactions) close(xid uint32) *transaction {
	t := ts.open[xid]
	if t != nil {
		delete(ts.open, xid)
		ts.spares.lent -= t.lent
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
	ts.spares.keep(t)
}
