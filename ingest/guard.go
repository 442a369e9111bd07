package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"straum/ingest/watch"
	"straum/limits"
)

const (
	loadGuardInterval   = 200 * time.Millisecond
	streamGuardInterval = 250 * time.Millisecond
	// loadMemoryInterval is short because a runaway key takes hundreds of megabytes a second.
	loadMemoryInterval = 10 * time.Millisecond
)

// guarded does work that holds locks, and ends it at the first check that fails.
func guarded(ctx context.Context, interval time.Duration, check, work func(context.Context) error) error {
	done := make(chan struct{})
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(done)
		return work(ctx)
	})
	group.Go(func() error {
		for tick := time.Tick(interval); ; {
			select {
			case <-done:
				return nil
			case <-tick:
			}
			if err := check(ctx); err != nil && !errors.Is(err, watch.ErrBusy) {
				return err
			}
		}
	})
	return group.Wait()
}

// guardLoad fails if the load blocks anyone or passes a limit.
func (s *session) guardLoad(ctx context.Context) error {
	if err := s.checkLimits(ctx); err != nil {
		return err
	}
	_, sender := s.reader.Slot()
	return s.giveWay(ctx, append(s.loader.PIDs(), sender))
}

// giveWay fails if anyone waits for the load: the application's writes would queue
// behind a migration that does.
func (s *session) giveWay(ctx context.Context, ours []uint32) error {
	blocked, blockers, err := s.server.Waits(ctx, ours)
	if err != nil {
		return err
	}
	if len(blocked) > 0 {
		return fmt.Errorf("the load gave way to process %d, which was waiting for it", blocked[0])
	}
	var warnings []string
	for _, pid := range blockers {
		if pid == 0 {
			warnings = append(warnings, "the load is waiting for a prepared transaction to end; see pg_prepared_xacts")
		} else {
			warnings = append(warnings, fmt.Sprintf("the load is waiting for the transaction of process %d to end", pid))
		}
	}
	s.warn(warnings)
	return nil
}

// guardStream fails if following passes a limit. A position is acknowledged only
// after a later check found that Straum is no synchronous standby, so no commit can
// ever count on it.
func (s *session) guardStream(ctx context.Context, out *outbox) error {
	lagging := false
	for tick := time.Tick(streamGuardInterval); ; {
		position := out.peek().position
		if err := s.checkLimits(ctx); err == nil {
			s.reader.Acknowledge(position)
		} else if !errors.Is(err, watch.ErrBusy) {
			return err
		}
		lagging = s.logLag(lagging)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-tick:
		}
	}
}

// logLag logs the way into and out of Lagging, and reports whether it is the state.
func (s *session) logLag(was bool) bool {
	current := s.served.Load()
	lag := time.Since(current.caughtUp)
	lagging := current.whyNot == "" && lag > s.options.MaxLag
	if lagging && !was {
		s.options.Log.Warn(behind(lag))
	} else if was && !lagging {
		s.options.Log.Info("caught up with PostgreSQL")
	}
	return lagging
}

func (s *session) checkLimits(ctx context.Context) error {
	slot, _ := s.reader.Slot()
	made := s.store.Load() != nil
	health, err := s.server.Health(ctx, slot)
	if err != nil {
		return err
	}
	// A physical slot starts at the last checkpoint, whose WAL the server keeps in any case.
	health.Retained = min(health.Retained, int64(health.Written-s.began))
	s.note(func(r *record) { r.written, r.retained, r.held = health.Written, health.Retained, s.reader.Held() })
	if made && !health.Held {
		return errors.New("PostgreSQL has lost straum's slot; its log says why, and max_slot_wal_keep_size is one cause")
	}
	if health.Retained > s.options.MaxRetainedWAL {
		return fmt.Errorf("PostgreSQL holds %s of WAL for straum's slot, past the limit of %s",
			limits.Size(health.Retained), limits.Size(s.options.MaxRetainedWAL))
	}
	return s.checkMemory()
}
