package main

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"straum/e2e/oracle"
)

// TestMain lets the test binary stand in for the benchmark's, as the floor's server.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "--serve-floor") {
		main()
	}
	os.Exit(m.Run())
}

// TestShapes times nothing. It checks every shape's answers at a tiny size,
// before and after its writes, and that its rollups give the same.
func TestShapes(t *testing.T) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	l, err := openLab(ctx, options{Months: 0.06})
	must(err)
	defer func() { must(l.close()) }()
	for _, name := range append(strings.Split(shapeNames, ","), "taxi") {
		t.Log(name)
		shape, err := readShape(name)
		must(err)
		s, err := l.follow(ctx, dataset{shape, 2 * l.baseRows()}, true)
		must(err)
		must(l.checkAll(ctx, s))
		must(l.psql(ctx, s.db.name, shape.rollups))
		for _, q := range shape.asks {
			if q.rollup != "" {
				rolledUp, err := l.truth(ctx, s.db, q.rollup)
				must(err)
				must(l.check(ctx, s.db, q, &rolledUp.Answer, oracle.Rules{Approximate: true}))
			}
		}
		for n := range int64(20) {
			tag, err := s.db.conn.Exec(ctx, shape.write, n+1, s.db.rows)
			if err != nil || tag.RowsAffected() != 1 {
				t.Fatalf("the write gave %v, %v", tag, err)
			}
		}
		must(l.retire(ctx))
	}
}

func TestOnlyAMissedFirstBarFails(t *testing.T) {
	r := report{section: "asks"}
	var out strings.Builder
	r.add(figure{Name: "quick", FirstBar: atLeast(10, 20, "x").or(atMost(2, 2.5, "x")), Target: within(2*time.Second, time.Second)})
	if err := r.finish(&out, ""); err != nil || !strings.Contains(out.String(), "first bars: 1 of 1 met; targets: 0 of 1 met") {
		t.Errorf("got %v and %q", err, &out)
	}
	r.add(figure{Name: "slow", FirstBar: timing{ask: 311, floor: 100}.allowing(3, 1, 10)})
	if err := r.finish(&out, ""); err == nil || err.Error() != "missed the first bar: asks: slow" {
		t.Errorf("got %v", err)
	}
}
