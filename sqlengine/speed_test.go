package sqlengine_test

import (
	"fmt"
	"testing"

	"straum/sqlengine"
)

const (
	taxiHours = 25_000 // of four cells each
	oneDay    = `["2024-01-17T00:00:00Z", "2024-01-18T00:00:00Z"]`
)

// A measured ask may make allocations, and more for each row that passes through it.
var measured = []struct {
	name, query, parameters string
	rows                    int
	allocations, perRow     float64
}{
	{"total", "SELECT trips FROM trips WHERE bucket >= $1 AND bucket < $2", oneDay, 1, 16, 0},
	{"by key", "SELECT borough, trips, fare FROM trips WHERE bucket >= $1 AND bucket < $2 GROUP BY borough", oneDay, 3, 22, 0},
	{"top", "SELECT bucket, fare FROM trips WHERE bucket >= $1 AND bucket < $2 GROUP BY 1 ORDER BY 2 DESC LIMIT 10", oneDay, 24, 50, 2},
	{"inlined times", "SELECT trips FROM trips WHERE bucket >= '2024-01-17T00:00:00Z' AND bucket < '2024-01-18T00:00:00Z'", "[]", 1, 28, 0},
	{"grafana", `SELECT floor(extract(epoch from bucket)/3600)*3600 AS "time", sum(trips) FROM trips
		WHERE bucket BETWEEN '2024-01-17T06:02:07.123Z' AND '2024-01-18T06:02:07.123Z' GROUP BY 1 ORDER BY 1`, "[]", 24, 120, 0},
	{"gap fill", `SELECT h, coalesce(trips, 0) FROM generate_series($1, $2, interval '1 hour') h
		LEFT JOIN (SELECT bucket, trips FROM trips WHERE bucket >= $1 AND bucket < $2 GROUP BY 1) t ON bucket = h`, oneDay, 25, 100, 2},
	{"all rows", "SELECT bucket, payment_type, trips, fare FROM trips GROUP BY 1, 2", "[]", 4 * taxiHours, 100, 0.02},
	{"sort", "SELECT bucket, payment_type, fare FROM trips GROUP BY 1, 2 ORDER BY 3", "[]", 4 * taxiHours, 100, 0.03},
	{"running total", "SELECT bucket, payment_type, sum(fare) OVER (ORDER BY bucket ROWS 6 PRECEDING) FROM trips GROUP BY 1, 2", "[]", 4 * taxiHours, 100, 0.03},
}

func BenchmarkAsk(b *testing.B) {
	d := newTaxis(b, taxiHours, sqlengine.Options{})
	for _, m := range measured {
		b.Run(m.name, func(b *testing.B) {
			a := sqlengine.Ask{Query: m.query, Parameters: parameters(b, m.parameters)}
			b.ReportAllocs()
			for b.Loop() {
				_, err := d.engine.Ask(b.Context(), a)
				d.must(err)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*m.rows), "ns/row")
		})
	}
}

func BenchmarkUncachedAsk(b *testing.B) {
	d := newTaxis(b, 24, sqlengine.Options{})
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		_, err := d.engine.Ask(b.Context(), sqlengine.Ask{Query: fmt.Sprint("SELECT borough, trips FROM trips GROUP BY 1 HAVING fare > ", i)})
		d.must(err)
	}
}

func TestAllocations(t *testing.T) {
	d := newTaxis(t, taxiHours, sqlengine.Options{})
	for _, m := range measured {
		a := sqlengine.Ask{Query: m.query, Parameters: parameters(t, m.parameters)}
		// The least of several runs leaves out the refilling of pools.
		least := float64(1 << 30)
		for range 1 + 20/(1+m.rows/1000) {
			least = min(least, testing.AllocsPerRun(1, func() {
				_, err := d.engine.Ask(t.Context(), a)
				d.must(err)
			}))
		}
		if most := m.allocations + m.perRow*float64(m.rows); least > most {
			t.Errorf("%s makes %.0f allocations, and may make %.0f", m.name, least, most)
		}
	}
}
