package asks

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
	"straum/http/api"
	"straum/ingest/localpg"
)

const rounds = 1000

// No ask misses the write made just before it.
func TestReadingOwnWrites(t *testing.T) {
	pgtest.EachVersion(t, func(t *testing.T, server *localpg.Server) {
		site := harness.New(t, server)
		site.Exec("CREATE TABLE writes (n int)")
		s := site.Start("CREATE VIEW written AS SELECT count(*) AS writes FROM writes")
		w := &writer{t: t, site: site, straum: s}
		for _, synchronous := range []string{"on", "off"} {
			site.Exec("SET synchronous_commit = " + synchronous)
			w.run("fresh, synchronous_commit="+synchronous, rounds, false)
			w.run("after, synchronous_commit="+synchronous, rounds, true)
		}
		defer keepBusy(t, server)()
		w.run("fresh, with another database busy", rounds/5, false)
		w.run("after, with another database busy", rounds/5, true)
	})
}

type writer struct {
	t       *testing.T
	site    *harness.Site
	straum  *harness.Straum
	written int
}

func (w *writer) run(name string, rounds int, after bool) {
	var waits []time.Duration
	for range rounds {
		w.site.Exec("INSERT INTO writes VALUES (1)")
		w.written++
		ask := api.Ask{Query: "SELECT writes FROM written", Fresh: !after}
		if after {
			if err := w.site.Conn.QueryRow(w.t.Context(), "SELECT pg_current_wal_insert_lsn()::text").Scan(&ask.After); err != nil {
				w.t.Fatal(err)
			}
		}
		start := time.Now()
		answer, err := w.straum.Ask(w.t.Context(), ask)
		waits = append(waits, time.Since(start))
		if err != nil || answer.String() != fmt.Sprintln(w.written) {
			w.t.Fatalf("%s: after write %d the answer is %v (%v)", name, w.written, answer, err)
		}
	}
	slices.Sort(waits)
	w.t.Logf("%s: an ask takes %s at p50 and %s at p99", name, waits[rounds/2], waits[rounds*99/100])
}

// keepBusy writes to another database of the server until the returned function is called.
func keepBusy(t *testing.T, server *localpg.Server) func() {
	conn := pgtest.Connect(t, pgtest.DatabaseOn(t, server))
	ctx, stop := context.WithCancel(t.Context())
	var done sync.WaitGroup
	done.Go(func() {
		for ctx.Err() == nil {
			if _, err := conn.Exec(t.Context(), "CREATE TABLE IF NOT EXISTS noise (n int); INSERT INTO noise SELECT generate_series(1, 20)"); err != nil {
				t.Error(err)
				return
			}
			time.Sleep(time.Millisecond)
		}
	})
	return func() {
		stop()
		done.Wait()
	}
}
