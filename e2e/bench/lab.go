package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"straum/e2e/oracle"
	"straum/e2e/process"
	"straum/examples/taxi"
	"straum/ingest/localpg"
)

const role = "straum"

// lab holds the servers of a run. At most one Straum runs at a time.
type lab struct {
	options
	report   report
	binary   process.Binary
	postgres *localpg.Server
	admin    *pgx.Conn
	floor    *process.Server
	dir      string // for specs and exports
	password string // the role's
	wal      string // the value of --wal
	taxi     dataset
	current  *subject

	truths        map[string]*oracle.Truth // by database and query
	postgresTimes map[string]time.Duration
}

// subject is a Straum that follows a database.
type subject struct {
	*process.Server
	db       *database
	loadTime time.Duration
	writes   atomic.Int64 // the last number given to the shape's write
}

func openLab(ctx context.Context, o options) (*lab, error) {
	l := &lab{options: o, wal: "logical", password: rand.Text(), truths: map[string]*oracle.Truth{}, postgresTimes: map[string]time.Duration{}}
	if err := l.setUp(ctx); err != nil {
		return nil, errors.Join(err, l.close())
	}
	fmt.Printf("%d trips, PostgreSQL %s (fsync %t), %d cores, %s/%s\n", l.taxi.rows,
		l.admin.PgConn().ParameterStatus("server_version"), o.Fsync, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	return l, nil
}

func (l *lab) setUp(ctx context.Context) (err error) {
	l.taxi.rows = int64(math.Round(l.Months * taxi.TripsPerMonth))
	if l.taxi.shape, err = readShape("taxi"); err != nil {
		return err
	}
	if l.binary, err = process.FindBinary(); err != nil {
		return err
	}
	if l.dir, err = os.MkdirTemp("", "straum-bench-"); err != nil {
		return err
	}
	if l.floor, err = startFloor(ctx); err != nil {
		return err
	}
	if l.postgres, err = localpg.Start(ctx, localpg.Options{Keep: l.Keep, Durable: l.Fsync, Settings: l.tuning()}); err != nil {
		return err
	}
	if l.admin, err = pgx.Connect(ctx, l.postgres.DSN("postgres")); err != nil {
		return err
	}
	// A kept server has the role from before, and a plan alters no role.
	return l.psql(ctx, "postgres", fmt.Sprintf(`SELECT 'ALTER ROLE %s PASSWORD ''%s''' FROM pg_roles WHERE rolname = '%[1]s' \gexec`, role, l.password))
}

// tuning gives PostgreSQL its best: all data in memory, sorts in memory, every
// core, and no background work during a measurement.
func (l *lab) tuning() map[string]string {
	return map[string]string{
		"shared_buffers":                  fmt.Sprintf("%.0fMB", 256+640*l.Months),
		"effective_cache_size":            "16GB",
		"work_mem":                        "1GB",
		"maintenance_work_mem":            "1GB",
		"random_page_cost":                "1.1",
		"max_parallel_workers_per_gather": strconv.Itoa(runtime.NumCPU()),
		"max_wal_size":                    "8GB",
		"checkpoint_timeout":              "1h",
		"autovacuum":                      "off",
	}
}

func (l *lab) close() error {
	var errs []error
	if l.current != nil {
		errs = append(errs, l.current.Signal(os.Kill))
	}
	if l.floor != nil {
		errs = append(errs, l.floor.Signal(os.Kill))
	}
	if l.postgres != nil {
		errs = append(errs, l.postgres.Stop())
	}
	return errors.Join(append(errs, os.RemoveAll(l.dir))...)
}

// baseRows is the small size of the shapes other than taxi: 300,000 at six months.
func (l *lab) baseRows() int64 { return l.taxi.rows / 60 }

// spend shortens a measurement's time under --quick.
func (l *lab) spend(d time.Duration) time.Duration {
	if l.Quick {
		return d / 3
	}
	return d
}

// follow returns a Straum on the dataset or on a scratch copy, the current one if that fits.
func (l *lab) follow(ctx context.Context, d dataset, scratch bool) (*subject, error) {
	if s := l.current; s != nil && s.db.dataset == d && s.db.scratch == scratch {
		return s, nil
	}
	if err := l.retire(ctx); err != nil {
		return nil, err
	}
	db, err := l.open(ctx, d, scratch)
	if err != nil {
		return nil, err
	}
	return l.start(ctx, db, d.spec)
}

// start replaces the current Straum, which must be on db if there is one, and times its load.
func (l *lab) start(ctx context.Context, db *database, spec string) (*subject, error) {
	if err := l.stop(ctx); err != nil {
		return nil, err
	}
	file := filepath.Join(l.dir, "spec.sql")
	if err := os.WriteFile(file, []byte(spec), 0o600); err != nil {
		return nil, err
	}
	plan := l.binary.Command(ctx, "plan", file, "--wal", l.wal)
	run := l.binary.Command(ctx, append([]string{"run", file, "--wal", l.wal, "--listen=127.0.0.1:0", "--pg-listen=127.0.0.1:0", "--max-transaction-rows=0"}, l.Flags...)...)
	plan.Env = append(plan.Env, "STRAUM_DSN="+l.postgres.RoleDSN(role, l.password, db.name))
	run.Env = append([]string{"GODEBUG=gctrace=1"}, plan.Env...)
	if err := process.Apply(ctx, plan, l.postgres, db.name); err != nil {
		return nil, err
	}
	began := time.Now()
	server, err := process.Start(ctx, run)
	if err != nil {
		return nil, err
	}
	l.current = &subject{Server: server, db: db}
	err = server.AwaitReady(ctx)
	l.current.loadTime = time.Since(began)
	return l.current, err
}

// stop ends the current Straum, which must have loaded once and never failed.
func (l *lab) stop(ctx context.Context) error {
	s := l.current
	if s == nil {
		return nil
	}
	status, err := s.Status(ctx)
	if err == nil && (status.Starts != 1 || status.Failures != 0) {
		err = fmt.Errorf("straum started over:\n%s", gcTrace.ReplaceAllString(s.Log(), ""))
	}
	l.current = nil
	return errors.Join(err, s.Stop(ctx))
}

// retire is stop and leaving the database. After writes it first checks the answers again.
func (l *lab) retire(ctx context.Context) error {
	s := l.current
	if s == nil {
		return nil
	}
	if s.db.scratch {
		progress("checking the answers after the writes")
		if err := l.checkAll(ctx, s); err != nil {
			return fmt.Errorf("after the writes: %w", err)
		}
	}
	return errors.Join(l.stop(ctx), s.db.conn.Close(ctx), l.psql(ctx, "postgres", "DROP DATABASE IF EXISTS scratch (FORCE)"))
}

// checkAll checks the shape's asks; with --quick, those marked as its digest if it has any.
func (l *lab) checkAll(ctx context.Context, s *subject) error {
	asks := s.db.asks
	if digest := s.db.marked("digest"); l.Quick && len(digest) > 0 {
		asks = digest
	}
	for _, q := range asks {
		ask := q.ask
		ask.Fresh = true
		answer, err := s.Ask(ctx, ask)
		if err == nil {
			err = l.check(ctx, s.db, q, answer, oracle.Rules{})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
	}
	return nil
}

func (l *lab) check(ctx context.Context, db *database, q *question, answer *oracle.Answer, rules oracle.Rules) error {
	truth, err := l.truth(ctx, db, q.postgres)
	if err != nil {
		return err
	}
	rules.Ordered = q.has("ordered")
	return oracle.Compare(answer, truth, rules)
}
