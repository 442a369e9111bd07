package limits

import "time"

// Backoff gives the waits between tries: 1, 2, 4 ... 60 s. The zero Backoff is
// at the first of them.
type Backoff struct{ last time.Duration }

// Next returns how long to wait before the next try.
func (b *Backoff) Next() time.Duration {
	b.last = min(max(2*b.last, time.Second), time.Minute)
	return b.last
}
