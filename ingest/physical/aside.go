package physical

import (
	"bytes"

	"straum/ingest/physical/heap"
)

const (
	// Copying a tuple costs far less than picking out the columns read, so a change keeps those of
	// up to shortTuple bytes whole while memory is plentiful. After that it still keeps those of up
	// to bytesPerColumn for each column read.
	shortTuple, bytesPerColumn = 512, 12
	// Memory is plentiful while a transaction, and all of them together, hold these shares of the
	// budget. Each savepoint counts as a transaction.
	ownShare, jointShare = 1024, 16
)

// setAside keeps a change for its transaction. A tuple that it should have is nil if it is not held.
func (p *replay) setAside(e *edit, k kind, before, after heap.Tuple) {
	if p.origin.settled(e.record) {
		return
	}
	t := p.transactions.of(e.record.XID)
	was := t.bytes
	if k != inserted {
		t.vacate(e.oldPage, e.oldSlot)
	}
	if e.file.toast {
		t.addChunk(e.file.leaf, before, after)
		p.transactions.bytes += t.bytes - was
		return
	}
	if k != inserted && before == nil || k != deleted && after == nil {
		k, before, after = lost, nil, nil
	}
	for _, target := range e.file.leaf.targets {
		k, before, after, longest := k, before, after, shortTuple
		if was > p.maxBytes/ownShare || p.transactions.bytes > p.maxBytes/jointShare {
			longest = bytesPerColumn * len(target.columns)
		}
		if max(len(before), len(after)) > longest || before.HasPointers() || after.HasPointers() {
			k, before, after = p.narrower.narrow(target, k, before, after)
			t.outOfLine = t.outOfLine || before.HasPointers() || after.HasPointers()
		}
		t.addChange(target, e, k, before, after)
	}
	p.transactions.bytes += t.bytes - was
}

// narrower is the memory in which a change's tuples are narrowed.
type narrower struct{ before, after heap.Tuple }

// narrow returns a change with only the columns that a target reads, valid until the next call.
func (n *narrower) narrow(t *target, k kind, before, after heap.Tuple) (_ kind, _, _ heap.Tuple) {
	ok := true
	if before != nil {
		n.before, ok = before.Narrow(n.before, t.attributes)
		before = n.before
	}
	if after != nil && ok {
		n.after, ok = after.Narrow(n.after, t.attributes)
		after = n.after
	}
	switch {
	case !ok:
		return unreadable, nil, nil
	case k != updated || !bytes.Equal(before, after):
		return k, before, after
	case after.HasPointers(): // It tells where a large value has moved to.
		return untouched, nil, after
	}
	return untouched, nil, nil
}
