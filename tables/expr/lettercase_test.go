package expr_test

import (
	"strings"
	"testing"

	"straum/tables/expr"
	"straum/tables/pgvalue"
)

// The results are PostgreSQL's, under ICU's collations and under pg_c_utf8.
func TestFullLetterCase(t *testing.T) {
	for _, c := range []struct{ fullCase, function, text, pattern, want string }{
		{"", "upper", "straße", "", "STRAßE"},
		{"", "lower", "İ ΟΔΟΣ", "", "i οδοσ"},
		{"", "initcap", "éCOLE d'ÉTÉ ǆ 1ST a_b ßß ΟΔΟΣ", "", "École D'Été Ǆ 1st A_B ßß Οδοσ"},
		{"en-US", "upper", "ßŉǆ ﬁ", "", "SSʼNǄ FI"},
		{"und", "lower", "İ ΟΔΟΣ ẞ", "", "i̇ οδος ß"},
		{"tr", "upper", "i", "", "İ"},
		{"tr", "lower", "Iİ", "", "ıi"},
		{"el", "upper", "άέ", "", "ΑΕ"},
		{"en-US", "~~*", "ΟΔΟΣ", "οδοσ", "f"},
		{"en-US", "~~*", "İ", "_", "f"},
		{"en-US", "~~*", "İ", "i%", "t"},
	} {
		text := expr.Type{Kind: expr.Text, Collation: &expr.Collation{Name: "test", FullCase: c.fullCase}}
		args := []*expr.Expr{expr.NewColumn(0, "text", text)}
		if c.pattern != "" {
			args = append(args, expr.NewColumn(1, "pattern", text))
		}
		e, err := expr.Call(c.function, args...)
		if err != nil {
			t.Fatal(err)
		}
		v, err := e.Eval(&expr.Env{Row: []expr.Value{expr.NewString(c.text), expr.NewString(c.pattern)}})
		if got := string(e.Type.AppendText(nil, v, nil)); err != nil || got != c.want {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestInitcapIsRefusedWhereWordsHaveOtherRules(t *testing.T) {
	text := expr.Type{Kind: expr.Text, Collation: &expr.Collation{Name: "en-x-icu", FullCase: "en"}}
	if _, err := expr.Call("initcap", expr.NewColumn(0, "text", text)); err == nil || !strings.Contains(err.Error(), `write COLLATE "C"`) {
		t.Errorf("got %v", err)
	}
}

// The results are PostgreSQL's, under pg_c_utf8 and under glibc's C.utf8.
func TestInitcapKnowsTheDigitsOfItsProvider(t *testing.T) {
	for provider, want := range map[string]string{"b": "A1b A１B ٣A", "c": "A1b A１b ٣a"} {
		locale := pgvalue.Locale{Provider: provider, Order: "C.UTF-8", CType: "C.UTF-8", Encoding: "UTF8"}
		e, err := expr.Call("initcap", expr.NewColumn(0, "text", expr.Type{Kind: expr.Text, Collation: locale.Collation()}))
		if err != nil {
			t.Fatal(err)
		}
		if v, err := e.Eval(&expr.Env{Row: []expr.Value{expr.NewString("a1b a１b ٣a")}}); err != nil || v.Str() != want {
			t.Errorf("provider %s: got %q, %v", provider, v.Str(), err)
		}
	}
}
