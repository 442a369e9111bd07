package main

import "github.com/alecthomas/kong"

type helpCommand struct {
	Command []string `arg:"" optional:"" name:"COMMAND" help:"The command whose flags to print."`

	topic *kong.Context
}

// Validate makes an unknown command wrong usage.
func (c *helpCommand) Validate(parsed *kong.Context) (err error) {
	if c.topic, err = kong.Trace(parsed.Kong, c.Command); err != nil {
		return err
	}
	return c.topic.Error
}

func (c *helpCommand) Run() error { return c.topic.PrintUsage(false) }
