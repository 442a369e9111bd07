package main

import (
	"context"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"straum/http/api"
	"straum/http/client"
)

type askCommand struct {
	serverFlags
	Format   api.Format `default:"table" help:"How to print the answer: table, json or csv."`
	Fresh    bool       `help:"Wait until the answer holds every commit made before now."`
	TimeZone string     `default:"UTC" help:"The IANA zone in which the query reads days and times."`

	Query      query    `arg:"" name:"QUERY" help:"A SELECT over the views."`
	Parameters []string `arg:"" name:"PARAMETER" optional:"" sep:"none" help:"The values of $$1, $$2...: 7, -0.05, true and false are what they look like, '7' is the string inside the quotes, and all else is a string."`
}

func (c *askCommand) Run(ctx context.Context, s streams) error {
	server, err := c.connect()
	if err != nil {
		return err
	}
	server.Notices = s.err
	parameters, err := client.Parameters(c.Parameters)
	if err != nil {
		return err
	}
	return server.Ask(ctx, s.out, api.Ask{Query: string(c.Query), Parameters: parameters, TimeZone: c.TimeZone, Fresh: c.Fresh}, c.Format)
}

// query is the argument after which a word such as -7 is a parameter.
type query string

// Decode reads the query, and marks what follows so that only --long flags are
// still flags. kong's own passthrough would make parameters of those too.
func (q *query) Decode(ctx *kong.DecodeContext) error {
	text, err := ctx.Scan.PopValue("query")
	if err != nil {
		return err
	}
	*q = query(text.String())
	rest := ctx.Scan.PopUntil(kong.Token.IsEOL)
	for _, word := range slices.Backward(rest) {
		if text := word.String(); strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "--") {
			word.Type = kong.PositionalArgumentToken
		}
		ctx.Scan.PushToken(word)
	}
	return nil
}
