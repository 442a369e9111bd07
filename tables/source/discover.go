package source

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"straum/limits"
)

// surveyPatience is how long one step of discovery may take when no ask waits for it.
const surveyPatience = 30 * time.Second

// wholeSource stands for a table's name where the list of tables is meant.
const wholeSource = ""

// opened is a source, and what is known of it.
type opened struct {
	settings
	generation *generation
	name       string
	identity   []byte
	source     Source
	queue      *limits.Queue
	secrets    secrets

	// These are guarded by the Registry's mutex.
	entries  map[string]*Entry
	failures map[string]string
	// unpublished holds if the Catalog lacks a change of entries.
	unpublished bool
}

// survey discovers every table, for the listings, and tries again while any fails.
func (o *opened) survey(life context.Context) {
	for backoff := (limits.Backoff{}); !o.surveyOnce(life); {
		select {
		case <-life.Done():
			return
		case <-time.After(backoff.Next()):
		}
	}
}

func (o *opened) surveyOnce(life context.Context) (complete bool) {
	defer o.publish()
	step := func(work func(context.Context) error) bool {
		ctx, cancel := context.WithTimeout(life, surveyPatience)
		defer cancel()
		return o.inTurn(ctx, work) == nil
	}
	var names []string
	complete = step(func(ctx context.Context) (err error) {
		names, err = o.list(ctx)
		return err
	})
	for _, name := range names {
		if life.Err() == nil && o.entry(name) == nil {
			complete = step(func(ctx context.Context) error { return o.discover(ctx, name) }) && complete
		}
	}
	return complete
}

// Discover looks for a table that an ask names, and at its columns. The next Catalog
// has what it found. It is no error if there is no such table.
func (r *Registry) Discover(meter *limits.Meter, name Name) error {
	g := r.Catalog().generation
	if !g.hold() {
		return ErrOutdated
	}
	defer g.release()
	o := g.find(name.Source)
	if o == nil {
		return nil
	}
	ctx, cancel := meter.Context()
	defer cancel()
	defer o.publish()
	return o.problem(meter, o.inTurn(ctx, func(ctx context.Context) error { return o.refresh(ctx, name.Table) }))
}

// inTurn does some work within the source's limit of concurrent queries.
func (o *opened) inTurn(ctx context.Context, work func(context.Context) error) error {
	if err := o.queue.Enter(ctx); err != nil {
		return err
	}
	defer o.queue.Leave()
	err := Survive(func() error { return work(ctx) })
	if errors.Is(err, errPanicked) {
		o.note(ctx, wholeSource, err)
	}
	return err
}

func (o *opened) refresh(ctx context.Context, table string) error {
	names, err := o.list(ctx)
	if err != nil || !slices.Contains(names, table) {
		return err
	}
	return o.discover(ctx, table)
}

// list returns the names of the tables, and forgets those that have gone.
func (o *opened) list(ctx context.Context) ([]string, error) {
	names, err := o.source.Tables(ctx)
	if o.note(ctx, wholeSource, err); err != nil {
		return nil, err
	}
	sorted := slices.Sorted(slices.Values(names))
	gone := func(name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return !found
	}
	defer o.lock()()
	known := len(o.entries)
	maps.DeleteFunc(o.entries, func(name string, _ *Entry) bool { return gone(name) })
	maps.DeleteFunc(o.failures, func(name, _ string) bool { return gone(name) })
	o.unpublished = o.unpublished || len(o.entries) != known
	return names, nil
}

// discover keeps a table's Entry, and with it the asks that are bound to it, if its columns are the same.
func (o *opened) discover(ctx context.Context, name string) error {
	table, err := o.source.Table(ctx, name)
	if o.note(ctx, name, err); err != nil {
		return err
	}
	found := newEntry(o, name, table)
	defer o.lock()()
	if old := o.entries[name]; old != nil && old.digest == found.digest {
		old.table.Store(&table)
		old.doubted.Store(false)
	} else {
		o.entries[name], o.unpublished = found, true
	}
	return nil
}

// note records how a discovery went, and logs the start of a failure.
func (o *opened) note(ctx context.Context, table string, err error) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	defer o.lock()()
	if err == nil {
		delete(o.failures, table)
		return
	}
	_, known := o.failures[table]
	if o.failures[table] = o.secrets.scrub(err.Error()); !known {
		o.generation.registry.options.Log.Warn("a source cannot be read", "source", o.name, "error", o.failures[table])
	}
}

func (o *opened) lock() (unlock func()) {
	mutex := &o.generation.registry.mutex
	mutex.Lock()
	return mutex.Unlock
}

func (o *opened) entry(name string) *Entry {
	defer o.lock()()
	return o.entries[name]
}

func (o *opened) publish() {
	defer o.lock()()
	if r := o.generation.registry; o.unpublished && r.current == o.generation {
		r.catalog.Store(o.generation.snapshot())
	}
	o.unpublished = false
}
