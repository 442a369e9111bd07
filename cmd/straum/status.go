package main

import "context"

type statusCommand struct{ serverFlags }

func (c *statusCommand) Run(ctx context.Context, s streams) error {
	server, err := c.connect()
	if err != nil {
		return err
	}
	return server.WriteStatus(ctx, s.out)
}
