package sqlengine_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"straum/sqlengine"
	"straum/tables/problem"
)

const everyKind = `
sources:
  - {name: crm, type: exact}
  - {name: lake, type: prunes}
  - {name: api, type: plain}
  - {name: unpushed, type: exact, pushdown: false}
`

func newWarehouse(t testing.TB) *warehouse {
	w := &warehouse{}
	w.stock(t, "targets", "borough text, target integer", "Bronx|5", "Queens|3", "Richmond|1")
	lines := make([]string, 3000)
	for i := range lines {
		lines[i] = fmt.Sprintf("%d|%s|%d.50|2024-01-%02d|u%d@example.com", i, []string{"Bronx", "Kings", "Richmond"}[i%3], i%10, 1+i%30, i)
	}
	w.stock(t, "accounts", "id integer, borough text, spend numeric(8,2), since date, email text", lines...)
	return w
}

// TestOutsideScript runs a file whose one directive prints an answer and the rows that the sources sent for it.
func TestOutsideScript(t *testing.T) {
	w := newWarehouse(t)
	w.stock(t, "visits", "at timestamptz", "2024-01-01 10:00Z", "2024-01-01 20:00Z", "2024-01-31 10:00Z", "2024-01-31 23:00Z")
	d := w.serve(t, everyKind, sqlengine.Options{})
	for _, name := range []string{"crm", "lake", "api", "unpushed"} {
		d.text(sqlengine.Ask{Query: fmt.Sprintf("SELECT 1 FROM %s.accounts, %[1]s.targets LIMIT 0", name)})
	}
	datadriven.RunTest(t, "testdata/outside", func(t *testing.T, data *datadriven.TestData) string {
		a := sqlengine.Ask{Query: data.Input}
		data.MaybeScanArgs(t, "zone", &a.TimeZone)
		w.taken()
		text := rollupsRead.ReplaceAllString(d.text(a), "reads ...")
		if requests, rows := w.taken(); len(requests) > 0 {
			text += fmt.Sprintf("(scans: %d, rows sent: %d)\n", len(requests), rows)
		}
		return text
	})
}

func (d *database) expect(query, want string) {
	d.t.Helper()
	if got := d.text(sqlengine.Ask{Query: query}); !strings.Contains(got, want) {
		d.t.Errorf("%s gives\n%swhich lacks %q", query, got, want)
	}
}

func (d *database) code(ctx context.Context, a sqlengine.Ask) problem.Code {
	if _, err := d.engine.Ask(ctx, a); err != nil {
		return problem.All(err)[0].Code
	}
	return problem.Success
}

const countTargets = "SELECT count(*) FROM crm.targets"

func TestSourceThatIsDownFailsOnlyItsAsks(t *testing.T) {
	w := newWarehouse(t)
	w.down.Store(true)
	d := w.serve(t, everyKind, sqlengine.Options{})
	const failure = "HV000 at 0: the source crm failed: no answer to the password [secret]\n"
	for range 2 {
		w.down.Store(true)
		d.expect(countTargets, failure)
		d.expect("SELECT trips FROM trips", "\n12\n")
		w.down.Store(false)
		d.expect(countTargets, "\n3\n")
	}
}

func TestChangedTableIsDiscoveredAgain(t *testing.T) {
	w := newWarehouse(t)
	d := w.serve(t, "sources: [{name: crm, type: exact}]", sqlengine.Options{})
	d.expect(countTargets, "\n3\n")
	w.stock(t, "targets", "year integer, borough text", "2024|Bronx")
	d.expect("SELECT year FROM crm.targets", "\n2024\n")
	w.stock(t, "targets", "year text", "next")
	d.expect("SELECT year FROM crm.targets", "HV000")
	d.expect("SELECT year FROM crm.targets", "year text\nnext\n")
	w.stock(t, "added", "n integer", "7")
	d.expect("SELECT n FROM crm.added", "\n7\n")
}

