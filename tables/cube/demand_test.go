package cube

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"straum/tables/expr"
)

func TestWastefulScansEarnARollupThatMissesNoCommit(t *testing.T) {
	f := newFixture(t, `CREATE VIEW v AS SELECT date_trunc('hour', at) AS bucket, tenant, shop, qty, count(*) n FROM sales GROUP BY 1, 2, 3, 4`)
	random, matching := rand.New(rand.NewPCG(1, 1)), 0
	sell := func(n int) {
		for range n {
			tenant, shop := random.IntN(20), random.IntN(20)
			f.insert("sales", row{"at": expr.NewInt(random.Int64N(9 * day)), "tenant": integer(tenant), "shop": integer(shop), "qty": integer(random.IntN(400))})
			if tenant == 3 && shop == 4 {
				matching++
			}
		}
	}
	q := f.query("tenant = 3 AND shop = 4", nil, "n")
	check := func() string {
		f.expect(q, strconv.Itoa(matching))
		plan, _ := f.apply().Explain(q, Scope{})
		return plan
	}
	sell(50_000)
	if plan := check(); !strings.Contains(plan, "qty") {
		t.Fatalf("before any demand, the scan reads %s", plan)
	}
	// Holding the turn keeps the rebuild waiting while commits go on.
	f.store.background.turn.Lock()
	for range 2 * ripeScans {
		sell(1000)
		check()
	}
	<-f.store.Due()
	f.store.background.turn.Unlock()
	<-f.store.Due()
	if plan := check(); strings.Contains(plan, "qty") {
		t.Errorf("after the rebuild, the scan reads %s", plan)
	}
}

func TestOneLargeTenantAmongManyEarnsARollup(t *testing.T) {
	f := newFixture(t, `CREATE VIEW v AS SELECT date_trunc('hour', at) AS bucket, tenant, count(*) n FROM sales GROUP BY 1, 2`)
	const hours = 5000
	for i := range 10 * hours {
		f.insert("sales", row{"at": expr.NewInt(int64(i/10) * hour), "tenant": integer(i * min(i%10, 1))})
	}
	q := f.query("tenant = 0", nil, "n")
	for range ripeScans {
		f.expect(q, strconv.Itoa(hours))
	}
	<-f.store.Due()
	f.apply()
	<-f.store.Due()
	// The table hardly shrinks, and the tenant's part of it does.
	if plan, _ := f.apply().Explain(q, Scope{}); strings.Contains(plan, "3600s") {
		t.Errorf("the scan reads %s", plan)
	}
	f.expect(q, strconv.Itoa(hours))
}

func TestAWishIsForThePeriodsThatItsScansRead(t *testing.T) {
	for _, c := range []struct {
		scope Scope
		keys  []string
		want  []int64
	}{
		{Scope{}, nil, []int64{512 * 24}},
		{Scope{From: expr.NewInt(day), To: expr.NewInt(4 * day)}, nil, []int64{24}},
		{Scope{From: expr.NewInt(hour), To: expr.NewInt(9 * hour)}, nil, []int64{1}},
		{Scope{NextStep: nextDay}, []string{"date_trunc('day', bucket)"}, []int64{24}},
	} {
		f := newFixture(t, `CREATE VIEW v AS SELECT date_trunc('hour', at) AS bucket, tenant, shop, qty, count(*) n FROM sales GROUP BY 1, 2, 3, 4`)
		random := rand.New(rand.NewPCG(1, 1))
		for range 100_000 {
			f.insert("sales", row{"at": expr.NewInt(random.Int64N(5 * day)), "tenant": integer(random.IntN(20)), "shop": integer(random.IntN(20)), "qty": integer(random.IntN(400))})
		}
		v, q := f.apply(), f.query("tenant = 3 AND shop = 4", c.keys, "n")
		for range 10 * ripeScans {
			if _, err := v.Scan(q, c.scope); err != nil {
				t.Fatal(err)
			}
		}
		<-f.store.Due()
		f.apply()
		<-f.store.Due()
		var widths []int64
		for _, table := range f.apply().tables {
			if isWished(table) {
				widths = append(widths, table.buckets)
			}
		}
		if !slices.Equal(widths, c.want) {
			t.Errorf("by %q in %+v earned tables of %v hours, want %v", c.keys, c.scope, widths, c.want)
		}
	}
}
