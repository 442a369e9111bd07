// Package taxi holds the synthetic taxi trips, the spec and the asks that the
// demo and the benchmark share. data.sql makes the same rows with psql.
package taxi

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// TripsPerMonth is the number of trips in 30.4 days.
const TripsPerMonth = 3_000_000

// Spec defines the views trips and dropoffs.
//
//go:embed spec.sql
var Spec string

var (
	//go:embed tables.sql
	tablesSQL string
	//go:embed trips.sql
	tripsSQL string
	//go:embed indexes.sql
	indexesSQL string
	//go:embed asks.json
	asksJSON []byte
)

// Start is the time of the first trip in the data that Asks are written for.
func Start() time.Time { return time.Date(2024, 1, 1, 5, 0, 0, 0, time.UTC) }

// CreateTables makes taxi_zones, with its rows, and an empty yellow_trips. It
// seeds conn's random numbers, so trips added in order on conn are the same
// every time, however they are split into ranges.
func CreateTables(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, tablesSQL)
	return err
}

// AddTrips inserts the trips with ids first to last. Trip 1 is picked up at
// start, and trip n is picked up Elapsed(n) later.
func AddTrips(ctx context.Context, conn *pgx.Conn, start time.Time, first, last int64) error {
	_, err := conn.Exec(ctx, strings.NewReplacer(
		":'start'", start.UTC().Format("'2006-01-02 15:04:05.999999Z'"),
		":first", strconv.FormatInt(first, 10),
		":last", strconv.FormatInt(last, 10),
	).Replace(tripsSQL))
	return err
}

// Elapsed returns the time from trip 1 to the trip with the given id.
func Elapsed(id int64) time.Duration {
	day := float64(id-1) * 30.4 / TripsPerMonth
	return time.Duration((day + 0.12*math.Sin(2*math.Pi*day)) * float64(24*time.Hour))
}

// AddTrip inserts one trip that is picked up at the given time.
func AddTrip(ctx context.Context, conn *pgx.Conn, id int64, at time.Time) error {
	return AddTrips(ctx, conn, at.Add(-Elapsed(id)), id, id)
}

// CreateIndexes adds the primary key and the index on the time, and vacuums.
func CreateIndexes(ctx context.Context, conn *pgx.Conn) error {
	for statement := range strings.Lines(indexesSQL) { // VACUUM must be sent alone
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// Ask is a question for Straum, with the query that answers it from the raw tables.
type Ask struct {
	Name       string            `json:"name"`
	Query      string            `json:"query"`
	Parameters []json.RawMessage `json:"parameters"`
	Postgres   string            `json:"postgres"`
	// PublishedRatio is how many times faster than PostgreSQL the original Straum reports to be.
	PublishedRatio float64 `json:"published_ratio"`
}

// Asks returns the benchmark's ten asks.
func Asks() ([]Ask, error) {
	var asks []Ask
	if err := json.Unmarshal(asksJSON, &asks); err != nil {
		return nil, fmt.Errorf("asks.json: %w", err)
	}
	return asks, nil
}
