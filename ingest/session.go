package ingest

import (
	"cmp"
	"context"
	"runtime/debug"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"straum/ingest/catalog"
	"straum/ingest/change"
	"straum/ingest/load"
	"straum/ingest/watch"
	"straum/tables/cube"
)

// session is the life of one slot.
type session struct {
	*Follower
	server *watch.Server
	reader change.Reader
	loader *load.Load
	// store is nil until the slot is made and the catalog read.
	store atomic.Pointer[cube.Store]
	// began is the moment and the server's position before the slot was made.
	began mark
	// started is set once a state has been served.
	started bool
}

// run returns when the session fails or ctx ends. The caller must close it.
func (s *session) run(ctx context.Context) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	return guarded(ctx, memoryInterval, s.checkMemory, func(ctx context.Context) error {
		var loaded *catalog.Catalog
		var first candidate
		err := guarded(ctx, loadGuardInterval, s.guardLoad, func(ctx context.Context) (err error) {
			loaded, first, err = s.load(ctx)
			return err
		})
		if err != nil {
			return err
		}
		return s.follow(ctx, loaded, first)
	})
}

func (s *session) connect(ctx context.Context) error {
	began := time.Now()
	dsn, err := s.options.readDSN()
	if err != nil {
		return err
	}
	if s.server, err = watch.Connect(ctx, dsn, s.target); err != nil {
		return err
	}
	if err := s.server.CheckSetup(ctx); err != nil {
		return err
	}
	// The server bounds the load's time too, in case this process is frozen.
	dsn = dsn.WithIdleLimit(2 * s.loadTime)
	if s.reader, err = s.options.connectReader(ctx, dsn); err != nil {
		return err
	}
	if s.loader, err = load.Open(ctx, dsn, s.options.LoadConnections); err != nil {
		return err
	}
	health, err := s.health(ctx)
	s.began = newMark(began, health.Time, health.Written)
	return err
}

func (s *session) health(ctx context.Context) (watch.Health, error) {
	slot, _ := s.reader.Slot()
	return s.server.Health(ctx, slot)
}

func (s *session) follow(ctx context.Context, loaded *catalog.Catalog, first candidate) error {
	// Before anything is served: one address may have led the connections to two servers.
	if err := cmp.Or(s.checkSlot(ctx), s.checkMemory(ctx)); err != nil {
		return err
	}
	go debug.FreeOSMemory() // The load's deltas are garbage now, and serving need not wait.
	group, ctx := errgroup.WithContext(ctx)
	s.stream.Store(&stream{ended: ctx.Done()})
	w := s.server.Watch(loaded)
	out := newOutbox(first)
	a := newApplier(s, w, out)
	p := newPublisher(s, w, out)

	group.Go(func() error { return s.reader.Follow(ctx, a, loaded) })
	group.Go(func() error { return p.run(ctx) })
	group.Go(func() error { return s.guardStream(ctx, out) })
	group.Go(func() error { return s.guardAddress(ctx) })
	return group.Wait()
}

func (s *session) close() {
	if s.loader != nil {
		s.loader.Close()
	}
	if s.reader != nil {
		s.reader.Close()
	}
	if s.server != nil {
		s.server.Close()
	}
	s.store.Store(nil)
}
