package wire

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"straum/e2e/pgtest"
	"straum/ingest/localpg"
)

type messages = []pgproto3.FrontendMessage

func queries(texts ...string) (all messages) {
	for _, text := range texts {
		all = append(all, &pgproto3.Query{String: text})
	}
	return all
}

func parse(name, text string, oids ...uint32) *pgproto3.Parse {
	return &pgproto3.Parse{Name: name, Query: text, ParameterOIDs: oids}
}

func bind(portal, statement string, values ...string) *pgproto3.Bind {
	m := &pgproto3.Bind{DestinationPortal: portal, PreparedStatement: statement}
	for _, value := range values {
		m.Parameters = append(m.Parameters, []byte(value))
	}
	return m
}

func execute(portal string, rows uint32) *pgproto3.Execute {
	return &pgproto3.Execute{Portal: portal, MaxRows: rows}
}

func describe(kind byte, name string) *pgproto3.Describe {
	return &pgproto3.Describe{ObjectType: kind, Name: name}
}

var sync = &pgproto3.Sync{}

// extended describes and runs a statement once.
func extended(text string, oids []uint32, values ...string) messages {
	return messages{parse("", text, oids...), describe('S', ""), bind("", "", values...), describe('P', ""), execute("", 0), sync}
}

const (
	five      = "SELECT n FROM generate_series(1, 5) n"
	sinceThen = "SELECT sum(trips) FROM hours WHERE bucket >= $1"
)

