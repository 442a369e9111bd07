package ingest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"straum/e2e/pgtest"
	"straum/ingest"
	"straum/ingest/localpg"
	"straum/limits"
	"straum/tables"
)

// physically runs f on each version at wal_level = replica, beside other tests.
func physically(t *testing.T, f func(*testing.T, *localpg.Server)) {
	t.Parallel()
	pgtest.EachPhysical(t, func(t *testing.T, s *localpg.Server) {
		t.Parallel()
		f(t, s)
	})
}

// steps runs each statement, and checks that the views follow with no further load.
func (r *rig) steps(statements ...string) {
	r.Helper()
	starts := r.Status().Starts
	for _, sql := range statements {
		r.Log(sql)
		r.exec(sql)
		r.agree(starts)
	}
}

// startsOver checks that a statement causes a failure, and then a load that is right.
func (r *rig) startsOver(sql, failure string) {
	r.Helper()
	starts := r.Status().Starts
	r.exec(sql)
	if _, err := r.fresh(); err == nil && r.Status().Starts == starts {
		r.Fatalf("%s went unnoticed", sql)
	}
	r.awaitFailure(failure)
	r.awaitStarts(starts + 1)
	r.agree(starts + 1)
}

func TestPhysicalFollowsDDLWithNoLoad(t *testing.T) {
	physically(t, func(t *testing.T, s *localpg.Server) {
		for _, schema := range []string{plain, partitioned} {
			r := newRig(t, s, schema, byKind).start()
			r.steps(
				`ALTER TABLE t ADD COLUMN extra text DEFAULT 'x';`+write,
				`ALTER TABLE t DROP COLUMN spare;`+write,
				write+`ALTER TABLE t ALTER COLUMN m TYPE bigint;`+write,
				write+`ALTER TABLE t ADD COLUMN volatile float8 DEFAULT random();`+write,
				`ALTER TABLE t RENAME n TO x; ALTER TABLE t RENAME m TO n; UPDATE t SET n = 0, x = 1; ALTER TABLE t RENAME n TO m; ALTER TABLE t RENAME x TO n`,
				`CREATE INDEX ON t (n); GRANT SELECT ON t TO PUBLIC; ANALYZE t;`+write,
				`VACUUM FULL pg_class, pg_attribute`,
				`ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad'`,
				`UPDATE t SET kind = 'calm' WHERE id < 12`,
				`UPDATE t SET id = 0 WHERE id = 11`,
			)
		}
	})
}

func TestPhysicalFollowsNewPartitions(t *testing.T) {
	physically(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, partitioned, byKind).start()
		r.steps(`CREATE TABLE top PARTITION OF t FOR VALUES FROM (100) TO (200)`, `INSERT INTO t VALUES (100, 0, 'sad', 1, 1)`, write)
		r.steps(fixOf(r.awaitWarning("may not read public.top")),
			`CREATE TABLE upper PARTITION OF t FOR VALUES FROM (200) TO (400) PARTITION BY RANGE (id)`,
			`CREATE TABLE nested PARTITION OF upper FOR VALUES FROM (200) TO (300); GRANT SELECT ON nested TO {role};
			 INSERT INTO t VALUES (200, 0, 'sad', 3, 3)`, write)
		r.startsOver(`TRUNCATE low`, "some of the partitions")
		r.exec(`CREATE TABLE full_one (LIKE t); INSERT INTO full_one VALUES (300, 0, 'sad', 5, 5); GRANT SELECT ON full_one TO {role}`)
		r.startsOver(`ALTER TABLE upper ATTACH PARTITION full_one FOR VALUES FROM (300) TO (400)`, "held rows before")
		r.startsOver(`ALTER TABLE t DETACH PARTITION high`, "was detached")
	})
}

func TestPhysicalReadsDefaultsAndGeneratedColumns(t *testing.T) {
	physically(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, plain+`ALTER TABLE t ADD twice int GENERATED ALWAYS AS (n * 2) STORED;
			ALTER TABLE t ADD name text DEFAULT '', ADD price numeric DEFAULT 1.50, ADD was mood DEFAULT 'glad', ADD doc jsonb DEFAULT '{"k": 1}',
				ADD acl aclitem DEFAULT makeaclitem(0, 10, 'SELECT', false), ADD acls aclitem[] DEFAULT acldefault('r', 10), ADD unset date;
			ALTER TABLE t ALTER price SET DEFAULT 9`,
			`CREATE VIEW v AS SELECT name, price, was, doc ->> 'k' AS k, acl IS NULL AS a, acls IS NULL AS b, unset, sum(twice) AS total
			 FROM t GROUP BY 1, 2, 3, 4, 5, 6, 7`).start()
		r.steps(write, `DELETE FROM t WHERE id < 5`, `UPDATE t SET name = 'new', acl = NULL WHERE id > 15`)
	})
}

