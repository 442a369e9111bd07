package files

import (
	"context"
	"sync"

	"straum/tables/source"
)

// batchesAhead is how far a part may get before its turn.
const batchesAhead = 8

// readPart reads one of some numbered parts.
type readPart func(ctx context.Context, number int, emit source.Emit) error

// outcome is what a part has given. err is set when batches is closed.
type outcome struct {
	batches chan source.Batch
	err     error
}

// inOrder reads parts side by side, and gives their batches to emit in the order of
// the parts. So an answer, a sum of floats too, does not depend on which was faster.
func inOrder(ctx context.Context, parts, workers int, read readPart, emit source.Emit) error {
	if workers == 1 || parts == 1 {
		for number := range parts {
			if err := read(ctx, number, emit); err != nil {
				return err
			}
		}
		return nil
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	// One part more than there are workers keeps them busy while emit works.
	var started []*outcome
	for next := 0; next < parts || len(started) > 0; started = started[1:] {
		for ; next < parts && len(started) <= workers; next++ {
			o, number := &outcome{batches: make(chan source.Batch, batchesAhead)}, next
			started = append(started, o)
			running.Go(func() { o.produce(ctx, number, read) })
		}
		for batch := range started[0].batches {
			if err := emit(batch); err != nil {
				return err
			}
		}
		if started[0].err != nil {
			return started[0].err
		}
	}
	return nil
}

func (o *outcome) produce(ctx context.Context, number int, read readPart) {
	defer close(o.batches)
	send := func(b source.Batch) error {
		select {
		case o.batches <- b:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	o.err = source.Survive(func() error { return read(ctx, number, send) })
}
