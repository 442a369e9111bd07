package syntax

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
)

func TestParseEndsTheQueryAtItsOwnSemicolon(t *testing.T) {
	for _, query := range []string{
		`SELECT 1`, `SELECT ';'`, `SELECT 'it''s;'`, `SELECT '\'`, `SELECT E'\';'`, `SELECT 1 AS "a;""b"`,
		`SELECT $$;$$`, `SELECT $a$ $$; $a$`, `SELECT 1 /* ; /* ; */ ; */`, "SELECT 1 -- ;\n", `SELECT a$b$ +/*;*/$1`,
	} {
		if _, err := pg.Parse(query); err != nil {
			t.Fatalf("%s is not valid: %v", query, err)
		}
		if line := Parse(query); line.Query != query || line.Ended {
			t.Errorf("%s was ended early, as %s", query, line.Query)
		}
		if line := Parse(query + "; 7"); line.Query != query || len(line.Parameters) != 1 {
			t.Errorf("%s; 7 gave the query %s and %v", query, line.Query, line.Parameters)
		}
	}
}

func TestParameters(t *testing.T) {
	for tail, want := range map[string][]string{
		``:                          nil,
		"7\t-0.05  card":            {"7", "-0.05", "card"},
		` 'Staten Island' '' '7'`:   {"'Staten Island'", "''", "'7'"},
		` 'Hell's Kitchen' O'Hare`:  {"'Hell's Kitchen'", "O'Hare"},
		` a;b '--' -- said nothing`: {"a;b", "'--'"},
		` ' a'`:                     {"' a'"},
		` 1 'never ends`:            {"1", "open 'never ends"},
	} {
		var got []string
		for _, word := range Parse("SELECT 1;" + tail).Parameters {
			if word.Open {
				word.Text = "open " + word.Text
			}
			got = append(got, word.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", tail, got, want)
		}
	}
}

func TestSpellGivesWhatPostgreSQLReadsAsTheName(t *testing.T) {
	for name, want := range map[string]string{
		"fare": "fare", "day": "day", "user": `"user"`, "left": `"left"`, "Fare": `"Fare"`, `a "b"`: `"a ""b"""`,
		"1st": `"1st"`, "名": `"名"`, "a\x1b[2J\\": `U&"a\001B[2J\\"`,
	} {
		spelled := Spell(name)
		tree, err := pg.Parse("SELECT " + spelled)
		if err != nil {
			t.Fatal(err)
		}
		item := tree.GetStmts()[0].GetStmt().GetSelectStmt().GetTargetList()[0].GetResTarget().GetVal()
		byPostgreSQL := item.GetColumnRef().GetFields()[0].GetString_().GetSval()
		if byUs := Parse(spelled).Tokens[0].Name(); spelled != want || byPostgreSQL != name || byUs != name {
			t.Errorf("%q is spelled %s, want %s; PostgreSQL reads %q and we %q", name, spelled, want, byPostgreSQL, byUs)
		}
	}
}

func TestPaste(t *testing.T) {
	// The last of each list is what stays in the editor.
	for text, want := range map[string][]string{
		"SELECT a,\n\tb -- why; not\nFROM t\n":          {"SELECT a, b FROM t "},
		"-- a report\nSELECT a\nFROM t; 1\t2\nSELECT b": {"SELECT a FROM t; 1 2", "SELECT b"},
		"\\timing\n\nSELECT 1\n\\q\n":                   {`\timing`, "SELECT 1", `\q`, ""},
		"SELECT 1\nSELECT 2":                            {"SELECT 1", "SELECT 2"},
		"SELECT 1\nUNION ALL\nSELECT (\nSELECT 2)":      {"SELECT 1 UNION ALL SELECT ( SELECT 2)"},
		"EXPLAIN\nWITH a AS (SELECT 1)\nSELECT 2":       {"EXPLAIN WITH a AS (SELECT 1) SELECT 2"},
		"SELECT 'a;\nSELECT b'":                         {`SELECT  E'a;\nSELECT b'`},
	} {
		var got []string
		for rest, ended := text, true; ended; {
			var first string
			first, rest, ended = CutPaste(rest)
			got = append(got, OneLine(first))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

// FuzzOneLine has PostgreSQL's parser judge that the line means what the text did.
func FuzzOneLine(f *testing.F) {
	for _, text := range []string{
		"SELECT 'a\n\\d''c', E'\\\n\\\\\t\\'', $x$'\n\\$x$ AS \"a\n\"\"b\" -- c\nFROM t",
		"SELECT 1 -/* a\n*/- 2, 3 --\n- 4 WHERE a LIKE'\x1b\u202e'", "SELECT U&\"\\0061\n\"", "SELECT 'a\n", "SELECT $a$\n", `"`,
	} {
		f.Add(text)
	}
	// A line break in a string that starts with B, X, N or U& leaves the prefix as a name, which the server refuses.
	unjudged := regexp.MustCompile(`(?i)\x00|[bxn&]'|uescape`)
	f.Fuzz(func(t *testing.T, text string) {
		first, _, _ := CutPaste(text)
		line := OneLine(first)
		if strings.Contains(Parse(line).Query, "\n") {
			t.Fatalf("%q became %q, which is not one line", first, line)
		}
		const safeForTheParser = 1000
		if len(text) > safeForTheParser || !utf8.ValidString(text) || unjudged.MatchString(text) {
			return
		}
		want, err := normalForm(Parse(first).Query)
		if err != nil {
			return
		}
		// A rare form, such as a string continued on the next line, may become an error, but never another query.
		if got, err := normalForm(Parse(line).Query); err == nil && got != want {
			t.Fatalf("%q became %q, which means %q and not %q", first, line, got, want)
		}
	})
}

func normalForm(query string) (string, error) {
	tree, err := pg.Parse(query)
	if err != nil {
		return "", err
	}
	return pg.Deparse(tree)
}

func TestOneLineKeepsQuotedText(t *testing.T) {
	const text = "SELECT 'a\n\\b''c', E'\\\n\\\\\t', $x$'\n$x$ AS \"a\nb\""
	const want = `SELECT  E'a\n\\b''c',  E'\n\\\t',  E'''\n' AS  U&"a\000Ab"`
	if got := OneLine(text); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
