// Package shell tests `straum shell` on a pseudo-terminal, by what it shows.
package shell

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	columns, rows = 200, 50
	prompt        = "straum>"
	patience      = 30 * time.Second
)

// terminal is a running shell, and an emulator that it draws on.
type terminal struct {
	t         *testing.T
	cmd       *exec.Cmd
	pty, tty  *os.File
	modeFound *term.State

	mu      sync.Mutex
	screen  *vt.Emulator
	written bytes.Buffer
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open starts a shell, and waits for its prompt.
func open(t *testing.T, site *harness.Site, url string, env ...string) *terminal {
	t.Helper()
	s := start(t, site, url, true, env...)
	s.awaitLine("")
	return s
}

func start(t *testing.T, site *harness.Site, url string, controlling bool, env ...string) *terminal {
	t.Helper()
	s := &terminal{t: t, cmd: site.Command("shell", "--url", url), screen: vt.NewEmulator(columns, rows)}
	var err error
	s.pty, s.tty, err = pty.Open()
	must(t, err)
	must(t, pty.Setsize(s.tty, &pty.Winsize{Cols: columns, Rows: rows}))
	s.modeFound = s.mode()
	s.cmd.Env = append(append(s.cmd.Env, "NO_COLOR="), env...)
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = s.tty, s.tty, s.tty
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: controlling}
	must(t, s.cmd.Start())
	go io.Copy(s, s.pty) //nolint:errcheck // It ends with an error when the terminal closes.
	t.Cleanup(func() {
		if s.cmd.ProcessState == nil {
			must(t, s.cmd.Process.Kill())
			s.exitCode()
		}
		must(t, errors.Join(s.tty.Close(), s.pty.Close()))
	})
	return s
}

func (s *terminal) Write(output []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written.Write(output)
	return s.screen.Write(output)
}

func (s *terminal) mode() *term.State {
	state, err := term.GetState(int(s.tty.Fd()))
	must(s.t, err)
	return state
}

func (s *terminal) send(keys string) {
	s.t.Helper()
	_, err := s.pty.WriteString(keys)
	must(s.t, err)
}

func (s *terminal) resize(width int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.screen.Resize(width, rows)
	must(s.t, pty.Setsize(s.tty, &pty.Winsize{Cols: uint16(width), Rows: rows}))
}

// output returns every byte that the shell has written.
func (s *terminal) output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.written.String()
}

// await waits until the screen's text, with no spaces at the ends of its lines, passes a test.
func (s *terminal) await(what string, done func(screen string) bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		s.mu.Lock()
		lines := strings.Split(s.screen.String(), "\n")
		s.mu.Unlock()
		for i := range lines {
			lines[i] = strings.TrimRight(lines[i], " \r")
		}
		screen := strings.TrimRight(strings.Join(lines, "\n"), "\n")
		if done(screen) {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("waited for %q, but the screen is:\n%s", what, screen)
		}
	}
}

// awaitLine waits until the screen ends with the prompt and exactly this text.
func (s *terminal) awaitLine(text string) {
	s.t.Helper()
	line := strings.TrimSpace(prompt + " " + text)
	s.await(line, func(screen string) bool { return strings.HasSuffix("\n"+screen, "\n"+line) })
}

func (s *terminal) awaitText(text string) {
	s.t.Helper()
	s.await(text, func(screen string) bool { return strings.Contains(screen, text) })
}

// enter sends keys, and waits for some text and for the next prompt.
func (s *terminal) enter(keys, text string) {
	s.t.Helper()
	s.send(keys)
	s.await(text, func(screen string) bool {
		return strings.Contains(screen, text) && strings.HasSuffix(screen, "\n"+prompt)
	})
}

func (s *terminal) exitCode() int {
	s.t.Helper()
	hung := time.AfterFunc(patience, func() { _ = s.cmd.Process.Kill() })
	defer hung.Stop()
	if err := s.cmd.Wait(); s.cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return s.cmd.ProcessState.ExitCode()
}

// checkLeft waits for the shell's end, and checks that the terminal is as it was found.
func (s *terminal) checkLeft(wantCode int) {
	s.t.Helper()
	if code := s.exitCode(); code != wantCode {
		s.t.Errorf("the shell exited with %d, want %d:\n%q", code, wantCode, s.output())
	}
	if !reflect.DeepEqual(s.mode(), s.modeFound) {
		s.t.Errorf("the terminal's mode is %v, but was %v", s.mode(), s.modeFound)
	}
	s.await("the cursor shown, and pastes no longer marked", func(string) bool {
		output := s.output()
		undone := func(set, reset string) bool { return strings.LastIndex(output, set) < strings.LastIndex(output, reset) }
		return undone("\x1b[?25l", "\x1b[?25h") && undone("\x1b[?2004h", "\x1b[?2004l")
	})
}
