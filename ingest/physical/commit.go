package physical

import (
	"errors"
	"slices"
	"time"

	"straum/ingest/physical/xlog"
)

// valuePatience is how long a commit waits for a large value once the stream has caught up.
const valuePatience = 5 * time.Second

// backlog is the commits that have not been given, oldest first. As a rule they are those
// of one message. It grows while its first commit lacks a large value: the row that holds
// the value has then changed again, and the stream is read on to learn where it is now.
type backlog struct {
	commits []*transaction
	// lacking is set while the first lacks a value.
	lacking bool
	// stuck is when the first began to wait, and retry when to ask the server again.
	stuck, retry time.Time
}

func (p *replay) endTransaction(r *xlog.Record) error {
	o, ends, err := r.Outcome(p.origin.format)
	if !ends {
		return err
	}
	defer p.newFiles.end(&o)
	if !o.Committed || p.origin.loaded(r, o.XID) {
		p.transactions.release(p.transactions.end(&o))
		return nil
	}
	emptied, err := p.followDDL(r, &o)
	if err != nil {
		return err
	}
	if len(emptied) > 0 {
		// The commits that wait lose their changes to those tables.
		p.transactions.of(o.XID).emptied, p.giver.shownFrom = emptied, max(p.giver.shownFrom, r.End)
	}
	if t := p.transactions.end(&o); t != nil {
		t.xid, t.time, t.start, t.end = o.XID, o.Time, r.Start, r.End
		p.large.addChunks(t.chunks)
		for _, s := range t.vacated { // No record can need those tuples again.
			p.pages.Free(s.page, s.first, s.last)
		}
		p.backlog.commits = append(p.backlog.commits, t)
	}
	return nil
}

// settle does what is due between two messages; more says whether another is on its way.
func (p *replay) settle(more bool) error {
	if err := p.checkAdrift(); err != nil {
		return err
	}
	b := &p.backlog
	if more && !b.lacking && !slices.ContainsFunc(b.commits, func(t *transaction) bool { return t.outOfLine }) {
		return p.sendCommits()
	}
	if err := p.giveCommits(); err != nil {
		return err
	}
	if b.lacking && !time.Now().Before(b.retry) {
		if err := p.fetchValues(more); err != nil {
			return err
		}
	}
	if !more {
		p.transactions.spares.trim()
	}
	if b.lacking {
		return p.giver.reach(b.commits[0].start, more)
	}
	return p.giver.reach(p.scanner.Position(), more)
}

// sendCommits leaves the backlog, which points to no large value, to the courier.
func (p *replay) sendCommits() error {
	if b := &p.backlog; len(b.commits) > 0 {
		p.courier.send(b.commits)
		b.commits = nil
		p.large.tidy(p.maxBytes)
	}
	if err := p.collect(mostParcels - 1); err != nil || p.courier.away > 0 {
		return err
	}
	return p.giver.reach(p.scanner.Position(), true)
}

func (p *replay) collect(most int) error {
	return p.explain(p.courier.collect(most, p.transactions.release))
}

// explain adds the cause to the failure for a row that was lost.
func (p *replay) explain(err error) error {
	if lost, ok := errors.AsType[lostRow](err); ok {
		return p.missing(lost.Error())
	}
	return err
}

// giveCommits waits for the courier, and gives the backlog unless that lacks a value.
func (p *replay) giveCommits() error {
	if err := p.collect(0); err != nil || p.backlog.lacking {
		return err
	}
	b := &p.backlog
	for i, t := range b.commits {
		if complete, err := p.large.resolve(t); err != nil || !complete {
			b.commits, b.lacking = b.commits[i:], true
			return err
		}
		if err := p.giver.give(t); err != nil {
			return p.explain(err)
		}
		p.transactions.release(t)
		b.commits[i], b.stuck = nil, time.Time{}
	}
	b.commits = b.commits[:0]
	p.large.tidy(p.maxBytes)
	return nil
}

func (p *replay) fetchValues(more bool) error {
	b, began := &p.backlog, time.Now()
	if err := p.large.fetch(p.ctx, &p.server, b.commits, p.keepToBudget); err != nil {
		return err
	}
	b.lacking = false
	if err := p.giveCommits(); err != nil || !b.lacking {
		return err
	}
	// Attempts that fail may take only a share of the time.
	b.retry = time.Now().Add(2 * time.Since(began))
	if more || b.stuck.IsZero() {
		b.stuck = time.Now()
	} else if time.Since(b.stuck) > valuePatience {
		return p.missing("a large value of " + p.large.lacked)
	}
	return nil
}
