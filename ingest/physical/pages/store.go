// Package pages holds the table pages that the WAL has shown since the last
// checkpoint, within a budget.
//
// PostgreSQL logs a page's image with its first change after a checkpoint begins, and
// later changes against that. So a checkpoint frees all older pages, and a page that
// is evicted sooner cannot be had again until the next.
package pages

import (
	"slices"

	"straum/ingest/physical/heap"
	"straum/ingest/physical/xlog"
	"straum/tables"
)

// Cost is the memory of one page with its bookkeeping.
const Cost = xlog.PageSize + 96

const (
	// Slabs are made ahead once they would add little to the memory held.
	manySlabs = 8 * readySlabs
	// A page that is one of the last few queued stays where it is when it is used again. An
	// update may go back and forth between two pages, and writers take turns.
	lastFew = 8
)

// Key names a page. Whoever uses the Store numbers the files.
type Key struct{ File, Block uint32 }

type entry struct {
	key Key
	// changed is the end of the last record that showed or changed the page.
	changed tables.LSN
	// turn is the Store's count of turns when it was last queued.
	turn                 int
	queue, before, after place
}

// Store is a set of pages, which lie without gaps in slabs. A page that it returns is valid until
// the next Free, Checkpoint or Evict.
type Store struct {
	places  map[Key]place
	entries queues
	slabs   []*slab
	supply  supply
	turns   int
	// guesses spares most records the map. It has where a page was last found, by its block's low bits.
	guesses [256]place
}

// NewStore returns an empty Store.
func NewStore() *Store {
	return &Store{places: map[Key]place{}, entries: newQueues(), supply: supply{ready: make(chan *slab, readySlabs)}}
}

// Len returns the number of pages held.
func (s *Store) Len() int { return len(s.entries) - int(firstPage) }

// Find returns a page, or nil if it is not held.
func (s *Store) Find(key Key) *heap.Page {
	if at, held := s.places[key]; held {
		return s.page(at)
	}
	return nil
}

func (s *Store) page(at place) *heap.Page {
	n := uint32(at - firstPage)
	return &s.slabs[n/slabPages][n%slabPages]
}

// Show returns the page that a record ending at a position has an image of. A page
// that was not held is empty.
func (s *Store) Show(key Key, end tables.LSN) *heap.Page { return s.touch(key, end, shown) }

// Write is Show for a record that changes a row.
func (s *Store) Write(key Key, end tables.LSN) *heap.Page { return s.touch(key, end, written) }

func (s *Store) touch(key Key, end tables.LSN, queue place) *heap.Page {
	at := s.guesses[uint8(key.Block)]
	if at < firstPage || int(at) >= len(s.entries) || s.entries[at].key != key {
		at = s.placeOf(key, queue)
		s.guesses[uint8(key.Block)] = at
	}
	e := &s.entries[at]
	e.changed = end
	if e.queue < queue || s.turns-e.turn >= lastFew {
		s.entries.unlink(at)
		s.enqueue(at, max(queue, e.queue))
	}
	return s.page(at)
}

func (s *Store) enqueue(at, queue place) {
	s.turns++
	s.entries[at].turn = s.turns
	s.entries.pushBack(at, queue)
}

// placeOf adds a page that is not held to a queue.
func (s *Store) placeOf(key Key, queue place) place {
	at, held := s.places[key]
	if held {
		return at
	}
	if s.Len() == slabPages*len(s.slabs) {
		s.slabs = append(s.slabs, s.supply.take(len(s.slabs) >= manySlabs))
	}
	at = place(len(s.entries))
	s.places[key], s.entries = at, append(s.entries, entry{key: key})
	s.enqueue(at, queue)
	s.page(at).Reset()
	return at
}

// Free forgets the tuples in some slots of a page, and the page too if that leaves it none.
func (s *Store) Free(key Key, first, last uint16) {
	at, held := s.places[key]
	if !held {
		return
	}
	page := s.page(at)
	for slot := min(last, page.Slots()); slot >= max(first, 1); slot-- {
		page.Free(slot)
	}
	if page.Empty() {
		s.drop(at)
	}
}

// Checkpoint drops the pages whose next change will bring an image, given a
// checkpoint's redo point.
func (s *Store) Checkpoint(redo tables.LSN) {
	for at := place(len(s.entries) - 1); at >= firstPage; at-- {
		if s.entries[at].changed <= redo {
			s.drop(at)
		}
	}
	if s.Len() == 0 {
		s.slabs = nil
	}
}

// Evict drops the pages that are least likely to be needed until the rest fit in a
// number of bytes, and reports whether it dropped any.
func (s *Store) Evict(bytes int64) (evicted bool) {
	for ; s.Len() > 0 && int64(s.Len())*Cost > bytes; evicted = true {
		oldest := s.entries.front(shown)
		if oldest == shown {
			oldest = s.entries.front(written)
		}
		s.drop(oldest)
	}
	return evicted
}

// drop moves the last page into the gap.
func (s *Store) drop(at place) {
	s.entries.unlink(at)
	delete(s.places, s.entries[at].key)
	last := place(len(s.entries) - 1)
	if at != last {
		s.entries[at], *s.page(at) = s.entries[last], *s.page(last)
		s.entries.link(at)
		s.places[s.entries[at].key] = at
	}
	s.entries = s.entries[:last]
	// The last slab is let go a little late, since often a page comes for each that goes.
	if s.Len() <= slabPages*(len(s.slabs)-1)-lastFew {
		s.slabs = slices.Delete(s.slabs, len(s.slabs)-1, len(s.slabs))
	}
	if len(s.slabs) < manySlabs {
		s.supply.discard()
	}
}
