package ingest_test

import (
	"fmt"
	"sync"
	"testing"

	"straum/e2e/pgtest"
	"straum/ingest/localpg"
)

func TestEveryTypeIsLoadedAndStreamed(t *testing.T) {
	values := map[string]string{
		"boolean":       `true, false`,
		"smallint":      `-32768, 32767`,
		"bigint":        `-9223372036854775808, 9223372036854775807`,
		"numeric":       `0, -0.00001, 1e40, 123456789012345678.9, 'NaN', 'Infinity', '-Infinity'`,
		"numeric(4,-2)": `1234, -99`,
		"price":         `0, 12.5, -99999999.99`,
		"real":          `1.1, 'NaN', '-Infinity'`,
		"float8":        `0.1, 1e-300, 'Infinity'`,
		"text":          `'', 'blåbær', repeat('x', 300000)`,
		"char(3)":       `'a', 'abc'`,
		"date":          `'1999-12-31', 'infinity', '-infinity'`,
		"timestamp":     `'1970-01-01 00:00:00.000001', 'infinity'`,
		"timestamptz":   `'2024-03-31 02:30+02', '-infinity'`,
		"uuid":          `'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'`,
		"feeling":       `'sad', 'glad'`,
	}
	schema := `CREATE DOMAIN amount AS numeric(10, 2); CREATE DOMAIN price AS amount;
		CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN feeling AS mood;
		CREATE TABLE odd (doc jsonb, blob bytea, acl aclitem, wait interval); CREATE TABLE bare ();`
	views := `CREATE VIEW odd_ones AS SELECT doc ->> 'k' AS k, blob IS NULL AS no_blob, acl IS NULL AS no_acl,
			wait > interval '1 day' AS long, count(*) AS rows FROM odd GROUP BY 1, 2, 3, 4;
		CREATE VIEW bare_ones AS SELECT count(*) AS rows FROM bare;`
	inserts := `INSERT INTO odd VALUES ('{"k": "v"}', 'x', makeaclitem(0, 10, 'SELECT', false), '1 month'), (NULL, NULL, NULL, '3 hours');
		INSERT INTO bare DEFAULT VALUES;`
	deletes := `DELETE FROM odd WHERE blob IS NULL;`
	for typ, list := range values {
		table := fmt.Sprintf(`"of %s"`, typ)
		schema += fmt.Sprintf(`CREATE TABLE %s (x %s, n serial);`, table, typ)
		views += fmt.Sprintf(`CREATE VIEW "by %s" AS SELECT x, sum(n) AS total FROM %s GROUP BY 1;`, typ, table)
		inserts += fmt.Sprintf(`INSERT INTO %s (x) SELECT unnest(ARRAY[%s, NULL]::%s[]);`, table, list, typ)
		deletes += fmt.Sprintf(`DELETE FROM %s WHERE n %% 2 = 0; UPDATE %[1]s SET n = n + 100;`, table)
	}
	inBothModes(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, schema+inserts, views).start()
		r.agree(1)
		r.exec(inserts)
		r.agree(1)
		r.exec(deletes)
		r.agree(1)
	})
}

func TestLargeValueThatAnUpdateLeavesAlone(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, `CREATE TABLE t (body text, n int, spare int); ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
			INSERT INTO t VALUES (repeat('long ', 9000), 1, 0)`,
			`CREATE VIEW v AS SELECT length(body) AS size, sum(n) AS total FROM t GROUP BY 1`).start()
		r.exec(`UPDATE t SET n = 2; UPDATE t SET spare = 1`)
		r.agree(1)
	})
}