var conversations = map[string]messages{
	"empty queries": slices.Concat(queries("", ";", "-- ping", " ; ;"), extended("", nil), extended("/* */", nil)),
	"several statements": queries("SELECT 1; SELECT 'a;b' AS text;; VALUES (2.50)", "SELECT 1; SELECT 1 / (n - 1) FROM (VALUES (1)) v(n); SELECT 3",
		"SELECT 1; SELEC 2", "(SELECT NULL WHERE false);", "/* why */ SELECT 1"),
	"positions count characters": slices.Concat(queries("SELECT 'åäö', wrong FROM hours", "SELECT 'å'; SELECT 'ö' FROM wrong", "SELECT 'å' + FROM"),
		extended("  SELECT 'å', wrong", nil)),
	"named statements": {
		parse("a", sinceThen), parse("a", five), sync, describe('S', "a"), bind("", "a", "2024-03-01"), execute("", 0), sync,
		&pgproto3.Close{ObjectType: 'S', Name: "a"}, &pgproto3.Close{ObjectType: 'P', Name: "none"}, bind("", "a"), sync,
		parse("a", five), sync, queries("DEALLOCATE a")[0], queries("DEALLOCATE a")[0], describe('S', "a"), sync,
		parse("", five), sync, queries("SELECT 1")[0], bind("", ""), sync, parse("", "SELECT 1; SELECT 2"), sync,
	},
	"row limits": {
		parse("s", five), bind("a", "s"), bind("b", "s"), execute("a", 2), execute("b", 5), execute("a", 2), &pgproto3.Flush{},
		execute("a", 2), execute("b", 1), execute("a", 0), sync, execute("a", 1), sync, bind("a", "s"), bind("a", "s"), sync,
	},
	"portals last as long as a transaction": {
		queries("BEGIN")[0], parse("s", five), bind("a", "s"), execute("a", 2), sync, execute("a", 2), sync,
		parse("", "COMMIT"), bind("", ""), execute("", 0), execute("a", 2), sync,
	},
	"an error skips to the Sync": slices.Concat(
		messages{parse("", five), bind("", ""), execute("", 0), parse("", "SELECT wrong"), bind("", ""), execute("", 0), sync},
		messages{parse("", sinceThen), bind("", ""), execute("", 0), sync},
		messages{&pgproto3.Bind{Parameters: [][]byte{{1}}, ParameterFormatCodes: []int16{1, 1}}, sync, describe('X', ""), sync}, extended(five, nil)),
	"parameters take the type of what they meet": slices.Concat(
		extended("SELECT sum(trips) FROM hours WHERE bucket >= $1 AND bucket < $2 AND borough = ANY($3) LIMIT $4", nil, "2024-01-17 05:00Z", "infinity", "{Bronx,Queens}", "1"),
		extended("SELECT $1, $2 + 1, $3 * 2.5, $4::date", nil, "a", " 7", "1e2", "2024-01-17"),
		extended("SELECT sum(things) FROM things WHERE flag = $1 AND token = $2", []uint32{pgtype.UnknownOID}, "yes", "A0EEBC999C0B4EF8BB6D6BB9BD380A11")),
	"declared types": slices.Concat(
		extended("SELECT $1 + $2, $3 / 2, $4", []uint32{pgtype.Int2OID, pgtype.Int8OID, pgtype.Float8OID, pgtype.DateOID}, "1", "2", "3", "2024-01-17"),
		extended("SELECT $1 + $2, $3 / 2, $4", []uint32{pgtype.Int4OID, pgtype.NumericOID, pgtype.Int4OID, 0}, "1", "2", "3", "2024-01-17"),
		extended("SELECT sum(things) FROM things WHERE small = $1 OR id = $2", []uint32{pgtype.Int8OID, pgtype.NumericOID}, "5000000000", "2.0"),
		extended("SELECT sum(things) FROM things WHERE id = $1", []uint32{pgtype.TextOID}, "1")),
	"bounds in the session's zone": slices.Concat(queries("SET TIME ZONE 'America/New_York'"), extended(sinceThen, nil, "2024-06-02"),
		extended(sinceThen, []uint32{pgtype.DateOID}, "2024-06-02 23:00"), extended(sinceThen, []uint32{pgtype.TimestampOID}, "2024-06-02 00:00+09")),
	"transactions": queries("COMMIT", "ROLLBACK", "BEGIN", "START TRANSACTION", "SELECT wrong", "SELECT 1", "SHOW TimeZone", "", "COMMIT",
		"BEGIN READ ONLY; SELECT 1", "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "END", "COMMIT AND CHAIN", "SAVEPOINT a",
		"BEGIN ISOLATION LEVEL SERIALIZABLE", "SHOW transaction_isolation", "ROLLBACK AND CHAIN", "SHOW TRANSACTION ISOLATION LEVEL", "DISCARD ALL", "ABORT",
		"SHOW transaction_isolation", "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ", "SHOW transaction_isolation"),
	"a failed transaction": slices.Concat(messages{parse("s", five), sync}, queries("BEGIN", "SELECT wrong"),
		extended(five, nil), messages{bind("", "s"), sync}, extended("ROLLBACK", nil), extended("SHOW timezone", nil)),
	"savepoints": queries("BEGIN", "SAVEPOINT a", "SET application_name = one", "SAVEPOINT b", "SET application_name = two", "SELECT wrong", "RELEASE b",
		"ROLLBACK TO b", "SHOW application_name", "ROLLBACK TO a", "RELEASE b", "ROLLBACK TO a", "RELEASE a", "COMMIT", "SHOW application_name"),
	"settings follow transactions": queries("BEGIN; SET application_name = a", "ROLLBACK", "BEGIN; SET application_name = b; SET LOCAL application_name = c",
		"SHOW application_name", "COMMIT", "SET application_name = d; SELECT wrong", "SET LOCAL application_name = e", "SHOW application_name",
		"SET LOCAL application_name = f; SELECT current_setting('application_name')", "SET application_name TO DEFAULT", "RESET ALL", "DISCARD ALL", "DISCARD PLANS"),
	"settings": queries("SET extra_float_digits = 3; SET DateStyle = ISO; SET client_encoding = 'utf-8'; SHOW datestyle; SHOW client_encoding",
		`SET search_path = "$user", sales, "A b", public; SHOW search_path`, "SET statement_timeout = 60000; SHOW statement_timeout",
		"SET statement_timeout = '1.5s'; SHOW statement_timeout", "SET client_min_messages = ERROR", "COMMIT", "SHOW wrong", "SET wrong = 1",
		"SET server_version = 1", "SHOW standard_conforming_strings", "SELECT current_schema()::text, current_schema::text"),
	"time zones": queries("SET SESSION TIMEZONE TO 'europe/oslo'; SELECT max(bucket) FROM hours", "SET TIME ZONE -7; SELECT max(bucket) FROM hours",
		"SET TIME ZONE 5.5; SELECT max(bucket) FROM hours", "SET TIME ZONE INTERVAL '-03:30' HOUR TO MINUTE; SELECT max(bucket) FROM hours",
		"SET TIME ZONE 'GMT-01:00'; SELECT max(bucket) FROM hours", "SET TIME ZONE '+02:00'; SELECT max(bucket) FROM hours",
		"SET TIME ZONE '+005'; SHOW timezone", "SET TIME ZONE '.5'; SHOW timezone", "SET TIME ZONE '+100'; SELECT max(bucket) FROM hours", "SET TIME ZONE '0200'",
		"SET TIME ZONE INTERVAL '-05:30' HOUR; SHOW timezone", "SET TIME ZONE INTERVAL '05:30:20' HOUR TO MINUTE; SHOW timezone",
		"SET TIME ZONE 'CET'; SELECT max(instant) FROM things", "SET TIME ZONE 'Mars'", "SET TIME ZONE LOCAL"),
}

