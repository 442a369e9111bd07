package physical

import (
	"encoding/binary"
	"fmt"
	"time"

	"straum/ingest/physical/heap"
	"straum/ingest/physical/xlog"
	"straum/tables"
	"straum/tables/expr"
)

const (
	// valuePatience is how long a commit waits for a large value once the stream has
	// caught up.
	valuePatience = 5 * time.Second
	// largeTransaction is a number of changes that takes a while to give.
	largeTransaction = 10_000
	// keptSpare is the most that stays allocated after a large row.
	keptSpare = 1 << 20
)

// backlog is the commits that have not been given, oldest first. As a rule it is empty.
// It grows while its first commit lacks a large value: the row that holds the value has
// then changed again, and the stream is read on to learn where it is now.
type backlog struct {
	commits []*transaction
	// stuck is when the first began to wait, and retry when to ask the server again.
	stuck, retry time.Time
}

func (p *replay) endTransaction(r *xlog.Record) error {
	o, ends, err := r.Outcome(p.origin.format)
	if !ends {
		return err
	}
	made := p.newFiles.end(&o)
	if !o.Committed || p.origin.loaded(r, o.XID) {
		p.transactions.release(p.transactions.end(&o))
		return nil
	}
	emptied, err := p.followDDL(&o, made)
	if err != nil {
		return err
	}
	if len(emptied) > 0 {
		// The commits that wait lose their changes to those tables.
		p.transactions.of(o.XID).emptied, p.shownFrom = emptied, max(p.shownFrom, r.End)
	}
	t := p.transactions.end(&o)
	if p.forgetUndone(made); t == nil {
		return nil
	}
	t.xid, t.time, t.start, t.end = o.XID, o.Time, r.Start, r.End
	p.large.addChunks(t.chunks)
	if p.backlog.commits = append(p.backlog.commits, t); len(p.backlog.commits) > 1 {
		return nil
	}
	return p.giveCommits()
}

// settle does what is due between two messages; more says whether another is on its way.
func (p *replay) settle(more bool) error {
	b := &p.backlog
	if began := time.Now(); len(b.commits) > 0 && !began.Before(b.retry) {
		if err := p.fetchValues(more); err != nil {
			return err
		}
		// Attempts that fail may take only a share of the time.
		if len(b.commits) > 0 {
			b.retry = time.Now().Add(2 * time.Since(began))
		}
	}
	if len(b.commits) > 0 {
		return p.reach(b.commits[0].start, more)
	}
	return p.reach(p.scanner.Position(), more)
}

func (p *replay) fetchValues(more bool) error {
	b := &p.backlog
	if err := p.large.fetch(p.ctx, b.commits, p.keepToBudget); err != nil {
		return err
	}
	if err := p.giveCommits(); err != nil || len(b.commits) == 0 {
		return err
	}
	if more || b.stuck.IsZero() {
		b.stuck = time.Now()
	} else if time.Since(b.stuck) > valuePatience {
		return p.missing("a large value of " + p.large.lacked)
	}
	return nil
}

func (p *replay) reach(position tables.LSN, more bool) error {
	if position < p.shownFrom || p.relations.adrift > 0 {
		return nil
	}
	return p.sink.Reached(position, more)
}

// giveCommits gives the backlog, up to the first commit that lacks a value.
func (p *replay) giveCommits() error {
	b := &p.backlog
	for i, t := range b.commits {
		if complete, err := p.large.resolve(t); err != nil || !complete {
			b.commits = b.commits[i:]
			return err
		}
		if err := p.give(t); err != nil {
			return err
		}
		p.transactions.release(t)
		b.commits[i], b.stuck = nil, time.Time{}
	}
	b.commits = b.commits[:0]
	p.large.tidy(p.maxBytes)
	if cap(p.spare) > keptSpare {
		p.spare = nil
	}
	return nil
}

func (p *replay) give(t *transaction) error {
	// The sink may be gathering commits, and can post none while a transaction is open.
	if len(t.changes) > largeTransaction {
		if err := p.reach(t.start, false); err != nil {
			return err
		}
	}
	p.sink.Begin(t.xid)
	for _, table := range t.emptied {
		p.sink.Truncate(table)
	}
	for i := range t.changes {
		if err := p.giveChange(&t.changes[i]); err != nil {
			return err
		}
	}
	p.sink.Commit(expr.NewInt(t.time).Time())
	return p.reach(t.end, true)
}

func (p *replay) giveChange(c *rowChange) (err error) {
	t := c.target
	t.row.Old, t.row.New, p.spare = nil, nil, p.spare[:0]
	switch {
	case t.leaf.dropped:
		return nil
	case c.kind == lost:
		return p.missing(fmt.Sprintf("the row of %s that changed at %s", t.leaf.name, c.at))
	case c.kind == unreadable:
		return fmt.Errorf("the row that changed at %s does not fit the columns of %s", c.at, t.leaf.name)
	}
	if c.kind == deleted || c.kind == updated {
		t.row.Old, err = t.before, p.decode(t, t.before, c.before)
	}
	if (c.kind == inserted || c.kind == updated) && err == nil {
		t.row.New, err = t.after, p.decode(t, t.after, c.after)
	}
	if err != nil {
		return err
	}
	return p.sink.Change(&t.row)
}

func (p *replay) decode(t *target, dst []expr.Value, row storedRow) (err error) {
	for i := range t.columns {
		c, ok := &t.columns[i], true
		switch mark, value := row.next(); {
		case mark == nullMark:
			dst[i] = expr.Value{}
		case mark == missingMark:
			dst[i] = c.missing
		case c.labels != nil:
			dst[i], err = p.label(t, i, value)
		case !c.variable:
			dst[i], ok = c.decoder.Decode(value, &p.spare)
		case heap.Varlena(value).IsPointer():
			dst[i], ok = p.large.values[valueKey{t.leaf, heap.Varlena(value).Pointer().ID}]
		default:
			if value, ok = heap.Varlena(value).Contents(&p.spare); ok {
				dst[i], ok = c.decoder.Decode(value, &p.spare)
			}
		}
		if !ok {
			return t.unreadable(c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// label decodes an enum. The sink learns a new label before any row holds it.
func (p *replay) label(t *target, index int, stored []byte) (expr.Value, error) {
	c, oid := &t.columns[index], binary.LittleEndian.Uint32(stored)
	label, known := c.labels[oid]
	if !known {
		current, err := p.sink.Refresh(p.ctx)
		if err != nil {
			return expr.Value{}, err
		}
		c.labels = current.Tables[t.row.Table].Read[index].Labels()
		if label, known = c.labels[oid]; !known {
			return expr.Value{}, t.unreadable(c)
		}
	}
	return expr.NewString(label), nil
}
