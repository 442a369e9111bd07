package cube

import (
	"fmt"
	"testing"

	"straum/tables/expr"
	"straum/tables/problem"
)

// expectFault applies the changes so far, and checks that a query fails.
func (f *fixture) expectFault(q *Query, code problem.Code) {
	f.Helper()
	if groups, err := f.apply().Scan(q, Scope{}); err == nil || problem.All(err)[0].Code != code {
		f.Fatalf("got %q, %v; want the error %s", f.text(q, groups), err, code)
	}
}

func TestADeletedRowWhoseJoinKeyFailedLeavesNoTrace(t *testing.T) {
	f := newFixture(t, `CREATE VIEW v AS SELECT p.city, count(*) n FROM sales s JOIN shops p ON p.id = s.kind::int GROUP BY 1`)
	bad := row{"kind": expr.NewString("none")}
	f.insert("shops", row{"id": integer(1), "city": expr.NewString("Oslo")})
	f.insert("sales", bad)
	for id := range 2 * manyValues {
		f.insert("sales", row{"kind": expr.NewString(fmt.Sprint(id))})
	}
	q := f.query("", []string{"city"}, "n")
	f.expectFault(q, problem.InvalidText)
	f.delete("sales", bad)
	f.expect(q, "Oslo 1")
}

func TestAConditionOnADimGuardsWhatFollowsIt(t *testing.T) {
	f := newFixture(t, `CREATE VIEW v AS SELECT CASE WHEN p.city = 'Oslo' THEN s.kind::int END AS size, count(*) n,
		sum(s.kind::int) FILTER (WHERE p.city = 'Oslo') total,
		count(*) FILTER (WHERE p.city = 'Oslo' AND s.kind::int > 1) large,
		count(*) FILTER (WHERE p.city <> 'Oslo' OR s.kind::int > 1) others,
		count(*) FILTER (WHERE s.qty <> 0 AND p.id / s.qty > 0) few
		FROM sales s JOIN shops p ON p.id = s.shop GROUP BY 1`)
	oslo, bergen := row{"id": integer(1), "city": expr.NewString("Oslo")}, row{"id": integer(2), "city": expr.NewString("Bergen")}
	f.insert("shops", oslo)
	f.insert("shops", bergen)
	f.insert("sales", row{"shop": integer(1), "kind": expr.NewString("7"), "qty": integer(1)})
	f.insert("sales", row{"shop": integer(2), "kind": expr.NewString("large"), "qty": integer(0)})
	all := f.query("", []string{"size"}, "n", "total", "large", "others", "few")
	f.expect(all, "null 1 null 0 1 0", "7 1 7 1 1 1")

	f.delete("shops", bergen)
	f.insert("shops", row{"id": integer(2), "city": oslo["city"]})
	f.expectFault(f.query("", []string{"size"}, "n"), problem.InvalidText)
	for _, name := range []string{"total", "large", "others"} {
		f.expectFault(f.query("", nil, name), problem.InvalidText)
	}
	f.store.views[0].sweep(new(workshop))
	f.store.views[0].publish()
	f.expectFault(f.query("", nil, "total"), problem.InvalidText)
}

func TestADateThatNoTimestampHoldsIsAFault(t *testing.T) {
	f := newFixture(t, `CREATE VIEW v AS SELECT date_trunc('day', due) AS bucket, count(*) n FROM sales GROUP BY 1`)
	far, q := row{"due": f.parse(expr.Date, "300000-01-01")}, f.query("", []string{"bucket"}, "n")
	f.insert("sales", row{"due": f.parse(expr.Date, "294276-12-31")})
	f.insert("sales", far)
	f.expectFault(q, problem.DatetimeOverflow)
	f.delete("sales", far)
	f.expect(q, "294276-12-31 00:00:00+00 1")
}
