package ingest_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"straum/e2e/pgtest"
	"straum/ingest"
	"straum/ingest/catalog"
	"straum/ingest/change"
	"straum/ingest/localpg"
	"straum/ingest/logical"
	"straum/ingest/physical"
	"straum/tables"
	"straum/tables/connect"
	"straum/tables/expr"
)

var errArrived = errors.New("the reader has come far enough")

// recorder is a Reader that has started, and the change.Sink that writes down its commits.
type recorder struct {
	ctx     context.Context
	reader  change.Reader
	catalog func() (*catalog.Catalog, error)
	loaded  *catalog.Catalog
	until   tables.LSN

	xid     uint32
	lines   []string
	commits []string
}

func (r *rig) record(wal ingest.WAL) *recorder {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), 3*patience)
	r.Cleanup(cancel)
	rec, publication, conn := &recorder{ctx: ctx}, "straum", r.session()
	dsn, err := connect.Parse(r.dsn())
	if err == nil && wal == ingest.Physical {
		publication = catalog.NoPublication
		rec.reader, err = physical.Connect(ctx, dsn, 1<<30)
	} else if err == nil {
		rec.reader, err = logical.Connect(ctx, dsn)
	}
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(rec.reader.Close)
	rec.catalog = func() (c *catalog.Catalog, err error) {
		err = catalog.InSnapshot(ctx, conn, func(tx pgx.Tx) error {
			if c, err = catalog.Read(ctx, tx, r.spec.Tables(), publication); err != nil {
				return err
			}
			return c.Bind(r.spec)
		})
		return c, err
	}
	if _, err = rec.reader.Start(ctx); err == nil {
		rec.loaded, err = rec.catalog()
	}
	if err != nil {
		r.Fatal(err)
	}
	return rec
}

// position returns that of a commit which is flushed, and follows all before it.
func (r *rig) position() tables.LSN {
	r.Helper()
	position, err := tables.ParseLSN(r.text(`SELECT pg_logical_emit_message(true, 'test', '')`))
	if err != nil {
		r.Fatal(err)
	}
	return position
}

func (rec *recorder) follow(until tables.LSN) error {
	rec.until = until
	if err := rec.reader.Follow(rec.ctx, rec, rec.loaded); !errors.Is(err, errArrived) {
		return err
	}
	return nil
}

func (rec *recorder) Catalog() *catalog.Catalog                         { return rec.loaded }
func (rec *recorder) Refresh(context.Context) (*catalog.Catalog, error) { return rec.catalog() }
func (rec *recorder) Begin(xid uint32)                                  { rec.xid = xid }
func (rec *recorder) Truncate(table int)                                { rec.lines = []string{fmt.Sprint("truncate ", table)} }

func (rec *recorder) Change(rows *change.Rows) error {
	show := func(block *expr.Block, row int) (text []byte) {
		if block == nil {
			return nil
		}
		for i, v := range block.Row(row) {
			if text = append(text, '|'); !v.IsNull() {
				text = rec.loaded.Tables[rows.Table].Read[i].Type.AppendText(append(text, '='), v, time.UTC)
			}
		}
		return text
	}
	for row := range rows.Len {
		// The readers differ in which of these they can tell.
		if before, after := show(rows.Old, row), show(rows.New, row); slices.Equal(before, after) {
			rec.lines = append(rec.lines, "no change")
		} else {
			rec.lines = append(rec.lines, fmt.Sprintf("%s to %s", before, after))
		}
	}
	return nil
}

func (rec *recorder) Commit(at time.Time) {
	if len(rec.lines) > 0 {
		rec.commits = append(rec.commits, fmt.Sprintf("%d at %s\n%s", rec.xid, at, strings.Join(rec.lines, "\n")))
	}
	rec.lines = nil
}

func (rec *recorder) Reached(position tables.LSN, _ bool) error {
	if position >= rec.until {
		return errArrived
	}
	return nil
}

