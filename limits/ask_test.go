package limits

import (
	"context"
	"strings"
	"testing"
	"time"

	"straum/tables/problem"
)

// heavy returns the Meter of an ask that has already run for a turn.
func heavy(ctx context.Context, g *Gate, timeout time.Duration) *Meter {
	m := g.Meter(ctx, time.Now(), timeout)
	m.turnEnds = time.Now()
	return &m
}

func wantProblem(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

func TestOnlyHeavyAsksWaitAtTheGate(t *testing.T) {
	g := &Gate{turns: make(chan struct{}, 1)}
	first := heavy(t.Context(), g, time.Hour)
	if err := first.Poll(); err != nil {
		t.Fatal(err)
	}
	light := g.Meter(t.Context(), time.Now().Add(-time.Minute), time.Hour)
	if err := light.Poll(); err != nil || light.inGate {
		t.Errorf("a light ask entered the gate, or failed: %v", err)
	}
	wantProblem(t, heavy(t.Context(), g, 4*turn).Poll(), "timeout of 20ms")

	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(turn, cancel)
	wantProblem(t, heavy(ctx, g, time.Hour).Poll(), "cancelled")

	// An ask that never ends still lets the next one have its turn.
	entered := make(chan error)
	go func() {
		second := heavy(t.Context(), g, time.Hour)
		defer second.Close()
		entered <- second.Poll()
	}()
	go func() {
		defer first.Close()
		for first.Poll() == nil {
			time.Sleep(turn)
		}
	}()
	if err := <-entered; err != nil {
		t.Error(err)
	}
}

func TestAsksShareTheirMemory(t *testing.T) {
	meters := make([]Meter, 3)
	g := &Gate{turns: make(chan struct{}, len(meters))}
	for i := range meters {
		meters[i] = g.Meter(t.Context(), time.Now(), time.Hour)
	}
	for i := range 2 {
		if err := meters[i].Hold(AskMemory); err != nil {
			t.Fatal(err)
		}
	}
	wantProblem(t, meters[0].Hold(1), "needs more than its 512.0 MiB")
	if err := meters[2].Hold(lightMemory); err != nil {
		t.Errorf("a light ask failed: %v", err)
	}
	wantProblem(t, meters[2].Hold(1), "the asks in flight hold all")
	for i := range meters {
		meters[i].Close()
	}
	if held := g.held.Load(); held != 0 {
		t.Errorf("%d bytes are still held", held)
	}
}

func TestAsksKeepToWhatTheViewsLeave(t *testing.T) {
	gate := NewGate()
	gate.Spare = func() int64 { return int64(100 * MiB) }
	hold := func(size Size) error {
		m := gate.Meter(t.Context(), time.Now(), time.Minute)
		t.Cleanup(m.Close)
		return m.Hold(int(size))
	}
	if err := hold(40 * MiB); err != nil {
		t.Fatal(err)
	}
	for size, want := range map[Size]problem.Code{20 * MiB: problem.NotReady, 60 * MiB: problem.LimitExceeded} {
		if err := hold(size); err == nil || problem.All(err)[0].Code != want {
			t.Errorf("%s more gives %v", size, err)
		}
	}
}
