package pgvalue

import (
	"bytes"
	"encoding/binary"
	"os"
	"testing"
	"time"

	"straum/e2e/pgtest"
	"straum/tables/expr"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestNumericsAgreeWithPostgreSQL(t *testing.T) {
	conn := pgtest.Connect(t, pgtest.Database(t))
	pgtest.Exec(t, conn, `SELECT setseed(0.5)`)
	rows, err := conn.Query(t.Context(), `
		SELECT numeric_send(x), x::text FROM (
			SELECT round((random() - 0.5)::numeric * random()::numeric * 10::numeric ^ magnitude, scale)
			FROM generate_series(-12, 40) AS magnitude, generate_series(-6, 30) AS scale, generate_series(1, 4)
			UNION ALL SELECT edge::numeric * sign * unit
			FROM unnest('{0, 9223372036854775807, 9223372036854775808, 1e18, 1e19, 1e1000, 1e-1000, NaN, Infinity}'::text[]) AS edge,
			     unnest('{1, -1}'::int[]) AS sign, unnest('{1, 0.1, 1.000, 0.0001}'::numeric[]) AS unit
		) AS sample(x)`)
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for ; rows.Next(); count++ {
		var sent []byte
		var want string
		if err := rows.Scan(&sent, &want); err != nil {
			t.Fatal(err)
		}
		numeric := expr.Type{Kind: expr.Numeric}
		got, ok := decodeNumeric(sent)
		// Equal numbers must be the same Value, or a delete would miss its insert.
		if parsed, _ := numeric.Parse(want, time.UTC); !ok || got != parsed || string(numeric.AppendText(nil, got, time.UTC)) != want {
			t.Fatalf("%s was decoded as %#v, %t", want, got, ok)
		}
		if copied, ok := decodeCopied(expr.Numeric, sent); !ok || copied != got {
			t.Fatalf("%s was copied as %#v, %t", want, copied, ok)
		}
		// PostgreSQL sends an infinity with a scale that means nothing.
		_, nonFinite := got.NonFinite()
		if encoded := Append([]byte{1}, &numeric, got)[1:]; !bytes.Equal(encoded, sent) && (!nonFinite || !bytes.Equal(encoded[:6], sent[:6])) {
			t.Fatalf("%s was encoded as % x, and PostgreSQL sends % x", want, encoded, sent)
		}
	}
	if rows.Err() != nil || count == 0 {
		t.Fatalf("%d rows: %v", count, rows.Err())
	}
}

// decodeCopied decodes a value as the only one of a COPY's row.
func decodeCopied(kind expr.Kind, src []byte) (expr.Value, bool) {
	var block expr.Block
	ok := ForRows([]expr.Kind{kind}).Decode(&block, [][]byte{append(binary.BigEndian.AppendUint32([]byte{0, 1}, uint32(len(src))), src...)})
	return block.Row(0)[0], ok
}

func FuzzDecode(f *testing.F) {
	for kind := range expr.Enum + 1 {
		f.Add(uint8(kind), []byte{0, 2, 0, 0, 0x40, 0, 0, 2, 0, 12, 0x13, 0x88})
		f.Add(uint8(kind), []byte{0, 0, 0x7f, 0xff, 0, 0, 0x3f, 0xff})
		f.Add(uint8(kind), []byte{})
		f.Add(uint8(kind), []byte{0, 2, 0, 0, 0, 0, 0, 2, 0, 12, 0x13, 0x88})
		f.Add(uint8(kind), appendArray(nil, kind, []expr.Value{{}, expr.NewInt(1)}))
	}
	f.Fuzz(func(t *testing.T, kind uint8, src []byte) {
		value, ok := For(expr.Kind(kind))(src)
		if ok && value.IsNull() {
			t.Fatalf("% x was decoded as null", src)
		}
		if copied, copiedOK := decodeCopied(expr.Kind(kind), src); copiedOK != ok || ok && copied != value {
			t.Fatalf("% x is %#v, but in a COPY %#v, %t", src, value, copied, copiedOK)
		}
		array := expr.Type{Kind: expr.Kind(kind) % expr.Enum, Array: true}
		if value, ok := Decode(array, src); ok && value.IsNull() {
			t.Fatalf("% x was decoded as a null array", src)
		}
	})
}
