package main

import (
	"context"

	"straum/http/format"
)

type verifyCommand struct{ serverFlags }

func (c *verifyCommand) Run(ctx context.Context, s streams) error {
	server, err := c.connect()
	if err != nil {
		return err
	}
	result, err := server.Verify(ctx)
	if err != nil {
		return err
	}
	if _, err := s.out.Write(format.Verification(result)); err != nil || result.Equal {
		return err
	}
	return errReported
}
