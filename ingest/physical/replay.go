package physical

import (
	"context"
	"errors"
	"fmt"

	"straum/ingest/change"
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

	// behind is set while the server has flushed WAL that it has not sent. A keepalive does not tell.
	behind bool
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
