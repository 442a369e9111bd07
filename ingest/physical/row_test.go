package physical

import (
	"bytes"
	"testing"

	"straum/ingest/physical/heap"
)

// FuzzStoredRow checks that each slot gives back what the tuple had.
func FuzzStoredRow(f *testing.F) {
	header := []byte{4, 0, 0, 0, 24, 0}
	f.Add(append(bytes.Clone(header), 1, 0, 0xfe, 0xff, 5<<1|1, 't', 'e', 'x', 't', 10<<1|1, 1, 2, 3, 4, 5, 6, 7, 8, 9))
	f.Add([]byte{2, 0, 1, 0, 24, 0b01, 1})
	f.Fuzz(func(t *testing.T, tuple []byte) {
		target := &target{
			attributes: []heap.Attribute{{Length: 1, Alignment: 1}, {Length: 2, Alignment: 2}, {Length: -1, Alignment: 4}, {Length: -1, Alignment: 4}},
			columns:    []column{{attribute: 3, variable: true}, {attribute: 0}, {attribute: 1, integer: true}, {attribute: 2, variable: true}},
			fields:     make([]heap.Field, 4),
		}
		row := make(storedRow, target.bound(tuple))
		size, ok := target.store(row, tuple, new(bool))
		if !ok {
			return
		}
		present, _ := heap.Tuple(tuple).Split(target.attributes, target.fields)
		for i, c := range target.columns {
			field := target.fields[c.attribute]
			switch mark, word := row[:size].slot(i); {
			case c.attribute >= present:
				ok = mark == missingMark
			case field.IsNull():
				ok = mark == nullMark
			case c.integer:
				ok = mark == integerMark && word == int64(int16(tuple[field.Start])|int16(tuple[field.Start+1])<<8)
			default:
				ok = bytes.Equal(row[:size].stored(i), heap.Tuple(tuple).Value(field))
			}
			if !ok {
				t.Fatalf("column %d of % x was stored in % x", i, tuple, row[:size])
			}
		}
	})
}
