package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// signals are the requests to stop. At the first a command finishes what it has
// begun; at the second it stops waiting for that, and only cleans up.
type signals struct {
	first, second context.Context
	release       func()
}

// watchSignals watches for SIGINT, SIGTERM and any others given, until release
// is called. The end of ctx counts as a first signal.
func watchSignals(ctx context.Context, others ...os.Signal) signals {
	first, endFirst := context.WithCancel(ctx)
	second, endSecond := context.WithCancel(context.WithoutCancel(ctx))
	received := make(chan os.Signal, 2)
	signal.Notify(received, append(others, syscall.SIGINT, syscall.SIGTERM)...)
	go func() {
		for _, end := range []context.CancelFunc{endFirst, endSecond} {
			<-received
			end()
		}
	}()
	return signals{first: first, second: second, release: func() {
		signal.Stop(received)
		close(received)
	}}
}
