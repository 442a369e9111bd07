package localpg

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const oldestVersion = 15

// ErrNotFound is returned by Find on a machine with no usable PostgreSQL.
var ErrNotFound = errors.New("found no PostgreSQL server of version 15 or later: install one " +
	"(apt install postgresql, dnf install postgresql-server, brew install postgresql@18), " +
	"or set STRAUM_PG_BIN to the folder that holds initdb")

// Find returns a folder with the server programs of PostgreSQL 15 or later:
// STRAUM_PG_BIN if set, else the one on PATH, else the one that pg_config
// names, else the newest in the places where package managers put them.
func Find() (binDir string, err error) {
	if dir := os.Getenv("STRAUM_PG_BIN"); dir != "" {
		if _, err := Version(dir); err != nil {
			return "", fmt.Errorf("STRAUM_PG_BIN: %w", err)
		}
		return filepath.Abs(dir)
	}
	for _, candidates := range []func() []string{onPath, namedByPGConfig, packaged} {
		for _, dir := range candidates() {
			if _, err := Version(dir); err == nil {
				return dir, nil
			}
		}
	}
	return "", ErrNotFound
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// Version returns the major version of the server in binDir, or an error if
// there is none or it is too old for Straum.
func Version(binDir string) (int, error) {
	out, err := exec.Command(filepath.Join(binDir, "postgres"), "--version").Output()
	if err != nil {
		return 0, fmt.Errorf("no PostgreSQL server in %s: %w", binDir, err)
	}
	match := versionPattern.FindSubmatch(out)
	if match == nil {
		return 0, fmt.Errorf("the server in %s gives no version: %q", binDir, out)
	}
	major, err := strconv.Atoi(string(match[1]))
	if err != nil || major < oldestVersion {
		return 0, fmt.Errorf("%s holds PostgreSQL %s, and Straum needs %d or later", binDir, match[1], oldestVersion)
	}
	return major, nil
}

func onPath() []string {
	path, err := exec.LookPath("initdb")
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil
	}
	return []string{filepath.Dir(path)}
}

func namedByPGConfig() []string {
	out, err := exec.Command("pg_config", "--bindir").Output()
	if err != nil {
		return nil
	}
	return []string{strings.TrimSpace(string(out))}
}

// packaged lists the folders of Debian, RHEL, Homebrew and Postgres.app, newest first.
func packaged() []string {
	var dirs []string
	versions := map[string]int{}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin",
		"/usr/pgsql-*/bin",
		"/usr/local/pgsql/bin",
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
	} {
		matches, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		for _, dir := range matches {
			if major, err := Version(dir); err == nil {
				dirs, versions[dir] = append(dirs, dir), major
			}
		}
	}
	slices.SortStableFunc(dirs, func(a, b string) int { return cmp.Compare(versions[b], versions[a]) })
	return dirs
}
