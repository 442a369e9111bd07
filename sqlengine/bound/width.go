package bound

import (
	"fmt"
	"time"

	"straum/tables/problem"
	"straum/tables/spec"
)

const day = 24 * time.Hour

// Width prints a bucket's width as a spec would write it.
func Width(width time.Duration) string {
	units := []struct {
		name   string
		length time.Duration
	}{{"day", day}, {"hour", time.Hour}, {"minute", time.Minute}, {"second", time.Second}}
	for _, unit := range units {
		if width == unit.length {
			return "1 " + unit.name
		}
		if width%unit.length == 0 {
			return fmt.Sprintf("%d %ss", width/unit.length, unit.name)
		}
	}
	return fmt.Sprintf("%g seconds", width.Seconds())
}

// CutError refuses what rounds the time to edges that lie some offsets past those
// of the view's buckets. It names the widest bucket that has all these edges.
func CutError(what string, view *spec.View, offsets ...time.Duration) *problem.Error {
	narrowest := view.Time.Widths[0]
	needed := narrowest
	for _, offset := range offsets {
		for offset != 0 {
			needed, offset = offset, needed%offset
		}
	}
	err := problem.New(problem.InvalidArgument, "%s would cut the buckets of %s, which are %s wide", what, view.Name, Width(narrowest))
	if needed%time.Second != 0 {
		return err.WithHint("it needs a width of %s, and no bucket is narrower than 1 second", Width(needed))
	}
	return err.WithHint("it needs a view whose narrowest width is %s", Width(needed))
}
