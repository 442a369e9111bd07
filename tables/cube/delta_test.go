package cube

import (
	"bytes"
	"fmt"
	"testing"
	"unsafe"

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
