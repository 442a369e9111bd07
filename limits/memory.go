package limits

import (
	"context"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// MaxMemory returns given, or if that is 0, 80% of the cgroup's limit or else of
// the machine's memory. Where neither can be read, there is no limit.
func MaxMemory(given int64) int64 {
	if given > 0 {
		return given
	}
	limit, err := memlimit.ApplyRatio(memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem), 0.8)()
	if err != nil {
		return math.MaxInt64
	}
	return int64(limit)
}

// GovernHeap sets the garbage collector's policy for the process and returns;
// the policy is kept up until ctx ends. A maxMemory of 0 is the default.
//
// Go lets a heap double between collections. Cubes hold next to no pointers, so
// a collection is cheap however large they are, and a fifth is room enough.
func GovernHeap(ctx context.Context, maxMemory int64) {
	debug.SetMemoryLimit(MaxMemory(maxMemory))
	go func() {
		var lastSecond [10]Size // the live heap at each tick
		for n, percent, tick := 0, 0, time.Tick(time.Second/time.Duration(len(lastSecond))); ; n = (n + 1) % len(lastSecond) {
			live := liveHeap()
			// Setting the percentage stops the world, so small differences are let be.
			if want := gcPercent(live, live-lastSecond[n]); want < percent*9/10 || want > percent*11/10 {
				percent = want
				debug.SetGCPercent(percent)
			}
			lastSecond[n] = live
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
		}
	}()
}

// HeapOver returns the size of the live heap if that is over a limit, and else 0.
func HeapOver(limit Size) Size {
	if liveHeap() > limit {
		runtime.GC() // The last collection may have counted what has since been let go.
	}
	if live := liveHeap(); live > limit {
		return live
	}
	return 0
}

// liveHeap is what the last collection found.
func liveHeap() Size {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return Size(live[0].Value.Uint64())
}

// gcPercent gives a small heap enough headroom that asks do not keep the collector
// running. One that has just grown may grow as much again, as collecting would free little.
func gcPercent(live, growth Size) int {
	const headroom, least, most = 20 * MiB, 20, 500
	return int(min(max(100*max(headroom, growth)/max(live, 1), least), most))
}
