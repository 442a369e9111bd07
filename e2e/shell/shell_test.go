package shell

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
)

const (
	tables = `
CREATE TABLE rides (at timestamptz, payment_type integer, pu_location_id integer, borough text, fare numeric(10, 2));
INSERT INTO rides VALUES ('2003-01-01 03:10Z', 1, 7, 'Bronx', 10), ('2024-02-01 05:59Z', 1, 8, E'a;\nb', 20.5),
    ('2024-01-17 12:00Z', 2, 9, E'\x1b]0;owned\x07\x1b[2J名', 4);`
	spec = `
CREATE VIEW trips AS SELECT buckets(at, '1 hour', '1 day', '7 days') AS bucket, payment_type, pu_location_id, borough,
    count(*) AS trips, sum(fare) AS fare, avg(fare) AS avg_fare /* ` + "\x1b[2J" + ` */
FROM rides GROUP BY 1, 2, 3, 4;`

	ctrlC, ctrlD         = "\x03", "\x04"
	up, left             = "\x1b[A", "\x1b[D"
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
)

func serve(t testing.TB) (*harness.Site, *harness.Straum) {
	site := harness.New(t, pgtest.Shared(t))
	site.Exec(tables)
	return site, site.Start(spec)
}

func TestTabsWriteAWholeAsk(t *testing.T) {
	const (
		keys = "SEL\tpa\t, t\tFR\tt\tW\tbu\tG\t\t\t"
		line = "SELECT payment_type, trips FROM trips WHERE bucket >= $1 AND bucket < $2 GROUP BY payment_type; " +
			"2003-01-01T03:00:00Z 2024-02-01T06:00:00Z"
		answer = "\npayment_type | trips\n-------------+------\n           1 |     2\n           2 |     1\n2 rows, as of "
	)
	site, straum := serve(t)
	t.Run("key by key", func(t *testing.T) {
		s := open(t, site, straum.URL)
		s.awaitText("Straum at " + straum.URL + `. Tab completes; \? lists the commands, \q leaves.` + "\n" + prompt)
		for _, key := range keys {
			drawn := len(s.output())
			s.send(string(key))
			s.await("a drawing", func(string) bool { return len(s.output()) > drawn })
		}
		s.awaitLine(line)
		s.enter("\r", prompt+" "+line+answer)
	})
	t.Run("in one burst", func(t *testing.T) {
		open(t, site, straum.URL).enter(keys+"\r", prompt+" "+line+answer)
	})
	if kept, err := os.ReadFile(filepath.Join(site.Dir, "straum", "history")); string(kept) != line+"\n"+line+"\n" {
		t.Errorf("the history is %q (%v)", kept, err)
	}
}

func TestEditing(t *testing.T) {
	site, straum := serve(t)
	t.Run("a menu", func(t *testing.T) {
		s := open(t, site, straum.URL)
		s.send("SELECT p\t")
		s.awaitText("pu_location_id   key, integer")
		s.send("\t, f\tFR\t")
		s.awaitLine("SELECT pu_location_id, fare FROM")
	})
	t.Run("keys in text that is not ASCII", func(t *testing.T) {
		s := open(t, site, straum.URL)
		s.send("éé 名名 b\x1bb\x1bb\x1bb\x1bf\x1bf!\x00\x1b[99~\x1bOF" + left + ctrlD + "c")
		s.awaitLine("éé 名名! c")
	})
	t.Run("a narrower window", func(t *testing.T) {
		s := open(t, site, straum.URL)
		s.send("SELECT")
		s.awaitLine("SELECT")
		drawn := strings.Count(s.output(), "\x1b[?2004h")
		s.resize(30)
		s.await("a new start", func(string) bool { return strings.Count(s.output(), "\x1b[?2004h") > drawn })
		s.send(" trips, fare, avg_fare FROM tris" + left + "p")
		s.awaitLine("SELECT trips, fare, av\ng_fare FROM trips")
		s.await("one prompt", func(screen string) bool { return strings.Count(screen, prompt) == 1 })
	})
	t.Run("the caret", func(t *testing.T) {
		open(t, site, straum.URL).enter("SELECT '名', fair FROM trips\r", "\n  SELECT '名', fair FROM trips\n               ^\n")
	})
}

