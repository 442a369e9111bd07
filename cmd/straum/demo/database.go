// Package demo owns what `straum demo` adds to `straum run`: a throwaway
// PostgreSQL that is set up as a user would set one up, taxi trips that keep
// coming, and some asks to try.
package demo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"straum/examples/taxi"
	"straum/ingest"
	"straum/ingest/localpg"
	"straum/tables/spec"
)

// Publication is the one that Start makes.
const Publication = "straum"

const (
	databaseName = "postgres"
	role         = "straum"

	// pastTrips fill ten and a half days, which end at the peak of the daily rhythm.
	// The trips then come about tripInterval apart, so live ones carry the charts on.
	pastTrips    = 1_040_000
	tripsPerStep = 20_000
	tripInterval = 200 * time.Millisecond
)

// ErrInterrupted is returned by a Start whose context ended. Nothing is left behind.
var ErrInterrupted = errors.New("the demo was interrupted")

// Database is a PostgreSQL of taxi trips, ready for Straum to follow.
type Database struct {
	// DSN is that of a role with no more rights than `straum plan` gives.
	DSN  string
	Spec *spec.Spec

	server *localpg.Server
}

// Start makes a Database whose trips run up to the present, and shows how far it
// has come on progress.
func Start(ctx context.Context, progress io.Writer) (*Database, error) {
	views, err := spec.Parse("taxi.sql", []byte(taxi.Spec))
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(progress, "Starting a throwaway PostgreSQL.")
	server, err := localpg.Start(ctx, localpg.Options{})
	if err != nil {
		return nil, unlessInterrupted(ctx, err)
	}
	d := &Database{DSN: server.RoleDSN(role, rand.Text(), databaseName), Spec: views, server: server}
	if err := d.setUp(ctx, progress); err != nil {
		return nil, cmp.Or(d.Stop(), unlessInterrupted(ctx, err))
	}
	return d, nil
}

func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}

// Stop ends PostgreSQL and removes its files.
func (d *Database) Stop() error { return d.server.Stop() }

func (d *Database) setUp(ctx context.Context, progress io.Writer) error {
	conn, err := pgx.Connect(ctx, d.server.DSN(databaseName))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := taxi.CreateTables(ctx, conn); err != nil {
		return fmt.Errorf("cannot make the tables: %w", err)
	}
	if err := addPastTrips(ctx, conn, progress); err != nil {
		return fmt.Errorf("cannot make the trips: %w", err)
	}
	script, err := ingest.Plan(d.Spec, ingest.PlanOptions{Publication: Publication, DSN: d.DSN})
	if err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, script); err != nil {
		return fmt.Errorf("cannot run the setup SQL: %w", err)
	}
	return nil
}

func addPastTrips(ctx context.Context, conn *pgx.Conn, progress io.Writer) error {
	if file, ok := progress.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		// A log would keep every redrawing of the bar.
		fmt.Fprintf(progress, "Making %d taxi trips.\n", pastTrips)
		progress = io.Discard
	}
	bar := progressbar.NewOptions(pastTrips,
		progressbar.OptionSetWriter(progress),
		progressbar.OptionSetDescription("Making taxi trips"),
		progressbar.OptionSetWidth(20),
		progressbar.OptionShowCount(),
	)
	defer fmt.Fprintln(progress)
	start := time.Now().Add(-taxi.Elapsed(pastTrips))
	for made := int64(0); made < pastTrips; made += tripsPerStep {
		if err := taxi.AddTrips(ctx, conn, start, made+1, made+tripsPerStep); err != nil {
			return err
		}
		_ = bar.Add(tripsPerStep) // A bar that cannot be drawn is no reason to stop.
	}
	return nil
}

// WriteTrips adds a trip every fifth of a second, until ctx ends.
func (d *Database) WriteTrips(ctx context.Context) error {
	if err := d.writeTrips(ctx); ctx.Err() == nil {
		return fmt.Errorf("cannot write a live trip: %w", err)
	}
	return nil
}

func (d *Database) writeTrips(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, d.server.DSN(databaseName))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	ticks := time.Tick(tripInterval)
	for id := int64(pastTrips + 1); ; id++ {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case now := <-ticks:
			if err := taxi.AddTrip(ctx, conn, id, now); err != nil {
				return err
			}
		}
	}
}
