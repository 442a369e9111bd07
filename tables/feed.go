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
}

// LoadProgress is how far a load has come.
type LoadProgress struct {
	Rows int64
	// Fraction runs from 0 to 1, by the tables' pages.
	Fraction float64
}
