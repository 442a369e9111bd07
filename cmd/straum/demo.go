package main

import (
	"context"
	"errors"
	"log/slog"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
	"golang.org/x/sync/errgroup"

	"straum/cmd/straum/demo"
	"straum/http"
	"straum/ingest"
)

type demoCommand struct {
	Listen string `default:"${address}" help:"The address of the HTTP server."`
}

func (c *demoCommand) Validate() error { return checkAddress(c.Listen) }

func (c *demoCommand) Run(ctx context.Context, s streams) error {
	// Neither a closed terminal nor a closed pipe may skip the cleaning up.
	stop := watchSignals(ctx, syscall.SIGHUP)
	defer stop.release()
	signal.Ignore(syscall.SIGPIPE)
	log := newLog(s.err)

	var flags serviceFlags
	if err := kong.ApplyDefaults(&flags, kong.Vars{"address": defaultAddress}); err != nil {
		return err
	}
	flags.Listen = c.Listen
	server, err := flags.listen(ctx, log)
	if err != nil {
		return err
	}
	defer server.Close()

	database, err := demo.Start(stop.first, s.err)
	if errors.Is(err, demo.ErrInterrupted) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(serveDemo(stop, &flags, server, database, s, log), database.Stop())
}

func serveDemo(stop signals, flags *serviceFlags, server *http.Server, database *demo.Database, s streams, log *slog.Logger) error {
	dsn := func() (string, error) { return database.DSN, nil }
	follower, err := ingest.NewReloader(database.Spec, flags.followOptions(dsn, demo.Publication, log))
	if err != nil {
		return err
	}
	var group *errgroup.Group
	group, stop.first = errgroup.WithContext(stop.first)
	group.Go(func() error { return flags.serve(stop, server, follower, log) })
	group.Go(func() error { return database.WriteTrips(stop.first) })
	group.Go(func() error {
		return demo.Welcome(stop.first, s.out, follower, server.URL(), server.URL() != defaultURL)
	})
	return group.Wait()
}
