// Package process runs the built straum binary and talks to it from outside, as
// a user would. The end-to-end tests and the benchmark share it.
package process

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"straum/ingest/localpg"
)

// Root returns the top folder of the source tree that holds the working directory.
var Root = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("finding the source tree: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
})

// Binary is the command that runs straum: its path, after any launcher.
type Binary []string

// FindBinary returns STRAUM_BIN, or else builds the source tree. STRAUM_LAUNCHER,
// such as "qemu-aarch64", is put in front.
var FindBinary = sync.OnceValues(func() (Binary, error) {
	path, err := os.Getenv("STRAUM_BIN"), error(nil)
	if path == "" {
		path, err = build()
	}
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
		return nil, fmt.Errorf("STRAUM_BIN must be the absolute path of a file, not %s", path)
	}
	return append(strings.Fields(os.Getenv("STRAUM_LAUNCHER")), path), nil
})

// build leaves the binary in one place for all test packages. They take turns,
// so that all but the first find it up to date.
func build() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	if err := touchSources(root); err != nil {
		return "", err
	}
	lock, err := os.Open(filepath.Join(root, "cmd", "straum"))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", "e2e", "straum")
	cmd := exec.Command("go", "build", "-tags", "gms_pure_go,netgo,osusergo", "-buildvcs=false", "-ldflags=-w", "-o", path, "./cmd/straum")
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building straum: %w\n%s", err, out)
	}
	return path, nil
}

// touchSources lists every source folder. go test notes what a test reads, and
// would otherwise reuse a cached result after the binary's code has changed.
func touchSources(root string) error {
	return filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "bin", "node_modules"}, entry.Name()) {
			return fs.SkipDir
		}
		return err
	})
}

// Environ returns this process's environment without the settings of Straum and
// libpq, so that a child reaches only the servers that it is given.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "PG") || strings.HasPrefix(setting, "STRAUM_")
	})
}

// Command prepares straum with the given arguments, in Environ.
func (b Binary) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b[0], slices.Concat(b[1:], args)...)
	cmd.Env = Environ()
	return cmd
}

// Apply runs plan, a `straum plan` command, and gives its SQL to psql.
func Apply(ctx context.Context, plan *exec.Cmd, server *localpg.Server, database string) error {
	var complaint bytes.Buffer
	plan.Stderr = &complaint
	sql, err := plan.Output()
	if err != nil {
		return fmt.Errorf("straum plan: %w\n%s", err, &complaint)
	}
	return PSQL(ctx, server, database, string(sql))
}

// PSQL runs a script as the superuser, and stops at its first error.
func PSQL(ctx context.Context, server *localpg.Server, database, script string, flags ...string) error {
	cmd := exec.CommandContext(ctx, server.Program("psql"), append([]string{"-X", "--quiet", "-v", "ON_ERROR_STOP=1"}, flags...)...)
	cmd.Env, cmd.Stdin = append(Environ(), server.Environ(database)...), strings.NewReader(script)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("psql: %w\n%s", err, out)
	}
	return nil
}
