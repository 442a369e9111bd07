package heap

import (
	"encoding/binary"

	"straum/ingest/physical/xlog"
)

// Operation is what a record of xlog.Heap or xlog.Heap2 does.
type Operation uint8

// The operations. Other changes no tuple's columns, as a lock does.
const (
	Other Operation = iota
	Insert
	MultiInsert
	Update
	Delete
	// Cancel takes back an insert that ON CONFLICT has tried.
	Cancel
	// Prune frees tuples that no one can see any more.
	Prune
	// Overwrite changes a tuple in place, outside any transaction.
	Overwrite
)

const (
	operationMask = 0x70
	startsPage    = 0x80

	cancelsInsert = 0x08
	sharesPrefix  = 0x20
	sharesSuffix  = 0x40
)

// Record is the main data of a heap record. Block 0 is the page that it changes, but
// an Update that leaves its page has the old one as block 1.
type Record struct {
	Operation Operation
	// Fresh is set if block 0 starts empty.
	Fresh bool
	// Old is the slot of the tuple that goes, and New of the one that comes.
	Old, New uint16

	flags uint8
	// count and slots are those of a MultiInsert; a Prune's count is of redirects.
	count uint16
	slots []byte
}

// Decode reads the main data of a record of xlog.Heap or xlog.Heap2. The offsets are those of
// xl_heap_insert and its like in PostgreSQL's heapam_xlog.h.
func (h *Record) Decode(r *xlog.Record, f xlog.Format) error {
	h.Operation, h.Fresh = operationOf(r, f), r.Operation&startsPage != 0
	le, main := binary.LittleEndian, r.Main
	switch {
	case h.Operation == Insert && len(main) >= 2:
		h.New = le.Uint16(main)
	case h.Operation == Update && len(main) >= 14:
		h.Old, h.flags, h.New = le.Uint16(main[4:]), main[7], le.Uint16(main[12:])
	case h.Operation == Delete && len(main) >= 8:
		if h.Old, h.flags = le.Uint16(main[4:]), main[7]; h.flags&cancelsInsert != 0 {
			h.Operation = Cancel
		}
	case h.Operation == MultiInsert && len(main) >= 4:
		if h.count, h.slots = le.Uint16(main[2:]), main[4:]; !h.Fresh && len(h.slots) < 2*int(h.count) {
			return xlog.ErrMalformed
		}
	case h.Operation == Prune && f.Major >= 17 && len(main) >= 2:
		h.flags = main[1]
	case h.Operation == Prune && f.Major < 17 && len(main) >= 6:
		h.count = le.Uint16(main[4:])
	case h.Operation != Other && h.Operation != Overwrite:
		return xlog.ErrMalformed
	}
	return nil
}

var heapOperations = [...]Operation{0: Insert, 1: Delete, 2: Update, 4: Update, 7: Overwrite}

func operationOf(r *xlog.Record, f xlog.Format) Operation {
	code := r.Operation & operationMask
	switch {
	case r.Manager == xlog.Heap:
		return heapOperations[code>>4]
	case code == 0x50:
		return MultiInsert
	case code == 0x10, f.Major >= 17 && (code == 0x20 || code == 0x30):
		return Prune
	}
	return Other
}

// Inserted calls f with each slot that a MultiInsert fills, and with its tuple unless
// the block has an image.
func (h *Record) Inserted(b *xlog.Block, f func(slot uint16, t Tuple) error) error {
	slots, data := xlog.Cursor{Rest: h.slots}, xlog.Cursor{Rest: b.Data}
	for i := range h.count {
		slot := i + 1
		if !h.Fresh {
			slot = slots.Uint16()
		}
		var t Tuple
		if !b.HasImage() {
			data.Take((len(b.Data) - len(data.Rest)) % 2)
			if t = data.Take(int(data.Uint16()) + tupleHeaderSize); data.Short {
				return xlog.ErrMalformed
			}
		}
		if err := f(slot, t); err != nil {
			return err
		}
	}
	return nil
}

// Successor returns the new tuple of an Update whose block has no image. The record
// may leave out the bytes that begin and end the old tuple's columns too; the tuple is
// then built in spare, and is nil if old is.
func (h *Record) Successor(b *xlog.Block, old Tuple, spare *[]byte) (Tuple, error) {
	if h.flags&(sharesPrefix|sharesSuffix) == 0 {
		return b.Data, nil
	}
	if old == nil {
		return nil, nil
	}
	var prefix, suffix int
	c := xlog.Cursor{Rest: b.Data}
	if h.flags&sharesPrefix != 0 {
		prefix = int(c.Uint16())
	}
	if h.flags&sharesSuffix != 0 {
		suffix = int(c.Uint16())
	}
	logged := Tuple(c.Rest)
	start, ok := logged.dataOffset()
	oldStart, oldOK := old.dataOffset()
	if !ok || !oldOK || max(prefix, suffix) > len(old)-oldStart {
		return nil, xlog.ErrMalformed
	}
	t := append(append((*spare)[:0], logged[:start]...), old[oldStart:oldStart+prefix]...)
	*spare = append(append(t, logged[start:]...), old[len(old)-suffix:]...)
	return *spare, nil
}

// Prune frees the slots that a Prune names, if its block has no image.
func (h *Record) Prune(b *xlog.Block, p *Page, f xlog.Format) error {
	const hasFreezePlans, hasRedirects, hasDead, hasUnused, planSize = 0x10, 0x20, 0x40, 0x80, 12
	c := xlog.Cursor{Rest: b.Data}
	// A redirect is two slots, of which the second stays.
	free := func(count, kept int) {
		for range count {
			p.Free(c.Uint16())
			c.Take(2 * kept)
		}
	}
	listed := func(flag uint8) int {
		if h.flags&flag == 0 {
			return 0
		}
		return int(c.Uint16())
	}
	if f.Major < 17 {
		free(int(h.count), 1)
		free(len(c.Rest)/2, 0)
	} else {
		if plans := listed(hasFreezePlans); plans > 0 {
			c.Take(2 + plans*planSize)
		}
		free(listed(hasRedirects), 1)
		free(listed(hasDead), 0)
		free(listed(hasUnused), 0)
	}
	if c.Short {
		return xlog.ErrMalformed
	}
	return nil
}
