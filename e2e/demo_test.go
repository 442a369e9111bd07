package e2e

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"straum/e2e/pgtest"
	"straum/e2e/process"
	"straum/http/api"
)

// demoCommand prepares `straum demo`, and checks at the end that it left nothing behind.
func demoCommand(t *testing.T) (context.Context, *exec.Cmd) {
	t.Helper()
	binary, err := process.FindBinary()
	must(t, err)
	// Under root PostgreSQL runs as another user, who could not enter t.TempDir.
	temporary, err := os.MkdirTemp("", "straum-demo-") //nolint:usetesting // see above
	must(t, err)
	must(t, os.Chmod(temporary, os.ModePerm|os.ModeSticky))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(func() {
		cancel()
		if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
			t.Errorf("the demo left %v behind: %v", left, err)
		}
		must(t, os.RemoveAll(temporary))
	})
	cmd := binary.Command(ctx, "demo", "--listen", "127.0.0.1:0")
	cmd.Env = append(cmd.Env, "TMPDIR="+temporary, "STRAUM_PG_BIN="+pgtest.Shared(t).BinDir)
	return ctx, cmd
}

func TestDemoServesLiveTrips(t *testing.T) {
	t.Parallel()
	ctx, cmd := demoCommand(t)
	demo, err := process.Start(ctx, cmd)
	must(t, err)
	must(t, demo.Await(ctx, "its welcome", func() bool { return strings.Contains(demo.Log(), "Ctrl-C") }))
	if !strings.Contains(demo.Log(), "Watch them at "+demo.URL+"/\n") {
		t.Errorf("no address of the page in:\n%s", demo.Log())
	}
	if strings.Contains(demo.Log(), "\r") || strings.Count(demo.Log(), "taxi trips") != 1 {
		t.Errorf("a pipe must get one line for the progress bar, not %q", demo.Log())
	}

	suggested := regexp.MustCompile(`(?m)^  (export .*|.* ask .*|.* views)$`).FindAllString(demo.Log(), -1)
	out, err := exec.CommandContext(ctx, "bash", "-ec", strings.Join(suggested, "\n")).CombinedOutput()
	if answers := regexp.MustCompile(`(?m)^[1-9]\d* rows?, as of`).FindAll(out, -1); err != nil || len(answers) != 4 {
		t.Errorf("the suggested commands give %v:\n%s", err, out)
	}

	psql := exec.CommandContext(ctx, pgtest.Shared(t).Program("psql"), demo.WireURL, "-Xc", "SELECT trips FROM trips")
	if out, err := psql.CombinedOutput(); err != nil || !strings.Contains(demo.Log(), "\n  psql "+demo.WireURL+"\n") {
		t.Errorf("psql gives %v, %s after:\n%s", err, out, demo.Log())
	}

	trips := func() string {
		text, err := demo.AskFor(ctx, api.Ask{Query: "SELECT trips FROM trips WHERE bucket > now() - interval '3 hours'"}, api.CSV)
		must(t, err)
		return string(text)
	}
	before := trips()
	if len(before) < len("trips\n1000\n") {
		t.Errorf("the history does not reach the present: %s", before)
	}
	must(t, demo.Await(ctx, "a live trip", func() bool { return trips() != before }))

	must(t, demo.Signal(os.Interrupt))
	if status, err := demo.Wait(ctx); status != 0 || err != nil || strings.Contains(demo.Log(), "starting over") {
		t.Errorf("the demo ends with %d, %v:\n%s", status, err, demo.Log())
	}
}

func TestDemoDrawsItsProgressOnATerminal(t *testing.T) {
	t.Parallel()
	_, cmd := demoCommand(t)
	screen, err := pty.Start(cmd)
	must(t, err)
	defer screen.Close()
	if !regexp.MustCompile(`\rMaking taxi trips +\d+%`).MatchReader(bufio.NewReader(screen)) {
		t.Error("no bar was drawn")
	}
	must(t, cmd.Process.Signal(os.Interrupt))
	_, _ = io.Copy(io.Discard, screen) // It fails once the demo has closed the terminal.
	must(t, cmd.Wait())
}

func TestDemoStopsDuringItsSetup(t *testing.T) {
	t.Parallel()
	for word, signal := range map[string]syscall.Signal{"PostgreSQL.": syscall.SIGINT, "taxi": syscall.SIGHUP} {
		_, cmd := demoCommand(t)
		progress, err := cmd.StderrPipe()
		must(t, err)
		must(t, cmd.Start())
		words := bufio.NewScanner(progress)
		words.Split(bufio.ScanWords)
		for words.Scan() && words.Text() != word {
			continue
		}
		must(t, cmd.Process.Signal(signal))
		rest, err := io.ReadAll(progress)
		must(t, err)
		if err := cmd.Wait(); err != nil || strings.Contains(string(rest), "listening") {
			t.Errorf("after %q, %v gives %v:\n%s", word, signal, err, rest)
		}
	}
}
