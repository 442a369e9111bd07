package ingest_test

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"straum/e2e/pgtest"
	"straum/ingest"
	"straum/ingest/localpg"
	"straum/tables"
	"straum/tables/cube"
	"straum/tables/spec"
)

const (
	patience = 40 * time.Second
	password = "s3cret-pässword"

	// plain and partitioned are two forms of the table that byKind reads.
	plain = `
		CREATE TYPE mood AS ENUM ('sad', 'glad');
		CREATE TABLE t (id int PRIMARY KEY, spare int, kind mood, n int, m int);
		INSERT INTO t SELECT i, 0, (enum_range(NULL::mood))[i % 2 + 1], i, -i FROM generate_series(1, 20) i;`
	partitioned = `
		CREATE TYPE mood AS ENUM ('sad', 'glad');
		CREATE TABLE t (id int, spare int, kind mood, n int, m int) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
		CREATE TABLE high (m int, n int, kind mood, spare int, id int);
		ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (10) TO (100);
		INSERT INTO t SELECT i, 0, (enum_range(NULL::mood))[i % 2 + 1], i, -i FROM generate_series(1, 20) i;`
	byKind = `CREATE VIEW v AS SELECT kind, count(*) AS rows, sum(n) AS total FROM t GROUP BY 1`
)

// rig is a database, and a Follower of it that logs in as a plain role.
type rig struct {
	testing.TB
	*ingest.Follower
	server         *localpg.Server
	admin          *pgx.Conn
	adminDSN, role string
	spec           *spec.Spec
	options        ingest.Options
	stop           func()
}

func newRig(t testing.TB, server *localpg.Server, schema, views string) *rig {
	t.Helper()
	r := &rig{TB: t, server: server, adminDSN: pgtest.DatabaseOn(t, server), role: "reader_" + strings.ToLower(rand.Text())}
	r.admin = pgtest.Connect(t, r.adminDSN)
	r.exec(schema)
	var err error
	if r.spec, err = spec.Parse("spec.sql", []byte(views)); err != nil {
		t.Fatal(err)
	}
	r.options = ingest.Options{
		WAL: ingest.WAL(pgtest.WAL(server)),
		DSN: func() (string, error) { return r.dsn(), nil },
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	return r
}

func (r *rig) dsn() string { return r.server.RoleDSN(r.role, password, r.admin.Config().Database) }

// exec runs SQL as the superuser, in one transaction. {role} stands for the Follower's.
func (r *rig) exec(sql string) {
	r.Helper()
	pgtest.Exec(r.TB, r.admin, strings.ReplaceAll(sql, "{role}", r.role))
}

// text returns the rows of a query as PostgreSQL prints them, sorted, a line each.
func (r *rig) text(sql string) string {
	r.Helper()
	result := r.admin.PgConn().ExecParams(r.Context(), strings.ReplaceAll(sql, "{role}", r.role), nil, nil, nil, nil).Read()
	if result.Err != nil {
		r.Fatal(result.Err)
	}
	var lines []string
	for _, row := range result.Rows {
		line := ""
		for _, value := range row {
			if value == nil {
				value = []byte("null")
			}
			line += " " + string(value)
		}
		lines = append(lines, line[1:])
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func (r *rig) script(o ingest.PlanOptions) string {
	r.Helper()
	o.DSN, o.WAL = r.dsn(), r.options.WAL
	sql, err := ingest.Plan(r.spec, o)
	if err != nil {
		r.Fatal(err)
	}
	return sql
}

func (r *rig) plan() {
	r.Helper()
	r.exec(r.script(ingest.PlanOptions{}))
}

// launch runs the Follower until the test ends, or stop is called.
func (r *rig) launch() {
	r.Helper()
	var err error
	if r.Follower, err = ingest.NewFollower(r.spec, r.options); err != nil {
		r.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := r.Run(ctx); err != nil {
			r.Error(err)
		}
	})
	r.stop = func() { cancel(); running.Wait() }
	r.Cleanup(r.stop)
}

func (r *rig) start() *rig {
	r.Helper()
	r.plan()
	r.launch()
	if status := r.await("a load", func(s tables.Status) bool { return s.WhyNot != "loading" }); status.Failures > 0 {
		r.Fatal(status.LastFailure)
	}
	return r
}

func (r *rig) await(what string, done func(tables.Status) bool) tables.Status {
	r.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		status := r.Status()
		if done(status) {
			return status
		}
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain for %s: %+v", what, status)
		}
	}
}

func (r *rig) awaitStarts(n int) {
	r.Helper()
	r.await("a load", func(s tables.Status) bool { return s.Starts >= n && s.WhyNot == "" })
}

func (r *rig) awaitFailure(part string) string {
	r.Helper()
	return r.await("the failure "+part, func(s tables.Status) bool { return strings.Contains(s.LastFailure, part) }).LastFailure
}

func (r *rig) awaitWarning(part string) string {
	r.Helper()
	warnings := func(s tables.Status) string { return strings.Join(s.Warnings, "\n") }
	return warnings(r.await("the warning "+part, func(s tables.Status) bool { return strings.Contains(warnings(s), part) }))
}

// fresh returns what Fresh does, within the test's patience.
func (r *rig) fresh() (*tables.State, error) {
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	return r.Fresh(ctx)
}

// agree checks that a fresh state equals PostgreSQL's rows, after so many loads.
func (r *rig) agree(starts int) {
	r.Helper()
	state, err := r.fresh()
	if err != nil {
		r.Fatal(err)
	}
	r.compare(state)
	if got := r.Status(); got.Starts != starts {
		r.Fatalf("%d loads, want %d: %+v", got.Starts, starts, got)
	}
}

func (r *rig) compare(state *tables.State) {
	r.Helper()
	for i, view := range state.Model().Views {
		_, query, _ := strings.Cut(strings.TrimSuffix(view.Statement, ";"), " AS ")
		if got, want := r.view(state, i), r.text(query); got != want {
			r.Fatalf("view %s holds\n%s\nand PostgreSQL gives\n%s", view.Name, got, want)
		}
	}
}

// view prints, as text does, a view whose keys come before its plain aggregates.
func (r *rig) view(state *tables.State, index int) string {
	r.Helper()
	view := state.Model().Views[index]
	var q cube.Query
	for _, column := range view.Columns {
		if column.Role == spec.MeasureRole {
			q.Measures = append(q.Measures, cube.Measure{Aggregate: column.Expr.Index - len(view.Fields)})
		} else {
			q.Keys = append(q.Keys, column.Expr)
		}
	}
	groups, err := state.View(index).Scan(cube.Prepare(view, q), cube.Scope{})
	if err != nil {
		r.Fatal(err)
	}
	lines := make([]string, groups.Len)
	for i := range lines {
		var line []byte
		for j, value := range groups.Row(i) {
			if line = append(line, ' '); value.IsNull() {
				line = append(line, "null"...)
			} else {
				line = view.Columns[j].Expr.Type.AppendText(line, value, time.UTC)
			}
		}
		lines[i] = string(line[1:])
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// fixOf returns the SQL that a problem says to run.
func fixOf(problem string) string {
	_, sql, _ := strings.Cut(problem, "run: ")
	return sql
}
