package expr

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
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

// needsFullCase reports whether the full rules apply and could make a difference.
// In ASCII they do so only for the two kinds of i in Turkish and Azeri.
func (c *Collation) needsFullCase(text string) bool {
	return c != nil && c.FullCase != "" && (strings.HasPrefix(c.FullCase, "tr") || strings.HasPrefix(c.FullCase, "az") ||
		strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }))
}
