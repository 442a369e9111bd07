package load

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	"straum/ingest/wire"
	"straum/tables/expr"
	"straum/tables/pgvalue"
)

// A trip has a time, three integers, two numerics, a text and a null.
var (
	tripFields = [][]byte{
		{0, 2, 0xb1, 0xd6, 0, 0, 0, 0}, {0, 0, 0, 1}, {0, 0, 0, 161}, {0, 0, 0, 236},
		{0, 2, 0, 0, 0, 0, 0, 2, 0, 12, 0x13, 0x88}, {0, 1, 0, 0, 0, 0, 0, 2, 0, 3}, []byte("card"), nil,
	}
	tripKinds = []expr.Kind{expr.TimestampTZ, expr.Int4, expr.Int4, expr.Int4, expr.Numeric, expr.Numeric, expr.Text, expr.Int4}
)

func message(kind byte, body []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(body)+4)), body...)
}

// copyOfTrips returns what PostgreSQL sends for a COPY of so many trips.
func copyOfTrips(n int) []byte {
	row := []byte{0, byte(len(tripFields))}
	for _, field := range tripFields {
		size := int32(len(field))
		if field == nil {
			size = -1
		}
		row = append(binary.BigEndian.AppendUint32(row, uint32(size)), field...)
	}
	return slices.Concat(message('H', nil), message('d', append([]byte(copyHeader), row...)), bytes.Repeat(message('d', row), n-1),
		message('d', []byte(copyTrailer)), message('c', nil), message('C', []byte("COPY\x00")), message('Z', []byte("T")))
}

// fares sums the fifth column.
type fares struct{ cents int64 }

func (f *fares) Insert(_ int, rows *expr.Block) {
	for i := range rows.Len {
		cents, _, _ := rows.Row(i)[4].Scaled()
		f.cents += cents
	}
}

func TestReceiveAllocatesNothingForARow(t *testing.T) {
	const trips = 20_000
	stream, decoders, sink := copyOfTrips(trips), pgvalue.ForRows(tripKinds), &fares{}
	allocations := testing.AllocsPerRun(1, func() {
		sink.cents = 0
		if rows, err := receive(wire.NewReader(bytes.NewReader(stream)), 0, decoders, sink); err != nil || rows != trips {
			t.Fatalf("%d rows: %v", rows, err)
		}
	})
	if allocations > 10 || sink.cents != 1250*trips {
		t.Fatalf("%.0f allocations, and a sum of %d", allocations, sink.cents)
	}
}

func TestCopyThatIsCutShortFails(t *testing.T) {
	stream := copyOfTrips(2)
	for end := range len(stream) {
		if _, err := receive(wire.NewReader(bytes.NewReader(stream[:end])), 0, pgvalue.ForRows(tripKinds), &fares{}); err == nil {
			t.Fatalf("%d of %d bytes were accepted", end, len(stream))
		}
	}
	if rows, err := receive(wire.NewReader(iotest.OneByteReader(bytes.NewReader(stream))), 0, pgvalue.ForRows(tripKinds), &fares{}); rows != 2 {
		t.Fatalf("a byte at a time: %d rows, %v", rows, err)
	}
}

func TestSharesDealEachPageOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		pages, workers := random.Int64N(1<<random.IntN(20)), 1+random.IntN(5)
		work := newShares(pages, workers)
		var dealt []span
		for idle := map[int]bool{}; len(idle) < workers; {
			worker := random.IntN(1 + random.IntN(workers))
			if chunk := work.take(worker); chunk.pages() > 0 {
				dealt = append(dealt, chunk)
			} else {
				idle[worker] = true
			}
		}
		slices.SortFunc(dealt, func(a, b span) int { return int(a.from - b.from) })
		next := int64(0)
		for _, chunk := range append(dealt, span{pages, pages}) {
			if chunk.from != next {
				t.Fatalf("%d pages for %d workers: page %d is followed by %d", pages, workers, next, chunk.from)
			}
			next = chunk.to
		}
	}
}

func FuzzReceive(f *testing.F) {
	f.Add(copyOfTrips(2))
	f.Add(message('E', []byte("SERROR\x00C57014\x00Mcanceled\x00\x00")))
	f.Fuzz(func(t *testing.T, stream []byte) {
		rows, err := receive(wire.NewReader(bytes.NewReader(stream)), 0, pgvalue.ForRows(tripKinds), &fares{})
		if err == nil && (!bytes.Contains(stream, []byte(copyHeader)) || rows*int64(4*len(tripKinds)) > int64(len(stream))) {
			t.Fatalf("%d rows came from %d bytes", rows, len(stream))
		}
	})
}

func BenchmarkReceive(b *testing.B) {
	const trips = 100_000
	stream, decoders := copyOfTrips(trips), pgvalue.ForRows(tripKinds)
	for b.Loop() {
		if _, err := receive(wire.NewReader(bytes.NewReader(stream)), 0, decoders, &fares{}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*trips), "ns/row")
}
