package ingest_test

import (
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

func TestSlotLostWhileFollowing(t *testing.T) {
	alone(t, map[string]string{"max_slot_wal_keep_size": "1MB"}, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, plain, byKind).start()
		open := pgtest.Connect(t, r.adminDSN)
		pgtest.Exec(t, open, `BEGIN;`+write) // It keeps the slot from moving.
		r.fillSegments(3)
		r.exec(`CHECKPOINT`)
		r.await("a failure", func(s tables.Status) bool { return s.Failures > 0 })
		pgtest.Exec(t, open, `COMMIT`)
		r.awaitStarts(2)
		r.agree(2)
	})
}

func (r *rig) fillSegments(count int) {
	for range count {
		r.exec(`SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal()`)
	}
}

func TestPreparedTransactions(t *testing.T) {
	alone(t, nil, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, plain, byKind)
		r.plan()
		const prepare = `BEGIN;` + write + `PREPARE TRANSACTION 'p'`
		r.exec(prepare)
		r.launch()
		r.awaitWarning("waiting for a prepared transaction")
		r.exec(`COMMIT PREPARED 'p'`)
		r.awaitStarts(1)
		for _, end := range []string{`ROLLBACK`, `COMMIT`} {
			r.exec(prepare)
			r.agree(1)
			r.exec(end + ` PREPARED 'p'`)
			r.agree(1)
		}
	})
}

func TestDamageThatTakesAwayARowNeverAddedStartsOver(t *testing.T) {
	onSharedServers(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, `CREATE TABLE t (name text)`, `CREATE VIEW v AS SELECT name, count(*) AS rows FROM t GROUP BY 1`)
		cable := r.plug()
		r.start().exec(`INSERT INTO t VALUES ('the right name')`)
		r.agree(1)
		cable.Garble("the right name", "the wrong name")
		r.exec(`DELETE FROM t`)
		r.awaitFailure("the removal of a row that it does not hold")
		r.awaitStarts(2)
		r.agree(2)
	})
}
