package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// largeUpdate watches the asks and the memory while one transaction changes every 18th trip.
func (l *lab) largeUpdate(ctx context.Context) error {
	w, err := l.watchTrips(ctx)
	if err != nil {
		return err
	}
	defer w.close()
	s := w.subject
	before, err := s.footprint(ctx)
	if err != nil {
		return err
	}
	var (
		committed, applied       atomic.Bool
		longest, applying, stall time.Duration
		afterCommit              []time.Duration
		rows, peak               int64
	)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return mix(ctx, s.Server, l.taxi.published(true), 0, func(took time.Duration) bool {
			last := applied.Load()
			if longest = max(longest, took); committed.Load() {
				afterCommit = append(afterCommit, took)
			}
			return !last
		})
	})
	group.Go(func() (err error) {
		peak, err = s.peakResident(&applied)
		return err
	})
	group.Go(func() error {
		stall = longestStall(&applied)
		return nil
	})
	group.Go(func() error {
		defer applied.Store(true)
		tag, err := s.db.conn.Exec(ctx, "UPDATE yellow_trips SET fare_amount = fare_amount + 1 WHERE id % 18 = 0 AND id BETWEEN 1 AND $1", s.db.rows)
		if err != nil {
			return err
		}
		rows = tag.RowsAffected()
		committed.Store(true)
		if err := w.commit(ctx); err != nil { // which cannot show before the update does
			return err
		}
		applying, err = stopwatch(func() error { return w.await(ctx, 20*time.Millisecond) })
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	tail, grown := quantile(afterCommit, 0.999), ratio(peak-before.serving, mebibyte)
	for _, f := range []figure{
		{Name: fmt.Sprintf("Update of %d rows, commit to visible", rows), Measured: show(applying)},
		{Name: "Longest ask meanwhile", Measured: show(longest), FirstBar: within(longest, 100*time.Millisecond), Target: within(longest, 50*time.Millisecond)},
		{Name: "  the longest that a sleeper in the client overslept", Measured: show(stall)},
		{Name: "p99.9 of asks after the commit", Measured: fmt.Sprintf("%s of %d", show(tail), len(afterCommit)), Target: within(tail, 10*time.Millisecond)},
		{Name: "Memory grown, at its peak", Measured: fmt.Sprintf("%.0f MiB", grown), FirstBar: atMost(grown, 150, " MiB"), Target: atMost(grown, 60, " MiB")},
	} {
		l.report.add(f)
	}
	return nil
}

// longestStall tells a slow ask from a machine that stood still, as a virtual one may.
func longestStall(done *atomic.Bool) (longest time.Duration) {
	const nap = 5 * time.Millisecond
	for !done.Load() {
		began := time.Now()
		time.Sleep(nap)
		longest = max(longest, time.Since(began)-nap)
	}
	return longest
}

// peakResident watches the process until done, and a moment longer for work that follows a publish.
func (s *subject) peakResident(done *atomic.Bool) (peak int64, err error) {
	for grace := 50; grace > 0; time.Sleep(10 * time.Millisecond) {
		now, err := s.resident()
		if err != nil {
			return 0, err
		}
		if peak = max(peak, now); done.Load() {
			grace--
		}
	}
	return peak, nil
}
