package expr_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"straum/tables/expr"
	"straum/tables/problem"
)

func TestBoundShapes(t *testing.T) {
	for text, want := range map[string]string{
		"l = 1 + 2":                   "l = 3",
		"v = 'ab'":                    "v = 'ab'",
		"i < 1.5":                     "i::numeric < 1.5",
		"i BETWEEN 1 AND s":           "(i >= 1) AND (i <= s)",
		"s NOT IN (1, 2)":             "NOT (s IN (1, 2))",
		"i = ANY (ARRAY[1, 2])":       "i = ANY '{1,2}'",
		"tz > '2024-01-17T05:00:00Z'": "tz > '2024-01-17 05:00:00+00'",
		"tz > '2024-01-17'":           "tz > '2024-01-17 00:00:00'::timestamptz",
		"now() - interval '1 day'":    "now() - '1 day'",
		"CASE i WHEN 1 THEN 'a' END":  "CASE WHEN i = 1 THEN 'a' ELSE NULL END",
	} {
		if got := mustBind(t, text).String(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestOnlyCastsAndColumnsHaveAPrecision(t *testing.T) {
	for text, want := range map[string]int32{"m": 10, "n::numeric(5,1)": 5, "m + m": 0, "-m": 0, "coalesce(m, 1.234)": 0, "nullif(m, 0)": 0, "round(m, 2)": 0} {
		if got := mustBind(t, text).Type.Precision; got != want {
			t.Errorf("%s has the precision %d, want %d", text, got, want)
		}
	}
}

func TestEqual(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"date_trunc('day', tz)", "  pg_catalog.date_trunc('day'::text, tz)"}: true,
		{"n + 1.0", "n + 1.00"}:                          false,
		{"n::numeric(5,1)", "n::numeric(5,2)"}:           false,
		{"lower(english)", `lower(english COLLATE "C")`}: false,
	} {
		if got := expr.Equal(mustBind(t, pair[0]), mustBind(t, pair[1])); got != want {
			t.Errorf("Equal(%s, %s) = %v", pair[0], pair[1], got)
		}
	}
}

func TestParametersTakeTheTypeOfWhatTheyMeet(t *testing.T) {
	var params expr.Params
	if _, err := bindWith(expr.Binder{Params: &params}, "$1 < m AND s IN ($2, $3) AND x = ANY ($4) AND $6::date < tz AND $1 > i AND x LIKE $7"); err != nil {
		t.Fatal(err)
	}
	const want = "[numeric smallint smallint text[] unknown date text] [m s s x  $6 x]"
	if got := fmt.Sprint(params.Types, params.Met); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestArgumentsAreNotConverted(t *testing.T) {
	number := func(text string) expr.Argument { return expr.Argument{Form: expr.NumberArgument, Text: text} }
	word := func(text string) expr.Argument { return expr.Argument{Form: expr.StringArgument, Text: text} }
	check := func(a expr.Argument, typ expr.Type, want string) {
		t.Helper()
		v, err := a.As(typ, nil)
		got := fmt.Sprint(err)
		if err == nil {
			got = string(typ.AppendText(nil, v, nil))
		}
		if got != want {
			t.Errorf("%s as %s: got %s, want %s", a, typ, got, want)
		}
	}
	integer := expr.Type{Kind: expr.Int4}
	check(word("7"), integer, `can't be the text "7"`)
	check(number("20.5"), integer, "can't be the number 20.5")
	check(number("3000000000"), integer, "can't be the number 3000000000, which is out of range")
	check(number("7"), expr.Type{Kind: expr.Text}, "can't be the number 7")
	check(number("1.005"), expr.Type{Kind: expr.Numeric, Precision: 3, Scale: 2}, "1.005")
	check(word("oak"), expr.Type{Kind: expr.Enum, Enum: mood}, `can't be the text "oak"; did you mean "ok"?`)
	check(expr.Argument{Form: expr.ArrayArgument, Elements: []expr.Argument{number("1"), {}}}, expr.Type{Kind: expr.Int4, Array: true}, "{1,NULL}")
}

func TestSpecsRefuseWhatASessionCouldChange(t *testing.T) {
	stored := expr.Binder{Stored: &expr.Stored{}, Collation: english}
	for text, fix := range map[string]string{
		"now()": "keep", "tz::date": "AT TIME ZONE", "tz > '2024-01-01'": "+00", "tz + interval '1 day'": "AT TIME ZONE",
		"extract(hour FROM tz)": "AT TIME ZONE", "concat(tz)": "AT TIME ZONE", "english < 'b'": "COLLATE", "greatest(j ->> 'a', 'b')": "COLLATE",
		"(tz AT TIME ZONE 'UTC')::date": "", "tz > '2024-01-01 00:00+00'": "", "tz + interval '1 hour'": "", "extract(epoch FROM tz)": "",
		"date_trunc('day', tz, 'UTC')": "", "english = 'b'": "", `english COLLATE "C" < 'b'`: "", `english < 'b' COLLATE "C"`: "", "x < english": "",
	} {
		if _, err := bindWith(stored, text); (err == nil) != (fix == "") || !strings.Contains(fmt.Sprint(err), fix) {
			t.Errorf("%s: got %v, want the fix %q", text, err, fix)
		}
	}
}

func TestLetterCaseFollowsTheCollation(t *testing.T) {
	env := firstRow(t)
	env.Row[columnIndex("x")] = expr.NewString("ÉA")
	for text, want := range map[string]string{
		"lower(x)": `text "Éa"`, "lower(english)": `text "éa"`, `lower(english COLLATE "C")`: `text "Éa"`, "lower('É')": `text "é"`,
		"lower(x || 'É')": `text "ÉaÉ"`, "english ILIKE 'é%'": `boolean "t"`, "x ILIKE 'é%'": `boolean "f"`,
	} {
		e, err := bindWith(expr.Binder{Collation: english}, text)
		if got := outcome(e, err, env); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestRefusalsNameTheCauseAndThePlace(t *testing.T) {
	const before = len("SELECT ") + 1
	for text, want := range map[string][]string{
		"1 + lowr(x)":                  {"4: the function lowr is unknown or not supported; did you mean lower?"},
		"random()":                     {"0: the function random is volatile, so no answer that uses it could be exact"},
		"i = 'a' OR nope":              {`4: invalid input syntax for type integer: "a"`, "11: there is no column nope here"},
		"x ~ 'a'":                      {"0: the operator ~ is not supported; write LIKE"},
		"i + (SELECT 1)":               {"4: a subquery is not supported here"},
		"tz AT TIME ZONE 'Europe/Osl'": {`16: time zone "Europe/Osl" is not known; use an IANA name such as Europe/Oslo or UTC`},
	} {
		_, err := bindWith(expr.Binder{}, text)
		var got []string
		for _, p := range problem.All(err) {
			got = append(got, fmt.Sprintf("%d: %s", p.Position-before, p))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestOversizedWorkIsRefused(t *testing.T) {
	nest := func(before, core, after string, n int) string {
		return strings.Repeat(before, n) + core + strings.Repeat(after, n)
	}
	long := "'" + strings.Repeat("a", 50_000)
	for name, text := range map[string]string{
		"doubling tree":  nest("(", "b", " BETWEEN false AND true)", 60),
		"growing text":   nest("replace(", "x", ", 'l', 'llllllllllllllll')", 20),
		"padded array":   "'{a,a,a}'::char(10000000)[]",
		"escaped arrays": nest("ARRAY[", `'"'`, "]::text", 40),
		"long numerics":  "n IN (1e131071" + strings.Repeat(", 1e131071", 100) + ")",
		"backtracking":   long + "' LIKE '%' || " + long[:25_000] + "b'",
		"jsonb numbers":  "'[1e100000" + strings.Repeat(",1e100000", 500) + "]'::jsonb",
	} {
		e, err := bindWith(expr.Binder{}, text)
		if got := outcome(e, err, firstRow(t)); got != failed(problem.LimitExceeded) {
			t.Errorf("%s: got %.80s", name, got)
		}
	}
}

func TestCanonicalValuesAreEqualExactlyWhenSQLSaysSo(t *testing.T) {
	for _, c := range columns {
		for _, first := range c.values {
			for _, second := range c.values {
				a, b := mustParse(t, c.t, first), mustParse(t, c.t, second)
				sameKey := slices.Equal(expr.AppendKey(nil, c.t.Canonical(a)), expr.AppendKey(nil, c.t.Canonical(b)))
				if order := c.t.Compare(a, b); sameKey != (order == 0) || order != -c.t.Compare(b, a) {
					t.Errorf("%s: %q and %q compare as %d, and the same key is %v", c.t, first, second, order, sameKey)
				}
			}
		}
	}
}

func TestLoadZoneTakesOnlyNamesOfZones(t *testing.T) {
	for _, name := range []string{"", "Local", "localtime", "Europe", "Europe//Oslo", "../UTC", "+02:00"} {
		if _, err := expr.LoadZone(name); err == nil {
			t.Errorf("%q was taken for a zone", name)
		}
	}
}
