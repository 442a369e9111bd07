package localpg_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"straum/e2e/pgtest"
	"straum/ingest/localpg"
)

// TestMain doubles as the parent process that TestGoesWithItsParent kills.
func TestMain(m *testing.M) {
	if os.Getenv("LOCALPG_TEST_PARENT") != "" {
		os.Exit(actAsParent())
	}
	os.Exit(pgtest.Main(m))
}

func actAsParent() int {
	s, err := localpg.Start(context.Background(), localpg.Options{})
	if err != nil {
		fmt.Println(err)
		return 1
	}
	fmt.Println(s.Port, s.Dir)
	_, _ = io.Copy(io.Discard, os.Stdin)
	runtime.KeepAlive(s)
	return 0
}

func value(t *testing.T, dsn, query string) (text string) {
	t.Helper()
	if err := pgtest.Connect(t, dsn).QueryRow(t.Context(), query).Scan(&text); err != nil {
		t.Fatal(err)
	}
	return text
}

func TestDefaultsAndPasswords(t *testing.T) {
	pgtest.EachVersion(t, func(t *testing.T, s *localpg.Server) {
		got := value(t, s.DSN("postgres"), `SELECT concat_ws(' ', current_setting('wal_level'), current_setting('timezone'),
			current_setting('server_encoding'), current_setting('listen_addresses'), datcollate) FROM pg_database LIMIT 1`)
		if want := "logical UTC UTF8 127.0.0.1 C"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		_, err := pgx.Connect(t.Context(), s.RoleDSN("postgres", "postgres", "postgres"))
		if err == nil || !strings.Contains(err.Error(), "password authentication failed") {
			t.Errorf("a wrong password gave %v", err)
		}
	})
}

func TestRestartAndStop(t *testing.T) {
	t.Parallel()
	s := pgtest.Own(t, localpg.Options{Settings: map[string]string{"cluster_name": `it's \ours`}})
	dsn := s.DSN("postgres")
	pgtest.Exec(t, pgtest.Connect(t, dsn), "CREATE TABLE t AS SELECT current_setting('cluster_name') AS name")
	for _, end := range []func() error{s.Crash, s.Halt} {
		if err := errors.Join(end(), s.Restart(t.Context())); err != nil {
			t.Fatal(err)
		}
		if got := value(t, dsn, "TABLE t"); got != `it's \ours` {
			t.Errorf("got %q", got)
		}
	}
	if err := s.Stop(); err != nil {
		t.Fatal(err)
	}
	if !gone(s.Port, s.Dir) {
		t.Error("the server or its folder outlived Stop")
	}
}

func TestStopUnderAFolderThatOnlyTheCallerCanWrite(t *testing.T) {
	parent, err := os.MkdirTemp("", "straum-parent-")
	if err := errors.Join(err, os.Chmod(parent, 0o755)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", parent)
	if err := errors.Join(pgtest.Own(t, localpg.Options{}).Stop(), os.Remove(parent)); err != nil {
		t.Error(err)
	}
}

func TestKeptFolderIsReused(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(os.TempDir(), "straum-kept-"+rand.Text())
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	first := pgtest.Own(t, localpg.Options{Keep: dir})
	pgtest.Exec(t, pgtest.Connect(t, first.DSN("postgres")), "CREATE TABLE t AS SELECT 'kept'")
	if _, err := localpg.Start(t.Context(), localpg.Options{Keep: dir}); err == nil || !strings.Contains(err.Error(), "already runs") {
		t.Errorf("a second server in one folder gave %v", err)
	}
	if err := first.Stop(); err != nil {
		t.Fatal(err)
	}
	if got := value(t, pgtest.Own(t, localpg.Options{Keep: dir}).DSN("postgres"), "TABLE t"); got != "kept" {
		t.Errorf("got %q", got)
	}
}

func TestBadOptionsNameTheCause(t *testing.T) {
	t.Parallel()
	foreign := t.TempDir()
	if err := os.WriteFile(filepath.Join(foreign, "notes"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for want, o := range map[string]localpg.Options{
		"no PostgreSQL server in": {BinDir: foreign},
		"neither empty nor":       {Keep: foreign},
		"no_such_setting":         {Settings: map[string]string{"no_such_setting": "on"}},
	} {
		if _, err := localpg.Start(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestGoesWithItsParent(t *testing.T) {
	t.Parallel()
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), "LOCALPG_TEST_PARENT=1")
	_, inErr := parent.StdinPipe()
	out, outErr := parent.StdoutPipe()
	if err := errors.Join(inErr, outErr, parent.Start()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	var port int
	var dir string
	if _, err := fmt.Sscan(line, &port, &dir); err != nil || gone(port, dir) {
		t.Errorf("no server started: %s", line)
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait() // reports the kill
	for deadline := time.Now().Add(time.Minute); !gone(port, dir); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the server or its folder outlived the parent")
		}
	}
}

func gone(port int, dir string) bool {
	if conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
		_ = conn.Close()
		return false
	}
	_, err := os.Stat(dir)
	return os.IsNotExist(err)
}
