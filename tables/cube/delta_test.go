package cube

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"unsafe"

	"straum/tables/cube/dict"
	"straum/tables/expr"
)

func TestRowsThatWaitKeepTheirText(t *testing.T) {
	f := newFixture(t, `CREATE VIEW v AS SELECT left(kind, 1) AS initial, count(*) n, sum(length(kind)) letters FROM sales GROUP BY 1`)
	lent := make([]byte, 2*waitingText)
	var want []string
	for i, size := range []int{1, waitingText - 1, 1, 2 * waitingText, 100, 1} {
		letter := byte('a' + i)
		for range expr.BlockRows + 1 {
			copy(lent, bytes.Repeat([]byte{letter}, size))
			f.insert("sales", row{"kind": expr.NewString(unsafe.String(&lent[0], size))})
			clear(lent)
		}
		want = append(want, fmt.Sprintf("%c %d %d", letter, expr.BlockRows+1, size*(expr.BlockRows+1)))
	}
	f.expect(f.query("", []string{"initial"}, "n", "letters"), want...)
}

func TestTruncateDropsTheRowsThatWait(t *testing.T) {
	f := newFixture(t, `CREATE VIEW v AS SELECT kind, count(*) n FROM sales GROUP BY 1`)
	old := row{"kind": expr.NewString("old")}
	f.insert("sales", old)
	f.apply()
	f.delete("sales", old)
	f.insert("sales", row{"kind": expr.NewString("lost")})
	f.delta.Truncate(f.table("sales"))
	f.insert("sales", row{"kind": expr.NewString("new")})
	f.expect(f.query("", []string{"kind"}, "n"), "new 1")
}

func TestAFailureStaysWithItsRowWhenOthersAreLeftOut(t *testing.T) {
	f := newFixture(t, `CREATE VIEW v AS SELECT tenant, sum(10 / qty) AS share FROM sales WHERE 10 / shop > 1 GROUP BY 1`)
	for tenant, shopAndQty := range [][2]int{{10, 0}, {0, 1}, {10, 0}, {1, 5}, {1, 0}, {1, 2}} {
		f.insert("sales", row{"tenant": integer(tenant), "shop": integer(shopAndQty[0]), "qty": integer(shopAndQty[1])})
	}
	f.expect(f.query("tenant IN (0, 2, 3, 5)", []string{"tenant"}, "share"), "3 2", "5 5")
	for _, failing := range []string{"tenant = 1", "tenant = 4"} {
		if _, err := f.apply().Scan(f.query(failing, nil, "share"), Scope{}); err == nil {
			t.Errorf("%s does not fail", failing)
		}
	}
}

func TestALargeChangeIsAnsweredAlikeAtEachStepOfItsMerge(t *testing.T) {
	const rows = 150_000
	const view = `CREATE VIEW v AS SELECT date_trunc('hour', at, 'UTC') AS bucket, tenant, shop, count(*) n, sum(qty) total, sum(ms) slow,
		min(qty) least, max(qty) most, percentile_disc(0.5) WITHIN GROUP (ORDER BY qty) median FROM sales GROUP BY 1, 2, 3`
	sale := func(i, version int) row {
		qty := int64(dict.Mix(uint64(2*i+version)) >> 1)
		return row{"at": integer(i / 1000 * hour), "tenant": integer(i % 100), "shop": integer(i / 100 % 10), "qty": expr.NewInt(qty), "ms": expr.NewFloat(float64(qty))}
	}
	changed, loaded := newFixture(t, view), newFixture(t, view)
	for i := range rows {
		changed.insert("sales", sale(i, 0))
		loaded.insert("sales", sale(i, 1))
	}
	changed.apply()
	for i := range rows {
		changed.delete("sales", sale(i, 0))
		changed.insert("sales", sale(i, 1))
	}
	measures := []string{"n", "total", "slow", "least", "most", "median"}
	q := loaded.query("", []string{"shop"}, measures...)
	groups, err := loaded.apply().Scan(q, Scope{})
	if err != nil {
		t.Fatal(err)
	}
	unmerged := func(t table) bool { return len(t.stack) > 1 }
	for step := 0; step == 0 || slices.ContainsFunc(changed.store.views[0].tables, unmerged); step++ {
		changed.expect(changed.query("", []string{"shop"}, measures...), loaded.text(q, groups)...)
		if step == 0 && !unmerged(changed.store.views[0].tables[0]) || step == 100 {
			t.Fatalf("after %d steps the cells are in %d runs", 1+step, len(changed.store.views[0].tables[0].stack))
		}
	}
}
