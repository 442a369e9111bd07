package cube

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"straum/tables/expr"
)

const salesView = `CREATE VIEW v AS SELECT date_trunc('hour', s.at) AS bucket, s.tenant, s.kind, p.city,
	count(*) AS n, sum(s.price) AS revenue, min(s.price) AS cheapest, count(DISTINCT s.buyer) AS buyers,
	percentile_disc(0.9) WITHIN GROUP (ORDER BY s.price) AS p90
	FROM sales s LEFT JOIN shops p ON p.id = s.shop GROUP BY 1, 2, 3, 4`

// world is the raw rows behind a fixture, and a source of changes to them.
type world struct {
	*fixture
	random        *rand.Rand
	tenants, days int
	shopIDs       int
	sales, shops  []row

	conn *pgx.Conn
	// copied holds while PostgreSQL's tables have these rows.
	copied bool
}

func (w *world) randomSale() row {
	r := row{
		"at":     expr.NewInt(w.random.Int64N(int64(w.days)*day) - 3*day),
		"tenant": integer(w.random.IntN(1 + w.random.IntN(w.tenants))),
		"shop":   integer(w.random.IntN(w.shopIDs)),
		"kind":   expr.NewString([]string{"a", "b", ""}[w.random.IntN(3)]),
		"buyer":  expr.NewString(fmt.Sprint("buyer ", w.random.IntN(3000))),
		"price":  expr.NewScaled(w.random.Int64N(5000)-100, 2),
	}
	switch w.random.IntN(200) {
	case 0:
		delete(r, "at")
	case 1:
		r["at"] = expr.NewInt(expr.PositiveInfinity)
	case 2, 3, 4:
		delete(r, "kind")
		delete(r, "price")
	}
	return r
}

// change makes n changes, of which about the given share are deletes.
func (w *world) change(n int, deleting float64) {
	w.copied = false
	for range n {
		if last := len(w.sales) - 1; last >= 0 && w.random.Float64() < deleting {
			i := w.random.IntN(last + 1)
			w.delete("sales", w.sales[i])
			w.sales[i] = w.sales[last]
			w.sales = w.sales[:last]
		} else {
			w.sales = append(w.sales, w.randomSale())
			w.insert("sales", w.sales[len(w.sales)-1])
		}
	}
	if len(w.shops) > 3 {
		w.delete("shops", w.shops[0])
		w.shops = w.shops[1:]
	}
	w.shops = append(w.shops, row{"id": integer(w.random.IntN(6)), "city": expr.NewString(fmt.Sprint("city ", w.random.IntN(3)))})
	w.insert("shops", w.shops[len(w.shops)-1])
}

// ask is a random query.
type ask struct {
	where string
	keys  []string
	scope Scope
}

func (w *world) randomAsk() ask {
	tenant := fmt.Sprint("tenant = ", w.random.IntN(1+w.random.IntN(w.tenants)))
	a := ask{where: []string{"", tenant, "tenant IN (1, 7) AND kind = 'a'", "city = 'city 1' OR kind = 'b'"}[w.random.IntN(4)]}
	a.keys = [][]string{nil, {"kind"}, {"city"}, {"tenant"}, {"bucket"}, {"date_trunc('day', bucket)", "city"}}[w.random.IntN(6)]
	if len(a.keys) == 2 {
		a.scope.NextStep = nextDay
	}
	if w.random.IntN(3) > 0 {
		a.scope.From = expr.NewInt(w.random.Int64N(int64(w.days)*12)*hour - 4*day)
	}
	if w.random.IntN(3) > 0 {
		a.scope.To = expr.NewInt(a.scope.From.Int() + w.random.Int64N(int64(w.days)*24)*hour)
	}
	return a
}

// everyMeasure returns a query of all the measures of salesView, and its answer.
func (w *world) everyMeasure(a ask) (*Query, []string) {
	return w.query(a.where, a.keys, "n", "buyers", "revenue", "cheapest", "p90"),
		w.answer(a, "count(*), count(DISTINCT buyer), sum(price), min(price), percentile_disc(0.9) WITHIN GROUP (ORDER BY price)")
}

// check returns a check of a random ask, on a view, against the rows as they are now.
func (w *world) check() func(*View, string) {
	a := w.randomAsk()
	full, want := w.everyMeasure(a)
	// With fewer measures, a query can read the rollups that hold only extremes.
	answers := map[*Query][]string{full: want, w.query(a.where, a.keys, "n", "cheapest"): w.answer(a, "count(*), min(price)")}
	return func(v *View, what string) {
		for q, want := range answers {
			got, err := v.Scan(q, a.scope)
			if err != nil || !inKeyOrder(q, got) || !slices.Equal(slices.Sorted(slices.Values(w.text(q, got))), want) {
				w.Fatalf("%s: where %q by %q in %+v: %v\ngot  %.300q\nwant %.300q", what, a.where, a.keys, a.scope, err, w.text(q, got), want)
			}
		}
	}
}

