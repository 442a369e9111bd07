package xlog

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"straum/tables"
)

var (
	format = Format{Major: 18, SegmentSize: 4 * PageSize}
	ours   = File{1663, 5, 16384}
	theirs = File{1663, 5, 16385}
	le     = binary.LittleEndian
)

const logStart = 4*PageSize + segmentHeaderSize

// writer lays records out as PostgreSQL does.
type writer struct {
	wal      []byte
	previous uint64
}

func (w *writer) at() tables.LSN { return logStart + tables.LSN(len(w.wal)) }

func (w *writer) pageHeader(left int) {
	if w.at()%PageSize == 0 {
		header := make([]byte, format.headerSize(w.at()))
		le.PutUint16(header, magics[format.Major])
		le.PutUint16(header[2:], uint16(min(left, continuesRecord)))
		le.PutUint64(header[8:], uint64(w.at()))
		le.PutUint32(header[16:], uint32(left))
		w.wal = append(w.wal, header...)
	}
}

func (w *writer) add(m Manager, info byte, body []byte) {
	w.pageHeader(0)
	record := le.AppendUint32(nil, uint32(recordHeaderSize+len(body)))
	record = append(le.AppendUint64(le.AppendUint32(record, 7), w.previous), info, byte(m), 0, 0)
	record = append(le.AppendUint32(record, crc32.Update(crc32.Checksum(body, castagnoli), castagnoli, record)), body...)
	w.previous = uint64(w.at())
	for i, b := range record {
		w.pageHeader(len(record) - i)
		w.wal = append(w.wal, b)
	}
	for w.at()%8 != 0 || m == Control && info == SwitchSegment && uint64(w.at())%format.SegmentSize != 0 {
		w.wal = append(w.wal, 0)
	}
}

// withBlock returns a record's body: one block with its data, and main data.
func withBlock(f File, data, main []byte) []byte {
	body := le.AppendUint16([]byte{0, 0x20}, uint16(len(data)))
	for _, n := range []uint32{f.Tablespace, f.Database, f.Number, 3} {
		body = le.AppendUint32(body, n)
	}
	return slices.Concat(le.AppendUint32(append(body, longMainID), uint32(len(main))), data, main)
}

// collector wants the records of our file.
type collector struct{ payloads [][]byte }

func (c *collector) Follows(f File) bool { return f == ours }

func (c *collector) Take(r *Record) error {
	if len(r.Blocks) > 0 {
		c.payloads = append(c.payloads, slices.Concat(r.Blocks[0].Data, r.Main))
	}
	return nil
}

func randomLog(random *rand.Rand, records int) (w writer, want [][]byte) {
	for range records {
		payload := make([]byte, random.IntN([]int{9, 200, 3 * PageSize}[random.IntN(3)]))
		for i := range payload {
			payload[i] = byte(random.Uint32())
		}
		data, main := payload[:len(payload)/2], payload[len(payload)/2:]
		switch roll := random.IntN(20); {
		case roll == 0:
			w.add(Control, SwitchSegment, nil)
		case roll < 5:
			w.add(11, 0, payload)
		case roll < 10:
			w.add(Heap, 0, withBlock(theirs, data, main))
		default:
			w.add(Heap, 0, withBlock(ours, data, main))
			want = append(want, payload)
		}
	}
	return w, want
}

// feed gives the WAL in pieces, through a buffer that it spoils after each.
func feed(s *Scanner, wal []byte, size func() int) error {
	var buffer []byte
	for at := 0; at < len(wal); at += len(buffer) {
		buffer = append(buffer[:0], wal[at:min(len(wal), at+size())]...)
		if err := s.Feed(logStart+tables.LSN(at), buffer); err != nil {
			return err
		}
		clear(buffer)
	}
	return nil
}

