package editor

import (
	"io"
	"strings"
	"unicode/utf8"

	"github.com/c-bata/go-prompt"

	"straum/shell/complete"
	"straum/shell/syntax"
)

const (
	// editKey is the sequence that go-prompt knows as prompt.Ignore. It is bound
	// to Editor.edit.
	editKey = "\x1b[E"
	// wordSeparators tell go-prompt how much of the line a menu's entry replaces.
	wordSeparators = " ,;(.=<>+-*/"
)

// do returns the key that has go-prompt make an edit.
func (e *Editor) do(edit func(*prompt.Buffer)) string {
	e.edit = edit
	return editKey
}

// translate returns what go-prompt must read for a key to have its effect. On
// any key but those that move in the menu, go-prompt first takes the chosen entry.
func (e *Editor) translate(k key) string {
	if move := menuMove(k); move != "" && e.menu != nil {
		return move
	}
	completed := e.completed
	e.menu, e.completed = nil, false
	switch k.kind {
	case typed:
		return e.do(func(b *prompt.Buffer) { insert(b, k.text, completed) })
	case pasted:
		return e.do(func(b *prompt.Buffer) { e.paste(b, k.text) })
	default:
		return e.translateControl(k.text)
	}
}

func menuMove(k key) string {
	if k.kind != control {
		return ""
	}
	switch prompt.GetKey([]byte(k.text)) {
	case prompt.Tab, prompt.Down:
		return tab
	case prompt.BackTab, prompt.Up:
		return backTab
	default:
		return ""
	}
}

func (e *Editor) translateControl(sequence string) string {
	switch sequence {
	case tab:
		return e.do(e.complete)
	case "\x04": // Ctrl-D
		return e.do(e.deleteOrEnd)
	case "\x1bOH": // Home, in application mode
		return e.do(prompt.GoLineBeginning)
	case "\x1bOF":
		return e.do(prompt.GoLineEnd)
	case "\x1bb", "\x1b[1;5D", "\x1b[1;3D": // Alt-B, Ctrl-Left, Alt-Left
		return e.do(wordLeft)
	case "\x1bf", "\x1b[1;5C", "\x1b[1;3C":
		return e.do(wordRight)
	}
	// go-prompt would insert a sequence that it does not know, and drops a NUL
	// without drawing, which would end the taking of turns.
	switch prompt.GetKey([]byte(sequence)) {
	case prompt.NotDefined, prompt.Ignore, prompt.ControlSpace, prompt.BackTab:
		return e.do(func(*prompt.Buffer) {})
	default:
		return sequence
	}
}

// insert types text. Punctuation takes back the space that a completion added,
// and a space does not double it.
func insert(b *prompt.Buffer, text string, completed bool) {
	if completed && strings.ContainsAny(text[:1], ",;) ") && strings.HasSuffix(b.Document().TextBeforeCursor(), " ") {
		b.DeleteBeforeCursor(1)
	}
	b.InsertText(text, false, true)
}

// paste inserts the first entry of text as one line. If that entry ends within
// text, Enter and the rest come next.
func (e *Editor) paste(b *prompt.Buffer, text string) {
	// What was typed before decides whether the paste starts inside quotes.
	first, rest, ended := syntax.CutPaste(b.Document().TextBeforeCursor() + text)
	replace(b, 0, syntax.OneLine(first))
	if ended {
		e.keyboard.push(key{control, enter}, key{pasted, rest})
	}
}

// complete takes the only candidate, or opens a menu with the likeliest chosen.
func (e *Editor) complete(b *prompt.Buffer) {
	d := b.Document()
	candidates := e.options.Complete(d.Text, len(d.TextBeforeCursor()))
	e.completed = len(candidates) > 0
	switch len(candidates) {
	case 0:
	case 1:
		replace(b, candidates[0].Start, candidates[0].Text)
	default:
		e.menu = suggestions(d, candidates)
		e.keyboard.push(key{control, tab})
	}
}

// suggestions fits candidates to the start of what go-prompt takes for the word.
func suggestions(d *prompt.Document, candidates []complete.Candidate) []prompt.Suggest {
	word := d.FindStartOfPreviousWordUntilSeparator(wordSeparators)
	menu := make([]prompt.Suggest, len(candidates))
	for i, c := range candidates {
		completed := d.Text[:c.Start] + c.Text
		menu[i] = prompt.Suggest{Text: completed[min(word, len(completed)):], Description: c.Note}
	}
	return menu
}

// replace puts text in place of what lies between a byte offset and the cursor.
func replace(b *prompt.Buffer, start int, text string) {
	b.DeleteBeforeCursor(utf8.RuneCountInString(b.Document().TextBeforeCursor()[start:]))
	b.InsertText(text, false, true)
}

func (e *Editor) deleteOrEnd(b *prompt.Buffer) {
	if b.Text() == "" {
		e.stop = io.EOF
	}
	b.Delete(1)
}

// wordLeft and wordRight stand in for go-prompt's own, which count bytes as
// characters and so run off the end of a line that is not ASCII.
func wordLeft(b *prompt.Buffer) {
	b.CursorLeft(utf8.RuneCountInString(b.Document().GetWordBeforeCursorWithSpace()))
}

func wordRight(b *prompt.Buffer) {
	b.CursorRight(utf8.RuneCountInString(b.Document().GetWordAfterCursorWithSpace()))
}
