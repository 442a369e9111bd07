package cube

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"straum/tables/expr"
)

func TestScansEqualTheRowsThatAreKept(t *testing.T) {
	view := strings.Replace(salesView, "VIEW v", "VIEW v WITH (keep = '1 day')", 1)
	for seed, tenants := range []int{3, 1500} {
		w := &world{fixture: newFixture(t, view), random: rand.New(rand.NewPCG(uint64(seed), 2)), tenants: tenants, days: 100, shopIDs: 6}
		// The last horizon lies past every finite row.
		for round, horizon := range []int64{-2 * day, 5 * hour, 6 * hour, 9*day + hour, 64 * day, 70*day + 7*hour, 120 * day} {
			// The changes are folded before the horizon moves, and applied after.
			w.change([]int{8000, 30, 600}[round%3], 0.2)
			w.store.Expire(expr.NewInt(horizon + day).Time())
			w.sales = slices.DeleteFunc(w.sales, func(r row) bool { return r["at"].IsNull() || r["at"].Int() < horizon })
			v := w.apply()
			if v.Stats().Cells != w.cells() {
				t.Fatalf("seed %d, round %d: %d cells, want %d", seed, round, v.Stats().Cells, w.cells())
			}
			for range 6 {
				w.check()(v, fmt.Sprint("seed ", seed, ", round ", round))
			}
		}
	}
}