func TestPhysicalPrintsJSONBAndNumericsAsPostgreSQLDoes(t *testing.T) {
	physically(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, `CREATE TABLE t (id int, doc jsonb, n numeric)`,
			`CREATE VIEW v AS SELECT id, doc::text AS doc, n::text AS n, count(*) AS rows FROM t GROUP BY 1, 2, 3`).start()
		r.steps(`SELECT setseed(0.5);
			INSERT INTO t SELECT i, jsonb_build_object('n', n, 'é"\' || chr(i % 31 + 1), ARRAY[i, NULL], 'deep', '[[], {}, [{"a": [true, false]}]]'::jsonb), n
			FROM generate_series(1, 400) i, round((random() - 0.5 + 0 * i)::numeric * 10::numeric ^ (i - 100), i % 90) n;
			INSERT INTO t (id, doc) VALUES (-1, '"s"'), (-2, '1e30'), (-3, 'null'), (-4, '[]'), (-5, '-0.000'),
				(-6, (SELECT jsonb_object_agg(i, CASE i % 3 WHEN 0 THEN to_jsonb(i / 7.0) ELSE to_jsonb(md5(i::text)) END) FROM generate_series(1, 300) i))`,
			`DELETE FROM t WHERE id % 2 = 0`)
	})
}

// offered returns the values of a setting that a server was built with.
func (r *rig) offered(setting string) []string {
	return strings.Fields(r.text(`SELECT unnest(enumvals) FROM pg_settings WHERE name = '` + setting + `'`))
}

func TestPhysicalReadsCompressedAndOutOfLineValues(t *testing.T) {
	const noise = `(SELECT string_agg(md5(i::text || id), '') FROM generate_series(1, 400) i)`
	physically(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, `CREATE TABLE t (id int, body text, unread text, n int DEFAULT 0)`,
			`CREATE VIEW v AS SELECT body, sum(n) AS total FROM t GROUP BY 1`)
		// In line and compressed, out of line and compressed, and out of line as it is.
		insert := `INSERT INTO t SELECT id, CASE id % 3 WHEN 0 THEN repeat('ab' || id, 2000) WHEN 1 THEN repeat('cd' || id, 200000)
			ELSE ` + noise + ` END, ` + noise + ` FROM generate_series(1, 12) id;`
		r.exec(insert)
		r.exec(`CHECKPOINT`)
		r.start()
		for _, method := range r.offered("default_toast_compression") {
			r.steps(`SET default_toast_compression = `+method+`;`+insert,
				`UPDATE t SET n = n + 1 WHERE id <= 3`,
				`UPDATE t SET n = n + 1 WHERE id IN (4, 5); DELETE FROM t WHERE id IN (4, 5)`,
				`UPDATE t SET body = body || 'x' WHERE id IN (6, 7, 8)`)
		}
		// The row that holds a value has moved on by the time the value is looked for.
		r.steps(`DO $$ BEGIN FOR i IN 1 .. 30 LOOP UPDATE t SET n = n + 1 WHERE id = 10; COMMIT; UPDATE t SET unread = i WHERE id = 10; COMMIT; END LOOP; END $$`,
			`DO $$ BEGIN UPDATE t SET n = n + 1 WHERE id = 11; COMMIT; TRUNCATE t; `+insert+` END $$`, `DELETE FROM t`)
	})
}

func TestPhysicalFreesRowsAtTheCommitThatEndsThem(t *testing.T) {
	physically(t, func(t *testing.T, shared *localpg.Server) {
		r := newRig(t, pgtest.OwnLike(t, shared, map[string]string{"autovacuum": "off"}), plain, byKind)
		r.start().steps(`INSERT INTO t SELECT i, 0, 'sad', i, 0 FROM generate_series(100, 9999) i`,
			`BEGIN; DELETE FROM t; ROLLBACK`,
			`BEGIN; UPDATE t SET n = 1 WHERE id < 3000; SAVEPOINT s; DELETE FROM t; ROLLBACK TO s; SAVEPOINT s; DELETE FROM t WHERE id > 8000; COMMIT`,
			`UPDATE t SET n = n + 1`)
		r.await("pages to be held", func(s tables.Status) bool { return s.Held != nil && s.Held.Pages > 30 })
		r.steps(`DELETE FROM t`)
		r.await("the pages to go", func(s tables.Status) bool { return s.Held.Pages == 0 })
	})
}

