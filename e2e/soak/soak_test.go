//go:build soak

package soak

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"straum/e2e/harness"
	"straum/e2e/oracle"
	"straum/e2e/pgtest"
	"straum/http/api"
	"straum/http/client"
	"straum/http/format"
)

var (
	length = flag.Duration("length", time.Minute, "how long to inject faults")
	wal    = flag.String("wal", "logical", "how to read the WAL: logical or physical")
	seed   = flag.Uint64("seed", rand.Uint64(), "the seed of the order of the faults")
)

// faultSpacing makes 200 faults in 30 minutes the least that counts.
const faultSpacing = 9 * time.Second

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

type soak struct {
	*harness.Site
	t      *testing.T
	straum *harness.Straum
	cable  *pgtest.Cable
	ledger ledger
	// application holds the server processes of the writers and the migrations.
	application sync.Map
	// outages is odd while the server is down.
	outages                            atomic.Int64
	answers, refusals, runs, deadlocks atomic.Int64
	// serial makes names.
	serial int
}

func TestSoak(t *testing.T) {
	t.Logf("-seed=%d", *seed)
	s := start(t)
	running, stop := context.WithCancel(t.Context())
	group, ctx := errgroup.WithContext(running)
	finish := sync.OnceFunc(func() {
		stop()
		if err := group.Wait(); err != nil {
			t.Error(err)
		}
	})
	defer finish()
	for owner := range writers {
		group.Go(func() error { return s.write(ctx, owner) })
	}
	group.Go(func() error { return s.read(ctx, api.Ask{Query: ask}) })
	group.Go(func() error { return s.read(ctx, api.Ask{Query: ask, Fresh: true}) })
	group.Go(func() error { return s.verify(ctx) })

	injected, samples := s.injectFaults(ctx)
	verified := s.runs.Load()
	s.must(s.straum.Await(s.Context(), "a last verification", func() bool { return s.runs.Load() > verified || ctx.Err() != nil }))
	finish()
	if t.Failed() {
		return
	}
	s.straum.Compare(ask, truth)
	status, err := s.straum.Status(s.Context())
	s.must(err)
	t.Logf("%d faults, %d loads, %d commits, %d answers checked, %d asks refused, %d verifications, %d deadlocks with migrations",
		injected, status.Starts, len(s.ledger.truths), s.answers.Load(), s.refusals.Load(), s.runs.Load(), s.deadlocks.Load())
	if injected < int(*length/faultSpacing) || s.answers.Load() == 0 {
		t.Error("too little happened for the run to prove anything")
	}
	s.checkFlat(samples)
}

func start(t *testing.T) *soak {
	server := pgtest.OwnFor(t, "", *wal, map[string]string{"max_slot_wal_keep_size": "64MB"})
	s := &soak{Site: harness.New(t, server), t: t, cable: pgtest.NewCable(t, server)}
	s.ledger.truths, s.ledger.acks = map[int64]*oracle.Truth{}, []ack{{}}
	s.Exec(schema)
	s.must(s.ledger.commit(s.Context(), s.Conn, fmt.Sprintf(insertFacts, 0, 300), ""))
	s.WriteFile(harness.SpecFile, fmt.Sprintf(views, 0))
	s.Plan(harness.SpecFile)
	s.WriteFile("dsn", s.cable.DSN(server, s.DSN))
	s.Env = []string{"GORACE=halt_on_error=1"}
	s.straum = s.Launch("run", harness.SpecFile, "--dsn-file", "dsn", "--serve-stale", "1500ms", "--max-transaction-rows", "5000")
	s.straum.WantStarts = harness.AnyStarts
	s.must(s.straum.AwaitReady(s.Context()))
	return s
}

