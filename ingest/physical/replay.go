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
	cancel  context.CancelFunc
	origin  origin
	scanner *xlog.Scanner
	server  server

	relations    relations
	newFiles     newFiles
	pages        *pages.Store
	transactions transactions
	large        largeValues
	backlog      backlog
	giver        *giver
	courier      courier

	// adriftUntil is the position by which a table that is adrift must have got its file.
	adriftUntil tables.LSN

	maxBytes int64
	// evicted is set once a page has been dropped for want of room.
	evicted bool
	// spare holds one tuple.
	spare    []byte
	narrower narrower
}

func (r *Reader) newReplay(ctx context.Context, sink change.Sink) *replay {
	ctx, cancel := context.WithCancel(ctx)
	p := &replay{
		ctx: ctx, cancel: cancel, origin: r.origin, server: server{dsn: r.dsn}, maxBytes: r.maxBytes,
		pages: pages.NewStore(), relations: newRelations(), newFiles: newNewFiles(&r.kept), transactions: newTransactions(), large: newLargeValues(),
	}
	p.giver = &giver{ctx: ctx, sink: sink, large: &p.large, shownFrom: r.origin.end}
	p.courier.start(p.giver.give)
	p.scanner = xlog.NewScanner(r.origin.format, r.origin.redo, p)
	return p
}

// close returns once the sink is no longer in use.
func (p *replay) close() {
	p.cancel() // The courier may be waiting for the catalog.
	p.courier.stop()
	p.server.close()
}

func (p *replay) Follows(f xlog.File) bool { return p.relations.find(f) != nil }

func (p *replay) Take(r *xlog.Record) (err error) {
	switch r.Manager {
	case xlog.Standby, xlog.Storage:
		p.newFiles.notice(r, &p.relations)
	case xlog.Transaction:
		err = p.endTransaction(r)
	case xlog.Control:
		err = p.control(r)
	default:
		err = p.changePage(r)
	}
	if err != nil || p.held() <= p.maxBytes {
		return err
	}
	// No page is evicted, and nothing fails, for the sake of commits that can be given.
	if err := p.giveCommits(); err != nil {
		return err
	}
	return p.keepToBudget()
}

// held returns the memory in use.
func (p *replay) held() int64 { return int64(p.pages.Len())*pages.Cost + p.needed() }

// needed returns the memory that cannot be evicted.
func (p *replay) needed() int64 { return p.transactions.bytes + p.large.bytes }

func (p *replay) keepToBudget() error {
	if p.needed() > p.maxBytes {
		return fmt.Errorf("open transactions and their large values need more than %s; raise --max-page-memory", limits.Size(p.maxBytes))
	}
	p.evicted = p.pages.Evict(p.maxBytes-p.needed()) || p.evicted
	return nil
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
	var h heap.Record
	err := h.Decode(r, p.origin.format)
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
	if b := e.record.Block(1); b != nil && b.Main {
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
