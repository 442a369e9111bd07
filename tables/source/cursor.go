package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"straum/tables/expr"
	"straum/tables/source/cache"
)

// errEnough is what Emit gives a scan whose rows are no longer wanted.
var errEnough = errors.New("no more rows are wanted")

// Cursor yields the rows of one request, from the source or from the cache. The scan
// runs as a coroutine, so a source works only while the ask waits for its next batch.
type Cursor struct {
	reading *Reading
	entry   *Entry
	request Request
	repeats bool
	started bool

	// cache may be nil.
	cache cache.Cache
	key   cache.Key
	types []expr.Type
	// gathered is the rows so far, of gatheredBytes, unless they have outgrown room.
	gathered            cache.Rows
	gatheredBytes, room int

	// pull is nil unless the scan is running; failure is then how it ended.
	pull    func() (Batch, bool)
	stop    func()
	cancel  context.CancelFunc
	failure error
	sent    int64

	// ready are the batches that have been read and not yet given. The ask is charged
	// for those, and for the one last given.
	ready      []weighed
	givenBytes int
}

type weighed struct {
	Batch
	bytes int
}

// Next returns a batch of one row or more, or io.EOF once all have been given.
func (c *Cursor) Next() (b Batch, err error) {
	c.refund(c.givenBytes)
	if c.givenBytes = 0; !c.started {
		c.started, err = true, c.start()
	}
	for err == nil && len(c.ready) == 0 && c.pull != nil {
		err = c.advance()
	}
	if err != nil {
		return b, err
	}
	if len(c.ready) == 0 {
		return b, io.EOF
	}
	b, c.givenBytes = c.ready[0].Batch, c.ready[0].bytes
	c.ready[0], c.ready = weighed{}, c.ready[1:]
	return b, nil
}

// Close stops the scan. It may be called more than once.
func (c *Cursor) Close() {
	c.halt()
	for _, b := range c.ready {
		c.givenBytes += b.bytes
	}
	c.refund(c.givenBytes + c.gatheredBytes)
	c.started, c.ready, c.givenBytes, c.gatheredBytes = true, nil, 0, 0
}

func (c *Cursor) refund(bytes int) { _ = c.reading.Charge(-bytes) } // Giving back breaks no limit.

func (c *Cursor) start() error {
	r, o := c.reading, c.entry.of
	if rows, found := r.recall(c); found {
		return c.queueUp(Batch{Len: rows.Len, Values: rows.Values})
	}
	waited, err := r.enter(o)
	if err != nil {
		return err
	}
	if waited {
		// An ask that was ahead in the queue may have fetched the same.
		if rows, found := r.recall(c); found {
			o.queue.Leave()
			return c.queueUp(Batch{Len: rows.Len, Values: rows.Values})
		}
	}
	var ctx context.Context
	ctx, c.cancel = context.WithCancel(r.context())
	c.gathered.At, c.room = time.Now(), r.roomFor(c)
	c.pull, c.stop = iter.Pull(func(yield func(Batch) bool) { c.failure = c.scan(ctx, yield) })
	r.running = append(r.running, c)
	return nil
}

func (c *Cursor) scan(ctx context.Context, yield func(Batch) bool) error {
	e := c.entry
	if e.doubted.Load() {
		err := e.of.refresh(ctx, e.Name)
		if e.of.publish(); err != nil {
			return err
		}
		if e.of.entry(e.Name) != e {
			return ErrOutdated
		}
	}
	wanted := true
	err := e.current().Scan(ctx, c.request, func(b Batch) error {
		if len(b.Values) != b.Len*c.request.Width() {
			return fmt.Errorf("it gave %d values for %d rows of %d columns", len(b.Values), b.Len, c.request.Width())
		}
		if wanted = wanted && yield(b); !wanted {
			return errEnough
		}
		return nil
	})
	if err != nil && wanted && ctx.Err() == nil {
		e.doubted.Store(true)
	}
	if err == nil {
		// A source that took the end of its time for the end of its rows would give a short answer.
		return ctx.Err()
	}
	return err
}

// advance waits for the source's next batch, or its end.
func (c *Cursor) advance() error {
	var b Batch
	var more bool
	c.reading.Meter.Await(func() { b, more = c.pull() })
	if !more && c.failure != nil {
		c.halt()
		return c.entry.of.problem(c.reading.Meter, c.failure)
	}
	if err := errors.Join(c.queueUp(b), c.gather(b)); err != nil {
		return err
	}
	c.sent += int64(b.Len)
	if enough := c.request.Limit > 0 && c.request.Order == nil && c.sent >= c.request.Limit; more && !enough {
		return c.reading.Meter.Poll()
	}
	if c.halt(); c.room <= 0 {
		return nil
	}
	return c.reading.remember(c, c.gathered, c.gatheredBytes)
}

// drain reads the rest of the scan into memory, which frees its place in the queue.
func (c *Cursor) drain() (err error) {
	for err == nil && c.pull != nil {
		err = c.advance()
	}
	return err
}

func (c *Cursor) queueUp(b Batch) error {
	if b.Len == 0 {
		return nil
	}
	const batchBytes = 64
	bytes := batchBytes + expr.Weigh(b.Values)
	c.ready = append(c.ready, weighed{b, bytes})
	return c.reading.Charge(bytes)
}

// gather copies a batch, whose text may be part of something much larger.
func (c *Cursor) gather(b Batch) error {
	if c.room <= 0 {
		return nil
	}
	bytes := expr.Weigh(b.Values)
	if c.gatheredBytes+bytes > c.room || c.gathered.Len+b.Len > c.room {
		c.refund(c.gatheredBytes)
		c.gathered, c.gatheredBytes, c.room = cache.Rows{}, 0, 0
		return nil
	}
	c.gathered.Values = slices.Grow(c.gathered.Values, len(b.Values))
	for _, v := range b.Values {
		c.gathered.Values = append(c.gathered.Values, v.Clone())
	}
	c.gathered.Len += b.Len
	c.gatheredBytes += bytes
	return c.reading.Charge(bytes)
}

// halt ends the scan, and leaves the queue once the source has stopped.
func (c *Cursor) halt() {
	if c.pull == nil {
		return
	}
	r := c.reading
	c.pull, r.running = nil, slices.DeleteFunc(r.running, func(other *Cursor) bool { return other == c })
	defer c.entry.of.queue.Leave()
	// Told by Emit and not by its context, a source can keep its connection.
	defer c.cancel()
	r.Meter.Await(c.stop)
}
