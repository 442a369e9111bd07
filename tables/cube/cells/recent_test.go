package cells

import (
	"math/bits"
	"slices"
	"testing"
)

func TestKeysWithOneHashGetCellsOfTheirOwn(t *testing.T) {
	var b Batch
	b.Reset(2)
	cells := make([]int32, 3)
	if b.Cells([][]int64{{1, 2, 1}, {5, 5, 5}}, cells); !slices.Equal(cells, []int32{0, 1, 0}) {
		t.Fatalf("three rows of two keys fell in the cells %v", cells)
	}
	firsts := Hashes(nil, [][]int64{{1, 3}}, b.recent.seed)
	twin := 5 + int64(bits.RotateLeft64(firsts[0], hashTurn)-bits.RotateLeft64(firsts[1], hashTurn))
	keys := [][]int64{{2, 3, 1}, {5, twin, 5}}
	if hashes := Hashes(nil, keys, b.recent.seed); hashes[1] != hashes[2] {
		t.Fatal("the keys do not collide")
	}
	b.Cells(keys, cells)
	for row, cell := range cells {
		if b.Keys[0][cell] != keys[0][row] || b.Keys[1][cell] != keys[1][row] {
			t.Errorf("row %d fell in the cell of %d and %d", row, b.Keys[0][cell], b.Keys[1][cell])
		}
	}
}
