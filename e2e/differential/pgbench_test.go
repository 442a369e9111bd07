package differential

import (
	"context"
	"os/exec"
	"testing"
	"time"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
	"straum/ingest/localpg"
)

func pgbenchViews() []*view {
	return []*view{
		{
			name: "history", from: "pgbench_history h JOIN pgbench_tellers t ON t.tid = h.tid",
			time:     &viewTime{item: "date_trunc('second', h.mtime)", column: "h.mtime", width: time.Second},
			keys:     []term{{sql: "t.bid", family: integers}, {sql: "h.tid", family: integers}, {sql: "(t.tbalance > 0)", family: booleans}},
			measures: measures("sum(h.delta)", "count(*)", "avg(h.delta)", "max(h.delta)", "percentile_disc(0.5) WITHIN GROUP (ORDER BY h.delta)"),
		},
		{name: "tellers", from: "pgbench_tellers", keys: []term{{sql: "bid", family: integers}}, measures: measures("sum(tbalance)", "min(tbalance)")},
		{name: "accounts", from: "pgbench_accounts", measures: measures("sum(abalance)", "count(*) FILTER (WHERE abalance < 0)", "max(abalance)")},
	}
}

// pgbenchIsWhole holds between pgbench's transactions, which each add one amount to all three.
const pgbenchIsWhole = `SELECT coalesce(h.total, 0) = t.total AND t.total = a.total AS whole, h.total, t.total, a.total
FROM (SELECT measure0 AS total FROM history) h, (SELECT measure0 AS total FROM tellers) t, (SELECT measure0 AS total FROM accounts) a`

// TestPgbench compares views over pgbench's own tables while it runs.
func TestPgbench(t *testing.T) {
	pgtest.EachMode(t, func(t *testing.T, server *localpg.Server) {
		d, views := newDice(*firstSeed, 0), pgbenchViews()
		site := harness.New(t, server)
		if output, err := exec.CommandContext(t.Context(), server.Program("pgbench"), "--initialize", site.AdminDSN).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		straum := site.Start(specOf(d, views))
		defer keepChecking(t, straum, pgbenchIsWhole)()

		ctx, stop := context.WithCancel(t.Context())
		pgbench := exec.CommandContext(ctx, server.Program("pgbench"), "--client=3", "--time=86400", site.AdminDSN)
		if err := pgbench.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() {
			stop()
			_ = pgbench.Wait() // it reports that it was killed
		}()

		gate := pgtest.Connect(t, site.AdminDSN)
		for range *seeds {
			awaitMoreHistory(t, site)
			// Each of pgbench's transactions ends by writing its history, so this
			// holds them all open, half done, while both sides answer.
			pgtest.Exec(t, gate, "BEGIN; LOCK pgbench_history IN SHARE MODE")
			for _, v := range views {
				mustAgree(t, straum, v.everyRow())
				mustAgree(t, straum, v.newAsk(d, 0))
			}
			pgtest.Exec(t, gate, "COMMIT")
		}
	})
}

func awaitMoreHistory(t *testing.T, site *harness.Site) {
	const more = 300
	ctx := site.Context()
	count := func() (rows int) {
		if err := site.Conn.QueryRow(ctx, "SELECT count(*) FROM pgbench_history").Scan(&rows); err != nil {
			t.Fatalf("waiting for pgbench to write: %v", err)
		}
		return rows
	}
	for enough := count() + more; count() < enough; {
		time.Sleep(10 * time.Millisecond)
	}
}