func TestParallelLoadUnderWrites(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, partitioned+`ALTER TABLE high SET (fillfactor = 10);
			INSERT INTO t SELECT i % 100, i, 'sad', i, 0 FROM generate_series(1, 20000) i; CREATE INDEX ON t (spare)`, byKind)
		r.plan()
		writer, done := pgtest.Connect(t, r.adminDSN), make(chan struct{})
		var writing sync.WaitGroup
		writing.Go(func() {
			for i := 0; ; i++ {
				select {
				case <-done:
					return
				default:
				}
				if _, err := writer.Exec(t.Context(), `UPDATE t SET n = n + 1, id = (id + 7) % 100 WHERE spare = $1`, i*37%20000); err != nil {
					t.Error(err)
					return
				}
			}
		})
		stop := sync.OnceFunc(func() { close(done); writing.Wait() })
		defer stop()
		r.options.LoadConnections = 3
		r.launch()
		r.awaitStarts(1)
		stop()
		r.agree(1)
	})
}

func TestKeepLoadsOnlyWhatItHolds(t *testing.T) {
	inBothModes(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, `CREATE TABLE t (at timestamptz); INSERT INTO t VALUES (now()), (now() - interval '9 days'), ('2001-01-01')`,
			`CREATE VIEW v WITH (keep = '3 days') AS SELECT date_trunc('day', at) AS bucket, count(*) AS rows FROM t GROUP BY 1`).start()
		r.exec(`DELETE FROM t WHERE at < '2002-01-01'; INSERT INTO t SELECT max(at) FROM t`)
		state, err := r.fresh()
		if err != nil {
			t.Fatal(err)
		}
		if got, want := r.view(state, 0), r.text(`SELECT date_trunc('day', max(at)), 2 FROM t`); got != want {
			t.Fatalf("holds %q, want %q", got, want)
		}
	})
}

func TestOtherEncodingsAndTheRolesOwnSettings(t *testing.T) {
	onSharedServers(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, ``, `CREATE VIEW v AS SELECT name, count(*) AS rows FROM t GROUP BY 1`)
		r.exec(`CREATE DATABASE {role} ENCODING 'LATIN1' TEMPLATE template0`)
		r.admin = pgtest.Connect(t, s.DSN(r.role))
		r.exec(`SET client_encoding = 'UTF8'`)
		r.exec(`CREATE TABLE t AS SELECT 'blå' AS name`)
		r.plan()
		r.exec(`ALTER ROLE {role} SET statement_timeout = 1; ALTER ROLE {role} SET idle_in_transaction_session_timeout = 1;
			ALTER ROLE {role} SET default_transaction_read_only = on; ALTER ROLE {role} SET idle_session_timeout = 1;
			ALTER ROLE {role} SET DateStyle = 'German'; ALTER ROLE {role} SET default_transaction_isolation = 'serializable';
			ALTER ROLE {role} SET wal_sender_timeout = 1; ALTER ROLE {role} SET extra_float_digits = 0`)
		if s.Version >= 17 {
			r.exec(`ALTER ROLE {role} SET transaction_timeout = '500ms'`)
		}
		r.start()
		r.exec(`SET LOCAL synchronous_commit = off; INSERT INTO t VALUES ('bær')`)
		r.agree(1)
	})
}

func TestDatabaseInSQLASCIIIsRefused(t *testing.T) {
	onSharedServers(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, ``, byKind)
		r.exec(`CREATE DATABASE {role} ENCODING 'SQL_ASCII' TEMPLATE template0`)
		r.admin = pgtest.Connect(t, s.DSN(r.role))
		r.exec(plain)
		r.plan()
		r.launch()
		r.awaitFailure("SQL_ASCII")
	})
}

func TestTransactionsThatSpillRollBackAndRepeatAKey(t *testing.T) {
	onSharedServers(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, plain+`ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id) DEFERRABLE INITIALLY DEFERRED`, byKind)
		r.plan()
		r.exec(`ALTER ROLE {role} SET logical_decoding_work_mem = '64kB'`)
		r.start()
		const many = `INSERT INTO t (id, kind, n) SELECT i, 'sad', i FROM generate_series(1, 2000) i;`
		r.exec(`BEGIN;` + many + `ROLLBACK`)
		r.exec(`BEGIN;` + write + `SAVEPOINT a; SAVEPOINT b;` + many + `RELEASE b; ROLLBACK TO a;` + many + `DELETE FROM t WHERE m IS NULL; COMMIT`)
		r.agree(1)
	})
}
