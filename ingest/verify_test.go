package ingest_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"straum/e2e/pgtest"
	"straum/ingest/localpg"
	"straum/tables"
)

func (r *rig) verify() *tables.Verification {
	r.Helper()
	v, err := r.Verify(r.Context())
	if err != nil {
		r.Fatal(err)
	}
	return v
}

// keepWriting runs a statement over and over on a connection of its own, until stop.
func (r *rig) keepWriting(sql string) (stop func()) {
	conn := pgtest.Connect(r.TB, r.adminDSN)
	ctx, cancel := context.WithCancel(r.Context())
	var writing sync.WaitGroup
	writing.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			if _, err := conn.Exec(context.Background(), sql); err != nil {
				r.Error(err)
				return
			}
		}
	})
	return func() { cancel(); writing.Wait() }
}

func TestVerifyPassesUnderWrites(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, partitioned, byKind).start()
		for id := range 3 {
			defer r.keepWriting(fmt.Sprintf(`UPDATE t SET n = n + 1 WHERE id = %d`, 1+6*id))()
		}
		var last tables.LSN
		for range 5 {
			v := r.verify()
			if !v.Equal() || v.Views[0].Cells != 2 || v.LSN <= last {
				t.Fatalf("after %s: %+v", last, v)
			}
			last = v.LSN
		}
		if slots := r.text(`SELECT count(*) FROM pg_replication_slots JOIN pg_stat_activity ON pid = active_pid WHERE datname = current_database()`); slots != "1" {
			t.Fatalf("%s slots", slots)
		}
	})
}

func TestVerifyKnowsEveryFormOfView(t *testing.T) {
	const schema = `
		CREATE SCHEMA s; CREATE TYPE s.mood AS ENUM ('sad', 'glad');
		CREATE TABLE s.f (at timestamptz, day date, kind s.mood, d int, x float8, r real, v numeric, pad char(3), wait interval) PARTITION BY HASH (d);
		CREATE TABLE s.f0 PARTITION OF s.f FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE s.f1 PARTITION OF s.f FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		CREATE TABLE dim (id int PRIMARY KEY, name text); INSERT INTO dim VALUES (0, 'a'), (1, 'b'), (2, NULL);
		CREATE TABLE hollow (n int) PARTITION BY LIST (n);
		INSERT INTO s.f SELECT now() - i * interval '1 min', current_date - i % 9, (enum_range(NULL::s.mood))[i % 3 + 1], i % 5,
			(i % 2 * 2 - 1) * 1e12 + i / 7.0, i / 3.0, round(i % 4, i % 3), 'p', i * interval '1 hour' FROM generate_series(1, 36000) i;
		INSERT INTO s.f (at, d, x) VALUES (NULL, 1, 'NaN'), ('infinity', 1, 'Infinity'), ('-infinity', 2, 0)`
	const views = `
		CREATE VIEW sliced AS SELECT kind, buckets(at, '1 minute') AS b, count(*) AS n FROM s.f GROUP BY b, kind ORDER BY n;
		CREATE VIEW kept WITH (keep = '3 days') AS SELECT buckets(day, '1 day') AS b, count(*) AS n FROM s.f GROUP BY 1;
		CREATE VIEW hours WITH (keep = '1 day') AS SELECT date_trunc('hour', s.f.at) AS b, min(wait) AS least, avg(wait) AS mean FROM s.f GROUP BY 1;
		CREATE VIEW floats AS SELECT d, sum(x) AS x, avg(x) FILTER (WHERE kind = 'glad'::mood) AS a, sum(r) AS r, var_samp(r) AS v, stddev(x) AS sd,
			sum(r) / nullif(count(r), 0) AS mean, percentile_cont(0.3) WITHIN GROUP (ORDER BY r) AS p FROM s.f GROUP BY 1;
		CREATE VIEW exact AS SELECT v, pad, dim.id, dim.name, avg(d) AS a, stddev_pop(v) AS sd, count(DISTINCT v) AS n, mode() WITHIN GROUP (ORDER BY d) AS m
			FROM s.f LEFT JOIN dim ON dim.id = f.d WHERE d < 4 OR v > 1 GROUP BY v, pad, dim.id;
		CREATE VIEW lonely AS SELECT count(*) AS n FROM s.f e WHERE NOT EXISTS (SELECT FROM dim WHERE id = e.d);
		CREATE VIEW nothing AS SELECT count(*) AS n, sum(n) AS total FROM hollow`
	onSharedServers(t, func(t *testing.T, s *localpg.Server) {
		v := newRig(t, s, schema, views).start().verify()
		if !v.Equal() || v.Views[0].Cells != 36003 {
			t.Fatalf("%+v", v)
		}
	})
}

func TestVerifyShowsTheCellsOfADamagedCube(t *testing.T) {
	onSharedServers(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, `CREATE TABLE t (name text, note text, n int)`, `
			CREATE VIEW v AS SELECT name, count(*) AS rows, max(note) AS note, sum(length(note) + (note = 'the wrong')::int::float8) AS x FROM t GROUP BY 1;
			CREATE VIEW failing AS SELECT sum(1 / n) AS total FROM t;
			CREATE VIEW sound AS SELECT count(*) AS rows FROM t`)
		cable := r.plug()
		r.start()
		cable.Garble("the right", "the wrong")
		r.exec(`INSERT INTO t VALUES ('the right', 'a', 0), ('b', 'the right', 1), ('c', 'c', 1)`)
		if _, err := r.fresh(); err != nil {
			t.Fatal(err)
		}
		cable.Garble("", "")
		v := r.verify()
		for _, want := range []tables.Difference{
			{Keys: "name = the right", PostgreSQL: "rows = 1, note = a, x = 1"},
			{Keys: "name = the wrong", Straum: "rows = 1, note = a, x = 1"},
			{Keys: "name = b", Straum: "note = the wrong, x = 10", PostgreSQL: "note = the right, x = 9"},
		} {
			if !slices.Contains(v.Views[0].Differences, want) {
				t.Errorf("no %+v in %+v", want, v.Views[0])
			}
		}
		if v.Equal() || v.Views[0].Differing != 3 || !strings.Contains(v.Views[1].Failure, "division by zero") || v.Views[2].Cells != 1 || v.Views[2].Differing != 0 {
			t.Errorf("%+v", v)
		}
	})
}

func TestVerifyGivesWay(t *testing.T) {
	alone(t, nil, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, plain+`CREATE TABLE slow AS SELECT 1 AS n`, byKind+`; CREATE VIEW w AS SELECT sum(abs(n)) AS total FROM slow`).start()
		r.exec(`ALTER FUNCTION pg_catalog.abs(int) RENAME TO quick_abs;
			CREATE FUNCTION pg_catalog.abs(n int) RETURNS int RETURN (SELECT quick_abs(n) FROM pg_sleep(60))`)
		ended := make(chan error)
		go func() {
			_, err := r.Verify(t.Context())
			ended <- err
		}()
		r.await("the slow view", func(tables.Status) bool {
			return r.text(`SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'`) == "1"
		})
		r.exec(`SET lock_timeout = '20s'; LOCK TABLE t`)
		if err := <-ended; err == nil || !strings.Contains(err.Error(), "gave way to process") {
			t.Fatalf("Verify gave %v", err)
		}
		r.exec(`CREATE OR REPLACE FUNCTION pg_catalog.abs(n int) RETURNS int RETURN quick_abs(n)`)
		r.agree(1)
	})
}
