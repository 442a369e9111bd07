package expr_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"straum/tables/expr"
	"straum/tables/problem"
)

// Whatever a type reads, it must print as text that reads back the same.
func FuzzParse(f *testing.F) {
	for i, c := range columns {
		for _, text := range c.values {
			f.Add(uint8(i), false, text)
		}
		f.Add(uint8(i), true, `{NULL, "`+c.values[0]+`"}`)
	}
	f.Fuzz(func(t *testing.T, column uint8, array bool, text string) {
		typ := columns[int(column)%len(columns)].t
		typ.Array = array
		v, err := typ.Parse(text, nil)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		printed := string(typ.AppendText(nil, v, nil))
		if again, err := typ.Parse(printed, nil); err != nil || again != v {
			t.Errorf("%s: %q prints as %q, which reads as %v, %v", typ, text, printed, again, err)
		}
	})
}

func FuzzBind(f *testing.F) {
	g := generator{rand.New(rand.NewPCG(1, 0)), true}
	for range 300 {
		f.Add(g.expand("any", 2))
	}
	f.Add("to_timestamp('17th Jan 2024 05 -03', 'DDth Mon YYYY HH24 TZH')")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Trim(text, " ;") == "" {
			return
		}
		env := firstRow(t)
		e, err := bindWith(expr.Binder{}, text)
		if outcome(e, err, env) == failed(problem.Internal) {
			t.Errorf("%s fails with an error that is no problem: %v", text, err)
		}
		if err != nil {
			return
		}
		if next, _, err := expr.NewSteps(timeColumn, e).Next(env, 0); err == nil && next <= 0 || e.String() == "" {
			t.Errorf("%s: next step %d", e, next)
		}
	})
}