// recordKinds are what the workload must have PostgreSQL write, as pg_waldump prints them.
var recordKinds = map[string]string{
	"insert":                   `desc: INSERT .*{table}`,
	"insert on a new page":     `desc: INSERT\+INIT .*{table}`,
	"COPY":                     `desc: MULTI_INSERT .*{table}`,
	"COPY on a new page":       `desc: MULTI_INSERT\+INIT .*{table}`,
	"update within a page":     `desc: HOT_UPDATE .*{table}`,
	"update across pages":      `desc: UPDATE .*#0: rel {table}.*#1: rel {table}`,
	"update to a new page":     `desc: UPDATE\+INIT .*{table}`,
	"update with an image":     `desc: \w*UPDATE .*{table} blk \d+ FPW`,
	"delete":                   `desc: DELETE .*{table}`,
	"delete with an image":     `desc: DELETE .*{table} blk \d+ FPW`,
	"confirmed upsert":         `desc: HEAP_CONFIRM .*{table}`,
	"cancelled upsert":         `desc: DELETE .*flags:? 0x08.*{table}`,
	"lock with an image":       `desc: LOCK .*{table} blk \d+ FPW`,
	"prune":                    `desc: PRUNE.*{table}`,
	"image for a hint":         `desc: FPI_FOR_HINT .*{table} blk`,
	"chunk stored":             `desc: INSERT.*{toast}`,
	"chunk deleted":            `desc: DELETE .*{toast}`,
	"commit with savepoints":   `desc: COMMIT .*subxacts`,
	"rollback":                 `desc: ABORT `,
	"commit of a prepared one": `desc: COMMIT_PREPARED`,
	"rollback of a prepared":   `desc: ABORT_PREPARED`,
	"checkpoint":               `desc: CHECKPOINT_ONLINE`,
	"segment switch":           `desc: SWITCH`,
}

// TestReadersAgree has both readers follow one workload.
func TestReadersAgree(t *testing.T) {
	onSharedServers(t, func(t *testing.T, shared *localpg.Server) {
		s := pgtest.OwnLike(t, shared, map[string]string{"max_prepared_transactions": "4", "wal_log_hints": "on", "autovacuum": "off"})
		r := newRig(t, s, gated+`ALTER TABLE t ADD body text, DROP m;
			INSERT INTO t SELECT i, 0, 'sad', i, i FROM generate_series(0, 2999) i; ALTER TABLE t ADD price numeric DEFAULT 0.5`,
			`CREATE VIEW v AS SELECT id, kind, body, sum(n) AS total, sum(price) AS price FROM t GROUP BY 1, 2, 3`)
		r.plan()
		fromLogical, fromPhysical := r.record(ingest.Logical), r.record(ingest.Physical)
		from := r.position()
		r.work(1)
		until := r.position()
		if err := errors.Join(fromLogical.follow(until), fromPhysical.follow(until)); err != nil {
			t.Fatal(err)
		}
		for i, want := range fromLogical.commits {
			if i >= len(fromPhysical.commits) || fromPhysical.commits[i] != want {
				t.Fatalf("commit %d is, by the logical reader,\n%.2000s\nand by the physical\n%.2000s", i, want, fromPhysical.commits[i:])
			}
		}
		if n := len(fromLogical.commits); len(fromPhysical.commits) != n || n < 100 {
			t.Fatalf("%d logical commits, and %d physical", n, len(fromPhysical.commits))
		}
		r.countRecords(from, until)
	})
}

