package ingest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"straum/ingest/catalog"
	"straum/ingest/change"
	"straum/ingest/watch"
	"straum/tables"
	"straum/tables/cube"
	"straum/tables/spec"
)

// While more commits are waiting, they are gathered into one state for batchGrowth times as long as
// more have been waiting, within these bounds. A state costs much the same for ten changes to a cell
// as for one, so the further behind the applier is, the faster it gets.
const (
	shortestBatch, longestBatch = 4 * time.Millisecond, 250 * time.Millisecond
	batchGrowth                 = 3
)

// largeBatch is a number of changes whose buffers are worth freeing.
const largeBatch = 8 << 10

// candidate is a state that the catalog has not yet vouched for.
type candidate struct {
	snapshot  *cube.Snapshot
	position  tables.LSN
	committed time.Time
	// xids are the transactions applied since the candidate last taken.
	xids []uint32
	// behind is set if more of the stream was waiting.
	behind bool
}

// outbox holds the applier's newest candidate, so that it never waits for a check.
type outbox struct {
	posted signal
	mu     sync.Mutex
	newest candidate
}

func newOutbox(first candidate) *outbox { return &outbox{posted: newSignal(), newest: first} }

func (o *outbox) post(c candidate) {
	o.mu.Lock()
	defer o.mu.Unlock()
	c.xids = append(o.newest.xids, c.xids...)
	o.newest = c
	o.posted.raise()
}

func (o *outbox) peek() candidate {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.newest
}

func (o *outbox) take() candidate {
	o.mu.Lock()
	defer o.mu.Unlock()
	c := o.newest
	o.newest.xids = nil
	return c
}

// applier is the change.Sink that folds rows into the store as they arrive.
type applier struct {
	store   *cube.Store
	delta   *cube.Delta
	model   *spec.Model
	watch   *watch.Watch
	out     *outbox
	maxRows int
	stream  *stream
	changes *atomic.Int64

	// xid and rows belong to the open transaction.
	xid  uint32
	rows int
	// next is the candidate in the making, and due is set if it differs from the last
	// in more than the delta's rows.
	next            candidate
	due             bool
	posted, expired time.Time
	// behind is the first post since which more has always been waiting, if there is one.
	behind time.Time
	// gathered counts the delta's changes, and grown is set once it has had many.
	gathered int
	grown    bool
}

func newApplier(s *session, w *watch.Watch, out *outbox) *applier {
	store := s.store.Load()
	return &applier{
		store: store, delta: store.NewDelta(), model: w.Catalog().Model, watch: w, out: out, next: out.peek(),
		maxRows: s.options.MaxTransactionRows, stream: s.stream.Load(), changes: &s.changes,
	}
}

// Catalog brings the store up to the labels of the Catalog that it returns, since
// the reader will let rows with those labels through.
func (a *applier) Catalog() *catalog.Catalog {
	c := a.watch.Catalog()
	if c.Model != a.model {
		a.store.Relabel(c.Model)
		a.model, a.due = c.Model, true
	}
	return c
}

func (a *applier) Refresh(ctx context.Context) (*catalog.Catalog, error) {
	err := a.watch.Await(ctx, a.xid)
	return a.Catalog(), err
}

func (a *applier) Begin(xid uint32) { a.xid, a.rows = xid, 0 }

func (a *applier) Change(rows *change.Rows) error {
	if a.rows += rows.Len; a.maxRows > 0 && a.rows > a.maxRows {
		return fmt.Errorf("one transaction changed more than %d rows of the spec's tables; raise --max-transaction-rows, or set it to 0 for no limit", a.maxRows)
	}
	added := 0
	if rows.Old != nil {
		a.delta.Delete(rows.Table, rows.Old)
		added -= rows.Len
	}
	if rows.New != nil {
		a.delta.Insert(rows.Table, rows.New)
		added += rows.Len
	}
	a.watch.Newcomers.Count(watch.Place{Table: rows.Table, Leaf: rows.Leaf}, a.xid, int64(added))
	return nil
}

func (a *applier) Truncate(table int) { a.delta.Truncate(table) }

func (a *applier) Commit(at time.Time) {
	a.next.committed, a.next.xids = at, append(a.next.xids, a.xid)
	a.changes.Add(int64(a.rows))
	a.gathered += a.rows
}

func (a *applier) Reached(position tables.LSN, more bool) (err error) {
	a.next.position = max(a.next.position, position)
	now, trail := time.Now(), a.stream.trail.Load()
	if more && trail == nil && now.Sub(a.posted) < a.batchTime() {
		return nil
	}
	a.tend(now)
	if a.due || !a.delta.Empty() {
		if a.next.snapshot, err = a.store.Apply(a.delta); err != nil {
			return fmt.Errorf("applying the changes up to %s: %w", position, err)
		}
	}
	if trail != nil {
		trail.note(a.next)
	}
	a.next.behind = more
	a.out.post(a.next)
	a.next.xids, a.due, a.posted = a.next.xids[:0], false, time.Now()
	a.pace(more)
	return nil
}

// pace follows a post, which has left the delta empty.
func (a *applier) pace(more bool) {
	if !more {
		a.behind = time.Time{}
	} else if a.behind.IsZero() {
		a.behind = a.posted
	}
	// A delta keeps the buffers that it has grown, which only a backlog needs again.
	if a.grown, a.gathered = a.grown || a.gathered > largeBatch, 0; a.grown && !more {
		a.delta, a.grown = a.store.NewDelta(), false
	}
}

func (a *applier) batchTime() time.Duration {
	if a.behind.IsZero() {
		return shortestBatch
	}
	return min(max(batchGrowth*a.posted.Sub(a.behind), shortestBatch), longestBatch)
}

// tend lets the store do what no row asks for: learn labels, drop old buckets and
// take in new rollups.
func (a *applier) tend(now time.Time) {
	a.Catalog()
	if now.Sub(a.expired) >= time.Second {
		a.expired, a.due = now, a.store.Expire(now) || a.due
	}
	select {
	case <-a.store.Due():
		a.due = true
	default:
	}
}
