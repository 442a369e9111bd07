//go:build ship

package ship

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"straum/e2e/harness"
)

// example returns the first fenced block under a heading of a page of the manual.
func example(t *testing.T, page, heading string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, "docs", page))
	must(t, err)
	_, section, _ := strings.Cut(string(text), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	block := regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindStringSubmatch(section)
	if block == nil {
		t.Fatalf("%s has no example under %q", page, heading)
	}
	return block[1]
}

// shell prepares a script that stops at its first failure. It runs in the site's
// folder, which gets the parts of a clone that examples name.
func shell(t *testing.T, site *harness.Site, script string) *exec.Cmd {
	t.Helper()
	for _, part := range []string{"deploy", "examples"} {
		if _, err := os.Stat(filepath.Join(site.Dir, part)); err != nil {
			must(t, os.CopyFS(filepath.Join(site.Dir, part), os.DirFS(filepath.Join(root, part))))
		}
	}
	cmd := inDir(site.Dir, "bash", "-euo", "pipefail", "-c", script)
	cmd.Env = append(site.Environ(), fmt.Sprintf("PATH=%s:%s:%s", filepath.Dir(straum(t)[0]), site.Server.BinDir, os.Getenv("PATH")))
	return cmd
}

// dockerCalls runs a script with no Docker engine, and returns the arguments of each call of docker.
func dockerCalls(t *testing.T, site *harness.Site, script string) (calls [][]string) {
	t.Helper()
	const recorder = `docker() { printf '%s\t' "$@"; echo; }` + "\n"
	for call := range strings.Lines(output(t, shell(t, site, recorder+script))) {
		calls = append(calls, strings.Split(strings.TrimSuffix(call, "\t\n"), "\t"))
	}
	return calls
}
