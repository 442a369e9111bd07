// Package wire tests --pg-listen through the built binary. The truth is what a
// real PostgreSQL, with views of the same names, says to the same client.
package wire

import (
	"errors"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"straum/e2e/harness"
	"straum/e2e/oracle"
	"straum/e2e/pgtest"
	"straum/ingest/localpg"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// pair is a Straum, and the PostgreSQL that it follows.
type pair struct {
	*harness.Site
	t      *testing.T
	straum *harness.Straum
	wire   *pgx.Conn
}

func newPair(t *testing.T, server *localpg.Server) *pair {
	site := harness.New(t, server)
	site.Exec(read(t, "testdata/schema.sql"))
	site.Exec(read(t, "testdata/spec.sql"))
	return serve(t, site, read(t, "testdata/spec.sql"))
}

func serve(t *testing.T, site *harness.Site, spec string) *pair {
	straum := site.Start(spec, harness.WireFlag)
	return &pair{Site: site, t: t, straum: straum, wire: pgtest.Connect(t, straum.WireURL)}
}

// both runs a statement on each.
func (p *pair) both(sql string) {
	p.t.Helper()
	p.Exec(sql)
	pgtest.Exec(p.t, p.wire, sql)
}

// agree fails the test unless a query gives the rows, at least one, that truth gives on PostgreSQL.
func (p *pair) agree(query, truth string, rules oracle.Rules) {
	p.t.Helper()
	want, err := oracle.Query(p.t.Context(), p.Conn, truth)
	must(p.t, err)
	got, err := oracle.Query(p.t.Context(), p.wire, query)
	if err == nil {
		err = oracle.Compare(&got.Answer, want, rules)
	}
	if err != nil || len(want.Rows) == 0 {
		p.t.Errorf("%s\nof %d rows: %v", query, len(want.Rows), err)
	}
}

func failureOf(t testing.TB, err error) *pgconn.PgError {
	t.Helper()
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		t.Fatalf("got %v, want an error from the server", err)
	}
	return failure
}
