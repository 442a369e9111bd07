package ingest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"straum/e2e/pgtest"
	"straum/ingest/localpg"
	"straum/tables"
)

func TestKilledConnectionsAndAChangedPassword(t *testing.T) {
	onSharedServers(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, plain, byKind)
		var dsn atomic.Pointer[string]
		dsn.Store(new(r.dsn()))
		r.options.DSN = func() (string, error) { return *dsn.Load(), nil }
		r.start()
		const kill = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '{role}' AND backend_type = `
		r.exec(write + kill + `'walsender'`)
		r.awaitStarts(2)
		r.agree(2)

		r.exec(`ALTER ROLE {role} PASSWORD 'another'`)
		r.exec(kill + `'client backend'`)
		if failure := r.awaitFailure("password authentication failed"); strings.Contains(failure, password) {
			t.Fatalf("the password is in %q", failure)
		}
		dsn.Store(new(s.RoleDSN(r.role, "another", r.admin.Config().Database)))
		r.awaitStarts(3)
		r.agree(3)

		r.stop()
		if slots := r.text(`SELECT slot_name FROM pg_replication_slots WHERE database = current_database()`); slots != "" {
			t.Fatalf("left the slot %s", slots)
		}
	})
}

func TestShutdownStandbyAndPromotionWithAStaleStateServed(t *testing.T) {
	t.Parallel()
	s := pgtest.Own(t, localpg.Options{})
	r := newRig(t, s, plain, byKind)
	r.options.ServeStale = 2 * time.Second
	r.start()
	r.exec(write)
	r.agree(1)
	dataDir := r.text(`SHOW data_directory`)
	if err := s.Halt(); err != nil {
		t.Fatal(err)
	}
	halted := time.Now()
	status := r.await("a failure", func(s tables.Status) bool { return s.Failures > 0 })
	if status.AsOf.After(halted) || status.Lag < r.options.ServeStale && status.WhyNot != "" {
		t.Fatalf("the stale state is not served as it was: %+v", status)
	}
	r.await("the stale state to go", func(s tables.Status) bool { return s.WhyNot != "" })
	if _, err := r.Current(); err == nil || !strings.HasPrefix(err.Error(), "not ready: ") {
		t.Fatalf("past --serve-stale, Current gave %v", err)
	}

	if err := os.WriteFile(filepath.Join(dataDir, "standby.signal"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if err := s.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
	r.awaitFailure("this server is a standby")
	r.admin = pgtest.Connect(t, r.adminDSN)
	r.exec(`SELECT pg_promote()`)
	r.awaitStarts(2)
	r.agree(2)
}

func TestLimits(t *testing.T) {
	alone(t, nil, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, plain+`CREATE TABLE elsewhere (x int)`, `CREATE VIEW v AS SELECT n, count(*) AS rows FROM t GROUP BY 1`)
		r.options.MaxTransactionRows, r.options.MaxRetainedWAL = 20, 24<<20
		r.start()
		r.exec(`UPDATE t SET n = n + 1`)
		r.agree(1)
		r.exec(`UPDATE t SET n = n + 1; DELETE FROM t WHERE id = 1`)
		r.awaitFailure("more than 20 rows")
		r.awaitStarts(2)
		r.agree(2)

		r.exec(`BEGIN; INSERT INTO elsewhere VALUES (1); SELECT pg_switch_wal(); INSERT INTO elsewhere VALUES (1);
			SELECT pg_switch_wal(); INSERT INTO elsewhere VALUES (1); SELECT pg_switch_wal()`)
		r.awaitFailure("of WAL for straum's slot, past the limit of 24.0 MiB")
		r.awaitWarning("waiting for the transaction of process " + r.text(`SELECT pg_backend_pid()`))
		r.exec(`COMMIT`)
		r.awaitStarts(3)
		r.agree(3)
		r.stop()

		r.exec(`INSERT INTO t (id, n) SELECT i, i FROM generate_series(100, 50000) i`)
		r.options.MaxMemory = 100 << 10
		r.launch()
		r.awaitFailure("the largest is view v")
	})
}

func TestNeverASynchronousStandby(t *testing.T) {
	alone(t, map[string]string{"synchronous_commit": "local"}, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, plain, byKind).start()
		r.exec(`ALTER SYSTEM SET synchronous_standby_names = '*'`)
		r.exec(`SELECT pg_reload_conf()`)
		r.awaitFailure("synchronous_standby_names")
		if status := r.await("a second refusal", func(s tables.Status) bool { return s.Failures > 1 }); status.Starts != 1 {
			t.Fatalf("loaded again: %+v", status)
		}
	})
}

// stallLoad returns a rig whose load has its snapshot and has locked the partition
// low, and waits for high until the returned SQL runner commits.
func stallLoad(t *testing.T, s *localpg.Server) (r *rig, holder func(sql string)) {
	t.Helper()
	r = newRig(t, s, partitioned, byKind)
	r.plan()
	conn := pgtest.Connect(t, r.adminDSN)
	holder = func(sql string) { pgtest.Exec(t, conn, sql) }

	// The slot waits for the first writer and then for the second, and for no third.
	// So the lock, which takes a transaction ID, comes too late to hold the slot up.
	first, second := pgtest.Connect(t, r.adminDSN), pgtest.Connect(t, r.adminDSN)
	waitsFor := func(pid uint32) { r.awaitWarning(fmt.Sprintf("process %d to", pid)) }
	pgtest.Exec(t, first, `BEGIN; SELECT pg_current_xact_id()`)
	r.launch()
	waitsFor(first.PgConn().PID())
	pgtest.Exec(t, second, `BEGIN; SELECT pg_current_xact_id()`)
	pgtest.Exec(t, first, `COMMIT`)
	waitsFor(second.PgConn().PID())
	holder(`BEGIN; LOCK TABLE high`)
	pgtest.Exec(t, second, `COMMIT`)
	waitsFor(conn.PgConn().PID())
	return r, holder
}

func TestLoadGivesWay(t *testing.T) {
	alone(t, nil, func(t *testing.T, s *localpg.Server) {
		r, holder := stallLoad(t, s)
		r.exec(`SET lock_timeout = '20s'; CREATE INDEX ON low (n); LOCK TABLE low`)
		r.awaitFailure("the load gave way to process " + r.text(`SELECT pg_backend_pid()`))
		holder(`COMMIT`)
		r.awaitStarts(1)
		r.agree(1)
	})
}

func TestTruncateBetweenSnapshotAndLock(t *testing.T) {
	alone(t, nil, func(t *testing.T, s *localpg.Server) {
		r, holder := stallLoad(t, s)
		holder(`TRUNCATE high; INSERT INTO high (id, n) VALUES (10, 1); COMMIT`)
		r.awaitFailure("public.high was altered, truncated or replaced as the load began")
		r.awaitStarts(1)
		r.agree(1)
	})
}
