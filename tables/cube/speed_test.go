package cube

import (
	"math"
	"math/rand/v2"
	"testing"

	"straum/tables/expr"
)

const dashboardView = `CREATE VIEW v AS SELECT date_trunc('hour', s.at) AS bucket, s.tenant, s.shop, p.city,
	count(*) AS n, sum(s.price) AS revenue, avg(s.price) AS mean,
	percentile_disc(0.5) WITHIN GROUP (ORDER BY s.price) AS median, count(DISTINCT s.price) AS prices
	FROM sales s LEFT JOIN shops p ON p.id = s.shop GROUP BY 1, 2, 3, 4`

// sales returns a function that gives the i'th of an endless series of sales,
// 4,000 an hour, as a table row that it reuses.
func sales(f *fixture) func(i int) []expr.Value {
	random := rand.New(rand.NewPCG(1, 1))
	var drawn [][]expr.Value
	for range 1<<16 + 1 {
		drawn = append(drawn, f.values(f.def.Fact, row{
			"tenant": integer(int(5 * math.Pow(random.Float64(), 4))),
			"shop":   integer(int(260 * math.Pow(random.Float64(), 5))),
			"price":  expr.NewScaled(300+70*int64(math.Exp(2.6+0.9*random.NormFloat64())), 2),
		}))
	}
	return func(i int) []expr.Value {
		sale := drawn[i%len(drawn)]
		sale[f.def.Time.Column] = expr.NewInt(int64(i) * hour / 4000)
		return sale
	}
}

func loaded(tb testing.TB, rows int) (*fixture, func(int) []expr.Value) {
	f := newFixture(tb, dashboardView)
	sale := sales(f)
	for i := range 260 {
		f.insert("shops", row{"id": integer(i), "city": expr.NewString(string(rune('a' + i%7)))})
	}
	for i := range rows {
		f.delta.Insert(f.def.Fact, expr.BlockOf(sale(i)))
	}
	f.apply()
	return f, sale
}

func BenchmarkLoad(b *testing.B) {
	b.ReportAllocs()
	loaded(b, b.N)
}

func BenchmarkCommit(b *testing.B) {
	const rows = 3_000_000
	f, sale := loaded(b, rows)
	b.ReportAllocs()
	for i := rows; b.Loop(); i++ {
		f.delta.Insert(f.def.Fact, expr.BlockOf(sale(i)))
		f.apply()
	}
}

func BenchmarkScan(b *testing.B) {
	f, _ := loaded(b, 3_000_000)
	v, week := f.apply(), Scope{From: expr.NewInt(5 * hour), To: expr.NewInt(7*day + 5*hour)}
	for _, c := range []struct {
		name  string
		query *Query
		scope Scope
	}{
		{"total", f.query("", nil, "n"), Scope{}},
		{"by a dim", f.query("", []string{"city"}, "n", "mean"), Scope{}},
		{"median", f.query("", nil, "median"), Scope{}},
		{"distinct by a dim", f.query("", []string{"city"}, "prices"), week},
		{"filtered by a dim", f.query("city = 'a'", nil, "n"), week},
		{"hourly medians", f.query("", []string{"bucket"}, "median"), week},
		{"daily by a dim", f.query("", []string{"date_trunc('day', bucket)", "city"}, "revenue"), Scope{NextStep: nextDay}},
		{"every cell", f.query("", []string{"bucket", "tenant", "shop"}, "revenue"), week},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := v.Scan(c.query, c.scope); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestHotPathsDoNotAllocatePerRowOrCell(t *testing.T) {
	const rows = 200_000
	f, sale := loaded(t, rows)
	v, q := f.apply(), f.query("tenant > 0", []string{"bucket", "city"}, "n", "mean", "median", "prices")
	scan := testing.AllocsPerRun(5, func() {
		if groups, err := v.Scan(q, Scope{}); err != nil || groups.Len < 300 {
			t.Fatal(groups.Len, err)
		}
	})
	fold := testing.AllocsPerRun(1, func() {
		for i := range rows {
			f.delta.Insert(f.def.Fact, expr.BlockOf(sale(i)))
		}
	})
	// The race detector has pools drop what they are given, now and then.
	if scan > 150 || fold > rows/500 {
		t.Errorf("%v allocations in a scan of %d cells, and %v in folding %d rows", scan, v.Stats().Cells, fold, rows)
	}
}

func TestACommitAllocatesLittle(t *testing.T) {
	const rows = 200_000
	f, sale := loaded(t, rows)
	i := rows
	commit := testing.AllocsPerRun(2*recentCells, func() {
		i++
		f.delta.Insert(f.def.Fact, expr.BlockOf(sale(i)))
		f.apply()
	})
	if commit > 50 {
		t.Errorf("%v allocations in a commit of one row", commit)
	}
}
