package limits

import (
	"runtime"
	"testing"
	"time"
)

func TestSizeFromText(t *testing.T) {
	for text, want := range map[string]Size{"0": 0, "512": 512, "3Ki": 3072, "4Gi": 4 << 30, "2Ti": 2 << 40} {
		var got Size
		if err := got.UnmarshalText([]byte(text)); err != nil || got != want {
			t.Errorf("%q is %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "Gi", "-1", "+1", "1G", "1.5Gi", "1 Gi", "1KiMi", "8388608Ti"} {
		if err := new(Size).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestBackoffDoublesUpToAMinute(t *testing.T) {
	var b Backoff
	for _, want := range []float64{1, 2, 4, 8, 16, 32, 60, 60} {
		if got := b.Next(); got.Seconds() != want {
			t.Fatalf("waits %s, want %.0f s", got, want)
		}
	}
}

func TestShareAllowsABurstAndThenItsFraction(t *testing.T) {
	share := Share{Fraction: 0.05, Burst: 100 * time.Millisecond}
	start := time.Unix(1e9, 0)
	now, worked := start, time.Duration(0)
	for now.Sub(start) < 100*time.Second {
		if share.Next().After(now) {
			if worked < share.Burst {
				t.Fatalf("had to wait after %s of work", worked)
			}
			now = share.Next()
		}
		now, worked = now.Add(time.Millisecond), worked+time.Millisecond
		share.Charge(now, time.Millisecond)
	}
	if worked < 5*time.Second || worked > 5200*time.Millisecond {
		t.Fatalf("worked %s in 100 s", worked)
	}
}

func TestHeadroomOfTheHeap(t *testing.T) {
	for live, want := range map[Size]int{0: 500, 10 * MiB: 200, 40 * MiB: 50, GiB: 20} {
		if got := gcPercent(live, -MiB); got != want {
			t.Errorf("at %s the heap may grow by %d%%, want %d%%", live, got, want)
		}
	}
	if got := gcPercent(GiB, GiB/2); got != 50 {
		t.Errorf("a heap that has just doubled may grow by %d%%, want 50%%", got)
	}
}

func TestHeapOverCountsOnlyWhatIsLive(t *testing.T) {
	held := make([]byte, 64*MiB)
	runtime.GC()
	if over := HeapOver(32 * MiB); over < 64*MiB {
		t.Errorf("with 64 MiB held, the heap is %s", over)
	}
	runtime.KeepAlive(held)
	if over := HeapOver(32 * MiB); over != 0 {
		t.Errorf("with that let go, the heap is %s", over)
	}
}
