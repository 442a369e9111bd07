package ingest_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"straum/ingest/localpg"
	"straum/limits"
)

// layouts are columns of each length and alignment, with a random value and the key that a view makes of one.
var layouts = []struct{ kind, value, key string }{
	{"bool", "random() < 0.5", ""},
	{"int2", "random() * 9 - 4", ""},
	{"int4", "random() * 9 - 4", ""},
	{"int8", "(random() * 9 - 4)::int * 1e15", ""},
	{"date", "date '2020-01-01' + (random() * 3)::int", ""},
	{"uuid", "md5((random() * 3)::int::text)::uuid", ""},
	{"mood", "(enum_range(NULL::mood))[1 + random()::int]", ""},
	{"text", "repeat('a', (ARRAY[0, 1, 60, 124, 126, 127, 3000])[1 + (random() * 6)::int])", ""},
	{"numeric", "round(((random() - 0.5) * 10 ^ (random() * 16 - 4))::numeric, (random() * 9)::int)", "::text"},
	{"macaddr", "macaddr '08:00:2b:01:02:03'", " IS NULL"},
	{"timetz", "now()::timetz", " IS NULL"},
	{"name", "'x'", " IS NULL"},
	{"int8[]", "array_fill(1::int8, ARRAY[(random() * 20)::int])", " IS NULL"},
}

// randomTable has some columns, of which views read about half and an update changes a third.
type randomTable struct {
	columns, values, updates []string
	views                    string
}

func newRandomTable(random *rand.Rand) (table randomTable) {
	nulls := random.IntN(3) > 0
	for i := range 3 + random.IntN(22) {
		l, name := layouts[random.IntN(len(layouts))], fmt.Sprint("c", i)
		if nulls && random.IntN(3) == 0 {
			l.value = "CASE WHEN random() < 0.9 THEN " + l.value + " END"
		}
		table.columns, table.values = append(table.columns, name+" "+l.kind), append(table.values, l.value)
		if random.IntN(3) == 0 {
			table.updates = append(table.updates, name+" = "+l.value)
		}
		if random.IntN(2) == 0 {
			table.views += fmt.Sprintf("CREATE VIEW v%d AS SELECT %s%s AS key, count(*) AS rows FROM t GROUP BY 1;", i, name, l.key)
		}
	}
	return table
}

func (table *randomTable) upsert(first, last int) string {
	return fmt.Sprintf("INSERT INTO t SELECT i, %s FROM generate_series(%d, %d) i ON CONFLICT (id) DO UPDATE SET c0 = excluded.c0;",
		strings.Join(table.values, ", "), first, last)
}

func TestPhysicalReadsTablesOfAnyLayout(t *testing.T) {
	physically(t, func(t *testing.T, s *localpg.Server) {
		for seed := range uint64(6) {
			table := newRandomTable(rand.New(rand.NewPCG(seed, 0)))
			r := newRig(t, s, `SELECT setseed(0); CREATE TYPE mood AS ENUM ('sad', 'glad');
				CREATE TABLE t (id int PRIMARY KEY, `+strings.Join(table.columns, ", ")+`) PARTITION BY RANGE (id);
				CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (300); CREATE TABLE high PARTITION OF t DEFAULT;`+table.upsert(1, 100)+`
				ALTER TABLE t ADD gone int2 DEFAULT 3, ADD old text DEFAULT 'old', ADD new int8; ALTER TABLE t DROP gone`,
				table.views+`CREATE VIEW added AS SELECT old, new, count(*) AS rows FROM t GROUP BY 1, 2;
				CREATE VIEW no_column AS SELECT count(*) AS rows FROM `+[]string{"t", "low"}[seed%2])
			if seed%4 < 2 { // Most tuples are then narrowed.
				r.options.MaxPageMemory = int64(32 * limits.MiB)
			}
			update := "UPDATE t SET " + strings.Join(append(table.updates, "id = id"), ", ")
			r.start().steps(table.upsert(50, 700),
				`BEGIN;`+update+` WHERE id % 2 = 0; SAVEPOINT a;`+update+`; SAVEPOINT b; DELETE FROM t; ROLLBACK TO b;`+
					table.upsert(600, 900)+`RELEASE a; DELETE FROM t WHERE id % 7 = 0; COMMIT`,
				`VACUUM t`, `UPDATE t SET id = id + 1000, new = 4 WHERE id % 5 = 0`, table.upsert(1, 400), update,
				`TRUNCATE t;`+table.upsert(1, 400)+`DELETE FROM t WHERE id < 200; TRUNCATE t;`+table.upsert(1, 400), update, `DELETE FROM t`)
			r.stop()
		}
	})
}

