package pgwire

import (
	"bytes"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"straum/sqlengine"
	"straum/tables/expr"
	"straum/tables/pgvalue"
)

// tape is a connection whose client has already sent all that it will.
type tape struct {
	net.Conn
	sent          bytes.Reader
	received      bytes.Buffer
	reads, writes int
	deadlines     int
}

func (c *tape) Read(p []byte) (int, error) {
	c.reads++
	return c.sent.Read(p)
}

func (c *tape) Write(p []byte) (int, error) {
	c.writes++
	return c.received.Write(p)
}

func (c *tape) SetDeadline(time.Time) error {
	c.deadlines++
	return nil
}

func (c *tape) Close() error { return nil }

func encode(t testing.TB, messages ...pgproto3.FrontendMessage) (sent []byte) {
	for _, m := range messages {
		var err error
		sent, err = m.Encode(sent)
		must(t, err)
	}
	return sent
}

var hello = &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "u"}}

func addSeeds(f *testing.F) {
	f.Add(false, encode(f, &pgproto3.GSSEncRequest{}, &pgproto3.SSLRequest{}, &pgproto3.StartupMessage{
		ProtocolVersion: pgproto3.ProtocolVersion32, Parameters: map[string]string{"user": "u", "options": `-c timezone=-3 --jit=o\ff`, "_pq_.x": ""},
	}))
	f.Add(false, encode(f, &pgproto3.CancelRequest{ProcessID: 1, SecretKey: []byte("1234")}))
	for _, text := range []string{
		"; ", "SELECT * FROM trips; SELECT 'é', wrong", "BEGIN ISOLATION LEVEL SERIALIZABLE; SAVEPOINT a; SELECT 1; ROLLBACK TO a; RELEASE a; COMMIT AND CHAIN",
		"SET TIME ZONE INTERVAL '1:30' HOUR TO MINUTE; SET LOCAL statement_timeout = '5s'; SHOW ALL; RESET ALL; DISCARD ALL; DEALLOCATE a",
		"SELECT (parse_ident('a.b'))[1], quote_ident(relname), relname ~ '^t', oid::regtype FROM pg_class, string_to_array(current_setting('search_path'), ',') s",
	} {
		f.Add(true, encode(f, &pgproto3.Query{String: text}))
	}
	for kind := expr.Bool; kind < expr.Enum; kind++ {
		for _, array := range []bool{false, true} {
			t, v := expr.Type{Kind: kind, Array: array}, expr.NewInt(7)
			if array {
				v = expr.NewArray([]expr.Value{v, {}})
			}
			f.Add(true, encode(f, &pgproto3.Parse{Query: "SELECT $1", ParameterOIDs: []uint32{pgvalue.OID(t)}},
				&pgproto3.Bind{Parameters: [][]byte{pgvalue.Append(nil, &t, v)}, ParameterFormatCodes: []int16{1}, ResultFormatCodes: []int16{1}},
				&pgproto3.Execute{}, &pgproto3.Sync{}))
		}
	}
	f.Add(true, encode(f, &pgproto3.Parse{Name: "s", Query: "SELECT trips FROM trips WHERE bucket >= $1", ParameterOIDs: []uint32{1082}},
		&pgproto3.Describe{ObjectType: 'S', Name: "s"}, &pgproto3.Bind{DestinationPortal: "p", PreparedStatement: "s", Parameters: [][]byte{[]byte("2024-01-17")}},
		&pgproto3.Describe{ObjectType: 'P', Name: "p"}, &pgproto3.Execute{Portal: "p", MaxRows: 1}, &pgproto3.Flush{}, &pgproto3.Execute{Portal: "p"},
		&pgproto3.Close{ObjectType: 'P', Name: "p"}, &pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Sync{}, &pgproto3.FunctionCall{}, &pgproto3.Terminate{}))
}

// FuzzSession checks that whatever a client sends, nothing panics, the replies are
// well formed, and the connection gives back all that it held.
func FuzzSession(f *testing.F) {
	addSeeds(f)
	feed := newFeed(f)
	close(feed.release)
	engine := sqlengine.New(feed, sqlengine.Options{Timeout: 100 * time.Millisecond, MaxRows: 1000})
	greeting := encode(f, hello)
	f.Fuzz(func(t *testing.T, greeted bool, sent []byte) {
		if greeted {
			sent = bytes.Join([][]byte{greeting, sent}, nil)
		}
		var conn tape
		conn.sent.Reset(sent)
		server := newServer(Options{Log: failingLog(t)})
		server.register(t.Context(), &conn, engine).serve()
		if len(server.sessions) > 0 || server.admitted != 0 || server.unread.Load() != 0 {
			t.Errorf("%d connections and %d unread bytes are left", len(server.sessions), server.unread.Load())
		}
		replies := pgproto3.NewFrontend(bytes.NewReader(bytes.TrimLeft(conn.received.Bytes(), "N")), nil)
		for {
			if _, err := replies.Receive(); errors.Is(err, io.ErrUnexpectedEOF) {
				return
			} else if err != nil {
				t.Fatalf("%v in the replies %q", err, conn.received.Bytes())
			}
		}
	})
}
