package main

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"straum/http/api"
)

// linePrefix starts every log line and every error.
const linePrefix = "straum: "

// lineHandler logs each event as plain text. It writes no time and no level:
// whatever collects stderr adds the one, and the sentence tells the other.
type lineHandler struct {
	mu    *sync.Mutex
	out   io.Writer
	group string
	attrs []string
}

func newLog(out io.Writer) *slog.Logger { return slog.New(lineHandler{mu: new(sync.Mutex), out: out}) }

func (lineHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

// Handle indents an event's further lines, such as the SQL of a fix, so that no
// text from a table can pass for an event of its own.
func (h lineHandler) Handle(_ context.Context, record slog.Record) error {
	words := append([]string{record.Message}, h.attrs...)
	for attr := range record.Attrs {
		words = append(words, h.group+attr.String())
	}
	text := printableLines(linePrefix, "  ", strings.Join(words, " "))
	h.mu.Lock()
	defer h.mu.Unlock()
	_, err := h.out.Write(text)
	return err
}

func (h lineHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Clone(h.attrs)
	for _, attr := range attrs {
		h.attrs = append(h.attrs, h.group+attr.String())
	}
	return h
}

func (h lineHandler) WithGroup(name string) slog.Handler {
	h.group += name + "."
	return h
}

// printableLines puts first before the first line of text, and rest before the others.
func printableLines(first, rest, text string) []byte {
	var lines []byte
	for line := range strings.Lines(text) {
		lines = append(api.AppendPrintable(append(lines, first...), strings.TrimSuffix(line, "\n")), '\n')
		first = rest
	}
	return lines
}