func TestPhysicalReadsEveryColumnOfATupleThatFillsAPage(t *testing.T) {
	const width = 1017
	var columns, sums []string
	for i := range width {
		columns, sums = append(columns, fmt.Sprintf("c%d int8 DEFAULT %[1]d", i)), append(sums, fmt.Sprintf("sum(c%d) AS s%[1]d", i))
	}
	views := ""
	for some := range slices.Chunk(sums, 200) {
		views += fmt.Sprintf("CREATE VIEW v%d AS SELECT %s FROM t;", len(views), strings.Join(some, ", "))
	}
	physically(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, `CREATE TABLE t (`+strings.Join(columns, ", ")+`); INSERT INTO t DEFAULT VALUES`, views)
		r.start().steps(`INSERT INTO t DEFAULT VALUES`, `UPDATE t SET c1016 = 1`)
	})
}

func TestPhysicalNarrowsTheTuplesOfManySavepoints(t *testing.T) {
	physically(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, `CREATE TABLE t (n int, pad text)`, `CREATE VIEW v AS SELECT n, count(*) AS rows FROM t GROUP BY 1`)
		r.options.MaxPageMemory = int64(2 * limits.MiB)
		r.start().steps(`DO $$ BEGIN FOR i IN 1 .. 6000 LOOP
			BEGIN INSERT INTO t VALUES (i % 3, repeat('x', 450)); EXCEPTION WHEN unique_violation THEN END; END LOOP; END $$`)
	})
}

// A short tuple waits for its commit as it is. A long one, or one of a large transaction, is narrowed first.
func TestPhysicalReadsWholeAndNarrowedTuplesAlike(t *testing.T) {
	physically(t, func(t *testing.T, s *localpg.Server) {
		r := newRig(t, s, `CREATE TABLE t (id int, flag bool, pad text, big int8, name text, raw bytea, small int2, price numeric, at point)`,
			`CREATE VIEW v AS SELECT flag, name, small, raw IS NULL AS a, at IS NULL AS b, sum(big) AS big, sum(price) AS price FROM t GROUP BY 1, 2, 3, 4, 5`)
		r.options.MaxPageMemory = int64(64 * limits.MiB)
		insert := func(rows int) string {
			return fmt.Sprintf(`INSERT INTO t SELECT i, nullif(i %% 3, 0) = 1, repeat('p', nullif(i * 37 %% 900, 3)), nullif(i %% 7, 0) * -1e15,
				repeat('n', nullif(i %% 5, 1) * 43), CASE WHEN i %% 4 > 0 THEN repeat('r', i %% 200)::bytea END, -(i %% 2),
				CASE WHEN i %% 11 > 0 THEN round((i - 50) ^ 3::numeric / 7, i %% 9) END, CASE WHEN i %% 6 > 0 THEN point(i, i) END
				FROM generate_series(1, %d) i`, rows)
		}
		r.start().steps(insert(100), insert(3000), `UPDATE t SET pad = repeat('q', 900 - length(pad)) WHERE id < 40`, `UPDATE t SET pad = 'short'`,
			`UPDATE t SET price = price + 1, raw = NULL, name = pad WHERE id % 3 = 0`, `DELETE FROM t WHERE id > 20`)
	})
}
