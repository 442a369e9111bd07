package metrics

import (
	"testing"
	"time"
)

// The handler's own test guards this against allocating.
func BenchmarkAnswered(b *testing.B) {
	m := NewAsks()
	for b.Loop() {
		m.Answered(30 * time.Microsecond)
	}
}