// hold makes scans wait until release is called, and reports each start.
func (w *warehouse) hold() (started <-chan struct{}, release func()) {
	starts, released := make(chan struct{}, 100), make(chan struct{})
	w.before.Store(new(func(ctx context.Context) error {
		starts <- struct{}{}
		select {
		case <-released:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}))
	return starts, func() { close(released) }
}

func TestQueueIsBoundedAndUnderTheDeadline(t *testing.T) {
	w := newWarehouse(t)
	d := w.serve(t, "sources: [{name: crm, type: exact, max_concurrent_queries: 2, max_queued_queries: 3}]", sqlengine.Options{})
	d.expect("SELECT 1 FROM crm.accounts, crm.targets LIMIT 1", "\n1\n")
	started, release := w.hold()
	codes := make(chan problem.Code)
	ask := func(timeout time.Duration) {
		codes <- d.code(t.Context(), sqlengine.Ask{Query: countTargets, Session: sqlengine.Session{Timeout: timeout}})
	}
	next := func(want problem.Code) {
		t.Helper()
		if got := <-codes; got != want || w.running.Load() > 2 {
			t.Fatalf("an ask ended with %s, not %s, and %d scans run", got, want, w.running.Load())
		}
	}
	go ask(200 * time.Millisecond)
	if next(problem.Timeout); w.running.Load() != 0 {
		t.Fatal("the source works on after the deadline")
	}
	<-started
	for range 2 {
		go ask(0)
		<-started
	}
	go ask(20 * time.Millisecond)
	next(problem.Timeout)
	for range 4 {
		go ask(0)
	}
	next(problem.SourceBusy)
	release()
	for range 5 {
		next(problem.Success)
	}
}

func TestAsksThatReadSeveralSourcesCannotDeadlock(t *testing.T) {
	d := newWarehouse(t).serve(t, `
sources:
  - {name: a, type: plain, max_concurrent_queries: 1}
  - {name: b, type: plain, max_concurrent_queries: 1}`, sqlengine.Options{})
	var asks sync.WaitGroup
	for i := range 16 {
		const query = "SELECT count(*) FROM %c.accounts x WHERE EXISTS (SELECT FROM %c.targets t WHERE t.borough = x.borough)"
		asks.Go(func() { d.expect(fmt.Sprintf(query, 'a'+i%2, 'a'+i/2%2), "\n2000\n") })
	}
	asks.Wait()
}

func TestWaitingForASourceLeavesTheProcessorsToOthers(t *testing.T) {
	w := newWarehouse(t)
	d := w.serve(t, "sources: [{name: crm, type: exact, max_concurrent_queries: 1000}]", sqlengine.Options{})
	const heavy = "SELECT count(*) FROM generate_series(1, 200000)"
	started, release := w.hold()
	var asks sync.WaitGroup
	for range max(1, runtime.GOMAXPROCS(0)/2) {
		asks.Go(func() { d.expect(heavy+" UNION ALL "+countTargets, "\n3\n") })
		<-started
	}
	d.expect(heavy, "\n200000\n")
	release()
	asks.Wait()
}

func TestReloadLetsAsksFinish(t *testing.T) {
	w := newWarehouse(t)
	d := w.serve(t, "sources: [{name: crm, type: exact}]", sqlengine.Options{})
	started, release := w.hold()
	var ask sync.WaitGroup
	ask.Go(func() { d.expect(countTargets+" UNION ALL SELECT count(*) FROM crm.accounts", "\n3\n3000\n") })
	<-started
	w.write(t, "sources: [{name: erp, type: exact}]")
	if d.must(w.registry.Reload()); w.open.Load() != 2 {
		t.Errorf("%d sources are open during the ask", w.open.Load())
	}
	release()
	if ask.Wait(); w.open.Load() != 1 {
		t.Errorf("%d sources are open after the ask", w.open.Load())
	}
	w.write(t, "sources:\n- {name: crm, type: exact, dns: x}\n- {name: public, type: mysql, max_concurrent_queries: 0}\n- {name: crm, type: exact}")
	want := `:2: unknown key dns; the keys here are name, type, max_concurrent_queries, max_queued_queries, pushdown, cache
:3: public is one of Straum's own schemas; give the source another name
:3: type must be one of exact, plain, prunes
:3: max_concurrent_queries must be from 1 to 1000
:4: there is already a source crm, on line 2`
	if got := strings.ReplaceAll(fmt.Sprint(w.registry.Reload()), w.path, ""); got != want {
		t.Errorf("a wrong file gives\n%s", got)
	}
	d.expect("SELECT count(*) FROM erp.targets", "\n3\n")
	d.expect(countTargets, "42P01")
}

func TestAsksNeverNoticeAReload(t *testing.T) {
	w := newWarehouse(t)
	d := w.serve(t, "sources: [{name: crm, type: exact, max_concurrent_queries: 2}]\ncache: {ttl: 1ms}", sqlengine.Options{})
	for range 100 {
		var all sync.WaitGroup
		for range 4 {
			all.Go(func() { d.expect(joinTargets, "Bronx | 4 | 5") })
		}
		d.must(errors.Join(w.registry.Reload(), w.registry.Reload()))
		all.Wait()
	}
}

const joinTargets = "SELECT v.borough, v.trips, t.target FROM (SELECT borough, trips FROM trips GROUP BY 1) v JOIN crm.targets t USING (borough)"

func TestCacheHoldsOutsideRowsOnly(t *testing.T) {
	w := newWarehouse(t)
	d := w.serve(t, "sources: [{name: crm, type: exact}, {name: live, type: exact, cache: false}]\ncache: {ttl: 1h, max_size: 64Ki}", sqlengine.Options{})
	check := func(a sqlengine.Ask, want string, cached bool) {
		t.Helper()
		answer, err := d.engine.Ask(t.Context(), a)
		d.must(err)
		if requests, _ := w.taken(); !strings.Contains(render(answer, nil), want) || answer.CachedAt.IsZero() == cached || (len(requests) == 0) != cached {
			t.Errorf("%s gives\n%safter %d scans, cached at %s", a.Query, render(answer, nil), len(requests), answer.CachedAt)
		}
	}
	check(sqlengine.Ask{Query: joinTargets}, "Bronx | 4 | 5", false)
	d.insert("rides", "2024-01-01 00:10Z | 1 | 0 | 10.00")
	w.shelf("targets").rows[0] = parseRow(t, w.shelf("targets").columns, "Bronx|6")
	check(sqlengine.Ask{Query: joinTargets}, "Bronx | 5 | 5", true)
	check(sqlengine.Ask{Query: joinTargets, Fresh: true}, "Bronx | 5 | 6", false)
	check(sqlengine.Ask{Query: joinTargets}, "Bronx | 5 | 6", true)
	for _, again := range []bool{false, true} {
		check(sqlengine.Ask{Query: "SELECT id FROM crm.accounts LIMIT 2"}, "\n0\n1\n", again)
		check(sqlengine.Ask{Query: "SELECT target FROM live.targets"}, "6", false)
		// The first is larger than the cache takes, and the second stops before its scan has ended.
		check(sqlengine.Ask{Query: "SELECT sum(length(email) + id) FROM crm.accounts"}, "4548390", false)
		check(sqlengine.Ask{Query: "SELECT id FROM crm.accounts WHERE id % 2 = 1 LIMIT 1"}, "\n1\n", false)
	}
}

func TestMemoryDoesNotGrowWithATable(t *testing.T) {
	w := newWarehouse(t)
	w.shelf("accounts").times = 100
	// The rows would take 60 MiB.
	d := w.serve(t, everyKind, sqlengine.Options{SpareMemory: func() int64 { return 24 << 20 }})
	d.expect("SELECT borough, sum(spend), max(email) FROM api.accounts GROUP BY 1", "Bronx | 500000.00")
	d.expect("SELECT * FROM api.accounts ORDER BY id DESC LIMIT 1", "\n2999 | Richmond")
	d.expect("SELECT id, email::char(2000) FROM api.accounts WHERE id < 200 ORDER BY id DESC LIMIT 1", "\n199 | u199@")
	d.expect("WITH w AS (SELECT * FROM api.accounts) SELECT count(email) FROM w", "\n300000\n")
	d.expect("SELECT sum(target), max(email) FROM api.targets JOIN api.accounts USING (borough)", "\n600000 |")
	d.expect("SELECT sum(target), max(email) FROM api.accounts JOIN api.targets USING (borough)", "\n600000 |")
	// The side that looks smaller proves large.
	w.shelf("accounts").times, w.shelf("targets").times = 1, 100_000
	d.expect("SELECT count(*) FROM api.targets JOIN api.accounts ON id = target", "\n300000\n")
	d.expect("SELECT count(*) FROM (SELECT * FROM api.targets ORDER BY 1) sorted", "54000")
}

func BenchmarkCachedJoin(b *testing.B) {
	d := newWarehouse(b).serve(b, "sources: [{name: crm, type: exact}]\ncache: {ttl: 1h}", sqlengine.Options{})
	for b.Loop() {
		_, err := d.engine.Ask(b.Context(), sqlengine.Ask{Query: joinTargets})
		d.must(err)
	}
}

func TestStreamingAllocatesByTheBatch(t *testing.T) {
	w := newWarehouse(t)
	const rows = 30_000
	w.shelf("targets").times = rows / 3
	d := w.serve(t, everyKind, sqlengine.Options{})
	ask := func() {
		d.expect("SELECT borough, sum(target) FROM api.targets WHERE target > 1 GROUP BY 1", "Bronx | 50000")
	}
	// The count is of the whole process, in which the scans of earlier tests may still be ending.
	if allocations := min(testing.AllocsPerRun(3, ask), testing.AllocsPerRun(3, ask), testing.AllocsPerRun(3, ask)); allocations > rows/50 {
		t.Errorf("%d rows take %.0f allocations", rows, allocations)
	}
}