func TestRepliesAreThoseOfPostgreSQL(t *testing.T) {
	pgtest.EachVersion(t, func(t *testing.T, server *localpg.Server) {
		p := newPair(t, server)
		for name, sent := range conversations {
			p.sameReplies(name, sent)
		}
	})
}

func (p *pair) sameReplies(name string, sent messages) {
	p.t.Helper()
	got, want := transcript(p.t, p.straum.WireURL, sent), transcript(p.t, p.AdminDSN, sent)
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			around := func(lines []string) string { return strings.Join(lines[max(i-3, 0):min(i+3, len(lines))], "\n") }
			p.t.Errorf("%s: at reply %d, Straum says\n%s\nand PostgreSQL\n%s", name, i+1, around(got), around(want))
			return
		}
	}
}

// transcript sends all the messages at once, and returns a line for each reply.
func transcript(t *testing.T, dsn string, sent messages) (lines []string) {
	conn := pgtest.Connect(t, dsn).PgConn()
	defer conn.Close(t.Context())
	must(t, conn.Conn().SetDeadline(time.Now().Add(time.Minute)))
	turns := 0
	for _, m := range sent {
		conn.Frontend().Send(m)
		if _, isQuery := m.(*pgproto3.Query); isQuery || m == sync {
			turns++
		}
	}
	must(t, conn.Frontend().Flush())
	for turns > 0 {
		reply, err := conn.Frontend().Receive()
		must(t, err)
		if _, ready := reply.(*pgproto3.ReadyForQuery); ready {
			turns--
		}
		if status, ok := reply.(*pgproto3.ParameterStatus); !ok || status.Name != "search_path" { // reported since version 18
			lines = append(lines, summarise(reply))
		}
	}
	return lines
}

// summarise leaves out the wording of messages, and where a column comes from.
func summarise(reply pgproto3.BackendMessage) string {
	switch m := reply.(type) {
	case *pgproto3.ErrorResponse:
		if m.Code == "42883" { // PostgreSQL points at an operator, and Straum at its expression.
			m.Position = 0
		}
		return fmt.Sprintf("%s %s at %d", m.Severity, m.Code, m.Position)
	case *pgproto3.NoticeResponse:
		return m.Severity + " " + m.Code
	case *pgproto3.RowDescription:
		line := "columns"
		for _, f := range m.Fields {
			line += fmt.Sprintf(" (%s: type %d, size %d, modifier %d, format %d)", f.Name, f.DataTypeOID, f.DataTypeSize, f.TypeModifier, f.Format)
		}
		return line
	case *pgproto3.DataRow:
		line := "row"
		for _, value := range m.Values {
			if line += fmt.Sprintf(" %q", value); value == nil {
				line += "(null)"
			}
		}
		return line
	case *pgproto3.CommandComplete:
		return string(m.CommandTag)
	}
	return fmt.Sprintf("%T%+v", reply, reply)
}

