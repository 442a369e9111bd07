package main

import (
	"os"
	"syscall"
	"testing"
)

func TestEachSignalEndsOneContext(t *testing.T) {
	stop := watchSignals(t.Context())
	defer stop.release()
	send := func(signal syscall.Signal) {
		if err := syscall.Kill(os.Getpid(), signal); err != nil {
			t.Fatal(err)
		}
	}
	send(syscall.SIGTERM)
	<-stop.first.Done()
	if stop.second.Err() != nil {
		t.Error("the first signal ended the wait too")
	}
	send(syscall.SIGINT)
	<-stop.second.Done()
}
