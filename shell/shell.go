// Package shell owns `straum shell`: its commands, and its two ways to read
// them, from a prompt or from a script. The server formats every answer.
package shell

import (
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/term"

	"straum/http/api"
	"straum/http/client"
	"straum/shell/editor"
)

// ErrLineFailed ends a script in which a line failed. The line has been reported.
var ErrLineFailed = errors.New("a line failed")

// Options say where a shell reads and writes.
type Options struct {
	In       io.Reader
	Out, Err io.Writer
	// HistoryFile is empty if no history is to be kept.
	HistoryFile string
	// Color allows colours and the dimmed hint.
	Color bool
}

// Run reads lines until \q or the end of input. It gives a prompt if In and Out
// are terminals, and then handles the process's signals while it runs.
func Run(ctx context.Context, server *client.Client, o Options) error {
	s := &session{server: server, out: o.Out, errs: o.Err, format: api.Table}
	_, s.onScreen = terminal(o.Out)
	if in, ok := terminal(o.In); ok && s.onScreen && editor.Available() {
		return s.converse(ctx, in, o)
	}
	return s.runScript(ctx, o.In)
}

func terminal[Stream any](stream Stream) (*os.File, bool) {
	file, ok := any(stream).(*os.File)
	return file, ok && term.IsTerminal(int(file.Fd()))
}
