package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"straum/e2e/oracle"
)

// takeTurns returns the median times of two slow things, over three rounds or with --quick one.
func (l *lab) takeTurns(first, second func() (time.Duration, error)) (a, b time.Duration, err error) {
	var samples [2][]time.Duration
	for len(samples[0]) < 3 && (len(samples[0]) == 0 || !l.Quick) {
		for i, run := range []func() (time.Duration, error){first, second} {
			took, err := run()
			if err != nil {
				return 0, 0, err
			}
			samples[i] = append(samples[i], took)
		}
	}
	return median(samples[0]), median(samples[1]), nil
}

// loader returns a function that starts a Straum anew and gives the time until it was ready.
func (l *lab) loader(ctx context.Context, db *database, spec string) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		s, err := l.start(ctx, db, spec)
		if err != nil {
			return 0, err
		}
		return s.loadTime, nil
	}
}

// timeCopy times one binary COPY, discarded, of the columns that the spec reads.
func (db *database) timeCopy(ctx context.Context) (time.Duration, error) {
	return stopwatch(func() error {
		_, err := db.conn.PgConn().CopyTo(ctx, io.Discard, "COPY "+db.copy+" TO STDOUT (FORMAT binary)")
		return err
	})
}

// reopen leaves the current Straum and database, and opens the dataset's original.
func (l *lab) reopen(ctx context.Context, d dataset) (*database, error) {
	if err := l.retire(ctx); err != nil {
		return nil, err
	}
	return l.open(ctx, d, false)
}

// load sets the time from start to ready against one COPY.
func (l *lab) load(ctx context.Context) error {
	db, err := l.reopen(ctx, l.taxi)
	if err != nil {
		return err
	}
	copying, loading, err := l.takeTurns(func() (time.Duration, error) { return db.timeCopy(ctx) }, l.loader(ctx, db, db.spec))
	if err != nil {
		return err
	}
	copies := ratio(loading, copying)
	l.report.add(figure{
		Name:     "Start to ready",
		Measured: fmt.Sprintf("%s (%.2f million rows/s), COPY %s", show(loading), float64(db.rows)/loading.Seconds()/1e6, show(copying)),
		Ratio:    fmt.Sprintf("%.2fx COPY", copies), FirstBar: atMost(copies, 1.25, "x"), Target: atMost(copies, 0.75, "x"),
	})
	count := db.question("Trips")
	answer, err := l.current.Ask(ctx, count.ask)
	if err != nil {
		return err
	}
	return l.check(ctx, db, count, answer, oracle.Rules{})
}

// expressions sets the load of a view with expressions and floats against a plain one of as many cells.
func (l *lab) expressions(ctx context.Context) error {
	requests, err := readShape("requests")
	if err != nil {
		return err
	}
	db, err := l.reopen(ctx, dataset{requests, 10 * l.baseRows()})
	if err != nil {
		return err
	}
	plain, computed, err := l.takeTurns(l.loader(ctx, db, db.plainSpec), l.loader(ctx, db, db.spec))
	if err != nil {
		return err
	}
	l.report.add(figure{
		Name: "Load with expressions and floats", Measured: fmt.Sprintf("%s, plain %s", show(computed), show(plain)),
		Ratio: fmt.Sprintf("%.2fx", ratio(computed, plain)), FirstBar: atMost(ratio(computed, plain), 1.5, "x"),
	})
	return l.checkAll(ctx, l.current)
}
