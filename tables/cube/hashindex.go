package cube

import (
	"straum/tables/cube/dict"
	"straum/tables/expr"
)

const leastSlots = 64

// hashIndex numbers things from 0, in the order in which they are first seen.
// Unlike a map, it is emptied in constant time and keeps its memory.
type hashIndex struct {
	// slots hold one more than a number, or 0.
	slots  []int32
	hashes []uint64
}

func (h *hashIndex) reset() { h.slots, h.hashes = h.slots[:0], h.hashes[:0] }

// number returns the number of a thing that its hash alone identifies.
func (h *hashIndex) number(hash uint64) (n int32, added bool) { return h.numberWhere(hash, nil) }

// numberWhere returns the number of the thing with this hash that same, unless
// nil, accepts; or else the next number.
func (h *hashIndex) numberWhere(hash uint64, same func(n int32) bool) (n int32, added bool) {
	if 2*len(h.hashes) >= len(h.slots) {
		h.grow()
	}
	mask := uint64(len(h.slots) - 1)
	slot := hash & mask
	for ; h.slots[slot] != 0; slot = (slot + 1) & mask {
		if n := h.slots[slot] - 1; h.hashes[n] == hash && (same == nil || same(n)) {
			return n, false
		}
	}
	h.hashes = append(h.hashes, hash)
	h.slots[slot] = int32(len(h.hashes))
	return int32(len(h.hashes) - 1), true
}

func (h *hashIndex) grow() {
	h.slots = append(h.slots[:0], make([]int32, max(leastSlots, 4*len(h.slots)))...)
	mask := uint64(len(h.slots) - 1)
	for n, hash := range h.hashes {
		slot := hash & mask
		for h.slots[slot] != 0 {
			slot = (slot + 1) & mask
		}
		h.slots[slot] = int32(n + 1)
	}
}

// pairIndex numbers pairs of numbers.
type pairIndex struct {
	index hashIndex
	pairs [][2]int32
}

func (p *pairIndex) reset() {
	p.index.reset()
	p.pairs = p.pairs[:0]
}

func (p *pairIndex) number(a, b int32) int32 {
	n, added := p.index.number(dict.Mix(uint64(uint32(a))<<32 | uint64(uint32(b))))
	if added {
		p.pairs = append(p.pairs, [2]int32{a, b})
	}
	return n
}

// combine replaces each of firsts by the number of its pair with one of seconds,
// and returns how many pairs have numbers.
func (p *pairIndex) combine(firsts, seconds []int64) int {
	for i, second := range seconds {
		firsts[i] = int64(p.number(int32(firsts[i]), int32(second)))
	}
	return len(p.pairs)
}

// tupleIndex numbers tuples of values, giving equal tuples one number, as
// GROUP BY does. It keeps the first form of each.
type tupleIndex struct {
	index  hashIndex
	exprs  []*expr.Expr
	values []expr.Value
	count  int32
}

func (t *tupleIndex) len() int { return int(t.count) }

// reset starts on tuples of the types of exprs.
func (t *tupleIndex) reset(exprs []*expr.Expr) {
	t.index.reset()
	clear(t.values)
	t.exprs, t.values, t.count = exprs, t.values[:0], 0
}

func (t *tupleIndex) tuple(n int32) []expr.Value {
	return t.values[int(n)*len(t.exprs):][:len(t.exprs)]
}

func (t *tupleIndex) number(tuple []expr.Value) int32 {
	var hash uint64
	for i, v := range tuple {
		hash = hash*31 + dict.Hash(t.canonical(i, v))
	}
	n, added := t.index.numberWhere(hash, func(n int32) bool {
		for i, v := range t.tuple(n) {
			if !v.Is(tuple[i]) && t.canonical(i, v) != t.canonical(i, tuple[i]) {
				return false
			}
		}
		return true
	})
	if added {
		t.add(tuple)
	}
	return n
}

// add gives a tuple a number of its own. An index takes either add or number, not both.
func (t *tupleIndex) add(tuple []expr.Value) int32 {
	t.values, t.count = append(t.values, tuple...), t.count+1
	return t.count - 1
}

func (t *tupleIndex) canonical(i int, v expr.Value) expr.Value { return canonical(&t.exprs[i].Type, v) }
