package expr

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"straum/tables/problem"
)

// letterCase is how text is brought to one case: a letter at a time, or by
// Unicode's full rules.
type letterCase struct {
	simple func(rune) rune
	full   func(language.Tag, ...cases.Option) cases.Caser
}

var (
	lowerCase = letterCase{unicode.ToLower, cases.Lower}
	upperCase = letterCase{unicode.ToUpper, cases.Upper}
)

func changeCase(to letterCase) Func {
	return strict1(func(e *Expr, _ *Env, v Value) (Value, error) { return NewString(to.ofText(v.s, e.collation)), nil })
}

func (l letterCase) ofText(text string, c *Collation) string {
	if c.needsFullCase(text) {
		return l.full(language.Make(c.FullCase)).String(text)
	}
	ascii := c.isASCII()
	return strings.Map(func(r rune) rune { return l.ofRune(r, ascii) }, text)
}

func (l letterCase) ofRune(r rune, ascii bool) rune {
	if ascii && r >= utf8.RuneSelf {
		return r
	}
	return l.simple(r)
}

// capitalize is initcap. A word is a run of letters and digits.
func capitalize(e *Expr, _ *Env, text Value) (Value, error) {
	ascii, to := e.collation.isASCII(), upperCase
	return NewString(strings.Map(func(r rune) rune {
		changed := to.ofRune(r, ascii)
		if to = upperCase; e.collation.inWords(r) {
			to = lowerCase
		}
		return changed
	}, text.s)), nil
}

// inWords reports whether r is a letter or a digit.
func (c *Collation) inWords(r rune) bool {
	if r >= utf8.RuneSelf && (c.isASCII() || c.PlainDigits && unicode.IsDigit(r)) {
		return false
	}
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Nl, unicode.Other_Alphabetic)
}

// checkWords refuses to find words under the collations that have rules of their
// own for it: ICU takes "o'neil" as one word, and "a.b" too.
func checkWords(e *Expr) error {
	if e.reads&findsWords == 0 || e.collation == nil || e.collation.FullCase == "" {
		return nil
	}
	return problem.New(problem.Collation, "%s is not supported under the collation %q, which has its own rules for words", e.Name, e.collation.Name).
		WithHint(`write COLLATE "C" after the text, to change only A to Z`)
}

// needsFullCase reports whether the full rules apply and could make a difference.
// In ASCII they do so only for the two kinds of i in Turkish and Azeri.
func (c *Collation) needsFullCase(text string) bool {
	return c != nil && c.FullCase != "" && (strings.HasPrefix(c.FullCase, "tr") || strings.HasPrefix(c.FullCase, "az") ||
		strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }))
}
