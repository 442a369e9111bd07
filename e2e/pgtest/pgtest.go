// Package pgtest gives tests real PostgreSQL servers. The tests of a package
// share one server per version, and each gets a database of its own.
//
// STRAUM_TEST_PG lists the folders of the versions to test, separated by colons.
// The first serves the tests that need only one. Without it, the version is the
// one that localpg.Find returns. STRAUM_TEST_WAL, if it is logical or physical, limits
// EachMode to that way of reading the WAL.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"straum/ingest/localpg"
)

var shared struct {
	sync.Mutex
	servers   map[string]*localpg.Server // by BinDir and WAL
	databases atomic.Int64
}

// Main runs a package's tests and then stops the shared servers:
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
func Main(m *testing.M) int {
	status := m.Run()
	shared.Lock()
	defer shared.Unlock()
	for _, s := range shared.servers {
		if err := s.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "stopping PostgreSQL:", err)
			status = 1
		}
	}
	return status
}

// BinDirs returns the folder of each version under test.
func BinDirs(t testing.TB) []string {
	t.Helper()
	if dirs := filepath.SplitList(os.Getenv("STRAUM_TEST_PG")); len(dirs) > 0 {
		return dirs
	}
	dir, err := localpg.Find()
	if err != nil {
		t.Fatal(err)
	}
	return []string{dir}
}

// Shared returns the shared server of the first version.
func Shared(t testing.TB) *localpg.Server {
	t.Helper()
	return sharedServer(t, BinDirs(t)[0], logical)
}

func sharedServer(t testing.TB, binDir, wal string) *localpg.Server {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if s := shared.servers[binDir+wal]; s != nil {
		return s
	}
	s, err := localpg.Start(t.Context(), options(binDir, wal, nil))
	modes.Store(s, wal)
	if err != nil {
		t.Fatal(err)
	}
	if shared.servers == nil {
		shared.servers = map[string]*localpg.Server{}
	}
	shared.servers[binDir+wal] = s
	return s
}

// EachVersion runs f as a subtest, such as "pg18", on the shared server of each version.
func EachVersion(t *testing.T, f func(t *testing.T, s *localpg.Server)) {
	t.Helper()
	for _, dir := range BinDirs(t) {
		s := sharedServer(t, dir, logical)
		t.Run(fmt.Sprintf("pg%d", s.Version), func(t *testing.T) { f(t, s) })
	}
}

// Own starts a server for one test, which may restart it or fill its slots.
// Its version is the first, unless o names another.
func Own(t testing.TB, o localpg.Options) *localpg.Server {
	t.Helper()
	if o.BinDir == "" {
		o.BinDir = BinDirs(t)[0]
	}
	s, err := localpg.Start(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Errorf("stopping PostgreSQL: %v", err)
		}
	})
	return s
}

// Database returns the superuser's DSN for a new, empty database on the shared server.
func Database(t testing.TB) string {
	t.Helper()
	return DatabaseOn(t, Shared(t))
}

// DatabaseOn returns the superuser's DSN for a new, empty database on s.
func DatabaseOn(t testing.TB, s *localpg.Server) string {
	t.Helper()
	name := fmt.Sprintf("test_%d", shared.databases.Add(1))
	conn := Connect(t, s.DSN("postgres"))
	defer conn.Close(context.Background())
	Exec(t, conn, "CREATE DATABASE "+name)
	return s.DSN(name)
}

// Connect opens a connection that is closed when the test ends.
func Connect(t testing.TB, dsn string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(context.Background(), dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Exec runs SQL, and ends the test if it fails. Without arguments, sql may hold
// several statements, which run as one transaction.
func Exec(t testing.TB, conn *pgx.Conn, sql string, args ...any) {
	t.Helper()
	if _, err := conn.Exec(context.Background(), sql, args...); err != nil {
		t.Fatalf("%v\n%s", err, sql)
	}
}
