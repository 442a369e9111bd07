package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
)

// TestCommandLines runs the command lines of testdata/usage, none of which gets
// as far as a server. A case is its environment, and then its arguments.
func TestCommandLines(t *testing.T) {
	for _, name := range []string{"STRAUM_DSN", "STRAUM_URL", "PGHOST", "PGDATABASE", "PGSERVICE", "COLUMNS"} {
		t.Setenv(name, "")
	}
	t.Chdir("testdata")
	datadriven.RunTest(t, "usage", func(t *testing.T, d *datadriven.TestData) string {
		for _, variable := range d.CmdArgs {
			t.Setenv(variable.Key, strings.Join(variable.Vals, " "))
		}
		var out, problems strings.Builder
		code := Run(t.Context(), strings.Fields(d.Input), streams{in: os.Stdin, out: &out, err: &problems})
		if code == exitSuccess {
			return out.String() + problems.String()
		}
		if out.Len() > 0 {
			t.Errorf("a failure wrote to stdout: %s", &out)
		}
		return fmt.Sprintf("%s[exit %d]", &problems, code)
	})
}

func TestVersionPrefersWhatTheBuildSet(t *testing.T) {
	version, commit = "v1.2.3", "0123456789abcdef"
	t.Cleanup(func() { version, commit = "", "" })
	for _, arg := range []string{"version", "--version"} {
		var out strings.Builder
		if code := Run(t.Context(), []string{arg}, streams{out: &out, err: &out}); code != exitSuccess || !strings.HasPrefix(out.String(), "straum v1.2.3 (commit 0123456789ab, go") {
			t.Errorf("%s exits with %d and prints %s", arg, code, &out)
		}
	}
}

func TestLogKeepsAnEventApartFromTheNext(t *testing.T) {
	var out strings.Builder
	log := newLog(&out)
	log.Debug("hidden")
	log.With("view", "trips").WithGroup("load").Info("loaded", "rows", 7)
	log.Error("bad value \x1b[2J\nstraum: ready")
	if want := "straum: loaded view=trips load.rows=7\nstraum: bad value \\x1b[2J\n  straum: ready\n"; out.String() != want {
		t.Errorf("got:\n%s", &out)
	}
}
