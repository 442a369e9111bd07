package bound

import (
	"time"

	"straum/tables/expr"
)

// Grid is the edges of buckets of one width, counted from the Unix epoch. The
// infinities are edges too. Times are timestamps, as expr.Value holds them.
type Grid time.Duration

// beforeAll lies before every finite timestamp, which start in 4714 BC.
const beforeAll = -1 << 58

// IsFinite reports whether a timestamp is not an infinity.
func IsFinite(t int64) bool { return t != expr.NegativeInfinity && t != expr.PositiveInfinity }

// Offset returns how far t lies past the edge before it.
func (g Grid) Offset(t int64) time.Duration {
	if !IsFinite(t) {
		return 0
	}
	width := time.Duration(g).Microseconds()
	return time.Duration(((t%width-expr.UnixEpoch)%width+width)%width) * time.Microsecond
}

// Floor returns the last edge that is not after t.
func (g Grid) Floor(t int64) int64 { return t - g.Offset(t).Microseconds() }

// Ceil returns the first edge that is not before t.
func (g Grid) Ceil(t int64) int64 {
	if g.Offset(t) == 0 {
		return t
	}
	return g.After(t)
}

// After returns the first edge after t, or infinity if there is none.
func (g Grid) After(t int64) int64 {
	width := time.Duration(g).Microseconds()
	if t > expr.PositiveInfinity-width {
		return expr.PositiveInfinity
	}
	return g.Floor(max(t, beforeAll)) + width
}

// Instant prints a timestamp as answers do.
func Instant(t int64) string {
	switch {
	case t < beforeAll/8*7:
		return "-infinity"
	case t == expr.PositiveInfinity:
		return "infinity"
	default:
		return expr.NewInt(t).Time().Format(time.RFC3339Nano)
	}
}
