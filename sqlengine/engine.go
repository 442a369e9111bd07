// Package sqlengine owns answering asks: Engine.Ask is the one way in for every
// front end. The front pass (front) turns an ask's text into a bound tree (bound),
// which is cached, and run as a new go-mysql-server plan (exec) over one published
// state of the views. An Engine is safe for concurrent use.
package sqlengine

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"straum/limits"
	"straum/sqlengine/access"
	"straum/sqlengine/exec"
	"straum/tables"
	"straum/tables/expr"
	"straum/tables/problem"
	"straum/tables/source"
)

// Options are the limits of each ask. Passing one is an error, never a shorter answer.
type Options struct {
	// Timeout includes any wait for Fresh or After; 0 is 30 s.
	Timeout time.Duration
	// MaxRows bounds an answer; 0 is a million.
	MaxRows int
	// SpareMemory, unless nil, returns the bytes that the views leave to asks.
	SpareMemory func() int64
	// Guarded refuses a nil Caller, which would otherwise see everything.
	Guarded bool
	// Sources is nil where there are no outside tables.
	Sources *source.Registry
	// Log is told of panics and of sources that fail; nil is slog's default.
	Log *slog.Logger
}

// Engine answers asks from the states that a Feed publishes.
type Engine struct {
	feed    tables.Feed
	options Options
	gate    *limits.Gate
	catalog atomic.Pointer[catalog]
}

// New returns an Engine. It starts nothing, and needs no closing.
func New(feed tables.Feed, o Options) *Engine {
	o.Timeout, o.MaxRows = cmp.Or(o.Timeout, 30*time.Second), cmp.Or(o.MaxRows, 1_000_000)
	o.Log = cmp.Or(o.Log, slog.Default())
	gate := limits.NewGate()
	gate.Spare = o.SpareMemory
	return &Engine{feed: feed, options: o, gate: gate}
}

// Ask answers a. Every view that it reads is read at the same commit. The problems
// in an error are those of problem.All.
func (e *Engine) Ask(ctx context.Context, a Ask) (answer *Answer, err error) {
	defer problem.Contain(e.options.Log, "ask", &err)
	start := time.Now()
	if answer, err = e.answer(ctx, a, start); err != nil && e.options.Sources != nil {
		err = e.mend(ctx, &a, start, err, func() (err error) {
			answer, err = e.answer(ctx, a, start)
			return err
		})
	}
	return answer, err
}

func (e *Engine) answer(ctx context.Context, a Ask, start time.Time) (*Answer, error) {
	zone, err := zoneOf(&a)
	if err != nil {
		return nil, err
	}
	state, err := e.stateFor(&a)
	if err != nil {
		return nil, err
	}
	// Binding first spares a wrong ask the wait.
	s, params, err := e.catalogOf(state, a.Session.State == nil, a.Caller).prepare(a, zone)
	if err != nil {
		return nil, err
	}
	if (a.Fresh || a.After != 0) && a.Session.State == nil {
		before := state.Model()
		if state, err = e.await(ctx, a, start); err == nil && state.Model() != before {
			if err = a.Caller.MayRead(state.Model()); err == nil {
				s, params, err = e.catalogOf(state, true, a.Caller).prepare(a, zone)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	now := expr.NewTime(cmp.Or(a.Session.Now, start)).Int()
	env := expr.Env{Params: params, Sets: setsOf(s.Params, params), Zone: zone, Now: now, Setting: a.Session.Setting}
	return e.run(s, state, a.Caller, a.Fresh, env, e.gate.Meter(ctx, start, e.timeoutOf(&a)))
}

func zoneOf(a *Ask) (*time.Location, error) {
	if a.TimeZone == "" {
		return cmp.Or(a.Session.Zone, time.UTC), nil
	}
	return expr.LoadZone(a.TimeZone)
}

func (e *Engine) stateFor(a *Ask) (state *tables.State, err error) {
	if a.Caller == nil && e.options.Guarded {
		return nil, problem.New(problem.Unauthorized, "the ask has no caller")
	}
	if state = a.Session.State; state == nil {
		if state, err = e.feed.Current(); err != nil {
			return nil, err
		}
	}
	return state, a.Caller.MayRead(state.Model())
}

func (e *Engine) timeoutOf(a *Ask) time.Duration {
	return min(e.options.Timeout, cmp.Or(a.Session.Timeout, e.options.Timeout))
}

// await returns a state that is as new as the ask demands.
func (e *Engine) await(ctx context.Context, a Ask, start time.Time) (state *tables.State, err error) {
	timeout := e.timeoutOf(&a)
	waiting, cancel := context.WithDeadline(ctx, start.Add(timeout))
	defer cancel()
	if a.After != 0 {
		state, err = e.feed.After(waiting, a.After)
	}
	if a.Fresh && err == nil {
		state, err = e.feed.Fresh(waiting)
	}
	switch {
	case err == nil || waiting.Err() == nil:
		return state, err
	case ctx.Err() != nil:
		return nil, limits.Interrupted(ctx.Err(), timeout)
	default:
		return nil, problem.New(problem.Timeout, "the ask passed its timeout of %s while it waited for PostgreSQL's commits", timeout).
			WithHint("see the lag in /status, or ask without fresh and after")
	}
}

func (e *Engine) run(s *statement, state *tables.State, caller *access.Caller, fresh bool, env expr.Env, meter limits.Meter) (*Answer, error) {
	if caller != nil {
		env.Claims = caller
	}
	run := &exec.Run{Statement: s.Statement, Snapshot: state.Snapshot, Env: env, MaxRows: e.options.MaxRows, Meter: meter}
	if len(s.Outside) > 0 {
		run.Outside, run.Caller, run.Fresh = s.outside, caller.Fingerprint(), fresh
	}
	defer run.Meter.Close()
	rows, err := run.Rows()
	if err != nil {
		return nil, err
	}
	return &Answer{Columns: s.columns, Rows: rows, Notices: run.Notices, State: state, CachedAt: run.CachedAt}, nil
}
