// Package editor owns the terminal while a line is being typed.
//
// go-prompt draws the line and its menu, and has the editing keys. This package
// gives it its keys one at a time, and keeps the terminal's mode and the signals
// to itself, since go-prompt restores the one wrongly and exits on the other.
package editor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"syscall"

	"github.com/c-bata/go-prompt"
	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"straum/shell/complete"
)

const (
	markPastes   = "\x1b[?2004h"
	unmarkPastes = "\x1b[?2004l"
	// go-prompt cannot draw a menu in fewer columns than this.
	fewestColumns = 20
	// usualColumns serves a terminal that does not tell its size.
	usualColumns = 80
)

var errResized = errors.New("the window was resized")

// Options say how an Editor behaves.
type Options struct {
	Prompt string
	// Color allows colours and the dimmed hint.
	Color bool
	// History holds earlier lines, the oldest first.
	History  []string
	Complete func(line string, cursor int) []complete.Candidate
	Hint     func(line string) string
}

// Editor reads lines from a terminal, and draws them on standard output.
//
// go-prompt asks for keys on one goroutine and applies them on another. The two
// take turns, so they share an Editor's fields with no lock.
type Editor struct {
	options  Options
	terminal *os.File
	keyboard keyboard
	screen   *screen
	prompt   *prompt.Prompt
	columns  int

	// turn gets a value when a key has been applied and drawn. It is closed when
	// go-prompt wants no more keys.
	turn    chan struct{}
	resized chan os.Signal
	// cancelled is closed when ReadLine must give up.
	cancelled <-chan struct{}
	// stop is why go-prompt is to return without a line.
	stop error

	document prompt.Document
	// edit is what editKey does next.
	edit func(*prompt.Buffer)
	menu []prompt.Suggest
	// completed reports that the last key was a completion.
	completed bool
}

// Available reports whether an Editor can work. go-prompt panics in a process
// that has no controlling terminal.
func Available() bool {
	tty, err := os.Open("/dev/tty")
	return err == nil && tty.Close() == nil
}

// New returns an Editor that reads from terminal. It needs Available to hold.
func New(terminal *os.File, o Options) *Editor {
	e := &Editor{options: o, terminal: terminal, keyboard: keyboard{in: terminal}, resized: make(chan os.Signal, 1)}
	e.screen = &screen{ConsoleWriter: prompt.NewStdoutWriter(), color: o.Color, drawn: e.drawn}
	e.prompt = prompt.New(nil, e.suggest,
		prompt.OptionParser(console{e}),
		prompt.OptionWriter(e.screen),
		prompt.OptionPrefix(o.Prompt),
		prompt.OptionHistory(o.History),
		prompt.OptionShowCompletionAtStart(),
		prompt.OptionCompletionWordSeparator(wordSeparators),
		prompt.OptionAddKeyBind(prompt.KeyBind{Key: prompt.Ignore, Fn: func(b *prompt.Buffer) { e.edit(b) }}),
		prompt.OptionSetExitCheckerOnInput(e.stopping),
		prompt.OptionPrefixTextColor(prompt.Cyan),
		prompt.OptionPreviewSuggestionTextColor(prompt.Cyan),
		prompt.OptionSuggestionBGColor(prompt.DarkGray),
		prompt.OptionDescriptionBGColor(prompt.DarkGray),
		prompt.OptionDescriptionTextColor(prompt.LightGray),
		prompt.OptionSelectedDescriptionBGColor(prompt.Turquoise),
		prompt.OptionSelectedDescriptionTextColor(prompt.Black),
		prompt.OptionScrollbarBGColor(prompt.DarkGray),
		prompt.OptionScrollbarThumbColor(prompt.LightGray),
	)
	return e
}

// ReadLine returns the next line, io.EOF at the end of input, or the cause of
// ctx. However it returns, the terminal is as it was before the call.
func (e *Editor) ReadLine(ctx context.Context) (string, error) {
	fd := int(e.terminal.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", fmt.Errorf("set up the terminal: %w", err)
	}
	// Restoring fails only on a terminal that is gone.
	defer func() { _ = term.Restore(fd, before) }()
	signal.Notify(e.resized, syscall.SIGWINCH)
	defer signal.Stop(e.resized)

	e.cancelled = ctx.Done()
	for {
		e.turn, e.stop = make(chan struct{}, 1), nil
		line := e.prompt.Input()
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		if !errors.Is(e.stop, errResized) {
			return line, e.stop
		}
		// go-prompt learns the size only as it starts. It has kept the line, and
		// draws it again over the copy that it left.
		e.screen.CursorUp((e.width()-1)/e.measure() + 1)
	}
}

// width is that of the prompt and the line together.
func (e *Editor) width() int { return runewidth.StringWidth(e.options.Prompt + e.document.Text) }

func (e *Editor) measure() int {
	columns, _, err := term.GetSize(int(e.terminal.Fd()))
	if err != nil || columns == 0 {
		return usualColumns
	}
	return max(columns, fewestColumns)
}

// suggest is go-prompt's completer. It is told the line before each drawing.
func (e *Editor) suggest(d prompt.Document) []prompt.Suggest {
	e.document = d
	return e.menu
}

func (e *Editor) drawn() {
	if e.options.Color && e.menu == nil && e.document.TextAfterCursor() == "" {
		if hint := e.options.Hint(e.document.Text); hint != "" {
			e.screen.dim(hint, e.width()%e.columns, e.columns)
		}
	}
	e.turn <- struct{}{}
}

func (e *Editor) stopping(string, bool) bool {
	if e.stop != nil {
		close(e.turn)
	}
	return e.stop != nil
}

// nextKey waits for a key, or for a reason to stop.
func (e *Editor) nextKey() (key, error) {
	for {
		if k, ok := e.keyboard.next(); ok {
			return k, nil
		}
		select {
		case <-e.cancelled:
			return key{}, context.Canceled
		case <-e.resized:
			return key{}, errResized
		case r := <-e.keyboard.more():
			if e.keyboard.accept(r) != nil {
				// A terminal that has hung up gives EIO.
				return key{}, io.EOF
			}
		}
	}
}

// console is an Editor as go-prompt's source of keys.
type console struct{ *Editor }

func (c console) Setup() error {
	c.screen.WriteRawStr(markPastes)
	return nil
}

func (c console) TearDown() error {
	c.screen.WriteRawStr(unmarkPastes)
	return nil
}

// GetWinSize claims endless rows. go-prompt would otherwise wipe the screen and
// refuse to draw a line that fills it.
func (c console) GetWinSize() *prompt.WinSize {
	c.columns = c.measure()
	return &prompt.WinSize{Row: math.MaxUint16, Col: uint16(min(c.columns, math.MaxUint16))}
}

func (c console) Read() ([]byte, error) {
	if _, wanted := <-c.turn; !wanted {
		return nil, io.EOF
	}
	k, err := c.nextKey()
	if err != nil {
		c.menu = nil
		return []byte(c.do(func(*prompt.Buffer) { c.stop = err })), nil
	}
	sequence := c.translate(k)
	if sequence == enter {
		close(c.turn)
	}
	return []byte(sequence), nil
}
