package sqlengine

import (
	"strings"
	"sync"
	"sync/atomic"
)

const (
	// generationBytes is half of what a cache may hold.
	generationBytes = 4 << 20
	// What an entry and each node of its tree are taken to weigh.
	entryBytes = 1 << 10
	nodeBytes  = 256
)

// cache holds the statements of recent asks. A hit takes no lock and writes nothing.
// When the young generation is full, the old one is dropped, and what is still in
// use moves back as it is found. The zero cache is ready.
type cache struct {
	generations atomic.Pointer[generations]
}

type generations struct {
	young, old *sync.Map
	bytes      atomic.Int64
}

// get returns what was put for a text, which may be nil.
func (c *cache) get(text string) (*statement, bool) {
	g := c.generations.Load()
	if g == nil {
		return nil, false
	}
	if s, ok := g.young.Load(text); ok {
		return s.(*statement), true
	}
	s, ok := g.old.Load(text)
	if !ok {
		return nil, false
	}
	c.put(text, s.(*statement))
	return s.(*statement), true
}

func (c *cache) put(text string, s *statement) {
	bytes := int64(entryBytes + 2*len(text))
	if s != nil {
		bytes += int64(s.Nodes)*nodeBytes + int64(s.Folded)
	}
	if bytes > generationBytes/2 {
		return
	}
	for {
		g := c.generations.Load()
		if g != nil && g.bytes.Add(bytes) <= generationBytes {
			// The text may be part of a request's buffer.
			g.young.Store(strings.Clone(text), s)
			return
		}
		next := &generations{young: new(sync.Map), old: new(sync.Map)}
		if g != nil {
			next.old = g.young
		}
		c.generations.CompareAndSwap(g, next)
	}
}
