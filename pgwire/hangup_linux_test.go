package pgwire

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"straum/tables/problem"
)

// failureCounter passes on the errors of statements.
type failureCounter chan error

func (failureCounter) Answered(time.Duration) {}

func (c failureCounter) Failed(err error) { c <- err }

func TestAnAskEndsOnlyWithItsOwnClient(t *testing.T) {
	failed := make(failureCounter, 3)
	r := newRig(t, Options{Counter: failed})
	const waits = "SET straum.fresh = on;" + total
	loyal, answered := r.connect(), make(chan string)
	go func() { answered <- say(loyal, waits) }()
	<-r.waiting

	for _, lastWords := range [][]byte{nil, encode(t, &pgproto3.Terminate{})} {
		conn := r.connect().Conn()
		_, err := conn.Write(encode(t, &pgproto3.Query{String: waits}))
		must(t, err)
		<-r.waiting
		_, err = conn.Write(lastWords)
		must(t, err)
		must(t, conn.Close())
		if got := problem.All(<-failed)[0]; got.Message != "the ask was cancelled" {
			t.Fatalf("a deserted ask ends with %v", got)
		}
	}
	close(r.release)
	if got := <-answered; got != "1" {
		t.Errorf("the ask of a client that stayed gives %s", got)
	}
}
