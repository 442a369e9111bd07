package heap

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"straum/ingest/physical/xlog"
)

// tupleOf returns a Tuple with a bitmap of one byte.
func tupleOf(columns, bitmap byte, data string) Tuple {
	return append(Tuple{columns, 0, hasNulls, 0, 24, bitmap}, data...)
}

// attributesOf takes a layout and a Need from each byte.
func attributesOf(shapes []byte) (attributes []Attribute) {
	for _, shape := range shapes {
		layout := [][2]int{{-1, 4}, {1, 1}, {2, 2}, {16, 1}, {4, 4}, {8, 8}, {-1, 8}}[shape%7]
		attributes = append(attributes, Attribute{layout[0], layout[1], NeedValue - Need(shape/7%3)})
	}
	return attributes
}

func valueOf(t Tuple, f Field) []byte {
	if f.IsNull() {
		return nil
	}
	return t.Value(f)
}

func TestSplitAlignsAllButShortValues(t *testing.T) {
	attributes := attributesOf([]byte{1, 0, 5, 0, 2, 4})
	want := [][]byte{[]byte("t"), []byte("\x05a"), nil, []byte("\x14\x00\x00\x00b"), []byte("12"), nil}
	fields := make([]Field, len(attributes))
	tuple := tupleOf(5, 0b11011, "t\x05a\x00\x14\x00\x00\x00b\x0012")
	same := func(f Field, want []byte) bool { return bytes.Equal(valueOf(tuple, f), want) }
	if ok := tuple.Split(attributes, fields); !ok || !slices.EqualFunc(fields, want, same) || fields[2] == Missing || fields[5] != Missing {
		t.Fatalf("got %v, %v", fields, ok)
	}
	for size := range len(tuple) {
		if tuple[:size].Split(attributes, fields) {
			t.Errorf("took the first %d bytes for a whole tuple", size)
		}
	}
}

func TestPageHoldsAllThatARealOneCould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var p Page
	p.Reset()
	held, used := map[uint16]Tuple{}, pageHeaderSize+pointerSize*60
	for i := range 5000 {
		slot, tuple := uint16(1+random.IntN(60)), Tuple(bytes.Repeat([]byte{byte(i)}, tupleHeaderSize+random.IntN(400)))
		p.Free(slot)
		if held[slot] != nil {
			used -= omitted + len(held[slot])
			delete(held, slot)
		}
		if used+omitted+len(tuple) <= len(p) {
			if err := p.Put(slot, tuple); err != nil {
				t.Fatal(err)
			}
			held[slot], used = tuple, used+omitted+len(tuple)
		}
		for slot := range uint16(62) {
			if !bytes.Equal(p.Tuple(slot), held[slot]) {
				t.Fatalf("step %d: slot %d holds %v, want %v", i, slot, p.Tuple(slot), held[slot])
			}
		}
	}
}

func TestSuccessorCountsThePrefixFromTheOldTuplesColumns(t *testing.T) {
	old := append(Tuple{9, 0, hasNulls, 0, 32, 0xFF, 0, 0, 0, 0, 0, 0, 0, 0}, "start-old-end"...)
	h, logged := Record{flags: sharesPrefix | sharesSuffix}, &xlog.Block{Data: append([]byte{6, 0, 4, 0}, tupleOf(9, 0, "new")...)}
	if got, err := h.Successor(logged, old, new([]byte)); err != nil || !bytes.Equal(got, tupleOf(9, 0, "start-new-end")) {
		t.Fatalf("got %q, %v", got, err)
	}
	if got, err := h.Successor(logged, nil, new([]byte)); got != nil || err != nil {
		t.Fatalf("built %q, %v from a tuple that is not held", got, err)
	}
}

func FuzzTuple(f *testing.F) {
	f.Add([]byte(tupleOf(3, 0b111, "\x01\x00\x00\x00\x00\x00\x00\x00\x07ab")), []byte{4, 4, 0})
	f.Add([]byte(tupleOf(2, 0b11, "\xfe\xff\x00\x00\x00\x00\x00\x00\x01\x02\x03\x04\x05\x06\x07\x88")), []byte{2, 5})
	f.Add([]byte(tupleOf(1, 1, "\x36\x00\x00\x00\x07\x00\x00\x00\x04ab\x02\x02")), []byte{0})
	f.Add([]byte(tupleOf(1, 1, "\x01\x12 sixteen bytes..")), []byte{0})
	f.Fuzz(func(t *testing.T, tuple, shapes []byte) {
		attributes := attributesOf(shapes)
		fields := make([]Field, len(attributes))
		Tuple(tuple).Chunk()
		if !Tuple(tuple).Split(attributes, fields) {
			return
		}
		for i, f := range fields {
			field := valueOf(tuple, f)
			if length := attributes[i].Length; !f.IsNull() && length > 0 && len(field) != length {
				t.Fatalf("column %d has %d bytes, want %d", i, len(field), length)
			}
			if v := Varlena(field); v.IsPointer() {
				v.Pointer().Contents(tuple)
			} else {
				v.Contents(new([]byte))
			}
		}
	})
}

// mostColumns is as many as a table can have.
const mostColumns = 1600

