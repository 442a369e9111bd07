package cube

import (
	"time"

	"straum/tables/expr"
	"straum/tables/spec"
)

// Buckets are numbered from the Unix epoch. Times that are not finite have
// numbers so far from all others that no period holds both kinds.
const (
	nullBucket         = -1 << 52
	minusInfinity      = -1 << 50
	plusInfinity       = 1 << 50
	beyondEveryBucket  = 1 << 52
	beforeEveryBucket  = -1 << 53
	secondsPerDay      = 86400
	microsPerSecond    = 1_000_000
	unixEpochSeconds   = expr.UnixEpoch / microsPerSecond
	widestPeriodAtMost = 4 * 365 * secondsPerDay
	// lastTimestampDay is 294276-12-31. Dates go on after timestamps end.
	lastTimestampDay = 106_751_982
	// levelFanOut is how much wider each level that Straum adds past a day is.
	levelFanOut = 8
)

// timeline is a view's grid of buckets, and its levels of wider periods.
type timeline struct {
	// seconds is the width of a bucket.
	seconds int64
	// levels holds the buckets in a period of each level, from 1 up. Each is a
	// multiple of the one before.
	levels []int64
}

// newTimeline takes the spec's widths, and adds the minute, the hour and the day
// where they fit between them, and wider ones until any range is a few periods.
func newTimeline(t *spec.Time) timeline {
	if t == nil {
		return timeline{seconds: secondsPerDay, levels: []int64{1}}
	}
	line := timeline{seconds: int64(t.Widths[0] / time.Second), levels: []int64{1}}
	widest := line.seconds
	widen := func(seconds int64) {
		if seconds > widest && seconds%widest == 0 && seconds <= widestPeriodAtMost {
			line.levels, widest = append(line.levels, seconds/line.seconds), seconds
		}
	}
	natural := []int64{60, 3600, secondsPerDay}
	for _, width := range t.Widths[1:] {
		declared := int64(width / time.Second)
		for _, seconds := range natural {
			if declared%seconds == 0 {
				widen(seconds)
			}
		}
		widen(declared)
	}
	for _, seconds := range natural {
		widen(seconds)
	}
	for widest*levelFanOut <= widestPeriodAtMost {
		widen(widest * levelFanOut)
	}
	return line
}

// bucketOf returns the bucket that holds a time of the given kind.
func (t *timeline) bucketOf(v expr.Value, kind expr.Kind) int64 {
	switch n := v.Int(); {
	case v.IsNull():
		return nullBucket
	case n == expr.NegativeInfinity:
		return minusInfinity
	case n == expr.PositiveInfinity, kind == expr.Date && n > lastTimestampDay:
		return plusInfinity
	case kind == expr.Date:
		return floorDiv(n*secondsPerDay-unixEpochSeconds, t.seconds)
	default:
		return floorDiv(floorDiv(n, microsPerSecond)-unixEpochSeconds, t.seconds)
	}
}

// clock finds the buckets of a column's times. Rows mostly come in order, so it
// remembers the last bucket and spares them a division.
type clock struct {
	line *timeline
	kind expr.Kind
	// The times [from, to) are in bucket.
	from, to, bucket int64
}

func (c *clock) bucketOf(v expr.Value) int64 {
	if c.shows(&v) {
		return c.bucket
	}
	return c.move(v)
}

// shows reports whether a time lies in the bucket that c remembers.
func (c *clock) shows(v *expr.Value) bool { return c.from <= v.Int() && v.Int() < c.to && !v.IsNull() }

func (c *clock) move(v expr.Value) int64 {
	bucket := c.line.bucketOf(v, c.kind)
	if finite(bucket) && c.kind != expr.Date {
		c.from, c.bucket = c.line.start(bucket).Int(), bucket
		c.to = c.from + c.line.seconds*microsPerSecond
	}
	return bucket
}

// bucketFrom returns the first bucket that starts at or after a timestamp.
func (t *timeline) bucketFrom(timestamp int64) int64 {
	bucket := t.bucketOf(expr.NewInt(timestamp), expr.Timestamp)
	if t.start(bucket).Int() < timestamp {
		bucket++
	}
	return bucket
}

// start returns the timestamp at which a bucket starts.
func (t *timeline) start(bucket int64) expr.Value {
	switch {
	case finite(bucket):
		return expr.NewInt((bucket*t.seconds + unixEpochSeconds) * microsPerSecond)
	case bucket > 0:
		return expr.NewInt(expr.PositiveInfinity)
	case bucket > nullBucket/2:
		return expr.NewInt(expr.NegativeInfinity)
	default:
		return expr.Value{}
	}
}

// finite also serves for the first bucket of any period.
func finite(bucket int64) bool { return minusInfinity/2 < bucket && bucket < plusInfinity/2 }

func floorDiv(n, divisor int64) int64 {
	if n < 0 {
		n -= divisor - 1
	}
	return n / divisor
}

func ceilDiv(n, divisor int64) int64 { return -floorDiv(-n, divisor) }
