package pages

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"straum/ingest/physical/heap"
	"straum/tables"
)

func held(s *Store) (blocks []uint32) {
	for block := range uint32(10) {
		if s.Find(Key{Block: block}) != nil {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func TestPagesThatWereOnlyShownGoFirstAndThenTheOldest(t *testing.T) {
	s := NewStore()
	s.Write(Key{Block: 0}, 1)
	s.Write(Key{Block: 1}, 2)
	s.Show(Key{Block: 2}, 3)
	s.Show(Key{Block: 3}, 4)
	s.Write(Key{Block: 2}, 5)
	for i := range uint32(lastFew) { // Until these have come, the others count as equally new.
		s.Show(Key{File: 1, Block: i}, 0)
	}
	s.Checkpoint(0)
	s.Write(Key{Block: 0}, 6)
	if s.Evict(4 * Cost) {
		t.Fatal("evicted pages that fit")
	}
	for _, want := range [][]uint32{{0, 1, 2}, {0, 2}, {0}, nil} {
		if !s.Evict(int64(len(want))*Cost) || !slices.Equal(held(s), want) {
			t.Fatalf("holds %v, want %v", held(s), want)
		}
	}
}

func TestCheckpointKeepsWhatChangedAfterItBegan(t *testing.T) {
	s := NewStore()
	s.Write(Key{Block: 0}, 100)
	s.Write(Key{Block: 1}, 50)
	s.Show(Key{Block: 1}, 108)
	if s.Checkpoint(100); !slices.Equal(held(s), []uint32{1}) {
		t.Fatalf("holds %v", held(s))
	}
}

func TestPagesKeepTheirTuplesAsOthersGo(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 0)), NewStore()
	changed := map[Key]tables.LSN{}
	stamp := func(at tables.LSN) heap.Tuple { return binary.AppendUvarint(make([]byte, 5), uint64(at)) }
	for at := tables.LSN(1); at < 20_000; at++ {
		key := Key{random.Uint32N(2), random.Uint32N(300)}
		page := [](func(Key, tables.LSN) *heap.Page){s.Show, s.Write}[random.IntN(2)](key, at)
		if was, held := changed[key]; held && !bytes.Equal(page.Tuple(1), stamp(was)) || !held && page.Slots() > 0 {
			t.Fatalf("at %d, page %v holds %v", at, key, page.Tuple(1))
		}
		if changed[key] = at; page.Put(1, stamp(at)) != nil {
			t.Fatal("no room for one tuple")
		}
		if random.IntN(500) == 0 {
			redo := at - min(at, tables.LSN(random.IntN(300)))
			s.Checkpoint(redo)
			maps.DeleteFunc(changed, func(_ Key, at tables.LSN) bool { return at <= redo })
		} else if s.Evict(200 * Cost) {
			maps.DeleteFunc(changed, func(key Key, _ tables.LSN) bool { return s.Find(key) == nil })
		}
		if s.Len() != len(changed) || s.Len() > 200 || slabPages*len(s.slabs) >= s.Len()+slabPages+lastFew {
			t.Fatalf("at %d it holds %d pages in %d slabs, want %d", at, s.Len(), len(s.slabs), len(changed))
		}
	}
}

func TestAPageGoesWithItsLastTuple(t *testing.T) {
	s, key := NewStore(), Key{Block: 3}
	for slot := range uint16(5) {
		if err := s.Write(key, 1).Put(1+slot, make(heap.Tuple, 8)); err != nil {
			t.Fatal(err)
		}
	}
	s.Free(key, 0, 2)
	s.Free(key, 4, math.MaxUint16)
	s.Free(Key{Block: 4}, 3, 3)
	if page := s.Find(key); page == nil || page.Tuple(3) == nil || page.Tuple(2) != nil || page.Tuple(4) != nil {
		t.Fatal("the wrong slots were freed")
	}
	if s.Free(key, 3, 3); s.Len() != 0 || len(s.slabs) != 1 { // A queue's next row needs the slab again.
		t.Fatalf("%d pages are left, and %d slabs", s.Len(), len(s.slabs))
	}
}

func TestSlabsThatAreMadeAheadAreEachUsedOnce(t *testing.T) {
	s, pages := NewStore(), uint32(2*manySlabs*slabPages)
	stamp := func(block uint32) heap.Tuple { return binary.LittleEndian.AppendUint32(make([]byte, 5), block) }
	for block := range pages {
		if err := s.Write(Key{Block: block}, 1).Put(1, stamp(block)); err != nil {
			t.Fatal(err)
		}
	}
	for block := range pages {
		if got := s.Find(Key{Block: block}).Tuple(1); !bytes.Equal(got, stamp(block)) {
			t.Fatalf("page %d holds %v", block, got)
		}
	}
	for s.supply.filling.Load() {
		runtime.Gosched()
	}
	if s.Checkpoint(1); len(s.slabs)+len(s.supply.ready) != 0 {
		t.Fatalf("%d slabs are left, and %d ready", len(s.slabs), len(s.supply.ready))
	}
}
