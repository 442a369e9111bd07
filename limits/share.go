package limits

import "time"

// Share holds repeated work to a fraction of the time. Work that has been rare
// may run at once, and go on doing so until it has used up Burst.
type Share struct {
	Fraction float64
	Burst    time.Duration
	// paidOff is when the work done so far has been earned.
	paidOff time.Time
}

// Charge records work that ended now.
func (s *Share) Charge(now time.Time, work time.Duration) {
	if s.paidOff.Before(now) {
		s.paidOff = now
	}
	s.paidOff = s.paidOff.Add(s.timeToEarn(work))
}

// Next returns when the work may run again.
func (s *Share) Next() time.Time { return s.paidOff.Add(-s.timeToEarn(s.Burst)) }

func (s *Share) timeToEarn(work time.Duration) time.Duration {
	return time.Duration(float64(work) / s.Fraction)
}
