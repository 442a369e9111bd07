package physical

import (
	"cmp"
	"context"
	"slices"
	"unsafe"

	"straum/ingest/physical/heap"
	"straum/tables/expr"
)

// chunk is a piece of a large value that a transaction stored or deleted.
type chunk struct {
	heap.Chunk
	leaf  *leaf
	isNew bool
}

type valueKey struct {
	leaf *leaf
	id   uint32
}

// largeValues finds the values that are stored out of line.
//
// A value that is stored or deleted shows in the WAL of its TOAST table. One that an
// update leaves alone does not, so it is read from the newest row known to point to it.
// That is safe because a value never changes under its ID.
type largeValues struct {
	// chunks are those of the backlog. The values stay for a while longer.
	chunks map[valueKey][]heap.Chunk
	values map[valueKey]expr.Value
	// bytes counts the values; their transactions count the chunks.
	bytes int64
	// lacked names the column whose value resolve last missed.
	lacked string
}

func newLargeValues() largeValues {
	return largeValues{chunks: map[valueKey][]heap.Chunk{}, values: map[valueKey]expr.Value{}}
}

func (l *largeValues) addChunks(chunks []chunk) {
	for _, c := range chunks {
		key := valueKey{c.leaf, c.Value}
		if c.isNew { // An ID comes round again in the end.
			delete(l.values, key)
		}
		l.chunks[key] = append(l.chunks[key], c.Chunk)
	}
}

func (l *largeValues) keep(key valueKey, v expr.Value) {
	l.values[key] = v
	l.bytes += int64(len(v.Str())) + int64(unsafe.Sizeof(key)+unsafe.Sizeof(v))
}

// tidy is called when the backlog is empty.
func (l *largeValues) tidy(maxBytes int64) {
	const share = 32
	if len(l.chunks) > 0 {
		l.chunks = map[valueKey][]heap.Chunk{}
	}
	if l.bytes > maxBytes/share {
		l.values, l.bytes = map[valueKey]expr.Value{}, 0
	}
}

// resolve joins the values that a transaction's rows point to, and reports whether
// it has them all.
func (l *largeValues) resolve(t *transaction) (complete bool, err error) {
	complete = true
	t.eachNeeded(func(target *target, c *column, key valueKey, pointer heap.Pointer) {
		if _, known := l.values[key]; known {
			return
		}
		joined, whole := join(l.chunks[key], pointer.Stored)
		if !whole {
			complete, l.lacked = false, "column "+c.name+" of "+target.leaf.name.String()
			return
		}
		contents, ok := pointer.Contents(joined)
		v, readable := c.decoder.Decode(contents, new([]byte))
		if !ok || !readable {
			err = target.unreadable(c)
		}
		l.keep(key, v)
	})
	return complete, err
}

// eachNeeded calls f for each pointer in the rows that the sink will be given.
func (t *transaction) eachNeeded(f func(*target, *column, valueKey, heap.Pointer)) {
	if !t.outOfLine {
		return
	}
	for i := range t.changes {
		if target, before, after := t.tuples(&t.changes[i]); t.changes[i].kind != untouched && !target.leaf.dropped {
			visit := func(column *column, key valueKey, pointer heap.Pointer) { f(target, column, key, pointer) }
			target.eachPointer(before, visit)
			target.eachPointer(after, visit)
		}
	}
}

// join reports whether the chunks, of which some may come twice, make up a size.
func join(chunks []heap.Chunk, size int) (joined []byte, whole bool) {
	slices.SortFunc(chunks, func(a, b heap.Chunk) int { return cmp.Compare(a.Sequence, b.Sequence) })
	next := uint32(0)
	for _, c := range chunks {
		if c.Sequence == next {
			joined, next = append(joined, c.Data...), next+1
		}
	}
	return joined, len(joined) == size
}

// fetch reads from the server the values that commits lack, as far as the rows that
// last held them are still there. It calls check after each.
func (l *largeValues) fetch(ctx context.Context, s *server, commits []*transaction, check func() error) error {
	for from, holders := range l.holders(commits) {
		err := s.fetch(ctx, from, holders, func(key valueKey, v expr.Value) error {
			l.keep(key, v)
			return check()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// holders returns the newest row that points to each value which is lacking.
func (l *largeValues) holders(commits []*transaction) map[source]map[version]valueKey {
	type holder struct {
		source
		version
	}
	newest := map[valueKey]holder{}
	for _, t := range commits {
		t.eachNeeded(func(_ *target, _ *column, key valueKey, _ heap.Pointer) {
			if _, known := l.values[key]; !known && l.chunks[key] == nil {
				newest[key] = holder{}
			}
		})
		for i := 0; t.outOfLine && i < len(t.changes); i++ {
			c := &t.changes[i]
			target, _, after := t.tuples(c)
			target.eachPointer(after, func(column *column, key valueKey, _ heap.Pointer) {
				if _, lacking := newest[key]; lacking {
					newest[key] = holder{source{target, column}, version{c.place(), c.xid}}
				}
			})
		}
	}
	bySource := map[source]map[version]valueKey{}
	for key, h := range newest {
		if h.target == nil {
			continue
		}
		if bySource[h.source] == nil {
			bySource[h.source] = map[version]valueKey{}
		}
		bySource[h.source][h.version] = key
	}
	return bySource
}
