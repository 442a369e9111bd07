package pgwire

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"straum/sqlengine"
	"straum/tables"
	"straum/tables/cube"
	"straum/tables/expr"
	"straum/tables/problem"
	"straum/tables/spec"
)

const tripsView = `CREATE VIEW trips AS SELECT buckets(at, '1 hour') AS bucket, borough, count(*) AS trips FROM rides GROUP BY 1, 2`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// feed stands in for PostgreSQL and ingest.
type feed struct {
	tables.Feed
	store *cube.Store
	state atomic.Pointer[tables.State]
	// A fresh ask says on waiting that it has begun, and ends once it can read from release.
	waiting, release chan struct{}
}

func newFeed(t testing.TB) *feed {
	f := &feed{waiting: make(chan struct{}, 1), release: make(chan struct{})}
	f.load(t, tripsView)
	return f
}

// load starts over with a spec, and one trip.
func (f *feed) load(t testing.TB, text string) {
	parsed, err := spec.Parse("spec.sql", []byte(text))
	must(t, err)
	model, err := parsed.Bind(spec.Catalog{UTC: true, Tables: map[spec.TableName][]spec.CatalogColumn{{Schema: "public", Name: "rides"}: {
		{Column: spec.Column{Name: "at", Type: expr.Type{Kind: expr.TimestampTZ}}},
		{Column: spec.Column{Name: "borough", Type: expr.Type{Kind: expr.Text}}},
	}}})
	must(t, err)
	f.store = cube.NewStore(model)
	f.addTrip(t)
}

func (f *feed) addTrip(t testing.TB) {
	delta := f.store.NewDelta()
	delta.Insert(0, expr.BlockOf([]expr.Value{expr.NewTime(time.Date(2024, 1, 17, 5, 10, 0, 0, time.UTC)), expr.NewString("Bronx")}))
	snapshot, err := f.store.Apply(delta)
	must(t, err)
	f.state.Store(&tables.State{Snapshot: snapshot, AsOf: time.Now()})
}

func (f *feed) Current() (*tables.State, error) {
	if state := f.state.Load(); state != nil {
		return state, nil
	}
	return nil, problem.New(problem.NotReady, "not ready: loading")
}

func (f *feed) Fresh(ctx context.Context) (*tables.State, error) {
	select {
	case f.waiting <- struct{}{}:
	default:
	}
	select {
	case <-f.release:
		return f.Current()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// failingLog fails the test for what the server logs as an error: a panic, or an internal problem.
func failingLog(t testing.TB) *slog.Logger {
	return slog.New(slog.NewTextHandler(failures{t}, &slog.HandlerOptions{Level: slog.LevelError}))
}

type failures struct{ t testing.TB }

func (f failures) Write(line []byte) (int, error) {
	f.t.Errorf("%s", line)
	return len(line), nil
}

// rig is a running Server.
type rig struct {
	*Server
	*feed
	t                 testing.TB
	stop, stopWaiting context.CancelFunc
	// ended waits for Serve to return.
	ended func() error
}

func newRig(t testing.TB, o Options) *rig {
	o.Address, o.Log = "127.0.0.1:0", failingLog(t)
	server, err := Listen(t.Context(), o)
	must(t, err)
	r := &rig{Server: server, feed: newFeed(t), t: t}
	serving, stop := context.WithCancel(context.Background())
	patience, stopWaiting := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() { result <- server.Serve(serving, patience, sqlengine.New(r.feed, sqlengine.Options{})) }()
	r.stop, r.stopWaiting, r.ended = stop, stopWaiting, sync.OnceValue(func() error { return <-result })
	t.Cleanup(func() {
		stop()
		_ = r.ended()
		stopWaiting()
		if len(server.sessions) > 0 || server.admitted != 0 || server.unread.Load() != 0 {
			t.Errorf("%d connections and %d unread bytes are left", len(server.sessions), server.unread.Load())
		}
	})
	return r
}

func (r *rig) dial(parameters string) (*pgconn.PgConn, error) {
	conn, err := pgconn.Connect(r.t.Context(), r.URL()+"?"+parameters)
	if err == nil {
		r.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	}
	return conn, err
}

func (r *rig) connect() *pgconn.PgConn {
	r.t.Helper()
	conn, err := r.dial("")
	must(r.t, err)
	return conn
}

// say returns the last value that a simple query gives, or the SQLSTATE of its error.
func say(conn *pgconn.PgConn, query string) (last string) {
	results, err := conn.Exec(context.Background(), query).ReadAll()
	if err != nil {
		return codeOf(err)
	}
	for _, result := range results {
		for _, row := range result.Rows {
			last = string(row[len(row)-1])
		}
	}
	return last
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	if err == nil {
		return "no error"
	}
	return err.Error()
}

// converse takes queries and what each must give, in turn.
func converse(t testing.TB, conn *pgconn.PgConn, script ...string) {
	t.Helper()
	for i := 0; i < len(script); i += 2 {
		if got := say(conn, script[i]); got != script[i+1] {
			t.Fatalf("%.200s gives %q, want %q", script[i], got, script[i+1])
		}
	}
}

func wantCode(t testing.TB, err error, code problem.Code) {
	t.Helper()
	if codeOf(err) != string(code) {
		t.Fatalf("got %v, want SQLSTATE %s", err, code)
	}
}

// farewell waits for the error with which the server ends a connection.
func farewell(conn *pgconn.PgConn) (err error) {
	for err == nil {
		_, err = conn.ReceiveMessage(context.Background())
	}
	return err
}