// samples are values of each type, by its OID.
var samples = map[uint32][]string{
	pgtype.BoolOID: {"t", "f"}, pgtype.Int2OID: {"-32768"}, pgtype.Int4OID: {"2147483647"}, pgtype.Int8OID: {"-9223372036854775808"},
	pgtype.NumericOID: {"0", "0.000", "-12345.67890", "1e40", "1e-40", "10000", "NaN"}, pgtype.Float4OID: {"1.1", "-Infinity"}, pgtype.Float8OID: {"-0", "1e-300"},
	pgtype.TextOID: {"", `a "b", {ø}\`}, pgtype.VarcharOID: {"NULL"}, pgtype.BPCharOID: {"a  "}, pgtype.DateOID: {"2024-02-29", "0044-03-15 BC", "infinity", "-infinity"},
	pgtype.TimestampOID: {"1969-12-31 23:59:59.999999", "infinity"}, pgtype.TimestamptzOID: {"2024-10-27 01:30Z", "2024-10-27 00:30Z", "0001-01-01 00:00Z BC", "-infinity"},
	pgtype.IntervalOID: {"0", "-1 year 2 days -03:00:00.5", "1000000 hours"}, pgtype.UUIDOID: {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
	pgtype.JSONOID: {`{"b": 1,  "a": [null]}`}, pgtype.JSONBOID: {`{"b": 1.50,  "a": [null]}`},
}

// Each value, and an array of it, goes in and comes out in both formats.
func TestEveryTypeInBothFormats(t *testing.T) {
	p := newPair(t, pgtest.Shared(t))
	conn := p.Conn.PgConn()
	binary := []int16{pgproto3.BinaryFormat}
	for oid, texts := range samples {
		sent := queries("SET TIME ZONE 'America/New_York'")
		for _, text := range texts {
			for _, shape := range []string{"SELECT $1", "SELECT ARRAY[$1, NULL]"} {
				encoded := conn.ExecParams(t.Context(), shape, [][]byte{[]byte(text)}, []uint32{oid}, nil, binary).Read()
				must(t, encoded.Err)
				sent = append(sent, parse("", shape, oid), &pgproto3.Bind{Parameters: [][]byte{[]byte(text)}, ResultFormatCodes: binary}, describe('P', ""), execute("", 0),
					parse("", "SELECT $1", encoded.FieldDescriptions[0].DataTypeOID), &pgproto3.Bind{Parameters: encoded.Rows[0], ParameterFormatCodes: binary}, execute("", 0),
					&pgproto3.Bind{Parameters: [][]byte{nil}}, execute("", 0), sync)
			}
		}
		p.sameReplies(fmt.Sprint("type ", oid), sent)
	}
	const keys = "SELECT id, flag, small, big, price, amount, single, double, name, code, padded, day, wall, instant, token, mood::text, things FROM things, (SELECT) one ORDER BY id"
	p.sameReplies("keys", append(extended(keys, nil), &pgproto3.Bind{ResultFormatCodes: binary}, execute("", 0), sync))
}

func TestAskRulesHoldOverTheWire(t *testing.T) {
	p := newPair(t, pgtest.Shared(t))
	conn := p.wire.PgConn()
	want := conn.ExecParams(t.Context(), sinceThen, [][]byte{[]byte("2024-01-17T05:00:00Z")}, nil, nil, nil).Read()
	must(t, want.Err)
	for _, oid := range []uint32{0, pgtype.Int8OID} {
		if got := conn.ExecParams(t.Context(), sinceThen, [][]byte{[]byte("1705467600")}, []uint32{oid}, nil, nil).Read(); fmt.Sprint(got.Rows) != fmt.Sprint(want.Rows) {
			t.Errorf("Unix seconds of type %d give %s, %v", oid, got.Rows, got.Err)
		}
	}
	for _, c := range []struct {
		query, value string
		oid          uint32
		binary       bool
		want         string
	}{
		{sinceThen, "2024-01-17 05:10Z", 0, false, "22023 at 46: use 2024-01-17T05:00:00Z or 2024-01-17T06:00:00Z"},
		{sinceThen, "2024-01-17 05:10", pgtype.TimestampOID, false, "22023 at 46: use 2024-01-17T05:00:00Z or"},
		{sinceThen, "\x7f\xff\xff\xff\xff\xff\xff\xfe", 0, true, "out of range"},
		{sinceThen, "\x01", 0, true, "22P03"},
		{sinceThen, "12:00", pgtype.TimeOID, false, "0A000"},
		{"SELECT things FROM things WHERE id = $1", "card", 0, false, `id is an integer, so it can't be the text "card"`},
		{"SELECT things FROM things WHERE name = $1", "a\x00", 0, true, "UTF-8 with no NUL"},
		{"SELECT things FROM things WHERE mood = $1", "gladd", pgtype.VarcharOID, false, `did you mean "glad"?`},
		{"SELECT things FROM things", "1", pgtype.Int4OID, false, "$1 is never used"},
		{"SELECT tripps, fair FROM hours WHERE borough = $1", "", 0, false, "42703 at 8: did you mean trips?: hours has no key or measure tripps: hours has no key or measure fair"},
	} {
		format := map[bool]int16{true: pgproto3.BinaryFormat}[c.binary]
		e := failureOf(t, conn.ExecParams(t.Context(), c.query, [][]byte{[]byte(c.value)}, []uint32{c.oid}, []int16{format}, nil).Read().Err)
		if got := fmt.Sprintf("%s at %d: %s: %s: %s", e.Code, e.Position, e.Hint, e.Message, e.Detail); !strings.Contains(got, c.want) {
			t.Errorf("%s with %q gives %s, want %s", c.query, c.value, got, c.want)
		}
	}
}
