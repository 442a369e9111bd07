package datum

import (
	"encoding/json"
	"slices"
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
	sheet := new(heap.Sheet)
	f.Fuzz(func(t *testing.T, kind uint8, stored []byte) {
		v, ok := For(expr.Kind(kind)).Decode(stored, new([]byte))
		if plain, is := plainNumeric(sheet, stored); is && expr.Kind(kind) == expr.Numeric && v != plain {
			t.Fatalf("the short cut gives %v for %v", plain, v)
		}
		if ok && expr.Kind(kind) == expr.JSONB && utf8.ValidString(v.Str()) && len(stored) < 10_000 && !json.Valid([]byte(v.Str())) {
			t.Fatalf("%q is not JSON", v.Str())
		}
	})
}

// plainNumeric reports whether a numeric takes the short cut, with other bytes after it on the sheet.
func plainNumeric(sheet *heap.Sheet, stored []byte) (expr.Value, bool) {
	if len(stored) > 100 {
		return expr.Value{}, false
	}
	copy(sheet[:], slices.Concat([]byte{byte(len(stored)+1)<<1 | 1}, stored, []byte("what follows")))
	v := []expr.Value{expr.NewString("stale")}
	decoded := For(expr.Numeric).DecodePlain(expr.ColumnOf(v), sheet, []heap.Field{{End: uint16(1 + len(stored))}}, 0)
	return v[0], decoded == 1
}

func TestPlainIntegersKeepTheirSigns(t *testing.T) {
	var sheet heap.Sheet
	copy(sheet[:], "\xfe\xff\x00\x80\x01\x00\x00\x80")
	for kind, size := range map[expr.Kind]uint16{expr.Int2: 2, expr.Int4: 4, expr.Int8: 8, expr.Timestamp: 8} {
		got, fields := make([]expr.Value, 2), []heap.Field{{End: size}, {}}
		want, _ := For(kind).Decode(sheet[:size], new([]byte))
		if n := For(kind).DecodePlain(expr.ColumnOf(got), &sheet, fields, 0); n != 1 || got[0] != want {
			t.Errorf("decoded %d values of %d bytes as %v, want one as %v", n, size, got[0], want)
		}
	}
}

func TestTheShortCutAgreesWithTheDecoderOnEveryHeader(t *testing.T) {
	decoder, sheet, fitted := For(expr.Numeric), new(heap.Sheet), 0
	for head := range 1 << 16 {
		const digits = "\x0f\x27\x01\x00\xd2\x04\x0f\x27" // 9999, 1, 1234, 9999
		for size := 0; size <= len(digits); size += 2 {
			stored := append([]byte{byte(head), byte(head >> 8)}, digits[:size]...)
			got, is := plainNumeric(sheet, stored)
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
