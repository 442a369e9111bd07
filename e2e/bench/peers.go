package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"straum/e2e/oracle"
)

func (l *lab) taxiPeers(ctx context.Context) error {
	s, err := l.follow(ctx, l.taxi, false)
	if err != nil {
		return err
	}
	_, err = l.race(ctx, s, l.taxi.published(true))
	return err
}

// race sets each ask against the fastest of PostgreSQL on the raw tables,
// PostgreSQL on rollup tables, and DuckDB. It returns Straum's timings.
func (l *lab) race(ctx context.Context, s *subject, asks []*question) (timings []timing, err error) {
	progress("making the rollup tables, and copying %s to DuckDB", s.db.shape.name)
	if err := errors.Join(l.psql(ctx, s.db.name, s.db.rollups+"\nVACUUM ANALYZE"), s.db.warm(ctx)); err != nil {
		return nil, err
	}
	d, err := l.openDuck(ctx, s.db)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, d.close()) }()
	var leads []float64
	// clearing counts the asks that are twenty times faster, or as fast as their transport.
	clearing := 0
	for _, q := range asks {
		times, err := l.timePeers(ctx, s.db, d, q)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", q.name, err)
		}
		t, rows, err := l.timeChecked(ctx, s, q)
		if err != nil {
			return nil, err
		}
		measured := []string{t.String()}
		for _, peer := range slices.Sorted(maps.Keys(times)) {
			measured = append(measured, peer+" "+show(times[peer]))
		}
		lead := ratio(slices.Min(slices.Collect(maps.Values(times))), t.ask)
		target := atLeast(lead, 2, "x").or(t.allowing(1.5, time.Microsecond/2, rows))
		if lead >= 20 || t.allowing(1.5, time.Microsecond/2, rows).Met {
			clearing++
		}
		if q.has("lookup") {
			target = target.and(atMost(t.floors(), 2, "x floor"))
		}
		times["straum"], times["floor"] = t.ask, t.floor
		l.report.add(figure{
			Name: q.name, Measured: strings.Join(measured, ", "), Times: times, Target: target,
			Ratio: fmt.Sprintf("%.1fx faster, %.2fx floor", lead, t.floors()),
		})
		timings, leads = append(timings, t), append(leads, lead)
	}
	l.report.add(figure{
		Name: "The median ask, against the fastest peer", Ratio: fmt.Sprintf("%.1fx faster", median(leads)),
		Target: bar{">= 20x or <= 1.5x floor + 500ns a row", 2*clearing > len(asks)},
	})
	return timings, nil
}

// timePeers times each peer that has a query for q, and checks its answer.
func (l *lab) timePeers(ctx context.Context, db *database, d *duck, q *question) (times map[string]time.Duration, err error) {
	times = map[string]time.Duration{}
	if times["postgres"], err = l.timePostgres(ctx, db, q.postgres); err != nil {
		return nil, err
	}
	loosely := oracle.Rules{Approximate: true}
	if q.rollup != "" {
		if times["rollup"], err = l.timePostgres(ctx, db, q.rollup); err != nil {
			return nil, err
		}
		if err := l.check(ctx, db, q, &l.truths[db.name+q.rollup].Answer, loosely); err != nil {
			return nil, fmt.Errorf("the rollup: %w", err)
		}
	}
	sql := cmp.Or(q.duckdb, q.postgres)
	answer, err := d.ask(sql)
	if err == nil {
		err = l.check(ctx, db, q, answer, loosely)
	}
	if err != nil {
		return nil, fmt.Errorf("DuckDB: %w", err)
	}
	run := func() error {
		_, err := d.run(sql)
		return err
	}
	times["duckdb"], err = l.timePeer(run, run)
	return times, err
}

// outcome is what one size of a shape is compared with the other by.
type outcome struct {
	load    time.Duration
	memory  footprint
	timings []timing
}

// otherShapes measures each shape at a small size and at ten times that.
func (l *lab) otherShapes(ctx context.Context) error {
	for _, name := range l.Shapes {
		shape, err := readShape(name)
		if err != nil {
			return err
		}
		var sizes [2]outcome
		for i, rows := range []int64{l.baseRows(), 10 * l.baseRows()} {
			l.report.flush(os.Stdout)
			l.report.section = fmt.Sprintf("%s, %d rows", name, rows)
			if sizes[i], err = l.measureShape(ctx, dataset{shape, rows}); err != nil {
				return fmt.Errorf("%s: %w", l.report.section, err)
			}
		}
		l.reportGrowth(shape, sizes[0], sizes[1])
	}
	return nil
}

// firstAsks times each ask once on a new Straum, before it can have earned a rollup.
func (l *lab) firstAsks(ctx context.Context, s *subject) error {
	c := newCaller(s.Server)
	defer c.close()
	var times []string
	for _, q := range s.db.asks {
		took, err := c.asking(ctx, q.ask)()
		if err != nil {
			return err
		}
		times = append(times, show(took))
	}
	l.report.add(figure{Name: "Each ask, the first time", Measured: strings.Join(times, ", ")})
	return nil
}

func (l *lab) measureShape(ctx context.Context, d dataset) (o outcome, err error) {
	if o.memory, err = l.netFootprint(ctx, d); err != nil {
		return o, err
	}
	s, typical := l.current, d.typical && d.rows > l.baseRows()
	var copying time.Duration
	if typical { // It has a target, so one sample of each will not do.
		copying, o.load, err = l.takeTurns(func() (time.Duration, error) { return s.db.timeCopy(ctx) }, l.loader(ctx, s.db, d.spec))
		s = l.current
	} else {
		o.load = s.loadTime
		copying, err = s.db.timeCopy(ctx)
	}
	if err != nil {
		return o, err
	}
	load := figure{Name: "Start to ready", Measured: fmt.Sprintf("%s, COPY %s", show(o.load), show(copying)), Ratio: fmt.Sprintf("%.2fx COPY", ratio(o.load, copying))}
	if typical {
		load.Target = atMost(ratio(o.load, copying), 1, "x")
	}
	l.report.add(load)
	l.report.add(figure{Name: "Memory", Measured: fmt.Sprintf("%.1f MiB live, %d MiB resident", ratio(o.memory.live, mebibyte), o.memory.serving/mebibyte)})
	if o.timings, err = l.race(ctx, s, d.asks); err != nil {
		return o, err
	}
	if typical {
		var floors []float64
		for _, t := range o.timings {
			floors = append(floors, t.floors())
		}
		l.report.add(figure{
			Name: "The median and the worst ask", Ratio: fmt.Sprintf("%.2fx and %.2fx floor", median(floors), slices.Max(floors)),
			Target: atMost(median(floors), 2.5, "x").and(atMost(slices.Max(floors), 10, "x")),
		})
	}
	if s, err = l.follow(ctx, d, true); err != nil {
		return o, err
	}
	return o, errors.Join(l.asksUnderWrites(ctx, s, d.asks), l.retire(ctx))
}

func (l *lab) reportGrowth(s *shape, small, large outcome) {
	add := func(name string, growth, limit float64) {
		l.report.add(figure{Name: name + ", against a tenth of the rows", Ratio: fmt.Sprintf("%.2fx", growth), Target: atMost(growth, limit, "x")})
	}
	add("Load", ratio(large.load, small.load), 12)
	add("Live heap", ratio(large.memory.live, max(small.memory.live, 1)), 12)
	add("Resident", ratio(large.memory.serving, max(small.memory.serving, small.memory.live, mebibyte)), 12)
	for i, q := range s.asks {
		if q.has("steady") {
			add(q.name, large.timings[i].floors()/small.timings[i].floors(), 2)
		}
	}
}
