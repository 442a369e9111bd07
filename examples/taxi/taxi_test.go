package taxi_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"straum/e2e/pgtest"
	"straum/e2e/process"
	"straum/examples/taxi"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestRangesGiveTheRowsOfThePsqlScript(t *testing.T) {
	ctx, scripted, ranged := t.Context(), pgtest.Shared(t).DSN("postgres"), pgtest.Database(t)
	if err := process.PSQL(ctx, pgtest.Shared(t), "postgres", `\i data.sql`, "-v", "months=0.001"); err != nil {
		t.Fatal(err)
	}
	conn := pgtest.Connect(t, ranged)
	if err := errors.Join(taxi.CreateTables(ctx, conn), taxi.AddTrips(ctx, conn, taxi.Start(), 1, 700),
		taxi.AddTrips(ctx, conn, taxi.Start(), 701, 3000), taxi.CreateIndexes(ctx, conn)); err != nil {
		t.Fatal(err)
	}
	digest := func(dsn string) (text string) {
		const query = "SELECT count(*) || ' ' || md5(string_agg(t::text, '' ORDER BY id)) FROM yellow_trips t"
		if err := pgtest.Connect(t, dsn).QueryRow(ctx, query).Scan(&text); err != nil {
			t.Fatal(err)
		}
		return text
	}
	if got, want := digest(ranged), digest(scripted); got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	want := time.Date(2030, 5, 6, 7, 8, 9, 0, time.UTC)
	var got time.Time
	if err := errors.Join(taxi.AddTrip(ctx, conn, 123456, want),
		conn.QueryRow(ctx, "SELECT max(pickup_at) FROM yellow_trips").Scan(&got)); err != nil {
		t.Fatal(err)
	}
	if got.Sub(want).Abs() > time.Millisecond {
		t.Errorf("AddTrip gave a trip at %v, want %v", got, want)
	}
}
