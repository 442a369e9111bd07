package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"straum/shell/editor"
)

// converse runs the lines that a person types.
func (s *session) converse(ctx context.Context, terminal *os.File, o Options) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	// Ctrl-C never ends the shell, even between one line and the next.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	s.prompting = true
	s.confirm(`Straum at %s. Tab completes; \? lists the commands, \q leaves.`, s.server.URL())
	names := newCompleter(s.server)
	if err := names.refresh(ctx); err != nil {
		s.report("", err)
	}
	history := &history{path: o.HistoryFile}
	lines := editor.New(terminal, editor.Options{
		Prompt: "straum> ", Color: o.Color, History: history.load(), Complete: names.complete(ctx), Hint: names.hint,
	})
	for ctx.Err() == nil {
		line, err := lines.ReadLine(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := history.add(line); err != nil {
			s.report("", err)
		}
		if quit := s.respond(ctx, line); quit {
			return nil
		}
	}
	return context.Cause(ctx)
}

// respond runs a line, which Ctrl-C cancels.
func (s *session) respond(ctx context.Context, line string) (quit bool) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	switch err := s.execute(ctx, asCommand(line)); {
	case errors.Is(err, errQuit):
		return true
	case ctx.Err() != nil:
		// The terminal has echoed ^C, with no line break.
		fmt.Fprintln(s.out, "\nCancelled.")
	case err != nil:
		s.report("", err)
	}
	return false
}

// asCommand translates the bare words that psql too takes at its prompt.
func asCommand(line string) string {
	switch strings.ToLower(strings.Trim(line, " ;")) {
	case "exit", "quit":
		return `\q`
	case "help":
		return `\?`
	default:
		return line
	}
}
