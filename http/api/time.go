package api

import "time"

// TimeLayout is RFC 3339 with PostgreSQL's six decimals, for a time in UTC.
const TimeLayout = "2006-01-02T15:04:05.000000Z"

// Time is a moment of the server's clock. The zero Time is not yet known, and
// is null in JSON.
type Time struct{ time.Time }

func (t Time) String() string { return t.UTC().Format(TimeLayout) }

// MarshalJSON writes t in TimeLayout.
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	return []byte(`"` + t.String() + `"`), nil
}
