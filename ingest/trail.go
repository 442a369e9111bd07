package ingest

import (
	"sync"
	"sync/atomic"

	"straum/ingest/catalog"
	"straum/tables"
)

// trailStates bounds the states that a trail keeps alive.
const trailStates = 2048

// stream is a session's following, as a verification sees it.
type stream struct {
	ended <-chan struct{}
	// trail, unless nil, is told the state after each commit.
	trail atomic.Pointer[trail]
}

// trail finds the state that equals a snapshot of PostgreSQL's. By the time a
// snapshot is known the applier may be past it, so the latest states are kept.
type trail struct {
	// begun is closed at the first state.
	begun chan struct{}

	mu sync.Mutex
	// steps are the commits since the first state, until the snapshot is known.
	steps []step
	// sought is nil until the snapshot is known.
	sought *catalog.Snapshot
	// found is the state after the last commit that the snapshot sees. It is nil if
	// that state was let go, or if the snapshot misses an earlier commit.
	found  *tables.State
	passed bool
}

type step struct {
	xid   uint32
	state *tables.State
}

func newTrail() *trail { return &trail{begun: make(chan struct{})} }

// note takes a candidate that, unless it is the first, holds at most one commit.
func (t *trail) note(c candidate) {
	t.mu.Lock()
	defer t.mu.Unlock()
	state := &tables.State{Snapshot: c.snapshot, LSN: c.position}
	select {
	case <-t.begun:
	default:
		t.found = state
		close(t.begun)
		return
	}
	for _, xid := range c.xids {
		if t.sought != nil {
			t.take(step{xid, state})
			continue
		}
		if t.steps = append(t.steps, step{xid, state}); len(t.steps) > trailStates {
			t.steps[len(t.steps)-trailStates-1].state = nil
		}
	}
}

// seek names the snapshot, which must see all that the first state holds.
func (t *trail) seek(s catalog.Snapshot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sought = &s
	for _, step := range t.steps {
		t.take(step)
	}
	t.steps = nil
}

func (t *trail) take(s step) {
	switch {
	case !t.sought.Sees(s.xid):
		t.passed = true
	case t.passed:
		t.found = nil
	default:
		t.found = s.state
	}
}

// state returns what was found, once all that the snapshot sees has been noted.
func (t *trail) state() *tables.State {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.found
}
