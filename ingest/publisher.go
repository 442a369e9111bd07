package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"straum/ingest/catalog"
	"straum/ingest/setup"
	"straum/ingest/watch"
	"straum/limits"
	"straum/tables"
	"straum/tables/cube"
)

const (
	// pollInterval is the longest time between checks. A mark may take two of them
	// to be reached, so lag reads at most a second too high.
	pollInterval = 450 * time.Millisecond
	// hurryInterval is how often the server is prodded while an ask waits.
	hurryInterval = 2 * time.Millisecond

	// Checks that no ask waits for may use checkShare of a server core, in bursts of
	// checkBurst. Each costs about checkOverhead beyond what the server times.
	checkShare    = 0.04
	checkBurst    = 100 * time.Millisecond
	checkOverhead = 60 * time.Microsecond

	firstRetry, lastRetry = 100 * time.Microsecond, 50 * time.Millisecond
)

// publisher serves the applier's candidates.
//
// PostgreSQL sends no message for most DDL, so a candidate is served only after a
// check of the catalog in a snapshot that sees all its transactions. The same check
// marks the server's position, and as_of is the time of the newest mark reached.
type publisher struct {
	*session
	watch *watch.Watch
	out   *outbox
	share limits.Share

	marks   marks
	reached mark
	// held is a candidate that the last check could not yet see all of. It is kept,
	// since under a slow synchronous standby the newest may never be all visible.
	held *candidate
	// retry is the pause after a check that served nothing; else it is 0.
	retry time.Duration
	// urgent is set if an ask has come since the last mark.
	urgent bool
	// warned is the Catalog whose warnings the status has.
	warned *catalog.Catalog
	// published is that of the last candidate that a check covered.
	published *cube.Snapshot
}

func newPublisher(s *session, w *watch.Watch, out *outbox) *publisher {
	return &publisher{session: s, watch: w, out: out, reached: s.began, share: limits.Share{Fraction: checkShare, Burst: checkBurst}}
}

func (p *publisher) run(ctx context.Context) error {
	for ctx.Err() == nil {
		served, err := p.check(ctx)
		if err != nil && !errors.Is(err, watch.ErrBusy) {
			return err
		}
		if served {
			p.retry = 0
			p.wait(ctx)
		} else {
			p.retry = min(max(2*p.retry, firstRetry), lastRetry)
			p.reader.Hurry()
			time.Sleep(p.retry)
		}
	}
	return ctx.Err()
}

// check checks the catalog once, and reports whether that let it serve a state.
func (p *publisher) check(ctx context.Context) (served bool, err error) {
	select {
	case <-p.demand:
		p.urgent = true
	default:
	}
	if p.held == nil {
		p.held = new(p.out.take())
	}
	c, began := *p.held, time.Now()
	r, err := p.watch.Check(ctx)
	if err != nil {
		return false, err
	}
	if _, awaited := p.marks.awaited(); !awaited && !p.urgent {
		p.share.Charge(time.Now(), min(r.Cost, time.Since(began), checkBurst)+checkOverhead)
	}
	if served, err = p.vouch(c, r); err != nil {
		return false, err
	}
	m := newMark(began, r.Time, r.Insert)
	// A new partition is proven only once the stream is past the check that found it.
	m.urgent, p.urgent = p.urgent || !served && p.held == nil, false
	p.marks.add(m)
	if served {
		p.publish(c, began)
	}
	if p.marks.needFence(r.Flush, began.Add(-pollInterval/2)) {
		p.marks[len(p.marks)-1].urgent = true
		err = p.server.Fence(ctx)
	}
	return served, err
}

// vouch reports whether a check that passed covers a candidate.
func (p *publisher) vouch(c candidate, r catalog.Reading) (bool, error) {
	if slices.ContainsFunc(c.xids, func(xid uint32) bool { return !r.Snapshot.Sees(xid) }) {
		return false, nil
	}
	p.held = nil
	proven, err := p.watch.Newcomers.Prove(c.position)
	return proven && c.snapshot.Model() == p.watch.Catalog().Model, err
}

func (p *publisher) publish(c candidate, checked time.Time) {
	if m, ok := p.marks.reach(c.position); ok {
		p.reached = m
	}
	current := p.watch.Catalog()
	if current != p.warned {
		p.warned = current
		p.note(func(r *record) { r.unpublished = setup.Unpublished(current) })
		p.warn(setup.Warnings(current))
	}
	if !p.started {
		p.started = true
		p.note(func(r *record) { r.starts, r.load = r.starts+1, nil })
		defer p.options.Log.Info("ready")
	}
	if p.published = c.snapshot; p.frozen.Load() {
		return
	}
	p.serve(&served{
		state:     &tables.State{Snapshot: c.snapshot, LSN: c.position, AsOf: p.reached.asOf},
		committed: c.committed, caughtUp: p.reached.at, checked: checked, geometry: current.Geometry,
	})
}

// wait returns when the next check is due: at once for an ask, as soon as the share
// allows for a new state, and else after pollInterval.
func (p *publisher) wait(ctx context.Context) {
	poll := time.Now().Add(pollInterval)
	timer := time.NewTimer(pollInterval)
	defer timer.Stop()
	for {
		newest, due := p.out.peek(), poll
		if newest.snapshot != p.published && p.share.Next().Before(due) {
			due = p.share.Next()
		}
		pause := time.Until(due)
		position, awaited := p.marks.awaited()
		if pause <= 0 || awaited && newest.position >= position {
			return
		}
		// A server that is still sending needs no prodding, which would slow both ends.
		prod := awaited && !newest.behind
		if prod {
			pause = min(pause, hurryInterval)
		}
		timer.Reset(pause)
		select {
		case <-ctx.Done():
			return
		case <-p.demand:
			p.urgent = true
			return
		case <-p.out.posted:
		case <-timer.C:
			if prod {
				p.reader.Hurry()
			}
		}
	}
}
