package pgwire

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"straum/sqlengine"
	"straum/tables/problem"
)

func TestOnlyLoopbackIsServed(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := Listen(t.Context(), Options{Address: address}); err == nil || !strings.Contains(err.Error(), "not on loopback") {
			t.Errorf("%s gives %v", address, err)
		}
	}
}

func TestConnectionLimit(t *testing.T) {
	r := newRig(t, Options{MaxConnections: 2})
	first, second := r.connect(), r.connect()
	_, err := r.dial("")
	wantCode(t, err, problem.TooManyClients)
	must(t, second.CancelRequest(t.Context()))

	// The server has let go of a connection by the time that it closes it.
	first.Frontend().Send(&pgproto3.Terminate{})
	must(t, first.Frontend().Flush())
	_, err = io.ReadAll(first.Conn())
	must(t, err)
	converse(t, r.connect(), total, "1")
}

func TestStatementLimits(t *testing.T) {
	conn := newRig(t, Options{}).connect()
	for text, most := range map[string]int{total: mostStatements, total + strings.Repeat(" ", 1_000_000): 8} {
		for i := range most {
			_, err := conn.Prepare(t.Context(), fmt.Sprint(i), text, nil)
			must(t, err)
		}
		_, err := conn.Prepare(t.Context(), "more", text, nil)
		wantCode(t, err, problem.LimitExceeded)
		must(t, conn.Deallocate(t.Context(), "0"))
		_, err = conn.Prepare(t.Context(), "more", text, nil)
		must(t, err)
		converse(t, conn, "DEALLOCATE ALL", "")
	}
	converse(t, conn, "BEGIN;"+strings.Repeat("SAVEPOINT s;", mostSavepoints), "", "SAVEPOINT s", "54000")
}

// exchange sends messages and a Sync, and returns the SQLSTATE of any error.
func exchange(t *testing.T, conn *pgconn.PgConn, messages ...pgproto3.FrontendMessage) (code string) {
	t.Helper()
	for _, m := range append(messages, &pgproto3.Sync{}) {
		conn.Frontend().Send(m)
	}
	must(t, conn.Frontend().Flush())
	for {
		reply, err := conn.ReceiveMessage(t.Context())
		must(t, err)
		switch m := reply.(type) {
		case *pgproto3.ErrorResponse:
			code = m.Code
		case *pgproto3.ReadyForQuery:
			return code
		}
	}
}

// suspend leaves a portal with rows to fetch.
func suspend(t *testing.T, conn *pgconn.PgConn, portal string, rows int) (code string) {
	t.Helper()
	return exchange(t, conn, &pgproto3.Parse{Query: fmt.Sprintf("SELECT generate_series(1, %d)", rows)},
		&pgproto3.Bind{DestinationPortal: portal}, &pgproto3.Execute{Portal: portal, MaxRows: 1})
}

func TestPortalLimits(t *testing.T) {
	r := newRig(t, Options{MaxUnread: 100_000})
	first, second := r.connect(), r.connect()
	converse(t, first, "BEGIN", "")
	for i := range mostPortals + 1 {
		if code := suspend(t, first, fmt.Sprint(i), 10); (code == "54000") != (i == mostPortals) {
			t.Fatalf("portal %d gives %q", i, code)
		}
	}
	if code := suspend(t, second, "", 1000); code != "54000" {
		t.Errorf("beside the first connection's rows, more give %q", code)
	}
	converse(t, first, "ROLLBACK", "")
	if code := suspend(t, second, "", 1000); code != "" {
		t.Errorf("alone, they give %q", code)
	}
}

func TestPortalsHoldFewBytesOfParameters(t *testing.T) {
	conn := newRig(t, Options{}).connect()
	converse(t, conn, "BEGIN", "")
	long := [][]byte{[]byte(strings.Repeat("x", 1_000_000))}
	for i := range 9 {
		code := exchange(t, conn, &pgproto3.Parse{Query: "SELECT $1::text"}, &pgproto3.Bind{DestinationPortal: fmt.Sprint(i), Parameters: long})
		if (code == "54000") != (i == 8) {
			t.Fatalf("portal %d gives %q", i, code)
		}
	}
}