func TestHintIsDimmedUnlessThereIsNoColor(t *testing.T) {
	const line = "SELECT trips FROM trips WHERE borough = $1;"
	site, straum := serve(t)
	s := open(t, site, straum.URL)
	s.send(line)
	s.awaitLine(line + " $1: borough, text")
	if !strings.Contains(s.output(), "\x1b[2m $1: borough, text") {
		t.Errorf("the hint is not dimmed: %q", s.output())
	}
	s.enter(" Bronx\r", line+" Bronx\ntrips\n-----\n    1\n")

	padded := strings.Repeat(" ", columns-len(prompt+" "+line+" $1:")) + line
	s.send(padded)
	s.awaitLine(padded + " $1:\n borough, text")
	s.send(" 7")
	s.awaitLine(padded + " 7")

	s = open(t, site, straum.URL, "NO_COLOR=1")
	s.send("SELECT \t" + ctrlC + line)
	s.awaitLine(line)
	if found := regexp.MustCompile(`\x1b\[[\d;]*m|\$1:`).FindString(s.output()); found != "" {
		t.Errorf("under NO_COLOR the shell wrote %q", found)
	}
}

func TestPastes(t *testing.T) {
	const query = "SELECT fare -- not the tip; only\r\tFROM trips\rWHERE borough = 'a;\rb'"
	site, straum := serve(t)
	for name, keys := range map[string]string{"marked": pasteStart + query + "\r" + pasteEnd + "\r", "unmarked": query + "\r"} {
		t.Run(name, func(t *testing.T) { open(t, site, straum.URL).enter(keys, "fare\n-----\n20.50\n1 row") })
	}
	t.Run("several entries", func(t *testing.T) {
		s := open(t, site, straum.URL)
		s.send(pasteStart + "\\format csv\rSELECT fare\rFROM trips WHERE payment_type = $1; 2\rSELECT\rtrips" + pasteEnd)
		s.awaitText("fare\n4.00\n")
		s.awaitLine("SELECT trips")
	})
}

func TestWhatTheServerHoldsStaysText(t *testing.T) {
	site, straum := serve(t)
	s := open(t, site, straum.URL)
	s.enter("\\d trips\r", `/* \x1b[2J */`)
	for _, format := range []string{"table", "csv", "json"} {
		s.enter(`\format `+format+"\r", "The format is "+format)
		s.enter("SELECT borough AS "+format+"_name FROM trips GROUP BY 1\r", "[2J名")
	}
	if output := s.output(); strings.Contains(output, "\x1b[2J") || strings.ContainsAny(output, "\a") {
		t.Errorf("a value commanded the terminal: %q", output)
	}
}

func TestCtrlCNeverLeaves(t *testing.T) {
	site, straum := serve(t)
	s := open(t, site, straum.URL)
	s.enter("SELECT half"+ctrlC, "SELECT half\n")
	s.enter("help\r", "repeat the last ask")

	must(t, straum.Signal(syscall.SIGSTOP))
	s.send("SELECT fare FROM trips\r")
	s.await("the ask to start", func(string) bool { return reflect.DeepEqual(s.mode(), s.modeFound) })
	// A Ctrl-C in the instant before the ask starts cancels nothing.
	s.await("Cancelled.", func(string) bool {
		s.send(ctrlC)
		return strings.Contains(s.output(), "Cancelled.")
	})
	must(t, straum.Signal(syscall.SIGCONT))

	s.send("\\watch 0.05\r")
	s.awaitText("34.50\n")
	site.Exec("INSERT INTO rides (fare) VALUES (100)")
	s.awaitText("134.50\n")
	s.enter(ctrlC, "Cancelled.")
	s.send("\\q\r")
	s.checkLeft(0)
}

