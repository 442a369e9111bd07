package cache

import (
	"container/list"
	"context"
	"sync"
	"time"

	"straum/tables/expr"
)

// entryBytes is what an entry weighs beside its values.
const entryBytes = 256

// Memory is a Cache that drops what was least recently used, to stay within its size.
type Memory struct {
	ttl  time.Duration
	size int

	mutex   sync.Mutex
	entries map[Key]*list.Element
	// byUse starts with the entry that was used last.
	byUse list.List
	held  int
}

type entry struct {
	key   Key
	rows  Rows
	bytes int
}

// NewMemory returns a Memory that holds at most size bytes.
func NewMemory(ttl time.Duration, size int) *Memory {
	return &Memory{ttl: ttl, size: size, entries: map[Key]*list.Element{}}
}

// Get implements Cache.
func (m *Memory) Get(_ context.Context, key Key, _ []expr.Type) (Rows, bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	found := m.entries[key]
	if found == nil || m.expired(found) {
		return Rows{}, false
	}
	m.byUse.MoveToFront(found)
	return entryOf(found).rows, true
}

// Put implements Cache. The rows of a slow scan never replace newer ones.
func (m *Memory) Put(_ context.Context, key Key, _ []expr.Type, rows Rows) {
	bytes := entryBytes + expr.Weigh(rows.Values) + (cap(rows.Values)-len(rows.Values))*expr.ValueBytes
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if old := m.entries[key]; old != nil {
		if entryOf(old).rows.At.After(rows.At) {
			return
		}
		m.drop(old)
	}
	m.entries[key], m.held = m.byUse.PushFront(&entry{key, rows, bytes}), m.held+bytes
	for last := m.byUse.Back(); last != nil && (m.held > m.size || m.expired(last)); last = m.byUse.Back() {
		m.drop(last)
	}
}

// Close implements Cache.
func (m *Memory) Close() error { return nil }

func entryOf(e *list.Element) *entry { return e.Value.(*entry) }

func (m *Memory) expired(e *list.Element) bool { return time.Since(entryOf(e).rows.At) >= m.ttl }

func (m *Memory) drop(e *list.Element) {
	m.held -= entryOf(e).bytes
	delete(m.entries, entryOf(e).key)
	m.byUse.Remove(e)
}