func inKeyOrder(q *Query, groups Groups) bool {
	for i := 1; i < groups.Len; i++ {
		order := 0
		for k, key := range q.Keys {
			order = cmp.Or(order, compareNullsFirst(&key.Type, groups.Row(i - 1)[k], groups.Row(i)[k]))
		}
		if order >= 0 {
			return false
		}
	}
	return true
}

// withRollups returns v with only some of its rollups.
func withRollups(v *View, keep func() bool) *View {
	state, fewer := *v.viewState, *v
	state.tables = slices.Concat(v.tables[:1], slices.DeleteFunc(slices.Clone(v.tables[1:]), func(table) bool { return !keep() }))
	state.prejoined, fewer.viewState = nil, &state
	return &fewer
}

// checkEachRollupAlone switches on each rollup in turn, and then none.
func checkEachRollupAlone(v *View, check func(*View, string)) {
	for on := range v.tables {
		i := -1
		check(withRollups(v, func() bool { i++; return i == on }), fmt.Sprint("with only rollup ", on))
	}
}

func TestScansEqualPostgreSQLWithEachRollupOnAndOff(t *testing.T) {
	for seed, shape := range []struct{ tenants, days, shops int }{{3, 5, 6}, {10, 700, 6}, {1500, 40, 6}, {1500, 2, 6}, {4, 9, 700}} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &world{fixture: newFixture(t, salesView), random: rand.New(rand.NewPCG(uint64(seed), 1)), tenants: shape.tenants, days: shape.days, shopIDs: shape.shops}
			recheck, rollups := func() {}, 0
			for round, size := range []int{0, 5, 60, 900, 3, 20_000, 1, 200, 2, 3000, 40, 25_000, 7, 300} {
				w.change(size, []float64{0.1, 0.4, 0.9}[round/5])
				v := w.apply()
				if recheck(); v.Stats().Cells != w.cells() {
					t.Fatalf("round %d: %d cells, want %d", round, v.Stats().Cells, w.cells())
				}
				for range 4 {
					check := w.check()
					check(v, fmt.Sprint("round ", round))
					check(withRollups(v, func() bool { return w.random.IntN(2) == 0 }), "with fewer rollups")
					if round%5 == 0 {
						checkEachRollupAlone(v, check)
					}
					recheck = func() { check(v, "on an earlier snapshot") }
				}
				rollups = max(rollups, len(v.tables)-1)
			}
			if rollups < 3 {
				t.Errorf("only %d rollups were tried", rollups)
			}
		})
	}
}

func compareNullsFirst(t *expr.Type, a, b expr.Value) int {
	switch {
	case !a.IsNull() && !b.IsNull():
		return t.Compare(a, b)
	case !a.IsNull():
		return 1
	case !b.IsNull():
		return -1
	default:
		return 0
	}
}

func TestTrimmedRollupsGiveTheExtremesOfTheCells(t *testing.T) {
	const view = `CREATE VIEW v AS SELECT date_trunc('hour', s.at) AS bucket, s.tenant, s.kind, p.city, min(s.price) AS least, max(s.price) AS most
		FROM sales s LEFT JOIN shops p ON p.id = s.shop GROUP BY 1, 2, 3, 4`
	w := &world{fixture: newFixture(t, view), random: rand.New(rand.NewPCG(1, 1)), tenants: 10, days: 40, shopIDs: 6}
	for round, size := range []int{20_000, 50, 3000, 5, 9000, 300, 9000, 9000, 2000, 10} {
		w.change(size, []float64{0.1, 0.9}[min(round/2, 1)])
		v := w.apply()
		for range 20 {
			a := w.randomAsk()
			q := w.query(a.where, a.keys, "least", "most")
			got, err := v.Scan(q, a.scope)
			want, wantErr := withRollups(v, func() bool { return false }).Scan(q, a.scope)
			if err != nil || wantErr != nil || !slices.Equal(got.Values, want.Values) {
				t.Fatalf("round %d, %q by %q: got %q, %v; want %q, %v", round, a.where, a.keys, w.text(q, got), err, w.text(q, want), wantErr)
			}
		}
	}
}
