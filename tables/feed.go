// Package tables owns what lies between ingest and the engine: the published
// state of the views, and the table providers through which the engine reads it.
package tables

import (
	"context"
	"time"

	"straum/tables/cube"
)

// Feed is the published state of one spec. It is safe for concurrent use.
type Feed interface {
	// Current returns the newest state, without waiting or locking. If there is
	// none to serve, the error is a problem.NotReady: "not ready: " and why.
	Current() (*State, error)
	// Fresh waits for a state that holds every commit acknowledged before the call.
	Fresh(ctx context.Context) (*State, error)
	// After waits for a state that holds every commit up to an insert position.
	After(ctx context.Context, position LSN) (*State, error)
	// Status reports how following goes.
	Status() Status
}

// State is all views and dims at one commit. It is immutable.
type State struct {
	*cube.Snapshot
	// LSN is the position up to which the WAL is applied.
	LSN LSN
	// AsOf is a time before which every commit is applied.
	AsOf time.Time
}

// Status is how following goes. A zero time or LSN is not yet known.
type Status struct {
	// WhyNot is empty when Straum is ready, and else says why it is not.
	WhyNot string
	Phase  Phase
	// Applied is the position reached, and Committed the time of the last commit applied.
	Applied   LSN
	Committed time.Time
	AsOf      time.Time

	Lag, MaxLag time.Duration
	// Written is the server's own position.
	Written                  LSN
	Retained, MaxRetainedWAL int64

	// Starts counts the finished loads.
	Starts, Failures int
	LastFailure      string
	// Load is nil unless a load is running.
	Load     *LoadProgress
	Warnings []string

	// Changes counts the row changes that the WAL has brought.
	Changes int64
	// Memory is what the views that are served hold, of MaxMemory.
	Memory, MaxMemory int64
	// Held is nil unless the physical WAL is being read.
	Held *Held
	// Unpublished are the partitions at whose first row answers will stop.
	Unpublished []Partition
	// Outdated is set if the last spec that was given could not be loaded.
	Outdated bool
}

// Phase is one of the states that Straum passes through.
type Phase string

// The phases. With --serve-stale, Loading and Waiting may answer too.
const (
	Loading  Phase = "loading"
	Ready    Phase = "ready"
	Lagging  Phase = "lagging"
	Waiting  Phase = "waiting"
	Stopping Phase = "stopping"
)

// Partition is a partition of a table, and the SQL that publishes it.
type Partition struct{ Name, Table, SQL string }

// Held is what it takes to read the physical WAL.
type Held struct {
	Pages int64
	// Bytes are those of the pages, of open transactions and of large values.
	Bytes, MaxBytes int64
}

// LoadProgress is how far a load has come.
type LoadProgress struct {
	Rows int64
	// Fraction runs from 0 to 1, by the tables' pages.
	Fraction float64
}
