package shell

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"straum/http/client"
)

func TestCaret(t *testing.T) {
	check := func(marked, want string) {
		t.Helper()
		before, after, _ := strings.Cut(marked, "¦")
		if got := caret(before+after, len(before)+1); got != want {
			t.Errorf("%q gave\n%swant\n%s", marked, got, want)
		}
	}
	check("SELECT ¦x", "  SELECT x\n         ^\n")
	check("SELECT¦", "  SELECT\n        ^\n")
	check("'名\x1b'\t¦x", "  '名\\x1b' x\n           ^\n")
	check(strings.Repeat("a", 99)+"¦"+strings.Repeat("b", 99),
		"  ..."+strings.Repeat("a", 45)+strings.Repeat("b", 25)+"...\n"+strings.Repeat(" ", 50)+"^\n")
	if got := caret("SELECT", 0) + caret("SELECT", 8); got != "" {
		t.Errorf("a position outside the query gave %q", got)
	}
}

func TestTextOnlyEscapesWhereverAWriteEnds(t *testing.T) {
	const text, want = "a\t名\x1b[2J\r\n\n\u009b\rb", "a\t名\\x1b[2J\n\n\\u009b\\rb\n"
	for size := 1; size <= len(text); size++ {
		var out bytes.Buffer
		w := &textOnly{out: &out}
		for piece := range slices.Chunk([]byte(text), size) {
			if n, err := w.Write(piece); n != len(piece) || err != nil {
				t.Fatal(n, err)
			}
		}
		if err := w.Close(); err != nil || out.String() != want {
			t.Errorf("in pieces of %d: %q (%v), want %q", size, out.String(), err, want)
		}
	}
}

func TestHistoryFile(t *testing.T) {
	for _, c := range [][3]string{
		{"/state", "/home/a", "/state/straum/history"},
		{"", "/home/a", "/home/a/.local/state/straum/history"},
		{"relative", "/home/a", "/home/a/.local/state/straum/history"},
		{"", "", ""},
	} {
		env := map[string]string{"XDG_STATE_HOME": c[0], "HOME": c[1]}
		if got := HistoryFile(func(name string) string { return env[name] }); got != c[2] {
			t.Errorf("%v gave %q, want %q", env, got, c[2])
		}
	}
}

func TestHistoryRecallsTheLatestLines(t *testing.T) {
	h := &history{path: filepath.Join(t.TempDir(), "straum", "history")}
	for i := range recalled + 5 {
		if err := errors.Join(h.add(strconv.Itoa(i)), h.add(strconv.Itoa(i)), h.add("  ")); err != nil {
			t.Fatal(err)
		}
	}
	if lines := h.load(); len(lines) != recalled || lines[0] != "5" {
		t.Errorf("recalled %d lines, from %s", len(lines), lines[0])
	}
	for path, want := range map[string]os.FileMode{h.path: 0o600, filepath.Dir(h.path): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s is %v (%v), want the mode %v", path, info, err, want)
		}
	}
}

func TestScriptGoesOnPastALongLineButNotPastAFailedRead(t *testing.T) {
	server, err := client.New("http://127.0.0.1:8080", "") // No line calls it.
	if err != nil {
		t.Fatal(err)
	}
	var out, errs bytes.Buffer
	script := strings.NewReader("\ufeff\\format csv\r\n" + strings.Repeat("x", 3*longestLine) + "\n\\format")
	err = Run(t.Context(), server, Options{In: script, Out: &out, Err: &errs})
	if !errors.Is(err, ErrLineFailed) || out.String() != "The format is csv.\n" || errs.String() != "straum: line 2: "+errLongLine.Error()+"\n" {
		t.Errorf("got %v, with the output %q and the errors %q", err, &out, &errs)
	}
	if err := Run(t.Context(), server, Options{In: iotest.ErrReader(os.ErrClosed), Out: &out, Err: &errs}); !errors.Is(err, os.ErrClosed) {
		t.Errorf("a failed read gave %v", err)
	}
}
