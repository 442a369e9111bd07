package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"
)

// gcTrace matches a line of GODEBUG=gctrace=1, and in it the MiB that were found live.
var gcTrace = regexp.MustCompile(`gc \d+ @.*\d+->\d+->(\d+) MB.*\n`)

// resident returns the bytes that the process has in memory. It needs Linux.
func (s *subject) resident() (int64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", s.PID()))
	if err != nil {
		return 0, err
	}
	var size, pages int64
	_, err = fmt.Sscan(string(text), &size, &pages)
	return pages * int64(os.Getpagesize()), err
}

// footprint is a process's memory, in bytes.
type footprint struct {
	loaded  int64 // resident just after the load
	serving int64 // resident once asks have filled the heap up to a collection, twice
	live    int64
	empty   int64 // serving on empty tables, if the others are net of that process
}

func (s *subject) footprint(ctx context.Context) (f footprint, err error) {
	if f.loaded, err = s.resident(); err != nil {
		return f, err
	}
	var live []int64
	var liveErr error
	seen, deadline := len(s.Log()), time.Now().Add(3*time.Minute) // Go collects at least every two
	err = mix(ctx, s.Server, s.db.asks, 0, func(time.Duration) bool {
		if log := s.Log(); gcTrace.MatchString(log[seen:]) {
			var bytes float64
			bytes, liveErr = s.Metric(ctx, "go_gc_heap_live_bytes")
			live, seen = append(live, int64(bytes)), len(log)
		}
		return len(live) < 2 && liveErr == nil && time.Now().Before(deadline)
	})
	if err = errors.Join(err, liveErr); err != nil || len(live) == 0 {
		return f, errors.Join(errors.New("found no collection to read the live heap from"), err)
	}
	f.live = slices.Min(live) // what is allocated during a collection counts as live
	f.serving, err = s.resident()
	return f, err
}

// netFootprint starts a Straum on the dataset, and returns its memory above that
// of one on empty tables. The one on the dataset is left running.
func (l *lab) netFootprint(ctx context.Context, d dataset) (footprint, error) {
	var prints [2]footprint
	for i, d := range []dataset{{d.shape, 0}, d} {
		s, err := l.follow(ctx, d, false)
		if err != nil {
			return footprint{}, err
		}
		time.Sleep(l.spend(1500 * time.Millisecond)) // lets it give the load's memory back
		if d.rows > 0 {
			err = l.firstAsks(ctx, s)
		}
		if err == nil {
			prints[i], err = s.footprint(ctx)
		}
		if err != nil {
			return footprint{}, err
		}
	}
	empty, full := prints[0], prints[1]
	return footprint{loaded: full.loaded - empty.loaded, serving: full.serving - empty.serving, live: full.live - empty.live, empty: empty.serving}, nil
}

// memory gives the bytes for each cell at the narrowest width.
func (l *lab) memory(ctx context.Context) error {
	f, err := l.netFootprint(ctx, l.taxi)
	if err != nil {
		return err
	}
	views, err := l.current.Views(ctx)
	if err != nil {
		return err
	}
	var cells int64
	for _, view := range views.Views {
		cells += int64(view.Cells)
	}
	add := func(name string, bytes int64, firstBar, target float64) {
		each := ratio(bytes, cells)
		l.report.add(figure{
			Name: name, Measured: fmt.Sprintf("%d MiB for %d hour cells", bytes/mebibyte, cells),
			Ratio: fmt.Sprintf("%.1f B a cell", each), FirstBar: atMost(each, firstBar, " B"), Target: atMost(each, target, " B"),
		})
	}
	add("Live heap", f.live, 63, 32)
	add("Resident, after the load", f.loaded, 90, 48)
	add("Resident, serving asks", f.serving, 90, 48)
	l.report.add(figure{Name: "  above a process on empty tables of", Measured: fmt.Sprintf("%d MiB", f.empty/mebibyte)})
	return nil
}