func FuzzWalkerAgreesWithSplit(f *testing.F) {
	row := []byte(tupleOf(5, 0b11111, "t\x05a\x00\x00\x00\x00\x0012345678\x14\x00\x00\x00b\x0012"))
	f.Add(row, row, []byte{1, 0, 5, 0, 2, 4})
	f.Add(row, []byte(tupleOf(4, 0b1011, "t\x05a\x00\x14\x00\x00\x00b")), []byte{1, 0, 5, 0, 2})
	f.Add(row, row[:20], []byte{1, 0, 5})
	f.Add([]byte(tupleOf(2, 0b10, "12")), []byte(tupleOf(2, 0b11, "1234")), []byte{2, 2})
	f.Add([]byte(tupleOf(3, 0b110, "1234")), []byte(tupleOf(3, 0b111, "123456")), []byte{2, 2, 2})
	f.Add(row, row, []byte{15, 2, 4, 5, 16})
	sheet := new(Sheet)
	f.Fuzz(func(t *testing.T, first, second, shapes []byte) {
		if len(first)+len(second) > SheetBytes {
			return
		}
		attributes, start := attributesOf(shapes[:min(len(shapes), mostColumns)]), SheetBytes-len(first)-len(second)
		copy(sheet[start:], slices.Concat(first, second))
		tuples := []Field{{uint16(start), uint16(start + len(first))}, {uint16(start + len(first)), SheetBytes}}
		want, wellFormed := [2][]Field{}, true
		for i, tuple := range tuples {
			want[i] = make([]Field, len(attributes))
			wellFormed = wellFormed && Tuple(sheet.Value(tuple)).Split(attributes, want[i])
			for k, f := range want[i] {
				if !f.IsNull() {
					want[i][k] = Field{tuple.Start + f.Start, tuple.Start + f.End}
				}
			}
		}
		var w Walker
		ok := w.Start(sheet, tuples, len(attributes))
		for i := 0; ok && i < len(attributes); i++ {
			var got []Field
			got, ok = w.Next(attributes[i])
			if ok && wellFormed && attributes[i].Need != NeedNothing && !slices.Equal(got, []Field{want[0][i], want[1][i]}) {
				t.Fatalf("column %d is at %v, want %v and %v", i, got, want[0][i], want[1][i])
			}
		}
		if ok != wellFormed {
			t.Fatalf("the Walker says %v, and Split %v", ok, wellFormed)
		}
	})
}

func FuzzNarrowKeepsWhatIsNeeded(f *testing.F) {
	row := []byte(tupleOf(5, 0b11111, "t\x05a\x00\x00\x00\x00\x0012345678\x14\x00\x00\x00b\x0012"))
	f.Add(row, []byte{1, 0, 5, 0, 2, 4})
	f.Add(row, []byte{15, 7, 12, 0, 2})
	f.Add(row, []byte{1, 14, 19, 0, 2})
	f.Add([]byte(tupleOf(2, 0b11, "t\x01\x12 sixteen bytes..")), []byte{15, 0})
	f.Fuzz(func(t *testing.T, tuple, shapes []byte) {
		attributes := attributesOf(shapes[:min(len(shapes), mostColumns)])
		want, got := make([]Field, len(attributes)), make([]Field, len(attributes))
		narrow, ok := Tuple(tuple).Narrow(Tuple("spoilt"), attributes)
		if ok != Tuple(tuple).Split(attributes, want) {
			t.Fatalf("Narrow says %v, and Split does not", ok)
		}
		if !ok || len(tuple) > xlog.PageSize {
			return
		}
		pointers, kept := false, narrow.Split(attributes, got)
		for i, a := range attributes {
			value := valueOf(tuple, want[i])
			switch kept = kept && (got[i] == Missing) == (want[i] == Missing); a.Need {
			case NeedNothing:
				kept = kept && got[i].IsNull()
			case NeedPresence:
				kept = kept && got[i].IsNull() == want[i].IsNull()
			case NeedValue:
				kept, pointers = kept && bytes.Equal(valueOf(narrow, got[i]), value), pointers || a.Length < 0 && Varlena(value).IsPointer()
			}
		}
		if !kept || narrow.HasPointers() != pointers {
			t.Fatalf("% x was narrowed to % x", tuple, narrow)
		}
	})
}

// FuzzPage applies any record to a page with any line pointers.
func FuzzPage(f *testing.F) {
	row := []byte(tupleOf(1, 1, "abcd"))
	f.Add([]byte("\xe0\x9f\x3c\x00"), byte(0x00), []byte{2, 0, 0}, row)
	f.Add([]byte("\xe0\x9f\x3c\x00"), byte(0x40), []byte{0, 0, 0, 0, 1, 0, 0, sharesPrefix, 0, 0, 0, 0, 2, 0}, append([]byte{1, 0}, row...))
	f.Add([]byte{}, byte(0xD1), []byte{0, 0, 1, 0}, append([]byte{5, 0}, row...))
	f.Add([]byte("\xe0\x9f\x3c\x00"), byte(0x13), []byte{0, 0xF0}, []byte{0, 0, 0, 0, 1, 0, 1, 0, 0, 0})
	f.Fuzz(func(t *testing.T, pointers []byte, info byte, main, data []byte) {
		var p Page
		lower := pageHeaderSize + copy(p[pageHeaderSize:], pointers)&^(pointerSize-1)
		p.setField(lowerField, lower)
		p.setField(upperField, max(lower, 4000))
		format, b := xlog.Format{Major: 16 + int(info>>1&1)}, &xlog.Block{Data: data}
		var h Record
		if h.Decode(&xlog.Record{Manager: xlog.Heap - xlog.Manager(info&1), Operation: info & 0xF0, Main: main}, format) != nil {
			return
		}
		put := func(slot uint16, tuple Tuple) error {
			err := p.Put(slot, tuple)
			if err == nil && !bytes.Equal(p.Tuple(slot), tuple) {
				t.Fatalf("slot %d does not hold what was put there", slot)
			}
			return err
		}
		if tuple, err := h.Successor(b, p.Tuple(h.Old), new([]byte)); err == nil {
			_ = put(h.New, tuple)
		}
		if h.Operation == MultiInsert {
			_ = h.Inserted(b, put)
		}
		_ = h.Prune(b, &p, format)
	})
}
