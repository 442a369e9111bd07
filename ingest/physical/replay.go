package physical

import (
	"context"
	"errors"
	"fmt"

	"straum/ingest/change"
	"straum/ingest/physical/heap"
	"straum/ingest/physical/pages"
	"straum/ingest/physical/xlog"
	"straum/limits"
	"straum/tables"
)

// replay is the xlog.Handler that keeps the pages, and sets each change to a row aside
// for its transaction. It lives for one call of Follow, whose context it holds.
type replay struct {
	ctx     context.Context
	origin  origin
	sink    change.Sink
	scanner *xlog.Scanner

	relations    relations
	newFiles     newFiles
	pages        pages.Store
	transactions transactions
	large        largeValues
	backlog      backlog

	// shownFrom is the first position that the sink may be told of. Before it, what
	// has been given is not the tables as they were at any one commit.
	shownFrom tables.LSN

	maxBytes int64
	// evicted is set once a page has been dropped for want of room.
	evicted bool
	// spare holds one tuple, or the text of one change.
	spare []byte
}

func newReplay(ctx context.Context, o origin, sink change.Sink, f *fetcher, maxBytes int64) *replay {
	p := &replay{
		ctx: ctx, origin: o, sink: sink, maxBytes: maxBytes, shownFrom: o.end,
		relations: newRelations(), newFiles: newNewFiles(), transactions: newTransactions(), large: newLargeValues(f),
	}
	p.scanner = xlog.NewScanner(o.format, o.redo, p)
	return p
}

func (p *replay) Follows(f xlog.File) bool {
	return p.relations.find(f) != nil || p.newFiles.find(f) != nil
}

func (p *replay) Take(r *xlog.Record) (err error) {
	const newFilesShare = 4
	switch {
	case len(r.Blocks) > 0 && p.newFiles.find(r.Blocks[0].File) != nil:
		p.newFiles.add(p.newFiles.find(r.Blocks[0].File), r, p.maxBytes/newFilesShare)
	case r.Manager == xlog.Standby, r.Manager == xlog.Storage:
		p.newFiles.notice(r, &p.relations)
	case r.Manager == xlog.Transaction:
		err = p.endTransaction(r)
	case r.Manager == xlog.Control:
		err = p.control(r)
	default:
		err = p.changePage(r)
	}
	if err != nil {
		return err
	}
	return p.keepToBudget()
}

// held returns the memory in use.
func (p *replay) held() int64 { return int64(p.pages.Len())*pages.Cost + p.needed() }

// needed returns the memory that cannot be evicted.
func (p *replay) needed() int64 { return p.transactions.bytes + p.large.bytes + p.newFiles.bytes }

func (p *replay) keepToBudget() error {
	if p.needed() > p.maxBytes {
		return p.overBudget()
	}
	p.evicted = p.pages.Evict(p.maxBytes-p.needed()) || p.evicted
	return nil
}

func (p *replay) overBudget() error {
	return fmt.Errorf("open transactions and their large values need more than %s; raise --max-page-memory", limits.Size(p.maxBytes))
}

// missing is the failure for a row or a value that the pages held did not have.
func (p *replay) missing(what string) error {
	if p.evicted {
		return fmt.Errorf("%s was on a page that was evicted to stay within %s; raise --max-page-memory, or have PostgreSQL checkpoint more often",
			what, limits.Size(p.maxBytes))
	}
	return fmt.Errorf("%s is not in the WAL since the last checkpoint", what)
}

func (p *replay) control(r *xlog.Record) error {
	c := xlog.Cursor{Rest: r.Main}
	switch r.Operation {
	case xlog.RedoPoint:
		p.pages.Checkpoint(r.Start)
	case xlog.OnlineCheckpoint, xlog.ShutdownCheckpoint:
		p.pages.Checkpoint(tables.LSN(c.Uint64()))
	case xlog.FullPageWrites:
		if c.Uint8() == 0 && r.Start >= p.origin.end {
			return errors.New("full_page_writes was turned off")
		}
	case xlog.HintImage, xlog.PlainImage:
		return p.takeImages(r)
	}
	if c.Short {
		return xlog.ErrMalformed
	}
	return nil
}

