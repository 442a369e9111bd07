package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"straum/http/api"
	"straum/http/client"
	"straum/shell/syntax"
)

// errQuit is how \q ends the reading.
var errQuit = errors.New("quit")

// session is what lasts from one line to the next.
type session struct {
	server    *client.Client
	out, errs io.Writer
	// onScreen reports that out is a terminal, and prompting that a person types.
	onScreen, prompting bool

	format api.Format
	timing bool
	// last is the latest ask sent, for \watch and for the caret.
	last api.Ask
}

// execute runs one line.
func (s *session) execute(ctx context.Context, text string) error {
	if name, argument, ok := syntax.Command(text); ok {
		return s.runCommand(ctx, name, argument)
	}
	line := syntax.Parse(text)
	if len(line.Tokens) == 0 && len(line.Parameters) == 0 {
		return nil
	}
	words := make([]string, len(line.Parameters))
	for i, word := range line.Parameters {
		if word.Open {
			return fmt.Errorf("parameter $%d lacks its closing quote", i+1)
		}
		words[i] = word.Text
	}
	parameters, err := client.Parameters(words)
	if err != nil {
		return err
	}
	s.last = api.Ask{Query: line.Query, Parameters: parameters}
	return s.askLast(ctx)
}

func (s *session) askLast(ctx context.Context) error {
	start := time.Now()
	err := s.show(func(out io.Writer) error { return s.server.Ask(ctx, out, s.last, s.format) })
	if err == nil && s.timing {
		_, err = fmt.Fprintf(s.out, "Time: %.3f ms\n", time.Since(start).Seconds()*1000)
	}
	return err
}

// show passes on what the server writes: exactly, unless it goes to a terminal.
func (s *session) show(write func(io.Writer) error) error {
	if !s.onScreen {
		return write(s.out)
	}
	screen := &textOnly{out: s.out}
	if err := write(screen); err != nil {
		return err
	}
	return screen.Close()
}

// confirm tells a person what a command did. A script's output has answers only.
func (s *session) confirm(format string, args ...any) {
	if s.prompting {
		fmt.Fprintf(s.out, format+"\n", args...)
	}
}
