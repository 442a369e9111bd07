package pgwire

import (
	"bytes"
	"log/slog"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"straum/sqlengine"
	"straum/tables/expr"
	"straum/tables/pgvalue"
)

// newRoundTrip prepares an ask, and returns what runs it once as pgx does, with binary bounds.
func newRoundTrip(t testing.TB) (conn *tape, roundTrip, askAlone func()) {
	conn = new(tape)
	engine := sqlengine.New(newFeed(t), sqlengine.Options{})
	s := newServer(Options{Log: slog.Default()}).register(t.Context(), conn, engine)
	const query = "SELECT trips FROM trips WHERE bucket >= $1 AND bucket < $2"
	conn.sent.Reset(encode(t, hello))
	must(t, s.start())
	must(t, s.parse(&pgproto3.Parse{Name: "total", Query: query}))

	bind := &pgproto3.Bind{PreparedStatement: "total", ParameterFormatCodes: []int16{1, 1}, ResultFormatCodes: []int16{1}}
	ask := sqlengine.Ask{Query: query}
	for year := range 2 {
		t, v := expr.Type{Kind: expr.TimestampTZ}, expr.NewTime(time.Date(2024+year, 1, 1, 0, 0, 0, 0, time.UTC))
		bind.Parameters = append(bind.Parameters, pgvalue.Append(nil, &t, v))
		ask.Parameters = append(ask.Parameters, sqlengine.Parameter{Form: expr.LiteralArgument, Text: string(t.AppendText(nil, v, nil))})
	}
	messages := []pgproto3.FrontendMessage{bind, &pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{}, &pgproto3.Sync{}}
	sent, tag := encode(t, messages...), []byte("SELECT 1")
	roundTrip = func() {
		conn.sent.Reset(sent)
		conn.received.Reset()
		for range messages {
			m, err := s.in.Receive()
			if err != nil || s.handle(m) != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Contains(conn.received.Bytes(), tag) {
			t.Fatalf("the reply is %q", conn.received.Bytes())
		}
	}
	return conn, roundTrip, func() {
		if _, err := engine.Ask(s.asking, ask); err != nil {
			t.Fatal(err)
		}
	}
}

func TestARoundTripIsOneReadAndOneWrite(t *testing.T) {
	conn, roundTrip, askAlone := newRoundTrip(t)
	conn.reads, conn.writes, conn.deadlines = 0, 0, 0
	if roundTrip(); conn.reads != 1 || conn.writes != 1 || conn.deadlines != 0 {
		t.Errorf("%d reads, %d writes and %d deadlines", conn.reads, conn.writes, conn.deadlines)
	}
	// One holds the parameters, and pgproto3 makes the rest.
	const most = 7
	if own := testing.AllocsPerRun(100, roundTrip) - testing.AllocsPerRun(100, askAlone); own > most {
		t.Errorf("%.0f allocations beside the engine's, and there may be %d", own, most)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	_, roundTrip, _ := newRoundTrip(b)
	b.ReportAllocs()
	for b.Loop() {
		roundTrip()
	}
}
