package harness

import (
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"straum/e2e/oracle"
	"straum/e2e/process"
	"straum/http/api"
)

// AnyStarts as WantStarts turns the check off.
const AnyStarts = -1

// Straum is a running server. The methods of process.Server return errors, and
// suit other goroutines; those added here use the site's connection or end the
// test if they fail.
type Straum struct {
	*process.Server
	// WantStarts is how many loads must have finished by Close. It is 1, because
	// reloading is no way to be right; raise it when the test injects a cause.
	WantStarts int

	site   *Site
	closed bool
}

// Query asks once all commits so far are visible. Parameters are marshalled as JSON.
func (s *Straum) Query(query string, parameters ...any) *oracle.Answer {
	s.site.t.Helper()
	ask, err := process.NewAsk(query, parameters...)
	s.site.must(err)
	ask.Fresh = true
	answer, err := s.Ask(s.site.Context(), ask)
	if err != nil {
		s.site.t.Fatalf("%s\n%v", query, err)
	}
	return answer
}

// Compare fails the test unless the query, asked once all commits so far are
// visible, gives the rows that sql gives on PostgreSQL, in any order.
func (s *Straum) Compare(query, sql string) {
	s.site.t.Helper()
	_, err := s.Check(api.Ask{Query: query, Fresh: true}, sql, oracle.Rules{})
	s.site.must(err)
}

// Check is Compare with every choice open. It runs sql in the ask's time zone,
// and returns the answer, and any difference or failure as an error.
func (s *Straum) Check(ask api.Ask, sql string, rules oracle.Rules) (*oracle.Answer, error) {
	ctx := s.site.Context()
	var truth *oracle.Truth
	err := pgx.BeginFunc(ctx, s.site.Conn, func(tx pgx.Tx) (err error) {
		if ask.TimeZone != "" {
			if _, err := tx.Exec(ctx, "SELECT set_config('timezone', $1, true)", ask.TimeZone); err != nil {
				return err
			}
		}
		truth, err = oracle.Query(ctx, tx.Conn(), sql)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("PostgreSQL: %s\n%w", sql, err)
	}
	answer, err := s.AskBothWays(ctx, ask)
	if err == nil {
		err = oracle.Compare(answer, truth, rules)
	}
	if err != nil {
		return answer, fmt.Errorf("ask: %s %s\nPostgreSQL: %s\n%w", ask.Query, ask.Parameters, sql, err)
	}
	return answer, nil
}

// Close stops the server, and checks that it loaded WantStarts times, exited
// with 0, logged no password and left no slot. It runs when the test ends.
func (s *Straum) Close() {
	t := s.site.t
	t.Helper()
	if s.closed {
		return
	}
	if !s.Exited() && s.WantStarts != AnyStarts {
		if status, err := s.Status(s.site.Context()); err != nil || status.Starts != s.WantStarts {
			t.Errorf("starts is %d, want %d (%v)", status.Starts, s.WantStarts, err)
		}
	}
	if status := s.End(syscall.SIGTERM); status != 0 {
		t.Errorf("straum exited with %d", status)
	}
	if t.Failed() {
		t.Logf("straum's log:\n%s", s.Log())
	}
}

// End sends a signal and returns the exit status. Of Close's checks it makes
// those of the log and the slot.
func (s *Straum) End(signal syscall.Signal) (status int) {
	t := s.site.t
	t.Helper()
	s.closed = true
	s.site.running--
	s.site.must(s.Signal(signal))
	status, err := s.Wait(s.site.Context())
	s.site.must(err)
	if strings.Contains(s.Log(), Password) {
		t.Error("straum logged the password")
	}
	s.site.awaitSlotsGone()
	return status
}

// awaitSlotsGone waits, since a walsender drops its slot just after its client has gone.
func (s *Site) awaitSlotsGone() {
	s.t.Helper()
	ctx := s.Context()
	conn, err := pgx.Connect(ctx, s.Server.DSN("postgres"))
	if err != nil {
		return // the test has halted the server, and temporary slots with it
	}
	defer conn.Close(ctx)
	for slots := 0; ; time.Sleep(5 * time.Millisecond) {
		err := conn.QueryRow(ctx, "SELECT count(*) FROM pg_replication_slots JOIN pg_stat_activity ON pid = active_pid WHERE datname = $1", s.Database).Scan(&slots)
		if err != nil {
			s.t.Fatalf("%d slots are left for %d running servers: %v", slots, s.running, err)
		}
		if slots <= s.running {
			return
		}
	}
}
