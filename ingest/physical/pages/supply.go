package pages

import (
	"sync/atomic"

	"straum/ingest/physical/heap"
)

const slabPages, readySlabs = 32, 8

type slab [slabPages]heap.Page

// supply makes slabs ahead, on a core that would be idle. Under a backlog, the first touch
// of new memory can take as long as all else that the reader does, above all in a virtual machine.
type supply struct {
	ready   chan *slab
	filling atomic.Bool
}

func newSlab() *slab {
	s := new(slab)
	s.populate()
	return s
}

// take returns a new slab, and has more made if asked to.
func (s *supply) take(more bool) *slab {
	if more && len(s.ready) <= readySlabs/2 && s.filling.CompareAndSwap(false, true) {
		go s.fill()
	}
	select {
	case made := <-s.ready:
		return made
	default:
		return newSlab()
	}
}

func (s *supply) fill() {
	defer s.filling.Store(false)
	for len(s.ready) < readySlabs {
		s.ready <- newSlab()
	}
}

// discard lets go of the slabs that are ready.
func (s *supply) discard() {
	for len(s.ready) > 0 {
		<-s.ready
	}
}
