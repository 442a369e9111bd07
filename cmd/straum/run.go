package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"straum/ingest"
)

type runCommand struct {
	sourceFlags
	serviceFlags
}

func (c *runCommand) Validate() error {
	return errors.Join(c.sourceFlags.check(), c.serviceFlags.check())
}

func (c *runCommand) Run(ctx context.Context, s streams) error {
	stop := watchSignals(ctx)
	defer stop.release()
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	log := newLog(s.err)

	views, err := c.readSpec()
	if err != nil {
		return err
	}
	if err := c.requireDSN(); err != nil {
		return err
	}
	follower, err := ingest.NewReloader(views, c.followOptions(c.readDSN, c.WAL, c.Publication, log))
	if err != nil {
		return err
	}
	server, err := c.listen(ctx, log)
	if err != nil {
		return err
	}
	go c.reloadAt(stop.first, hangups, follower)
	return c.serve(stop, server, follower, log)
}

// reloadAt reads the spec again at each signal, until ctx ends.
func (c *runCommand) reloadAt(ctx context.Context, signals <-chan os.Signal, follower *ingest.Reloader) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
			follower.Reload(ctx, c.readSpec)
		}
	}
}

// requireDSN lets libpq's variables stand in for a DSN, but not libpq's defaults
// alone: they would hide a forgotten DSN behind a failure to connect.
func (c *runCommand) requireDSN() error {
	dsn, err := c.readDSN()
	isSet := func(name string) bool { return os.Getenv(name) != "" }
	if err != nil || dsn != "" || slices.ContainsFunc([]string{"PGHOST", "PGDATABASE", "PGSERVICE"}, isSet) {
		return err
	}
	return fmt.Errorf("no database is named; set STRAUM_DSN to a DSN such as %s, or give --dsn-file", exampleDSN)
}
