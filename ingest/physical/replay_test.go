package physical

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"straum/e2e/pgtest"
	"straum/ingest/catalog"
	"straum/ingest/change"
	"straum/ingest/localpg"
	"straum/tables"
	"straum/tables/connect"
	"straum/tables/spec"
)

// What the reader gives is tested in package ingest, against PostgreSQL and the logical
// reader. These tests replay WAL from memory, for what that costs.

// capture is the WAL of 20 transactions that each change 1,000 rows.
type capture struct {
	reader  *Reader
	catalog *catalog.Catalog
	wal     []byte
}

const capturedChanges = 20_000

func newCapture(t testing.TB, written string) *capture {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, c := t.Context(), &capture{}
	server := pgtest.Own(t, localpg.Options{Settings: map[string]string{"wal_level": "replica", "autovacuum": "off"}})
	conn := pgtest.Connect(t, server.DSN("postgres"))
	pgtest.Exec(t, conn, `CREATE TABLE t (id bigint PRIMARY KEY, at timestamptz, kind text, n int, price numeric(10, 2));
		CREATE TABLE other (LIKE t INCLUDING ALL); SELECT pg_switch_wal(); CHECKPOINT`)
	views, err := spec.Parse("spec.sql", []byte(`CREATE VIEW v AS SELECT date_trunc('hour', at) AS bucket, kind, n, sum(price) FROM t GROUP BY 1, 2, 3`))
	must(err)
	must(catalog.InSnapshot(ctx, conn, func(tx pgx.Tx) (err error) {
		c.catalog, err = catalog.Read(ctx, tx, views.Tables(), catalog.NoPublication)
		return err
	}))
	must(c.catalog.Bind(views))
	dsn, err := connect.Parse(server.DSN("postgres"))
	must(err)
	r, err := Connect(ctx, dsn, 1<<30)
	must(err)
	defer r.Close()
	_, err = r.Start(ctx)
	must(err)
	c.reader = r

	pgtest.Exec(t, conn, fmt.Sprintf(`DO $$ BEGIN FOR low IN 0 .. 9500 BY 500 LOOP
		INSERT INTO %s SELECT i, now(), 'kind ' || i %% 5, i %% 200, i / 7.0 FROM generate_series(low, low + 499) i;
		UPDATE %[1]s SET price = price + 1 WHERE id BETWEEN low AND low + 399;
		DELETE FROM %[1]s WHERE id BETWEEN low AND low + 99;
		COMMIT; END LOOP; END $$`, written))
	var file string
	var size int
	must(conn.QueryRow(ctx, `SELECT pg_walfile_name(at), (at - $1::text::pg_lsn)::int FROM pg_current_wal_lsn() AS at`, c.reader.origin.redo.String()).Scan(&file, &size))
	segment, err := os.ReadFile(server.Dir + "/data/pg_wal/" + file)
	must(err)
	c.wal = segment[uint64(c.reader.origin.redo)%c.reader.origin.format.SegmentSize:][:size]
	return c
}

// replay returns the number of changes given. With more, it replays the WAL as a backlog.
func (c *capture) replay(t testing.TB, more bool) (*replay, int) {
	sink := &counter{}
	p := c.reader.newReplay(t.Context(), sink)
	if _, err := p.relations.bind(c.catalog, nil); err != nil {
		t.Fatal(err)
	}
	defer p.close()
	position := c.reader.origin.redo
	for wal := range slices.Chunk(c.wal, 128<<10) {
		if err := errors.Join(p.scanner.Feed(position, wal), p.settle(more)); err != nil {
			t.Fatal(err)
		}
		position += tables.LSN(len(wal))
	}
	if err := p.settle(false); err != nil {
		t.Fatal(err)
	}
	return p, sink.changes
}

type counter struct {
	change.Sink
	changes int
}

func (*counter) Begin(uint32)                   {}
func (*counter) Commit(time.Time)               {}
func (*counter) Reached(tables.LSN, bool) error { return nil }

func (c *counter) Change(rows *change.Rows) error {
	c.changes += rows.Len
	return nil
}

func TestReplayAllocatesByThePageAndNotByTheRow(t *testing.T) {
	c := newCapture(t, "t")
	p, changes := c.replay(t, false)
	allocations := testing.AllocsPerRun(1, func() { c.replay(t, false) })
	if pages := p.pages.Len(); changes != capturedChanges || int(allocations) > pages+200 {
		t.Fatalf("%.0f allocations for %d changes on %d pages", allocations, changes, pages)
	}

	if p, changes := c.replay(t, true); changes != capturedChanges || p.needed() != 0 {
		t.Fatalf("a backlog gave %d changes, and left %d bytes", changes, p.needed())
	}

	c.wal[len(c.wal)/2] ^= 1
	p = c.reader.newReplay(t.Context(), &counter{})
	defer p.close()
	if err := p.scanner.Feed(c.reader.origin.redo, c.wal); err == nil || !strings.Contains(err.Error(), "cannot read the WAL") {
		t.Fatalf("a flipped bit gave %v", err)
	}
}

func BenchmarkReplay(b *testing.B) {
	for _, table := range []string{"t", "other"} {
		c := newCapture(b, table)
		b.Run(table, func(b *testing.B) {
			b.SetBytes(int64(len(c.wal)))
			for b.Loop() {
				c.replay(b, true)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/capturedChanges, "ns/change")
		})
	}
}
