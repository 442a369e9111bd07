package oracle_test

import (
	"os"
	"testing"

	"straum/e2e/oracle"
	"straum/e2e/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestCompare(t *testing.T) {
	conn := pgtest.Connect(t, pgtest.Database(t))
	check := func(equal bool, sql, rows string, rules oracle.Rules) {
		t.Helper()
		want, err := oracle.Query(t.Context(), conn, sql)
		if err != nil {
			t.Fatal(err)
		}
		got, err := oracle.ParseAnswer([]byte(`{"rows": [` + rows + `]}`))
		if err != nil {
			t.Fatal(err)
		}
		if err := oracle.Compare(got, want, rules); (err == nil) != equal {
			t.Errorf("%s against %s under %+v: got %v, want equal = %v", rows, sql, rules, err, equal)
		}
	}
	value := func(rules oracle.Rules, sql, right string, wrong ...string) {
		t.Helper()
		check(true, "SELECT "+sql, `{"x": `+right+`}`, rules)
		for _, text := range wrong {
			check(false, "SELECT "+sql, `{"x": `+text+`}`, rules)
		}
	}
	var usual oracle.Rules
	value(usual, "9007199254740993", "9007199254740993", "9007199254740992", `"9007199254740993"`, "null")
	value(usual, "10.50", "10.50", "10.5", "10.500", "10.51")
	value(oracle.Rules{AnyScale: true}, "10.50", "10.5", "10.51")
	value(usual, "2 / 3.0", "0.666667", "0.666666", "0.667", "0.67")
	value(usual, "1 / 30000.0", "0.00003333", "0", "0.000033")
	value(usual, "avg(x) FROM (VALUES (1), (2)) v (x)", "1.5", "1.50", "2")
	value(usual, "avg(0)", "0", "null")
	value(oracle.Rules{Rounded: map[string]int{"x": 4}}, "33 / 32.0", "1.0312", "1.0313", "1.03125")
	value(oracle.Rules{Rounded: map[string]int{}}, "2 / 3.0", "0.66666666666666666667", "0.666667")
	value(usual, "1e20::float8", "100000000001000000000", "1.00000001e20")
	value(oracle.Rules{Magnitude: 1e6}, "0::float8", "1e-4", "1e-2")
	value(usual, "'NaN'::numeric", `"NaN"`, "null", "0")
	value(usual, "'-Infinity'::float8", `"-Infinity"`, `"Infinity"`)
	value(usual, "true", "true", "false", `"true"`)
	value(usual, "null::text", "null", `"null"`, `""`)
	value(usual, "'<7>'", `"<7>"`, `"7"`)
	value(usual, "'7'", `"7"`, "7")
	value(usual, "timestamptz '2024-01-01 06:00:00.5+01'", `"2024-01-01T05:00:00.500000Z"`, `"2024-01-01T06:00:00.5+01:00"`, `"2024-01-01T05:00:00Z"`)
	value(usual, "timestamp '2024-01-01 06:00'", `"2024-01-01T06:00:00Z"`, `"2024-01-01 06:00:00"`)
	value(usual, "timestamptz '-infinity'", `"-infinity"`, `"infinity"`)
	value(usual, "date '2024-02-29'", `"2024-02-29"`, `"2024-02-29T00:00:00Z"`)

	const three = "VALUES (1), (1), (2)"
	check(true, three, `{"x": 2}, {"x": 1}, {"x": 1}`, usual)
	check(false, three, `{"x": 2}, {"x": 1}, {"x": 1}`, oracle.Rules{Ordered: true})
	check(false, three, `{"x": 1}, {"x": 2}, {"x": 2}`, usual)
	check(false, three, `{"x": 1}, {"x": 2}`, usual)
	check(false, three, ``, usual)
	check(false, "SELECT 1", `{"x": 1, "y": 1}`, usual)
	check(false, "SELECT 1 WHERE false", `{"x": 1}`, usual)
	check(true, "SELECT 1 WHERE false", ``, usual)
}
