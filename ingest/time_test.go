package ingest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"straum/e2e/pgtest"
	"straum/ingest"
	"straum/ingest/localpg"
	"straum/tables"
	"straum/tables/problem"
)

// withSlowWALWriter runs f with each reader, where only a fence flushes an asynchronous
// commit in time.
func withSlowWALWriter(t *testing.T, f func(*testing.T, *rig)) {
	alone(t, map[string]string{"wal_writer_delay": "10s"}, func(t *testing.T, s *localpg.Server) {
		for _, wal := range []ingest.WAL{ingest.Logical, ingest.Physical} {
			t.Run(string(wal), func(t *testing.T) {
				r := newRig(t, s, plain+`CREATE TABLE elsewhere (x int)`, byKind)
				r.options.WAL = wal
				f(t, r.start())
			})
		}
	})
}

func TestReadingYourOwnWrites(t *testing.T) {
	withSlowWALWriter(t, func(t *testing.T, r *rig) {
		open := pgtest.Connect(t, r.adminDSN)
		pgtest.Exec(t, open, `BEGIN`)
		for round := range 200 {
			r.exec(`SET synchronous_commit = ` + []string{"on", "off"}[round%2])
			r.exec(`UPDATE t SET n = n + 1 WHERE id = 1`)
			if round%3 == 0 {
				pgtest.Exec(t, open, `INSERT INTO elsewhere VALUES (1)`)
			}
			if round%4 < 2 {
				r.agree(1)
				continue
			}
			position, _ := tables.ParseLSN(r.text(`SELECT pg_current_wal_insert_lsn()`))
			state, err := r.After(t.Context(), position)
			if err != nil {
				t.Fatal(err)
			}
			r.compare(state)
		}

		// After a switch, the insert position lies past the header of an empty segment.
		r.exec(`SELECT pg_switch_wal()`)
		position, _ := tables.ParseLSN(r.text(`SELECT pg_current_wal_insert_lsn()`))
		if _, err := r.After(t.Context(), position); err != nil {
			t.Fatal(err)
		}
		if _, err := r.After(t.Context(), position+1<<40); err == nil || problem.All(err)[0].Code != problem.InvalidArgument {
			t.Fatalf("a position past the WAL gave %v", err)
		}
	})
}

func TestAsOfMovesAndNeverClaimsTooMuch(t *testing.T) {
	withSlowWALWriter(t, func(t *testing.T, r *rig) {
		for _, sql := range []string{
			`SELECT`,
			write,
			`SET LOCAL synchronous_commit = off;` + write,
			`BEGIN; INSERT INTO elsewhere VALUES (1)`,
		} {
			r.exec(sql)
			done := time.Now()
			r.await("as_of to pass "+sql, func(s tables.Status) bool { return s.AsOf.After(done) })
			state, err := r.Current()
			if err != nil {
				t.Fatal(err)
			}
			r.compare(state)
		}
	})
}

func TestQuietDatabaseIsNotWrittenTo(t *testing.T) {
	alone(t, map[string]string{"autovacuum": "off"}, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, plain, byKind).start()
		r.exec(write)
		const nextXID = `SELECT pg_snapshot_xmax(pg_current_snapshot())`
		before, since := r.text(nextXID), time.Now()
		r.await("as_of to move", func(s tables.Status) bool { return s.AsOf.Sub(since) > time.Second })
		// One fence may flush the record of running transactions that the server writes.
		if fences := r.text(`SELECT (` + nextXID + `)::text::int - ` + before); fences != "0" && fences != "1" {
			t.Fatalf("%s transactions on a quiet database", fences)
		}
	})
}

func TestCommitThatIsStreamedButNotYetVisibleIsNotServed(t *testing.T) {
	settings := map[string]string{"synchronous_standby_names": "absent", "synchronous_commit": "local"}
	alone(t, settings, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, plain, byKind)
		r.options.MaxLag = 1500 * time.Millisecond
		r.start()
		r.exec(write)
		r.agree(1)
		before, _ := r.Current()

		stalled, ended := pgtest.Connect(t, r.adminDSN), make(chan error)
		go func() {
			_, err := stalled.Exec(t.Context(), `SET synchronous_commit = on; UPDATE t SET n = 0; ALTER TABLE t ALTER n TYPE int USING n + 1`)
			ended <- err
		}()
		r.await("Lagging", func(s tables.Status) bool { return strings.HasSuffix(s.WhyNot, " s behind PostgreSQL") })
		if now, err := r.Current(); err != nil || r.view(now, 0) != r.view(before, 0) {
			t.Errorf("served a state between an update and a rewrite: %v", err)
		}
		r.exec(`SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)
		if err := <-ended; err != nil {
			t.Fatal(err)
		}
		r.awaitStarts(2)
		r.agree(2)
	})
}

func TestPublicationChangeThatIsNotYetVisibleHoldsAnswersBack(t *testing.T) {
	settings := map[string]string{"synchronous_standby_names": "absent", "synchronous_commit": "local"}
	alone(t, settings, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, plain, byKind)
		r.options.MaxLag = 1500 * time.Millisecond
		r.start()
		r.exec(`BEGIN; ALTER PUBLICATION straum DROP TABLE t; ROLLBACK`)
		r.exec(write)
		r.agree(1)

		stalled, ended := pgtest.Connect(t, r.adminDSN), make(chan error)
		go func() {
			_, err := stalled.Exec(t.Context(), `SET synchronous_commit = on; ALTER PUBLICATION straum SET (publish = 'truncate')`)
			ended <- err
		}()
		r.await("the stalled commit", func(tables.Status) bool {
			return r.text(`SELECT count(*)::text FROM pg_stat_activity WHERE wait_event = 'SyncRep'`) == "1"
		})
		r.exec(write)
		written := time.Now()
		status := r.await("Lagging", func(s tables.Status) bool {
			return strings.HasSuffix(s.WhyNot, " s behind PostgreSQL") || s.AsOf.After(written)
		})
		if status.AsOf.After(written) {
			t.Errorf("as_of %s claims a commit that the stream left out", status.AsOf)
		}
		r.exec(`SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)
		if err := <-ended; err != nil {
			t.Fatal(err)
		}
	})
}

func TestAsOfClaimsTooMuchByNeitherClock(t *testing.T) {
	onSharedServers(t, func(t *testing.T, s *localpg.Server) {
		for _, skew := range []time.Duration{time.Hour, -time.Hour} {
			r := newRig(t, s, plain+fmt.Sprintf(`ALTER FUNCTION pg_catalog.now RENAME TO true_now;
				CREATE FUNCTION pg_catalog.now() RETURNS timestamptz STABLE RETURN true_now() + interval '%.0f s'`, skew.Seconds()), byKind).start()
			r.exec(write)
			before := time.Now().Truncate(time.Microsecond).Add(min(skew, 0))
			state, err := r.fresh()
			if err != nil {
				t.Fatal(err)
			}
			r.compare(state)
			if after := time.Now().Add(min(skew, 0)); state.AsOf.Before(before) || state.AsOf.After(after) {
				t.Errorf("with the server %s ahead, as_of is %s, and not from %s to %s", skew, state.AsOf, before, after)
			}
			if status := r.Status(); status.WhyNot != "" {
				t.Errorf("the skew counts as lag: %+v", status)
			}
		}
	})
}
