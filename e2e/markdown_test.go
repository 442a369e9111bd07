package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// example is a fenced block, or a hidden command, that TestManual must run.
type example struct {
	line                 int
	kind, argument, text string
}

var (
	exampleKinds = []string{"setup", "file", "spec", "ask", "postgres", "answer", "console"}
	// A fenced block, perhaps indented, or a comment on a line of its own.
	markup = regexp.MustCompile("(?ms)^( *)```([^\n]*)\n(.*?)^ *```$|^ *<!-- (run|untested|tested by|page tested by): (.+?) -->$")
)

// findExamples fails on any block that is neither to be run nor excused.
func findExamples(page string) (examples []example, err error) {
	excused := false
	for _, at := range markup.FindAllStringIndex(page, -1) {
		match := markup.FindStringSubmatch(page[at[0]:at[1]])
		indent, info, body, comment, remark := match[1], match[2], match[3], match[4], match[5]
		line := 1 + strings.Count(page[:at[0]], "\n")
		switch {
		case comment == "run":
			examples = append(examples, example{line: line, kind: "console", text: "$ " + remark})
		case comment == "untested":
			excused = true
		case comment != "":
			if _, missing := os.Stat(filepath.Join("..", remark)); missing != nil {
				err = errors.Join(err, fmt.Errorf("%d: %w", line, missing))
			}
			if comment == "page tested by" {
				return examples, err
			}
			excused = true
		case excused:
			excused = false
		default:
			e, wrong := readBlock(line, info, strings.ReplaceAll("\n"+body, "\n"+indent, "\n")[1:])
			examples, err = append(examples, e), errors.Join(err, wrong)
		}
	}
	return examples, err
}

// readBlock reads an info string: a language, a kind and its argument. A console needs no kind.
func readBlock(line int, info, text string) (example, error) {
	words := append(strings.Fields(info), "", "", "")
	e := example{line: line, kind: words[1], argument: words[2], text: text}
	if words[0] == "console" {
		e.kind = "console"
	}
	if !slices.Contains(exampleKinds, e.kind) || e.kind == "console" && !strings.HasPrefix(text, "$ ") {
		return e, fmt.Errorf("%d: this example is not tested: see \"Examples in the manual\" in CONTRIBUTING.md", line)
	}
	return e, nil
}

type shownCommand struct{ line, output string }

// splitSession reads a console. A command follows "$ ", and goes on while a
// quote is open or a line ends with a backslash or a pipe.
func splitSession(text string) []shownCommand {
	var commands []shownCommand
	for line := range strings.Lines(text) {
		last := len(commands) - 1
		switch command, prompted := strings.CutPrefix(line, "$ "); {
		case last >= 0 && unfinished(commands[last].line):
			commands[last].line += line
		case prompted:
			commands = append(commands, shownCommand{line: command})
		case commands[last].output != "" || line != "\n":
			commands[last].output += line
		}
	}
	return commands
}

// closed matches what the shell reads as one piece, and a comment.
var closed = regexp.MustCompile(`(?s)\\.|'[^']*'|"(\\.|[^"\\])*"| #[^\n]*`)

func unfinished(command string) bool {
	return strings.HasSuffix(command, "\\\n") || strings.HasSuffix(command, "|\n") ||
		strings.ContainsAny(closed.ReplaceAllString(command, ""), `'"`)
}

func TestFindExamples(t *testing.T) {
	page := strings.ReplaceAll(`<!-- run: true -->
<!-- untested: a drawing -->
~~~
a -> b
~~~
  ~~~sql file a.sql
  SELECT 1
  ~~~
`, "~", "`")
	got, err := findExamples(page)
	if want := []example{{1, "console", "", "$ true"}, {6, "file", "a.sql", "SELECT 1\n"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, untested := range []string{"```sql\nSELECT 1\n```\n", "```console\nmake\n```\n", "<!-- tested by: nowhere -->\n"} {
		if _, err := findExamples(page + untested); err == nil {
			t.Errorf("%q passed as tested", untested)
		}
	}
}

func TestSplitSession(t *testing.T) {
	got := splitSession("$ a 'b\n$ c' \\\n d\nout\n\nmore\n$ e \"it's\" # it's\n\n$ f\n")
	want := []shownCommand{{"a 'b\n$ c' \\\n d\n", "out\n\nmore\n"}, {"e \"it's\" # it's\n", ""}, {"f\n", ""}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}