func (r *rig) countRecords(from, until tables.LSN) {
	dump := func(args ...string) []byte {
		args = append(args, "--path", filepath.Join(r.server.Dir, "data"), "--start", from.String(), "--end", until.String())
		output, err := exec.CommandContext(r.Context(), r.server.Program("pg_waldump"), args...).Output()
		if err != nil {
			r.Fatal(err)
		}
		return output
	}
	file := func(oid string) string {
		return `\d+/\d+/` + r.text(`SELECT pg_relation_filenode(`+oid+`) FROM pg_class WHERE relname = 't'`)
	}
	names := strings.NewReplacer("{table}", file("oid"), "{toast}", file("reltoastrelid"))
	count := func(kind, pattern string, records []byte) {
		n := len(regexp.MustCompile(names.Replace(pattern)).FindAllIndex(records, -1))
		if r.Logf("%s: %d", kind, n); n == 0 {
			r.Errorf("the workload wrote no %s", kind)
		}
	}
	records, details := dump(), dump("--bkp-details")
	for kind, pattern := range recordKinds {
		count(kind, pattern, records)
	}
	for _, method := range slices.DeleteFunc(r.offered("wal_compression"), func(m string) bool { return m == "on" || m == "off" }) {
		count("image in "+method, `{table} fork main .*method: `+method, details)
	}
}

// work takes turns among writers that each have their own rows, so that none waits.
func (r *rig) work(seed uint64) {
	const writers, turns = 3, 900
	random, methods := rand.New(rand.NewPCG(seed, 0)), r.offered("wal_compression")
	var conns []*pgx.Conn
	for w := range writers {
		conns = append(conns, r.session())
		pgtest.Exec(r, conns[w], `BEGIN; SAVEPOINT s`)
	}
	for turn := range turns {
		w, made := random.IntN(writers), 10_000*(turn+1)
		own := fmt.Sprintf(` WHERE id %% %d = %d AND id / 30 %% 40 = %d`, writers, w, random.IntN(40))
		one := fmt.Sprintf(` WHERE id = %d`, writers*random.IntN(300)+w)
		again := fmt.Sprintf(`BEGIN; SET LOCAL wal_compression = %s; SAVEPOINT s`, methods[turn%len(methods)])
		choices := [][]string{
			{fmt.Sprintf(`INSERT INTO t SELECT i, 0, 'glad', i, 'b' FROM generate_series(%d, %[1]d + 60) i`, made)},
			{fmt.Sprintf(`INSERT INTO t VALUES (%d, 0, 'sad', 1) ON CONFLICT (id) DO UPDATE SET n = 5`, writers*random.IntN(2000)+w)},
			{`UPDATE t SET n = n + 1, kind = CASE WHEN n % 3 = 0 THEN NULL ELSE 'glad'::mood END` + own},
			{`UPDATE t SET spare = spare` + own},
			{`UPDATE t SET price = price * 1.5` + one},
			{`UPDATE t SET body = (SELECT string_agg(md5(i || '' || n), '') FROM generate_series(1, 150) i)` + one},
			{`DELETE FROM t` + own + ` AND id % 7 = 0`},
			{`SELECT FROM t` + own + ` FOR UPDATE`},
			{`SAVEPOINT s`},
			{`ROLLBACK TO s`},
			{`COMMIT`, again}, {`COMMIT`, again}, {`COMMIT`, again},
			{`ROLLBACK`, again},
			{`PREPARE TRANSACTION 'p'`, []string{`COMMIT PREPARED 'p'`, `ROLLBACK PREPARED 'p'`}[turn%2], again},
		}
		for _, sql := range choices[random.IntN(len(choices))] {
			pgtest.Exec(r, conns[w], sql)
		}
		r.tend(turn, made)
	}
	for _, conn := range conns {
		pgtest.Exec(r, conn, `COMMIT`)
	}
}

// tend does what comes between the writers' turns now and then. The IDs from made on are free.
func (r *rig) tend(turn, made int) {
	switch {
	case turn%15 == 0:
		r.exec(`CHECKPOINT`)
	case turn%100 == 1:
		r.exec(`VACUUM t`)
	case turn%100 == 2:
		rows := pgx.CopyFromSlice(400, func(i int) ([]any, error) { return []any{made + 100 + i, 0, i}, nil })
		if _, err := r.admin.CopyFrom(r.Context(), pgx.Identifier{"t"}, []string{"id", "spare", "n"}, rows); err != nil {
			r.Fatal(err)
		}
	case turn%400 == 3:
		r.raceUpserts(made + 100)
		r.exec(`SELECT pg_switch_wal()`)
	}
}
