package main

import (
	"context"
	"errors"
	"os"

	"straum/shell"
)

type shellCommand struct{ serverFlags }

func (c *shellCommand) Run(ctx context.Context, s streams) error {
	server, err := c.connect()
	if err != nil {
		return err
	}
	server.Notices = s.err
	err = shell.Run(ctx, server, shell.Options{
		In: s.in, Out: s.out, Err: s.err,
		HistoryFile: shell.HistoryFile(os.Getenv),
		Color:       os.Getenv("NO_COLOR") == "",
	})
	if errors.Is(err, shell.ErrLineFailed) {
		return errReported
	}
	return err
}
