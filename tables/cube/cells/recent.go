package cells

import (
	"math/bits"
	"slices"
)

const (
	// recentBits sizes the table of recent cells.
	recentBits = 12
	// A slot of the table has part of a key's hash above the bits of its cell.
	cellBits = 16
	cellMask = 1<<cellBits - 1

	oddGoldenRatio = 0x9E3779B97F4A7C15
	// hashTurn brings the well mixed bits of one column's hash down to where the next column is added.
	hashTurn = 26
)

// recentCells remembers, by the hash of a key, the last cell that had it. It forgets one
// key for another, so no choice of keys can slow it.
type recentCells struct {
	slots [1 << recentBits]uint64
	// seed changes with each batch, which spares clearing the slots.
	seed uint64

	hashes []uint64
	fresh  []int32
	// last has the cells of the last keys.
	last []int32
}

// Cells finds a cell for each of some keys, which come by column, and adds those that it
// does not know. Most rows fall in a recent cell, and summing them there costs less than
// sorting them. The batch must stay under 2^16 cells.
func (b *Batch) Cells(keys [][]int64, cells []int32) {
	if b.recent == nil {
		b.recent = new(recentCells)
	}
	// An update's new rows follow its old ones, and as a rule have their keys.
	if last := b.recent.last; len(last) == len(cells) && b.has(keys, last[:1]) && b.has(keys, last) {
		copy(cells, last)
		return
	}
	defer func() { b.recent.last = append(b.recent.last[:0], cells...) }()
	known := b.Len()
	if known == 0 {
		b.recent.seed += oddGoldenRatio
	}
	b.add(keys, b.recent.find(keys, cells, known))
	if b.has(keys, cells) {
		return
	}
	// Two keys have one hash, so each row takes a cell of its own.
	for k := range b.Keys {
		b.Keys[k] = append(b.Keys[k][:known], keys[k]...)
	}
	for i := range cells {
		cells[i] = int32(known + i)
	}
}

// find fills cells, numbering new ones from next, and returns the rows that brought those.
func (r *recentCells) find(keys [][]int64, cells []int32, next int) (fresh []int32) {
	r.hashes, fresh = Hashes(r.hashes, keys, r.seed), r.fresh[:0]
	cells = cells[:len(r.hashes)]
	for i, hash := range r.hashes {
		slot := &r.slots[hash>>(64-recentBits)]
		if *slot^hash > cellMask {
			*slot, fresh = hash&^cellMask|uint64(next+len(fresh)), append(fresh, int32(i))
		}
		cells[i] = int32(*slot & cellMask)
	}
	r.fresh = fresh
	return fresh
}

// Hashes returns, in dst's memory, a hash of each of some keys that come by column. Its
// upper bits are the well mixed ones.
func Hashes(dst []uint64, keys [][]int64, seed uint64) []uint64 {
	dst = resized(dst, len(keys[0]))
	for i, n := range keys[0][:len(dst)] {
		dst[i] = (seed + uint64(n)) * oddGoldenRatio
	}
	for _, column := range keys[1:] {
		for i, n := range column[:len(dst)] {
			dst[i] = (bits.RotateLeft64(dst[i], hashTurn) + uint64(n)) * oddGoldenRatio
		}
	}
	return dst
}

// add appends a cell for each of some rows.
func (b *Batch) add(keys [][]int64, rows []int32) {
	for k, column := range keys {
		known := len(b.Keys[k])
		b.Keys[k] = slices.Grow(b.Keys[k], len(rows))[:known+len(rows)]
		added := b.Keys[k][known:]
		for i, row := range rows {
			added[i] = column[row]
		}
	}
}

// has reports whether each of cells has the key of its row.
func (b *Batch) has(keys [][]int64, cells []int32) bool {
	var difference int64
	for k, column := range keys {
		held := b.Keys[k]
		for i, n := range column[:len(cells)] {
			if int(cells[i]) >= len(held) {
				return false
			}
			difference |= held[cells[i]] ^ n
		}
	}
	return difference == 0
}
