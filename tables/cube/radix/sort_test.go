package radix

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortsStably(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var sorter Sorter
	for round := range 400 {
		items := make([]Item, random.IntN(1<<random.IntN(14)+1))
		for i := range items {
			shift := round % 64
			if round%3 == 0 {
				shift = random.IntN(64)
			}
			items[i] = Item{int64(random.Uint64()) >> shift, int64(i)}
		}
		want := slices.Clone(items)
		slices.SortStableFunc(want, func(a, b Item) int { return cmp.Compare(a.Key, b.Key) })
		if sorter.Sort(items); !slices.Equal(items, want) {
			t.Fatalf("round %d: %d items are out of order", round, len(items))
		}
	}
}