func (s *soak) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// write fails if a transaction does while the server is up, or waits long for a lock.
func (s *soak) write(ctx context.Context, owner int) error {
	dice := rand.New(rand.NewPCG(*seed, uint64(owner)))
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		outages := s.outages.Load()
		conn, err := pgx.Connect(ctx, s.AdminDSN+"&lock_timeout=10s")
		for ; err == nil; time.Sleep(time.Duration(dice.IntN(30)) * time.Millisecond) {
			before, after := randomWrite(dice, owner)
			rollBack := dice.IntN(20) == 0
			err = s.transact(ctx, conn, func() error {
				if rollBack {
					return rolledBack(ctx, conn, before)
				}
				return s.ledger.commit(ctx, conn, before, after)
			})
		}
		if conn != nil {
			conn.Close(ctx)
		}
		if ctx.Err() == nil && outages%2 == 0 && outages == s.outages.Load() {
			return fmt.Errorf("a write failed: %w", err)
		}
	}
	return nil
}

func rolledBack(ctx context.Context, conn *pgx.Conn, sql string) error {
	tx, err := conn.Begin(ctx)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, sql)
	return errors.Join(err, tx.Rollback(ctx))
}

var deadlocked = regexp.MustCompile(`Process (\d+) waits`)

// transact runs a transaction again after a conflict between a writer and a migration. A
// deadlock in which Straum has a part is a failure.
func (s *soak) transact(ctx context.Context, conn *pgx.Conn, try func() error) error {
	const deadlock, movedRow = "40P01", "40001"
	s.application.Store(fmt.Sprint(conn.PgConn().PID()), true)
	for {
		err := try()
		conflict, ok := errors.AsType[*pgconn.PgError](err)
		if !ok || conflict.Code != deadlock && conflict.Code != movedRow || ctx.Err() != nil {
			return err
		}
		for _, process := range deadlocked.FindAllStringSubmatch(conflict.Detail, -1) {
			if _, ours := s.application.Load(process[1]); !ours {
				return fmt.Errorf("%w: %s", err, conflict.Detail)
			}
		}
		s.deadlocks.Add(1)
	}
}

// read checks each answer, and that none is older than the one before.
func (s *soak) read(ctx context.Context, question api.Ask) error {
	for last := int64(0); ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		asked := time.Now()
		answer, err := s.straum.Ask(ctx, question)
		if ctx.Err() != nil || notReady(err) {
			s.refusals.Add(1)
			continue
		}
		if err != nil {
			return err
		}
		tick, err := s.ledger.check(answer, question, asked)
		if err != nil || tick < last {
			return errors.Join(fmt.Errorf("a wrong answer at tick %d, after %d", tick, last), err)
		}
		last = tick
		s.answers.Add(1)
	}
	return nil
}

func notReady(err error) bool {
	refusal, ok := errors.AsType[*client.Refusal](err)
	return ok && refusal.StatusCode == http.StatusServiceUnavailable
}

func (s *soak) verify(ctx context.Context) error {
	c, err := client.New(s.straum.URL, "")
	if err != nil {
		return err
	}
	for ; ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
		switch result, err := c.Verify(ctx); {
		case ctx.Err() != nil || notReady(err):
		case err != nil || !result.Equal:
			return errors.Join(fmt.Errorf("verify gave %s", format.Verification(result)), err)
		default:
			s.runs.Add(1)
		}
	}
	return nil
}

// sample is what the process holds once it has recovered from a fault.
type sample struct{ goroutines, heap float64 }

func (s *soak) sample() sample {
	metric := func(name string) float64 {
		value, err := s.straum.Metric(s.t.Context(), name)
		s.must(err)
		return value
	}
	return sample{goroutines: metric("go_goroutines"), heap: metric("go_memstats_heap_alloc_bytes")}
}

// checkFlat compares the least of the first third of the samples with that of the last.
func (s *soak) checkFlat(samples []sample) {
	least := func(part []sample) sample {
		low := part[0]
		for _, p := range part {
			low = sample{min(low.goroutines, p.goroutines), min(low.heap, p.heap)}
		}
		return low
	}
	third := (len(samples) + 2) / 3
	first, last := least(samples[:third]), least(samples[len(samples)-third:])
	s.t.Logf("goroutines %.0f, then %.0f; heap %.1f MiB, then %.1f MiB", first.goroutines, last.goroutines, first.heap/(1<<20), last.heap/(1<<20))
	if last.goroutines > first.goroutines+10 || last.heap > first.heap+12<<20 {
		s.t.Error("the process grew")
	}
}
