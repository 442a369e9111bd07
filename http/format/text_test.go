package format

import (
	"testing"
	"time"

	"straum/http/api"
)

func TestStatus(t *testing.T) {
	at := func(micros int) api.Time {
		return api.Time{Time: time.Date(2027, 1, 2, 17, 14, 2, micros*1000, time.UTC)}
	}
	expect(t, string(Status(api.Status{
		Ready: true, Applied: new("0/17B2958"), Committed: at(6371), AsOf: at(118250), LagMillis: 12, MaxLagMillis: 30_000,
		WALWritten: new("0/17B2990"), WALRetainedBytes: 56, MaxRetainedWALBytes: 4 << 30, Starts: 1,
	})), `ready:        yes
applied:      0/17B2958, committed 2027-01-02T17:14:02.006371Z
as of:        2027-01-02T17:14:02.118250Z, every commit before it applied
lag:          0.0 s, at most 30 s
WAL retained: 0.0 MiB, at most 4096.0 MiB; PostgreSQL is at 0/17B2990
starts:       1
failures:     0
last failure: none
sealed:       no spill
`)
	expect(t, string(Status(api.Status{
		WhyNot: new("loading"), MaxLagMillis: 1500, MaxRetainedWALBytes: 1 << 20, Failures: 2, LastFailure: new("no grant\nGRANT \x1b"),
		Load: &api.Load{Rows: 1200, Fraction: 0.429}, Warnings: []string{"the clocks differ"},
	})), `ready:        no, loading
applied:      not yet known
as of:        not yet known
lag:          0.0 s, at most 1.5 s
WAL retained: 0.0 MiB, at most 1.0 MiB
starts:       0
failures:     2
last failure: no grant
              GRANT \x1b
sealed:       no spill
load:         42%, 1200 rows
warning:      the clocks differ
`)
}

func TestViews(t *testing.T) {
	expect(t, string(Views(api.Views{
		Views: []api.View{
			{
				Name: "trips", BucketSeconds: []int64{3600, 86400}, Cells: 173660, From: "2003-01-01T03:00:00Z", To: "2024-02-01T06:00:00Z",
				Keys:     []api.Column{{Name: "bucket", Type: "timestamptz"}, {Name: "borough", Type: "text"}},
				Measures: []api.Column{{Name: "trips", Type: "bigint"}, {Name: "fare", Type: "numeric"}},
			},
			{Name: "two\nlines", Cells: 1, Measures: []api.Column{{Name: "n\n", Type: "bigint"}}},
		},
		Dims: []api.Dim{{Name: "public.taxi_zones", Rows: 265}},
	})), `view trips
  buckets:  3600s, 86400s
  holds:    173660 cells, 2003-01-01T03:00:00Z to 2024-02-01T06:00:00Z
  keys:     bucket timestamptz, borough text
  measures: trips, fare

view two\nlines
  buckets:  none
  holds:    1 cell
  keys:     none
  measures: n\n

dim public.taxi_zones
  holds:    265 rows
`)
}