func TestHistory(t *testing.T) {
	site, straum := serve(t)
	first := open(t, site, straum.URL)
	first.enter("\\timing\r", "Timing is on.")
	first.enter("SELECT trips FROM trips\r", "\nTime: ")

	second := open(t, site, straum.URL) // while the first still runs
	second.send(up + up)
	second.awaitLine(`\timing`)

	site.WriteFile("a file", "")
	unwritable := open(t, site, straum.URL, "XDG_STATE_HOME="+filepath.Join(site.Dir, "a file"))
	unwritable.enter("SELECT fare FROM trips\r", "34.50")
	unwritable.enter("\\d\r", "view trips")
	unwritable.await("one complaint", func(screen string) bool { return strings.Count(screen, "history will not be kept") == 1 })
}

func TestTheTerminalIsRestored(t *testing.T) {
	site, straum := serve(t)
	for name, keys := range map[string]string{`\q`: "\\q\r", "exit": "exit;\r", "quit": "QUIT\r", "Ctrl-D": ctrlD} {
		t.Run(name, func(t *testing.T) {
			s := open(t, site, straum.URL)
			if reflect.DeepEqual(s.mode(), s.modeFound) {
				t.Error("the terminal is not raw at the prompt")
			}
			s.send(keys)
			s.checkLeft(0)
		})
	}
	for name, c := range map[string][2]string{
		"in a menu":  {"SELECT \t", "key, timestamptz"},
		"in a watch": {"SELECT trips FROM trips\r\\watch\r", "Asking every 2s"},
	} {
		t.Run("SIGTERM "+name, func(t *testing.T) {
			s := open(t, site, straum.URL)
			s.send(c[0])
			s.awaitText(c[1])
			must(t, s.cmd.Process.Signal(syscall.SIGTERM))
			s.checkLeft(1)
		})
	}
	t.Run("a lost server", func(t *testing.T) {
		s := open(t, site, straum.URL)
		straum.End(syscall.SIGKILL)
		s.enter("SELECT trips FROM t\t\r", "SELECT trips FROM trips\nstraum: cannot reach "+straum.URL)
		s.send(ctrlD)
		s.checkLeft(0)
	})
}

func TestWithNoControllingTerminalLinesAreAScript(t *testing.T) {
	site, straum := serve(t)
	s := start(t, site, straum.URL, false)
	s.send("SELECT fare FROM trips\r" + ctrlD)
	s.awaitText("34.50")
	if code := s.exitCode(); code != 0 {
		t.Errorf("the shell exited with %d", code)
	}
}

// BenchmarkPrint100000Rows times a whole shell, from its start until the last row has left the terminal.
func BenchmarkPrint100000Rows(b *testing.B) {
	site, straum := serve(b)
	site.Exec(`TRUNCATE rides; INSERT INTO rides
		SELECT timestamptz '2024-01-01Z' + i / 100 * interval '1 hour', 1, i % 100, 'Manhattan', i FROM generate_series(0, 99999) i`)
	must(b, straum.Sync(site.Context()))
	var cpu time.Duration
	for b.Loop() {
		screen, tty, err := pty.Open()
		must(b, err)
		shell := site.Command("shell", "--url", straum.URL)
		shell.Stdin, shell.Stdout = strings.NewReader("SELECT * FROM trips"), tty
		must(b, errors.Join(shell.Start(), tty.Close()))
		shown, _ := io.ReadAll(screen) // A terminal ends with EIO.
		must(b, errors.Join(shell.Wait(), screen.Close()))
		if !bytes.Contains(shown, []byte("\n100000 rows, as of ")) {
			b.Fatalf("the answer ends %q", shown[max(0, len(shown)-100):])
		}
		cpu += shell.ProcessState.UserTime() + shell.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "shell-cpu-ms/op")
}
