package cube

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"straum/tables/expr"
)

// churn is a table whose random rows are added and removed.
type churn struct {
	name string
	draw func() row
	rows []row
}

func (c *churn) change(f *fixture, random *rand.Rand, added, removed int) {
	for range min(removed, len(c.rows)) {
		i := random.IntN(len(c.rows))
		f.delete(c.name, c.rows[i])
		c.rows[i] = c.rows[len(c.rows)-1]
		c.rows = c.rows[:len(c.rows)-1]
	}
	for range added {
		c.rows = append(c.rows, c.draw())
		f.insert(c.name, c.rows[len(c.rows)-1])
	}
}

func TestAPrejoinAnswersAsTheJoinDoes(t *testing.T) {
	const keys = 3 * leastPrejoinKeys
	for seed, from := range []string{
		"p.city FROM sales s JOIN shops p ON p.id = s.shop",
		"p.city || p.id % 2 AS city FROM sales s LEFT JOIN shops p ON p.id = s.shop",
		"p.city || q.city AS city FROM sales s LEFT JOIN shops p ON p.id = s.shop JOIN shops q ON q.id = s.tenant",
		"'none'::text AS city FROM sales s WHERE NOT EXISTS (SELECT FROM shops p WHERE p.id = s.shop)",
	} {
		f := newFixture(t, `CREATE VIEW v AS SELECT date_trunc('hour', s.at) AS bucket, s.kind, count(*) n,
			count(DISTINCT s.buyer) buyers, `+from+` GROUP BY 1, 2, 5`)
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		text := func(n int) expr.Value { return expr.NewString(fmt.Sprint(random.IntN(n))) }
		sales := churn{name: "sales", draw: func() row {
			return row{"at": expr.NewInt(random.Int64N(4 * day)), "shop": integer(random.IntN(keys)), "tenant": integer(random.IntN(keys / 2)), "kind": text(2), "buyer": text(5000)}
		}}
		shops := churn{name: "shops", draw: func() row { return row{"id": integer(random.IntN(keys)), "city": text(4)} }}
		queries := []*Query{f.query("", []string{"city"}, "n", "buyers"), f.query("city = '1'", []string{"bucket", "kind"}, "n")}

		for round, c := range [][4]int{{20_000, 0, keys, 0}, {0, 0, 5, 5}, {20, 20, 40, 40}, {300, 0, 200, 0}, {0, 0, 9000, 9000}, {9000, 9000, 1, 1}, {30, 0, 0, 300}} {
			sales.change(f, random, c[0], c[1])
			shops.change(f, random, c[2], c[3])
			v := f.apply()
			plain := *v.viewState
			plain.prejoined = nil
			for _, q := range queries {
				got, err := v.Scan(q, Scope{})
				want, _ := (&View{&plain, v.dims}).Scan(q, Scope{})
				if best, _ := v.bestFor(q); err != nil || len(best.def.Joins) > 0 || !slices.Equal(f.text(q, got), f.text(q, want)) {
					t.Fatalf("%s, round %d: %v, with %d joins left\ngot  %.200s\nwant %.200s", from, round, err, len(best.def.Joins),
						strings.Join(f.text(q, got), "; "), strings.Join(f.text(q, want), "; "))
				}
			}
		}
	}
}

func TestAStrayTimeDoesNotMakeAChangeToADimCostAWholeJoin(t *testing.T) {
	f := newFixture(t, salesView)
	f.insert("sales", row{"at": f.parse(expr.TimestampTZ, "9999-12-31Z"), "shop": integer(0)})
	for shop := range leastPrejoinKeys {
		f.insert("sales", row{"at": integer(0), "shop": integer(shop)})
	}
	f.apply()
	before := f.store.views[0].prejoin
	f.insert("shops", row{"id": integer(0), "city": expr.NewString("Oslo")})
	f.expect(f.query("city = 'Oslo'", nil, "n"), "2")
	if before == nil || f.store.views[0].prejoin != before {
		t.Error("the prejoin must be made, and then kept")
	}
}

func TestAWishedPrejoinLastsUntilItsDimChanges(t *testing.T) {
	const rows = 20_000
	f, sale := loaded(t, rows)
	counts, medians := f.query("", []string{"city"}, "n", "revenue"), f.query("", []string{"city"}, "median")
	// ask reports whether the view's joins were done ahead, and checks the answer.
	ask := func(q *Query) bool {
		v := f.apply()
		plain := *v.viewState
		plain.prejoined, plain.demand = nil, &demand{wake: func() {}}
		want, _ := (&View{&plain, v.dims}).Scan(q, Scope{})
		f.expect(q, f.text(q, want)...)
		best, _ := v.bestFor(q)
		return len(best.def.Joins) == 0
	}
	for round := range 2 {
		if ask(counts) {
			t.Fatalf("round %d: a prejoin that no scan has earned", round)
		}
		for i := range 20 {
			f.delta.Insert(f.def.Fact, expr.BlockOf(sale(rows+i)))
			ask(counts)
		}
		if !ask(counts) || round == 1 && ask(medians) {
			t.Fatalf("round %d: the prejoin must serve the counts, and only them", round)
		}
		f.insert("shops", row{"id": integer(round), "city": expr.NewString("new")})
	}
}