func TestPhysicalKeepsToItsPageMemory(t *testing.T) {
	const grow = `DO $$ BEGIN FOR i IN 1 .. 40 LOOP INSERT INTO t SELECT j, i, 'sad', j, 0 FROM generate_series(1000 * i, 1000 * i + 999) j; COMMIT; END LOOP; END $$`
	physically(t, func(t *testing.T, shared *localpg.Server) {
		r := newRig(t, pgtest.OwnLike(t, shared, map[string]string{"autovacuum": "off"}), plain, byKind)
		r.options.MaxPageMemory = int64(512 * limits.KiB)
		held := func(holds func(*tables.Held) bool) {
			t.Helper()
			r.await("the pages held", func(s tables.Status) bool { return s.Held != nil && holds(s.Held) })
		}
		r.start().steps(grow, `UPDATE t SET n = 0 WHERE id = 40999`)
		held(func(h *tables.Held) bool {
			return h.Pages > 30 && h.Bytes <= h.MaxBytes && h.MaxBytes == r.options.MaxPageMemory
		})
		r.steps(`BEGIN; UPDATE t SET n = 0 WHERE id = 1500; ROLLBACK`)
		r.startsOver(`UPDATE t SET n = 0 WHERE id = 2500`, "evicted to stay within 0.5 MiB; raise --max-page-memory")
		r.steps(`CHECKPOINT`)
		held(func(h *tables.Held) bool { return h.Pages == 0 && h.Bytes == 0 })
		r.steps(`UPDATE t SET n = 0 WHERE id = 3500`)
		r.startsOver(`UPDATE t SET n = n + 1`, "open transactions and their large values need more than 0.5 MiB")

		r.steps(`CREATE TABLE other AS SELECT repeat('x', 100) FROM generate_series(1, 40000)`, `CHECKPOINT`, `DELETE FROM other`)
		held(func(h *tables.Held) bool { return h.Bytes == 0 })
	})
}

func TestPhysicalRefusesWhatItCannotRead(t *testing.T) {
	physically(t, func(t *testing.T, shared *localpg.Server) {
		s := pgtest.OwnLike(t, shared, nil)
		r := newRig(t, s, plain, byKind).start()
		r.exec(`ALTER SYSTEM SET full_page_writes = off`)
		r.exec(`SELECT pg_reload_conf()`)
		r.awaitFailure("full_page_writes was turned off")
		r.exec(`ALTER TABLE t SET UNLOGGED; CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler`)
		r.exec(`ALTER TABLE t SET ACCESS METHOD other`)
		r.awaitFailure("full_page_writes is off")
		problems := strings.Split(r.awaitFailure("access method other"), " | ")
		if len(problems) != 3 || !strings.Contains(problems[1], "is unlogged") {
			t.Fatalf("got the problems %q", problems)
		}
		for _, p := range problems {
			for sql := range strings.SplitSeq(fixOf(p), ";") {
				r.exec(sql)
			}
		}
		r.awaitStarts(2)
		r.steps(write)

		r.exec(`CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0`)
		r.stop()
		r.admin = pgtest.Connect(t, s.DSN("latin"))
		r.exec(plain)
		r.plan()
		r.launch()
		r.awaitFailure("read only in UTF8")
	})
}

func TestPhysicalRefusesAStandbyAndMinimalWAL(t *testing.T) {
	physically(t, func(t *testing.T, shared *localpg.Server) {
		s := pgtest.OwnLike(t, shared, nil)
		r := newRig(t, s, plain, byKind)
		restartWith := func(file, contents string) {
			err := s.Halt()
			if err == nil {
				_, err = s.WriteFile("data/"+file, []byte(contents))
			}
			if err = errors.Join(err, s.Restart(t.Context())); err != nil {
				t.Fatal(err)
			}
			r.admin = r.session()
		}
		r.plan()
		restartWith("standby.signal", "")
		r.launch()
		r.awaitFailure("this server is a standby")
		r.stop()
		r.exec(`SELECT pg_promote()`)

		restartWith("postgresql.auto.conf", "wal_level = minimal\nmax_wal_senders = 0\n")
		r.launch()
		failure := r.awaitFailure("wal_level is minimal")
		if !strings.Contains(failure, "SET wal_level = replica") || !strings.Contains(failure, "SET max_wal_senders") {
			t.Fatalf("%q lacks a fix", failure)
		}
	})
}

func TestPhysicalPlanAltersNoTableAndSharesItsRole(t *testing.T) {
	const altered = `SELECT (SELECT count(*) FROM pg_publication), relreplident FROM pg_class WHERE oid = 't'::regclass`
	onSharedServers(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, plain, byKind)
		before := r.text(setupSQL)
		apply := func(wal ingest.WAL, o ingest.PlanOptions) {
			r.options.WAL = wal
			r.exec(r.script(o))
		}
		apply(ingest.Physical, planDefaults)
		if got := r.text(altered); got != "0 d" {
			t.Fatalf("publications and identity: %s", got)
		}
		apply(ingest.Logical, planDefaults)
		apply(ingest.Physical, undo)
		if got := r.text(fmt.Sprintf(`SELECT has_table_privilege('%s', 't', 'SELECT')`, r.role)); got != "t" {
			t.Fatal("the undo took a grant that the publication's reader needs")
		}
		apply(ingest.Logical, undo)
		r.wantSetup(before)
	})
}
