package editor

import (
	"strings"

	"github.com/c-bata/go-prompt"
	"github.com/mattn/go-runewidth"

	"straum/http/api"
)

// screen is go-prompt's writer, fitted to a terminal in raw mode.
type screen struct {
	prompt.ConsoleWriter
	color bool
	// drawn is called at the end of each drawing, with the cursor in its place.
	drawn func()
}

// WriteStr leaves out what could command the terminal. go-prompt counts no
// width for it, so showing an escape would misplace the cursor.
func (s *screen) WriteStr(text string) {
	s.WriteRaw([]byte(strings.Map(func(r rune) rune {
		if c := string(r); r != '\n' && api.Printable(c) != c {
			return -1
		}
		return r
	}, text)))
}

// WriteRaw ends lines as a terminal in raw mode needs.
func (s *screen) WriteRaw(text []byte) {
	s.WriteRawStr(strings.ReplaceAll(string(text), "\n", "\r\n"))
}

func (s *screen) SetColor(foreground, background prompt.Color, bold bool) {
	if s.color {
		s.ConsoleWriter.SetColor(foreground, background, bold)
	}
}

// ShowCursor is the last thing that go-prompt does in a drawing.
func (s *screen) ShowCursor() {
	s.ConsoleWriter.ShowCursor()
	s.drawn()
}

// ClearTitle does nothing: the window's title is not ours.
func (*screen) ClearTitle() {}

// dim writes text faintly from a column on, and puts the cursor back there.
func (s *screen) dim(text string, column, columns int) {
	end := column + runewidth.StringWidth(text)
	if end%columns == 0 {
		// A terminal wraps only when the next character comes.
		text, end = text+" ", end+1
	}
	s.WriteRawStr("\x1b[2m")
	s.WriteStr(text)
	s.WriteRawStr("\x1b[0m")
	s.CursorUp(end / columns)
	s.CursorBackward(end%columns - column)
}
