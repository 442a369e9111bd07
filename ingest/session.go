package ingest

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"straum/ingest/catalog"
	"straum/ingest/change"
	"straum/ingest/load"
	"straum/ingest/setup"
	"straum/ingest/watch"
	"straum/tables"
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
	// began is the server's position before the slot was made.
	began tables.LSN
	// started is set once a state has been served.
	started bool
}

// run returns when the session fails or ctx ends. The caller must close it.
func (s *session) run(ctx context.Context) error {
	began := time.Now()
	if err := s.connect(ctx); err != nil {
		return err
	}
	slot, _ := s.reader.Slot()
	before, err := s.server.Health(ctx, slot)
	if err != nil {
		return err
	}
	s.began = before.Written
	loaded, first, err := s.loadGuarded(ctx)
	if err != nil {
		return err
	}
	s.options.Log.Info(fmt.Sprintf("loaded %d rows in %.1f s", s.loader.Progress().Rows, time.Since(began).Seconds()))
	return s.follow(ctx, loaded, first, newMark(began, before.Time, first.position))
}

func (s *session) connect(ctx context.Context) error {
	dsn, err := s.options.readDSN()
	if err != nil {
		return err
	}
	if s.server, err = watch.Connect(ctx, dsn); err != nil {
		return err
	}
	if err := s.server.CheckSetup(ctx, s.spec, s.options.Publication); err != nil {
		return err
	}
	if s.reader, err = s.options.connectReader(ctx, dsn); err != nil {
		return err
	}
	s.loader, err = load.Open(ctx, dsn, s.options.LoadConnections)
	return err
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

// loadGuarded loads while a guard watches for any harm that it does.
func (s *session) loadGuarded(ctx context.Context) (loaded *catalog.Catalog, first candidate, err error) {
	s.note(func(r *record) { r.load = s.loader })
	err = guarded(ctx, loadGuardInterval, s.guardLoad, func(ctx context.Context) (err error) {
		loaded, first, err = s.load(ctx)
		return err
	})
	return loaded, first, err
}

func (s *session) load(ctx context.Context) (*catalog.Catalog, candidate, error) {
	before, err := s.server.Catalog(ctx, s.spec, s.options.Publication)
	if err != nil {
		return nil, candidate{}, err
	}
	start, err := s.reader.Start(ctx)
	if err != nil {
		return nil, candidate{}, err
	}
	loaded, err := s.bind(ctx, start.Snapshot)
	if err != nil {
		return nil, candidate{}, err
	}
	// The slot waits out the writers that were open before it, and not all later ones.
	// Of one that is open as a table is published, the stream has only the later part.
	for _, leaf := range loaded.PublishedSince(before) {
		return nil, candidate{}, fmt.Errorf("table %s was published as the load began", leaf.Name)
	}
	store := cube.NewStore(loaded.Model)
	store.Expire(time.Now())
	s.store.Store(store)
	if err := s.lock(ctx, loaded, store); err != nil {
		return nil, candidate{}, err
	}
	snapshot, err := s.copy(ctx, store)
	return loaded, candidate{snapshot: snapshot, position: start.Position}, err
}

// bind reads the catalog in the slot's snapshot, where the stream begins.
func (s *session) bind(ctx context.Context, snapshot string) (*catalog.Catalog, error) {
	tx, err := s.loader.Import(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	loaded, err := catalog.Read(ctx, tx, s.spec.Tables(), s.options.Publication)
	if err != nil {
		return nil, err
	}
	if err := loaded.Bind(s.spec); err != nil {
		return nil, err
	}
	return loaded, setup.CheckTables(loaded, nil).Err()
}

func (s *session) lock(ctx context.Context, loaded *catalog.Catalog, store *cube.Store) error {
	if err := s.loader.Lock(ctx, loaded, store.Horizon); err != nil {
		return err
	}
	now, err := s.server.Catalog(ctx, s.spec, s.options.Publication)
	if err != nil {
		return err
	}
	return loaded.SameStorage(now)
}

func (s *session) copy(ctx context.Context, store *cube.Store) (*cube.Snapshot, error) {
	deltas, sinks := make([]*cube.Delta, s.options.LoadConnections), make([]load.Sink, s.options.LoadConnections)
	for i := range deltas {
		deltas[i] = store.NewDelta()
		sinks[i] = deltas[i]
	}
	err := guarded(ctx, loadMemoryInterval,
		func(context.Context) error { return s.checkMemory() },
		func(ctx context.Context) error { return s.loader.Copy(ctx, sinks) })
	s.loader.Close()
	if err != nil {
		return nil, err
	}
	return store.Apply(deltas...)
}

func (s *session) follow(ctx context.Context, loaded *catalog.Catalog, first candidate, start mark) error {
	if err := s.checkMemory(); err != nil {
		return err
	}
	debug.FreeOSMemory() // The load's deltas are garbage now.
	group, ctx := errgroup.WithContext(ctx)
	s.stream.Store(&stream{ended: ctx.Done()})
	w := s.server.Watch(s.spec, loaded)
	out := newOutbox(first)
	a := newApplier(s, w, out)
	p := newPublisher(s, w, out, start)

	group.Go(func() error { return s.reader.Follow(ctx, a, loaded) })
	group.Go(func() error { return p.run(ctx) })
	group.Go(func() error { return s.guardStream(ctx, out) })
	return group.Wait()
}
