package grammar

import (
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/problem"
)

var limits = Limits{Bytes: 1 << 20, Tokens: 20_000, Depth: 200}

func nest(before, core, after string, n int) string {
	return "SELECT " + strings.Repeat(before, n) + core + strings.Repeat(after, n)
}

func TestTextPastALimitIsRefused(t *testing.T) {
	// With no bound on tokens, only the estimate of depth protects the parser's stack.
	unbounded := Limits{Bytes: 8 << 20, Tokens: 8 << 20, Depth: limits.Depth}
	for name, c := range map[string]struct {
		text   string
		limits Limits
	}{
		"bytes":             {nest(" ", "1", "", 1<<20), limits},
		"tokens":            {nest("1,", "1", "", 10_000), limits},
		"brackets":          {nest("(", "1", ")", 201), limits},
		"short chain":       {nest("1+", "1", "", 250), limits},
		"short NOT":         {nest("NOT ", "true", "", 250), limits},
		"short UNION":       {nest("1 UNION SELECT ", "1", "", 500), limits},
		"long chain":        {nest("1+", "1", "", 200_000), unbounded},
		"keywords as names": {nest("t.or+", "1", "", 100_000), unbounded},
		"long UNION":        {nest("1,1 UNION SELECT ", "1", "", 50_000), unbounded},
		"long JOIN":         {nest("", "1 FROM t", " JOIN t ON a OR b", 50_000), unbounded},
		"long BETWEEN":      {nest("", "1", " BETWEEN 1 AND 2 IS TRUE", 50_000), unbounded},
		"chains in groups":  {nest("(", "1", strings.Repeat("+1", 700)+")", 190), unbounded},
		"operator run":      {nest("+", "1", "", 500_000), unbounded},
		"comment run":       {nest("/*", "1", "", 250_000), unbounded},
	} {
		if _, err := Parse(c.text, c.limits); err == nil || problem.All(err)[0].Code != problem.LimitExceeded {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestWideTextIsAccepted(t *testing.T) {
	for name, text := range map[string]string{
		"brackets":   nest("(", "1", ")", 200),
		"calls":      nest("abs(", "1", ")", 199),
		"list":       nest("1,", "1", "", 9000),
		"conditions": nest("a BETWEEN 1 AND 2 AND b OR ", "c", "", 2000),
		"arms":       "SELECT CASE" + strings.Repeat(" WHEN a = 1 THEN 2", 3000) + " END",
		"statements": strings.Repeat(nest("1,", "1;", "", 9000), 3),
		"banners":    nest("\n"+strings.Repeat("-", 100), "\n1", "", 1000),
	} {
		if _, err := Parse(text, limits); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestErrorsHaveALineAndAColumn(t *testing.T) {
	for text, want := range map[string][2]int{
		"SELECT 'ééé',\r\n 'é' FROM FROM": {2, 11},
		"SELECT 'é' +":                    {1, 13},
		"SELECT 1\x00; DROP":              {1, 9},
		"SELECT\n'\xff'":                  {2, 2},
	} {
		_, err := Parse(text, limits)
		if err == nil {
			t.Fatalf("%q was accepted", text)
		}
		if line, column := LineColumn(text, problem.All(err)[0].Position); [2]int{line, column} != want {
			t.Errorf("%q: %v at %d:%d, want %v", text, err, line, column, want)
		}
	}
}

func statement(t *testing.T, text string) *pg.Node {
	t.Helper()
	statements, err := Parse(text, limits)
	if err != nil {
		t.Fatal(err)
	}
	return statements[0].Stmt
}

func TestItemsHaveANameAndAStart(t *testing.T) {
	for text, want := range map[string]string{
		"t.a": "a", "a + 1": "?column?", "a::text": "a", "1::int": "int4", "date '2024-01-17'": "date", "a AT TIME ZONE 'UTC'": "timezone",
		"CASE WHEN a THEN 1 END": "case", "CASE WHEN a THEN 1 ELSE b END": "b", "least(a, b)": "least", "current_date": "current_date",
		"(SELECT max(a))": "max", `a COLLATE "C"`: "a", "a IS NULL AND b": "?column?", "trim(a)": "btrim",
	} {
		item := statement(t, "SELECT "+text).GetSelectStmt().TargetList[0].GetResTarget().Val
		if name, position := ColumnName(item), Position(item); name != want || position != len("SELECT ")+1 {
			t.Errorf("%s: named %s at %d, want %s", text, name, position, want)
		}
	}
}

func TestDescribe(t *testing.T) {
	for text, want := range map[string]string{"INSERT INTO t VALUES (1)": "INSERT", "ALTER TABLE t ADD a int": "ALTER TABLE", "SET a = 1": "SET"} {
		if got := Describe(statement(t, text)); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("SELECT a, CASE WHEN b BETWEEN 1 AND 2 THEN E'\\n' END FROM t JOIN u USING (c) UNION SELECT $1, U&'\\00e9'; -- é")
	f.Fuzz(func(t *testing.T, text string) {
		statements, err := Parse(text, Limits{Bytes: 1000, Tokens: 50, Depth: 8})
		for _, p := range problem.All(err) {
			if p.Code == problem.Internal || p.Position > len(text)+1 {
				t.Errorf("%q: %v at %d", text, p, p.Position)
			}
		}
		for _, s := range statements {
			if Describe(s.Stmt) == "" || Position(s.Stmt) > len(text) {
				t.Errorf("%q: %q at %d", text, Describe(s.Stmt), Position(s.Stmt))
			}
		}
	})
}
