package physical

import (
	"straum/ingest/physical/heap"
	"straum/ingest/physical/pages"
	"straum/ingest/physical/xlog"
)

// edit is a record that changes rows, and the page of its block 0.
type edit struct {
	record *xlog.Record
	block  *xlog.Block
	file   *file
	page   *heap.Page
	// The tuple that comes is in a slot of that page. The one that goes may be on another.
	slot, oldSlot uint16
	oldPage       pages.Key
}

func (p *replay) changePage(r *xlog.Record) error {
	var h heap.Record
	err := h.Decode(r, p.origin.format)
	if err == nil && r.HasImages() {
		err = p.takeImages(r)
	}
	if err != nil || h.Operation == heap.Other {
		return err
	}
	b := &r.Blocks[0] // The scanner gives no heap record that has none.
	f := p.relations.fileOf(b)
	if f == nil || b.ID != 0 {
		return xlog.ErrMalformed
	}
	switch h.Operation {
	case heap.Overwrite:
		return p.outsideTransaction(r, f)
	case heap.Prune:
		if page := p.pages.Find(f.key(b)); page != nil && !b.HasImage() {
			return h.Prune(b, page, p.origin.format)
		}
		return nil
	}
	e := &edit{record: r, block: b, file: f, page: p.pages.Write(f.key(b), r.End), oldPage: f.key(b), oldSlot: h.Old}
	if h.Fresh && !b.HasImage() {
		e.page.Reset()
	}
	switch h.Operation {
	case heap.Insert:
		return p.insert(e, h.New, b.Data)
	case heap.MultiInsert:
		return h.Inserted(b, func(slot uint16, t heap.Tuple) error { return p.insert(e, slot, t) })
	case heap.Update:
		return p.update(e, &h)
	case heap.Delete: // The tuple stays, since the transaction may yet roll back.
		p.setAside(e, deleted, e.page.Tuple(h.Old), nil)
	case heap.Cancel:
		p.transactions.cancel(r.XID, f, place{b.Number, h.Old})
	}
	return nil
}

// put brings a slot up to date, unless an image has, and returns its tuple. That is
// nil if it is not known.
func (e *edit) put(slot uint16, t heap.Tuple) (heap.Tuple, error) {
	e.slot = slot
	switch {
	case e.block.HasImage():
		return e.page.Tuple(slot), nil
	case t == nil:
		e.page.Free(slot)
		return nil, nil
	}
	return t, e.page.Put(slot, t)
}

func (p *replay) insert(e *edit, slot uint16, t heap.Tuple) error {
	t, err := e.put(slot, t)
	if err == nil {
		p.setAside(e, inserted, nil, t)
	}
	return err
}

func (p *replay) update(e *edit, h *heap.Record) (err error) {
	origin := e.page
	if b := e.record.Block(1); b != nil && b.Main {
		e.oldPage = e.file.key(b)
		origin = p.pages.Write(e.oldPage, e.record.End)
	}
	var t heap.Tuple
	if !e.block.HasImage() {
		if t, err = h.Successor(e.block, origin.Tuple(h.Old), &p.spare); err != nil {
			return err
		}
	}
	if t, err = e.put(h.New, t); err == nil { // It may move the old tuple.
		p.setAside(e, updated, origin.Tuple(h.Old), t)
	}
	return err
}
