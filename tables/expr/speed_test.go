package expr_test

import "testing"

var common = []string{
	"i * s + l > 10 AND b", "m * i - n", "m / 2", "round(m * 1.25, 1)", "f * 2 + r", "m::float8", "f::numeric", "power(f, 1.5)",
	"CASE WHEN m < 20 THEN 'small' ELSE 'large' END", "coalesce(nullif(x, ''), v)", "x IN ('a', 'b', 'Hello')", "i = ANY ('{1,7}')",
	"x ILIKE '%L_o'", "left(x, 2) < substring(x, 2, 3)", "split_part(trim(x), 'l', 3)", "c = 'ab'", "e > 'ok'",
	"j ->> 'a'", "jb #>> '{b,c,1}'", "(jb #>> '{b,c,0}')::int", "width_bucket(m, 0, 100, 10)", "width_bucket(i, ARRAY[1, 10])",
	"date_trunc('day', tz)", "date_trunc('month', tz, 'Europe/Oslo')", "(tz AT TIME ZONE 'Asia/Kolkata')::date", "extract(isodow FROM tz)",
	"extract(epoch FROM tz - ts)", "floor(extract(epoch FROM tz) / 7200) * 7200", "date_bin('5 minutes', tz, 'epoch')", "tz + interval '1 month'",
}

func TestCommonExpressionsDoNotAllocate(t *testing.T) {
	env := firstRow(t)
	env.Zone = mustZone(t, "America/New_York")
	for _, text := range common {
		e := mustBind(t, text)
		if allocations := testing.AllocsPerRun(10, func() {
			if v, err := e.Eval(env); err != nil || v.IsNull() {
				t.Fatalf("%s: %v, %v", text, v, err)
			}
		}); allocations > 0 {
			t.Errorf("%s allocates %v times", text, allocations)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	env := firstRow(b)
	for _, text := range common {
		b.Run(text, func(b *testing.B) {
			e := mustBind(b, text)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := e.Eval(env); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
