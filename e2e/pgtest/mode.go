package pgtest

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"sync"
	"testing"

	"straum/ingest/localpg"
)

// The values of --wal.
const (
	logical  = "logical"
	physical = "physical"
)

// modes holds the value of --wal that each server is meant for.
var modes sync.Map

// WAL returns the value of --wal with which a test follows a server.
func WAL(s *localpg.Server) string {
	if wal, _ := modes.Load(s); wal == physical {
		return physical
	}
	return logical
}

func options(binDir, wal string, settings map[string]string) localpg.Options {
	o := localpg.Options{BinDir: binDir, Settings: map[string]string{}}
	if wal == physical {
		// A start reads from the last checkpoint on, and each checkpoint is a test of its own.
		o.Settings["wal_level"], o.Settings["max_wal_size"] = "replica", "96MB"
	}
	maps.Copy(o.Settings, settings)
	return o
}

// EachMode is EachVersion, and then the same in subtests such as "pg18-physical", on
// servers at wal_level = replica.
func EachMode(t *testing.T, f func(t *testing.T, s *localpg.Server)) {
	t.Helper()
	only := os.Getenv("STRAUM_TEST_WAL")
	if cmp.Or(only, logical) == logical {
		EachVersion(t, f)
	}
	if only != logical {
		EachPhysical(t, f)
	}
}

// EachPhysical is the second half of EachMode.
func EachPhysical(t *testing.T, f func(t *testing.T, s *localpg.Server)) {
	t.Helper()
	for _, dir := range BinDirs(t) {
		s := sharedServer(t, dir, physical)
		t.Run(fmt.Sprintf("pg%d-physical", s.Version), func(t *testing.T) { f(t, s) })
	}
}

// OwnLike is Own, for a server of the same version and mode as another.
func OwnLike(t testing.TB, like *localpg.Server, settings map[string]string) *localpg.Server {
	t.Helper()
	return OwnFor(t, like.BinDir, WAL(like), settings)
}

// OwnFor is Own, for a server that is followed with a value of --wal.
func OwnFor(t testing.TB, binDir, wal string, settings map[string]string) *localpg.Server {
	t.Helper()
	s := Own(t, options(binDir, wal, settings))
	modes.Store(s, wal)
	return s
}