func TestRecordsAreFoundWhereverTheStreamIsCut(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		w, want := randomLog(random, 200)
		var got collector
		s := NewScanner(format, logStart, &got)
		if err := feed(s, w.wal, func() int { return 1 + random.IntN([]int{3, 100, 1 << 17}[seed%3]) }); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if !slices.EqualFunc(got.payloads, want, bytes.Equal) || s.Position() != w.at() {
			t.Fatalf("seed %d: %d records up to %s, want %d up to %s", seed, len(got.payloads), s.Position(), len(want), w.at())
		}
	}
}

func TestDamageIsReportedWithItsPosition(t *testing.T) {
	var w writer
	w.add(Heap, 0, withBlock(ours, []byte("row"), nil))
	w.add(Heap, 0, withBlock(theirs, make([]byte, PageSize), nil))
	w.add(11, 0, []byte("index"))
	for offset, want := range map[int]string{
		0:                                   "record at 0/8028: it",
		36:                                  "record at 0/8028: its checksum is wrong", // the file, which would hide the record
		5000:                                "record at 0/8060: its checksum is wrong",
		PageSize - segmentHeaderSize:        "page at 0/A000: its header is malformed",
		PageSize - segmentHeaderSize + 16:   "page at 0/A000: its header is malformed",
		int(w.previous) - logStart + 24 + 1: "its checksum is wrong",
	} {
		wal := slices.Clone(w.wal)
		wal[offset] ^= 0x20
		if err := NewScanner(format, logStart, &collector{}).Feed(logStart, wal); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("damage at %d: got %v, want %q", offset, err, want)
		}
	}
	if err := NewScanner(format, logStart, &collector{}).Feed(logStart+8, w.wal); err == nil {
		t.Error("a gap in the stream went unnoticed")
	}
}

// A page's records are checked together, yet each bit counts, and what comes before the damage is still taken.
func TestEveryFlippedBitIsFoundAtItsRecord(t *testing.T) {
	var w writer
	type span struct{ start, end, before int }
	var records []span
	for size := range 40 {
		start, body := len(w.wal), bytes.Repeat([]byte{byte(size)}, size/2)
		if size%2 == 0 {
			w.add(11, 0, body)
		} else {
			w.add(Heap, 0, withBlock(ours, body, nil))
		}
		records = append(records, span{start, start + int(le.Uint32(w.wal[start:])), size / 2})
	}
	var v survey
	if _, end := v.take(w.wal, logStart, 0); end != len(w.wal) || v.count != len(records)/2 {
		t.Fatalf("the survey took %d bytes of %d, and found %d records", end, len(w.wal), v.count)
	}
	w.add(11, 0, make([]byte, 1<<16)) // A damaged size must have bytes to run into.
	for _, r := range records {
		for bit := 8 * r.start; bit < 8*r.end; bit++ {
			var got collector
			w.wal[bit/8] ^= 1 << (bit % 8)
			err := NewScanner(format, logStart, &got).Feed(logStart, w.wal)
			w.wal[bit/8] ^= 1 << (bit % 8)
			inSize, place := bit/8 < r.start+4, "record at "+(logStart+tables.LSN(r.start)).String()
			if err == nil || !inSize && !strings.Contains(err.Error(), place) || len(got.payloads) != r.before {
				t.Fatalf("bit %d of the %s: %v, after %d records", bit-8*r.start, place, err, len(got.payloads))
			}
		}
	}
}

func foreignLog(records, size int) []byte {
	var w writer
	for range records {
		w.add(Heap, 0, withBlock(theirs, make([]byte, size), make([]byte, 3)))
	}
	return w.wal
}

func TestOtherTablesAreNeitherGatheredNorAllocatedFor(t *testing.T) {
	wal := foreignLog(300, 60_000)
	var s *Scanner
	allocations := testing.AllocsPerRun(2, func() {
		s = NewScanner(format, logStart, &collector{})
		if err := s.Feed(logStart, wal); err != nil {
			t.Fatal(err)
		}
	})
	if kept := cap(s.partial.bytes); allocations > 10 || kept > 2*largestHeaders {
		t.Fatalf("%.0f allocations, and a buffer of %d bytes", allocations, kept)
	}
}

