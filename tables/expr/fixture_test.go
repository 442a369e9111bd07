package expr_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/e2e/pgtest"
	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// column is one of the test table's, with values from the edges of its type.
type column struct {
	name   string
	t      expr.Type
	values []string
}

var (
	mood     = &expr.EnumType{Name: "mood", Labels: []string{"sad", "ok", "happy"}}
	instants = []string{
		"2024-01-17 05:30:15.25+00", "2024-03-10 06:59:59.999999+00", "2024-03-10 07:00+00", "2024-03-10 02:30+00",
		"2024-11-03 05:30+00", "2024-11-03 06:30+00", "2024-11-03 01:30+00", "2018-11-04 03:30+00", "2018-02-18 02:30+00",
		"2024-04-06 15:10+00", "2024-02-29 23:59:59.5+00", "2021-01-01 00:00+00", "2000-01-01 00:00+00", "1999-12-31 23:59:59+00",
		"1969-12-31 23:59:59.5+00", "1880-05-31 12:00+00", "0001-01-01 00:00+00", "0044-03-15 12:00+00 BC", "2040-12-31 12:00+00",
		"12345-07-01 01:02:03+00", "infinity", "-infinity",
	}
	documents = []string{
		`{"a": 1, "b": {"c": [1, "x", null]}, "a": "two"}`, `[1, 2.50, "é\n", {"a": true}]`, ` "text" `, `1.50`, `1.5`, `null`,
		`true`, `{}`, `[]`, `{"b":1e2,"aa":"\u00e9\"","a":null}`, `[[1],[2,3]]`,
	}
	columns = []column{
		{"i", expr.Type{Kind: expr.Int4}, []string{"7", "0", "1", "-1", "2", "3", "-7", "100", "2147483647", "-2147483648"}},
		{"s", expr.Type{Kind: expr.Int2}, []string{"2", "0", "-1", "5", "32767", "-32768"}},
		{"l", expr.Type{Kind: expr.Int8}, []string{"3", "0", "-1", "1705469415", "9007199254740993", "9223372036854775807", "-9223372036854775808"}},
		{"n", expr.Type{Kind: expr.Numeric}, []string{"2.5", "0", "0.00", "1", "1.0", "-2.5", "0.5", "0.0001", "9999.9999", "10000", "-0.045",
			"9223372036854775807", "-9223372036854775808", "123456789012345678901234.5678", "1e-25", "NaN", "Infinity", "-Infinity"}},
		{"m", expr.Type{Kind: expr.Numeric, Precision: 10, Scale: 2}, []string{"19.99", "0", "-1.5", "3", "99999999.99", "NaN"}},
		{"f", expr.Type{Kind: expr.Float8}, []string{"1.5", "0", "-0", "2.5", "-3", "0.1", "1e15", "1e23", "1e-5", "1705469415.123456", "1e308", "5e-324",
			"NaN", "Infinity", "-Infinity"}},
		{"r", expr.Type{Kind: expr.Float4}, []string{"0.1", "0", "1", "-2.5", "0.0001", "1234567", "16777217", "3e38", "1e-40", "NaN", "Infinity"}},
		{"b", expr.Type{Kind: expr.Bool}, []string{"true", "false"}},
		{"x", expr.Type{Kind: expr.Text}, []string{"Hello", "", " ", "a", "ab ", "a,b,,c", "a%", "%l_o", "Ünï çödé", "12", " 1.50 ", "t", "ok", "2024-01-17", "1 day"}},
		{"v", expr.Type{Kind: expr.Varchar, Precision: 5}, []string{"ab", "ab ", "", "Hello", "é"}},
		{"c", expr.Type{Kind: expr.Char, Precision: 4}, []string{"ab", "", "a", "é ü"}},
		{"d", expr.Type{Kind: expr.Date}, instants},
		{"ts", expr.Type{Kind: expr.Timestamp}, instants},
		{"tz", expr.Type{Kind: expr.TimestampTZ}, instants},
		{"iv", expr.Type{Kind: expr.Interval}, []string{"1 hour", "0", "1 day", "24 hours", "1 mon", "30 days", "-1 year 2 mons -3 days 04:05:06.7",
			"15 min", "-90 sec", "1.5 weeks", "150 years", "1 day -1 sec"}},
		{"u", expr.Type{Kind: expr.UUID}, []string{"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "{00000000000000000000000000000001}"}},
		{"j", expr.Type{Kind: expr.JSON}, documents},
		{"jb", expr.Type{Kind: expr.JSONB}, documents},
		{"e", expr.Type{Kind: expr.Enum, Enum: mood}, mood.Labels},
	}
	zones = []string{"UTC", "America/New_York", "America/Sao_Paulo", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Havana"}
)

func columnIndex(name string) int {
	for i, c := range columns {
		if c.name == name {
			return i
		}
	}
	return -1
}

// bindWith binds SQL text over the test table.
func bindWith(b expr.Binder, text string) (*expr.Expr, error) {
	statements, err := grammar.Parse("SELECT "+text, grammar.Limits{Bytes: 1 << 20, Tokens: 20_000, Depth: 200})
	if err != nil {
		return nil, err
	}
	items := statements[0].Stmt.GetSelectStmt().GetTargetList()
	if len(items) == 0 {
		return nil, problem.New(problem.Syntax, "no expression")
	}
	b.Enums = []*expr.EnumType{mood}
	b.Resolve = func(n *pg.Node) (*expr.Expr, error) {
		name := grammar.Name(n.GetColumnRef().GetFields())
		switch {
		case len(name) != 1:
		case name[0] == "english":
			return expr.NewColumn(columnIndex("x"), "english", expr.Type{Kind: expr.Text, Collation: english}), nil
		case columnIndex(name[0]) >= 0:
			i := columnIndex(name[0])
			return expr.NewColumn(i, name[0], columns[i].t), nil
		}
		return nil, nil
	}
	e, err := b.Bind(items[0].GetResTarget().GetVal())
	if err != nil {
		return nil, err
	}
	return expr.Settle(e), nil
}

var english = &expr.Collation{Name: "en_US"}

func mustBind(t testing.TB, text string) *expr.Expr {
	t.Helper()
	e, err := bindWith(expr.Binder{}, text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return e
}

func mustParse(t testing.TB, typ expr.Type, text string) expr.Value {
	t.Helper()
	v, err := typ.Parse(text, nil)
	if err != nil {
		t.Fatalf("%q as %s: %v", text, typ, err)
	}
	return v
}

func mustZone(t testing.TB, name string) *time.Location {
	t.Helper()
	zone, err := expr.LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// firstRow holds the first value of each column.
func firstRow(t testing.TB) *expr.Env {
	env := new(expr.Env)
	for _, c := range columns {
		env.Row = append(env.Row, mustParse(t, c.t, c.values[0]))
	}
	return env
}

// failed is the outcome of an expression that has no value.
func failed(code problem.Code) string { return fmt.Sprintf("error %s", code) }

// outcome is the type and the text of an expression's value, or its error's code.
func outcome(e *expr.Expr, err error, env *expr.Env) string {
	var v expr.Value
	if err == nil {
		v, err = e.Eval(env)
	}
	if err != nil {
		return failed(problem.All(err)[0].Code)
	}
	name := expr.Type{Kind: e.Type.Kind, Array: e.Type.Array}.String()
	if v.IsNull() {
		return name + " NULL"
	}
	return fmt.Sprintf("%s %q", name, e.Type.AppendText(nil, v, env.Zone))
}
