package datum

import (
	"encoding/json"
	"testing"
	"time"
	"unicode/utf8"

	"straum/ingest/physical/heap"
	"straum/tables/expr"
)

// The tests of package ingest compare every type with a real server's.
var samples = []struct {
	kind         expr.Kind
	stored, want string
}{
	{expr.Int2, "\xfe\xff", "-2"},
	{expr.Date, "\xff\xff\xff\x7f", "infinity"},
	{expr.Interval, "\x40\x42\x0f\x00\x00\x00\x00\x00\x02\x00\x00\x00\x03\x00\x00\x00", "3 mons 2 days 00:00:01"},
	{expr.Numeric, "\x00\x81", "0.00"},
	{expr.Numeric, "\x7f\xa1\xf4\x01", "-0.05"},
	{expr.Numeric, "\x01\x82\x0c\x00\x80\x0d\xd2\x04", "123456.1234"},
	{expr.Numeric, "\x02\x81\x07\x00", "700000000.00"},
	{expr.Numeric, "\x01\x40\x01\x00\x07\x00", "-70000.0"},
	{expr.Numeric, "\x00\xf0", "-Infinity"},
	{expr.JSONB, "\x01\x00\x00\x50\x00\x00\x00\xb0", "true"},
	{expr.JSONB, "\x01\x00\x00\x20\x01\x00\x00\x80\x0b\x00\x00\x10\"\x00\x00\x00\x20\x00\x00\x00\x00\x80\x07\x00", `{"\"": 7}`},
}

func TestDecode(t *testing.T) {
	for _, s := range samples {
		v, ok := For(s.kind).Decode([]byte(s.stored), new([]byte))
		if !ok {
			t.Errorf("refused %s", s.want)
		} else if got := (expr.Type{Kind: s.kind}).AppendText(nil, v, time.UTC); string(got) != s.want {
			t.Errorf("got %s, want %s", got, s.want)
		}
		if _, ok := For(s.kind).Decode([]byte(s.stored[:len(s.stored)-1]), new([]byte)); ok {
			t.Errorf("took %s with its last byte gone", s.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, s := range samples {
		f.Add(uint8(s.kind), []byte(s.stored))
	}
	f.Fuzz(func(t *testing.T, kind uint8, stored []byte) {
		v, ok := For(expr.Kind(kind)).Decode(stored, new([]byte))
		if plain, is := plainNumeric(stored); is && expr.Kind(kind) == expr.Numeric && v != plain {
			t.Fatalf("the short cut gives %v for %v", plain, v)
		}
		if ok && expr.Kind(kind) == expr.JSONB && utf8.ValidString(v.Str()) && len(stored) < 10_000 && !json.Valid([]byte(v.Str())) {
			t.Fatalf("%q is not JSON", v.Str())
		}
	})
}

// plainNumeric decodes a numeric as a tuple's only value, and reports whether it took the short cut.
func plainNumeric(stored []byte) (expr.Value, bool) {
	tuple, v := append(heap.Tuple{1, 0, 0, 0, 24, 0, byte(len(stored)+1)<<1 | 1}, stored...), make([]expr.Value, 1)
	rest := For(expr.Numeric).DecodePlain(expr.ColumnOf(v), []heap.Tuple{tuple}, []heap.Field{{Start: 6, End: uint16(len(tuple))}}, nil)
	return v[0], len(rest) == 0
}

func TestTheShortCutAgreesWithTheDecoderOnEveryHeader(t *testing.T) {
	decoder, fitted := For(expr.Numeric), 0
	for head := range 1 << 16 {
		const digits = "\x0f\x27\x01\x00\xd2\x04\x0f\x27" // 9999, 1, 1234, 9999
		for size := 0; size <= len(digits); size += 2 {
			stored := append([]byte{byte(head), byte(head >> 8)}, digits[:size]...)
			got, is := plainNumeric(stored)
			if !is {
				continue
			}
			fitted++
			if want, _ := decoder.Decode(stored, new([]byte)); got != want {
				t.Fatalf("%x gives %v, want %v", stored, got, want)
			}
		}
	}
	if fitted < 1000 {
		t.Fatalf("only %d took the short cut", fitted)
	}
}