func BenchmarkSkip(b *testing.B) {
	wal := foreignLog(10_000, 60)
	b.SetBytes(int64(len(wal)))
	for b.Loop() {
		if err := NewScanner(format, logStart, &collector{}).Feed(logStart, wal); err != nil {
			b.Fatal(err)
		}
	}
}

// decoder runs every decoder of the package on each record.
type decoder struct{}

func (decoder) Follows(File) bool { return true }

func (decoder) Take(r *Record) error {
	for i := range r.Blocks {
		_ = r.Blocks[i].Restore(new([PageSize]byte)) // It may fail, but not panic.
	}
	watched := map[uint32]bool{ours.Number: true}
	r.Locked(ours.Database)
	r.Created()
	r.Emptied()
	o, _, err := r.Outcome(format)
	o.Alters(ours.Database, watched)
	_, _ = slices.Collect(o.Children()), slices.Collect(o.Dropped())
	return err
}

// FuzzRecord gives a record the right checksum, so that its body is looked at.
func FuzzRecord(f *testing.F) {
	f.Add(byte(Heap), byte(0), withBlock(ours, []byte("row"), []byte{1, 0, 0}))
	f.Add(byte(Control), byte(HintImage), slices.Concat([]byte("\x00\x10\x00\x00\x05\x00\x18\x00\x07\xf9\x1f"), make([]byte, 16), []byte("\x04ab\x02\x02")))
	f.Add(byte(Transaction), byte(hasParts), slices.Concat([]byte{shortMainID, 20}, make([]byte, 8), []byte{2, 0, 0, 0, 1, 0, 0, 0, 9, 0, 0, 0}))
	f.Fuzz(func(t *testing.T, manager, info byte, body []byte) {
		var w writer
		w.add(Manager(manager), info, body)
		whole := NewScanner(format, logStart, decoder{}).Feed(logStart, w.wal)
		pieces := feed(NewScanner(format, logStart, decoder{}), w.wal, func() int { return 7 })
		if whole != nil && pieces == nil {
			t.Fatalf("it fails only when it comes whole: %v", whole)
		}
	})
}

func FuzzPlainRecordsReadAsAnyDo(f *testing.F) {
	first := withBlock(ours, []byte("tuple"), nil)[:20]
	f.Add(slices.Concat(first, []byte{shortMainID, 3}, []byte("tuple...")))
	f.Add(slices.Concat(first, []byte{1, blockSameFile, 0, 0, 9, 0, 0, 0, shortMainID, 3}, []byte("tuple...")))
	f.Fuzz(func(t *testing.T, body []byte) {
		whole := slices.Concat(make([]byte, managerField), []byte{byte(Heap), 0, 0, 0, 0, 0, 0}, body)
		var got, want Record
		if !got.readPlain(whole) {
			return
		}
		if err := want.readHeaders(whole, len(whole)); err != nil {
			t.Fatalf("% x is plain, but %v", body, err)
		}
		want.attach(whole)
		same := func(a, b Block) bool {
			return a.File == b.File && a.Number == b.Number && a.ID == b.ID && a.Main == b.Main && a.HasImage() == b.HasImage() && bytes.Equal(a.Data, b.Data)
		}
		if !slices.EqualFunc(got.Blocks, want.Blocks, same) || !bytes.Equal(got.Main, want.Main) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func FuzzPages(f *testing.F) {
	var w writer
	w.add(Heap, 0, withBlock(ours, make([]byte, PageSize), nil))
	w.add(Heap, 0, withBlock(ours, []byte("row"), nil))
	f.Add(w.wal, uint8(100))
	f.Fuzz(func(t *testing.T, wal []byte, piece uint8) {
		var whole, pieces collector
		_ = NewScanner(format, logStart, &whole).Feed(logStart, wal)
		_ = feed(NewScanner(format, logStart, &pieces), wal, func() int { return int(piece) + 1 })
		if !slices.EqualFunc(whole.payloads, pieces.payloads, bytes.Equal) {
			t.Fatal("the records depend on where the stream is cut")
		}
	})
}