func TestACommandCountsForItsParseTree(t *testing.T) {
	conn := newRig(t, Options{}).connect()
	text := "INSERT INTO rides VALUES (1" + strings.Repeat(",1", 1000) + ")"
	var err error
	for i := 0; i < 100 && err == nil; i++ {
		_, err = conn.Prepare(t.Context(), fmt.Sprint(i), text, nil)
	}
	wantCode(t, err, problem.LimitExceeded)
}

func TestRepliesWithNoRowsAreNotAllGathered(t *testing.T) {
	conn := new(tape)
	conn.sent.Reset(encode(t, hello, &pgproto3.Query{String: strings.Repeat("SELECT * FROM trips LIMIT 0;", 4000)}))
	newServer(Options{Log: failingLog(t)}).register(t.Context(), conn, sqlengine.New(newFeed(t), sqlengine.Options{})).serve()
	if buffers := conn.received.Len() / fullBuffer; buffers < 4 || conn.writes < buffers {
		t.Errorf("%d bytes went in %d writes", conn.received.Len(), conn.writes)
	}
}

func TestNoClientHoldsAnythingForLong(t *testing.T) {
	r := newRig(t, Options{MaxHold: 3 * time.Second})
	committed, idle, pinned, suspended, deaf := r.connect(), r.connect(), r.connect(), r.connect(), r.connect()
	// A long row is written before the commit, which starts the clock.
	converse(t, committed, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT '"+strings.Repeat("x", fullBuffer)+"';"+total+"; COMMIT", "1")
	converse(t, idle, "BEGIN;"+total, "1")
	converse(t, pinned, "BEGIN ISOLATION LEVEL REPEATABLE READ;"+total, "1")
	converse(t, suspended, "BEGIN", "")
	suspend(t, suspended, "rows", 10)
	deaf.Frontend().Send(&pgproto3.Query{String: "SELECT '" + strings.Repeat("x", 100_000) + "' FROM generate_series(1, 1000)"})
	must(t, deaf.Frontend().Flush())

	wantCode(t, farewell(pinned), problem.IdleTransaction)
	wantCode(t, farewell(suspended), problem.IdleTransaction)
	for open := 3; open > 2; time.Sleep(10 * time.Millisecond) {
		open = 0
		r.each(func(*session) { open++ })
	}
	converse(t, committed, total, "1")
	converse(t, idle, total, "1")
}

func TestMalformedMessagesEndOnlyTheirConnection(t *testing.T) {
	r := newRig(t, Options{})
	bystander := r.connect()
	for bytes, code := range map[string]problem.Code{
		"?\x00\x00\x00\x04": problem.Protocol, "Q\x00\x00\x00\x00": problem.Protocol, "B\x00\x00\x00\x05x": problem.Protocol,
		"P\x00\x00\x00\x05x": problem.Protocol, "p\x00\x00\x00\x05\x00": problem.Protocol, "Q\x7f\xff\xff\xff": problem.LimitExceeded,
	} {
		conn := r.connect()
		_, err := io.WriteString(conn.Conn(), bytes)
		must(t, err)
		wantCode(t, farewell(conn), code)
		converse(t, bystander, total, "1")
	}
}

func TestStopFinishesTheAsksInFlight(t *testing.T) {
	for _, patient := range []bool{true, false} {
		r := newRig(t, Options{})
		idle, busy := r.connect(), r.connect()
		answered := make(chan string)
		go func() { answered <- say(busy, "SET straum.fresh = on;"+total) }()
		<-r.waiting
		r.stop()
		wantCode(t, farewell(idle), problem.Shutdown)
		if patient {
			r.release <- struct{}{}
		} else {
			r.stopWaiting()
		}
		if got, err := <-answered, r.ended(); (got == "1") != patient || (err == nil) != patient {
			t.Errorf("with patience %t, the ask gives %q and Serve %v", patient, got, err)
		}
	}
}
