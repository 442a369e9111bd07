package main

import "context"

type viewsCommand struct{ serverFlags }

func (c *viewsCommand) Run(ctx context.Context, s streams) error {
	server, err := c.connect()
	if err != nil {
		return err
	}
	return server.WriteViews(ctx, s.out)
}
