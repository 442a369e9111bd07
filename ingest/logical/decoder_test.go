package logical

import (
	"bytes"
	"context"
	"encoding/binary"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"straum/e2e/pgtest"
	"straum/ingest/catalog"
	"straum/ingest/change"
	"straum/tables"
	"straum/tables/expr"
	"straum/tables/pgvalue"
	"straum/tables/spec"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// record returns the messages of one transaction on a real server: its Begin, a
// Type, a Relation, then inserts, updates, a delete, a truncate and its Commit.
func record(t testing.TB) (messages [][]byte, c *catalog.Catalog) {
	conn := pgtest.Connect(t, pgtest.Database(t))
	pgtest.Exec(t, conn, `CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE t (id int, body text, kind mood, fare numeric(10, 2), acl aclitem);
		ALTER TABLE t REPLICA IDENTITY FULL, ALTER body SET STORAGE EXTERNAL; CREATE PUBLICATION p FOR TABLE t`)
	s, err := spec.Parse("spec.sql", []byte(`CREATE VIEW v AS SELECT kind, body, sum(fare) AS fare FROM t GROUP BY 1, 2`))
	if err != nil {
		t.Fatal(err)
	}
	err = catalog.InSnapshot(t.Context(), conn, func(tx pgx.Tx) error {
		if c, err = catalog.Read(t.Context(), tx, s.Tables(), "p"); err != nil {
			return err
		}
		return c.Bind(s)
	})
	if err != nil {
		t.Fatal(err)
	}
	pgtest.Exec(t, conn, `SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput', true)`)
	pgtest.Exec(t, conn, `SET synchronous_commit = on;
		INSERT INTO t VALUES (1, '', 'sad', 12.5, NULL), (2, repeat('x', 2100), NULL, -3, makeaclitem(0, 10, 'SELECT', false));
		UPDATE t SET fare = fare + 1; UPDATE t SET id = 3 WHERE id = 1; DELETE FROM t WHERE id = 2; TRUNCATE t`)
	err = conn.QueryRow(t.Context(), `SELECT array_agg(data) FROM pg_logical_slot_get_binary_changes(
		current_database(), NULL, NULL, 'proto_version', '1', 'binary', 'true', 'publication_names', 'p')`).Scan(&messages)
	if err != nil {
		t.Fatal(err)
	}
	pgtest.Exec(t, conn, `SELECT pg_drop_replication_slot(current_database())`)
	return messages, c
}

// tally is a Sink that keeps only counts and the last of what it is told.
type tally struct {
	catalog                              *catalog.Catalog
	added, removed, unchanged, truncated int
	xid                                  uint32
	committed                            time.Time
	position                             tables.LSN
}

func (s *tally) Catalog() *catalog.Catalog                         { return s.catalog }
func (s *tally) Refresh(context.Context) (*catalog.Catalog, error) { return s.catalog, nil }
func (s *tally) Begin(xid uint32)                                  { s.xid = xid }
func (s *tally) Truncate(int)                                      { s.truncated++ }
func (s *tally) Commit(at time.Time)                               { s.committed = at }

func (s *tally) Reached(position tables.LSN, _ bool) error {
	s.position = position
	return nil
}

func (s *tally) Change(rows *change.Rows) error {
	if rows.New != nil {
		s.added += rows.Len
	}
	if rows.Old != nil {
		s.removed += rows.Len
	}
	if rows.Old == nil && rows.New == nil {
		s.unchanged += rows.Len
	}
	return nil
}

func decodeAll(t testing.TB, d *decoder, messages ...[]byte) {
	for _, message := range messages {
		if err := d.decode(t.Context(), message, false); err != nil {
			t.Fatalf("%q: %v", message, err)
		}
	}
}

func TestDecoderAgreesWithPglogrepl(t *testing.T) {
	messages, c := record(t)
	sink := &tally{catalog: c}
	d := newDecoder(sink, c)
	r := func() *relation { return d.relations[c.Tables[0].OID] }
	for _, message := range messages {
		decodeAll(t, d, message)
		parsed, err := pglogrepl.Parse(message)
		if err != nil {
			t.Fatal(err)
		}
		agrees := true
		switch m := parsed.(type) {
		case *pglogrepl.BeginMessage:
			agrees = sink.xid == m.Xid
		case *pglogrepl.CommitMessage:
			agrees = sink.position == tables.LSN(m.TransactionEndLSN) && sink.committed.Equal(m.CommitTime)
		case *pglogrepl.InsertMessage:
			agrees = sameTuple(r().after, m.Tuple, nil)
		case *pglogrepl.UpdateMessage:
			agrees = sameTuple(r().before, m.OldTuple, nil) && sameTuple(r().after, m.NewTuple, m.OldTuple)
		case *pglogrepl.DeleteMessage:
			agrees = sameTuple(r().before, m.OldTuple, nil)
		}
		if !agrees {
			t.Errorf("%q was not decoded as %+v", message, parsed)
		}
	}
	if got := [...]int{sink.added, sink.removed, sink.unchanged, sink.truncated}; got != [...]int{4, 3, 1, 1} {
		t.Errorf("added, removed, unchanged and truncated %v", got)
	}
}

func sameTuple(got []field, want, old *pglogrepl.TupleData) bool {
	for i, column := range want.Columns {
		if column.DataType == pglogrepl.TupleDataTypeToast {
			column = old.Columns[i]
		}
		if got[i].kind != column.DataType || !bytes.Equal(got[i].data, column.Data) {
			return false
		}
	}
	return len(got) == len(want.Columns)
}

// primed returns a decoder that has read up to the first update, and that update.
func primed(t testing.TB, messages [][]byte, c *catalog.Catalog) (*decoder, []byte) {
	first := slices.IndexFunc(messages, func(m []byte) bool { return m[0] == updateMessage })
	d := newDecoder(&tally{catalog: c}, c)
	decodeAll(t, d, messages[:first]...)
	return d, messages[first]
}

func TestMessagesThatAreCutShortFail(t *testing.T) {
	messages, c := record(t)
	for _, message := range messages {
		for end := 0; end < len(message) && message[0] != typeMessage; end++ {
			if d, _ := primed(t, messages, c); d.decode(t.Context(), message[:end], false) == nil {
				t.Fatalf("%d bytes of %q were accepted", end, message)
			}
		}
	}
}

func TestUpdateAllocatesNothing(t *testing.T) {
	messages, c := record(t)
	d, update := primed(t, messages, c)
	if allocations := testing.AllocsPerRun(100, func() { decodeAll(t, d, update) }); allocations > 0 {
		t.Fatalf("%.0f allocations", allocations)
	}
}

func BenchmarkUpdate(b *testing.B) {
	messages, c := record(b)
	d, update := primed(b, messages, c)
	for b.Loop() {
		decodeAll(b, d, update)
	}
}

// FuzzMessage needs no server, so that each of the fuzzer's processes does not start one.
func FuzzMessage(f *testing.F) {
	const row = "\x00\x02b\x00\x00\x00\x04\x00\x00\x00\x07n"
	for _, seed := range []string{
		"I\x00\x00\x00\x01N" + row, "U\x00\x00\x00\x01O" + row + "N\x00\x02ut\x00\x00\x00\x01x", "D\x00\x00\x00\x01O" + row,
		"R\x00\x00\x00\x01s\x00t\x00f\x00\x01\x01n\x00\x00\x00\x00\x17\xff\xff\xff\xff", "T\x00\x00\x00\x01\x00\x00\x00\x00\x01",
		"C" + string(make([]byte, 25)),
	} {
		f.Add([]byte(seed))
	}
	c := &catalog.Catalog{Tables: []*catalog.Table{{Relation: &catalog.Relation{}}}}
	f.Fuzz(func(t *testing.T, message []byte) {
		sink := &tally{catalog: c}
		d := newDecoder(sink, c)
		only := &target{columns: []column{{decode: pgvalue.For(expr.Int4)}}, before: expr.BlockOf(make([]expr.Value, 1)), after: expr.BlockOf(make([]expr.Value, 1))}
		d.relations[1], d.messages = &relation{targets: []*target{only}, before: make([]field, 2), after: make([]field, 2)}, 1
		if err := d.decode(t.Context(), message, false); err != nil && sink.added+sink.removed > 0 {
			t.Fatalf("a row came from a message that failed: %v", err)
		}
		_ = unwrap(t.Context(), message, false, d)
	})
}

func TestCommitsThatWaitArePostedBeforeALargeTransaction(t *testing.T) {
	messages, c := record(t)
	commit := binary.BigEndian.Uint64(messages[0][1:])
	for span, posted := range map[uint64]bool{100: false, 1 << 20: true} {
		sink := &tally{catalog: c, position: 1}
		body := slices.Concat(binary.BigEndian.AppendUint64([]byte{pglogrepl.XLogDataByteID}, commit-span), make([]byte, 16), messages[0])
		if err := unwrap(t.Context(), body, true, newDecoder(sink, c)); err != nil || (sink.position == 0) != posted {
			t.Errorf("before a transaction of %d bytes, the sink is at %s: %v", span, sink.position, err)
		}
	}
}