func (p *replay) takeImages(r *xlog.Record) error {
	for i := range r.Blocks {
		b := &r.Blocks[i]
		if !b.HasImage() {
			continue
		}
		f := p.relations.fileOf(b)
		if f == nil {
			continue
		}
		page := p.pages.Show(f.key(b), r.End)
		if err := page.Restore(b); err != nil {
			return err
		}
		// PostgreSQL itself logs a table's page in this way only if it is empty.
		if r.IsPlainImage() && page.Slots() > 0 {
			if err := p.outsideTransaction(r, f); err != nil {
				return err
			}
		}
	}
	return nil
}

// outsideTransaction fails on a change that has no old and new row, unless the load,
// which read the pages later, has it.
func (p *replay) outsideTransaction(r *xlog.Record, f *file) error {
	if r.Start < p.origin.end {
		return nil
	}
	return fmt.Errorf("a page of %s was changed outside any transaction, as by pg_surgery, at %s", f.leaf.name, r.Start)
}

func (p *replay) changePage(r *xlog.Record) error {
	h, err := heap.Decode(r, p.origin.format)
	if err == nil {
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
	page := p.pages.Write(f.key(b), r.End)
	if h.Fresh && !b.HasImage() {
		page.Reset()
	}
	return p.changeRows(&edit{record: r, block: b, file: f, page: page}, &h)
}

// edit is a record that changes rows, and the page of its block 0.
type edit struct {
	record *xlog.Record
	block  *xlog.Block
	file   *file
	page   *heap.Page
}

func (p *replay) changeRows(e *edit, h *heap.Record) error {
	switch h.Operation {
	case heap.Insert:
		return p.insert(e, h.New, e.block.Data)
	case heap.MultiInsert:
		return h.Inserted(e.block, func(slot uint16, t heap.Tuple) error { return p.insert(e, slot, t) })
	case heap.Update:
		return p.update(e, h)
	case heap.Delete: // The tuple stays, since the transaction may yet roll back.
		p.setAside(e, deleted, h.Old, e.page.Tuple(h.Old), nil)
	case heap.Cancel:
		p.transactions.cancel(e.record.XID, e.file, place{e.block.Number, h.Old})
	}
	return nil
}

// put brings a slot up to date, unless an image has, and returns its tuple. That is
// nil if it is not known.
func (e *edit) put(slot uint16, t heap.Tuple) (heap.Tuple, error) {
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
		p.setAside(e, inserted, slot, nil, t)
	}
	return err
}

func (p *replay) update(e *edit, h *heap.Record) (err error) {
	origin := e.page
	if b := e.record.Block(1); b != nil {
		origin = p.pages.Write(e.file.key(b), e.record.End)
	}
	var t heap.Tuple
	if !e.block.HasImage() {
		if t, err = h.Successor(e.block, origin.Tuple(h.Old), &p.spare); err != nil {
			return err
		}
	}
	if t, err = e.put(h.New, t); err == nil { // It may move the old tuple.
		p.setAside(e, updated, h.New, origin.Tuple(h.Old), t)
	}
	return err
}

func (p *replay) setAside(e *edit, k kind, slot uint16, before, after heap.Tuple) {
	if p.origin.settled(e.record) {
		return
	}
	t := p.transactions.of(e.record.XID)
	was := t.bytes
	if e.file.toast {
		t.addChunk(e.file.leaf, before, after)
	} else {
		c := rowChange{at: e.record.Start, xid: e.record.XID, kind: k, place: place{e.block.Number, slot}}
		for _, c.target = range e.file.leaf.targets {
			t.addChange(c, before, after)
		}
	}
	p.transactions.bytes += t.bytes - was
}
