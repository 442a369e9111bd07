package expr

import (
	"strings"
	"unicode/utf8"

	"straum/tables/problem"
)

// like is one of LIKE, ILIKE and their denials.
type like struct{ foldsCase, deny bool }

var likes = map[string]like{"~~": {}, "!~~": {deny: true}, "~~*": {foldsCase: true}, "!~~*": {foldsCase: true, deny: true}}

func likeOperators() []signature {
	all := []signature{define("like_escape", Text, pure2(likeEscape), Text, Text)}
	for name, l := range likes {
		call := strict2(func(e *Expr, _ *Env, text, pattern Value) (Value, error) {
			held, err := l.holds(e, text, pattern)
			return NewBool(held), err
		})
		all = append(all,
			define(name, Bool, call, Text, Text).reading(matchesText),
			define(name, Bool, call, Char, Text).reading(matchesText))
	}
	return all
}

func (l like) holds(e *Expr, text, pattern Value) (bool, error) {
	if c := e.collation; l.foldsCase && (c.needsFullCase(text.s) || c.needsFullCase(pattern.s)) {
		l.foldsCase, text.s, pattern.s = false, lowerCase.ofText(text.s, c), lowerCase.ofText(pattern.s, c)
	}
	matched, err := l.match(text.s, pattern.s, e.collation.isASCII())
	return matched != l.deny, err
}

// match needs no stack: after a mismatch only the last % has to take more.
func (l like) match(text, pattern string, ascii bool) (bool, error) {
	var retryText, retryPattern string
	for steps := maxTextSteps + 2*len(text); text != ""; steps-- {
		if steps == 0 {
			return false, errTextSteps
		}
		if strings.HasPrefix(pattern, "%") {
			if pattern = pattern[1:]; pattern == "" {
				return true, nil
			}
			retryText, retryPattern = text, pattern
			continue
		}
		if pattern == `\` {
			return false, problem.New(problem.InvalidEscape, "LIKE pattern must not end with escape character")
		}
		literal := strings.TrimPrefix(pattern, `\`)
		wanted, wantedSize := utf8.DecodeRuneInString(literal)
		got, gotSize := utf8.DecodeRuneInString(text)
		switch {
		case pattern != "" && (pattern[0] == '_' || got == wanted || l.foldsCase && lowerCase.ofRune(got, ascii) == lowerCase.ofRune(wanted, ascii)):
			text, pattern = text[gotSize:], literal[wantedSize:]
		case retryText == "":
			return false, nil
		default:
			retryText = retryText[runeOffset(retryText, 1):]
			text, pattern = retryText, retryPattern
		}
	}
	return strings.TrimLeft(pattern, "%") == "", nil
}

// likeEscape rewrites a pattern with its own ESCAPE to one with a backslash.
func likeEscape(pattern, escape Value) (Value, error) {
	if runeCount(escape.s) > 1 {
		return Value{}, problem.New(problem.InvalidEscape, "the ESCAPE of LIKE must be empty or one character")
	}
	if len(pattern.s) > maxTextBytes/2 {
		return Value{}, errTextTooLong
	}
	var out strings.Builder
	escaped := false
	for _, r := range pattern.s {
		starts := !escaped && strings.ContainsRune(escape.s, r)
		if starts || !escaped && r == '\\' {
			out.WriteByte('\\')
		}
		if escaped = starts; !starts {
			out.WriteRune(r)
		}
	}
	return NewString(out.String()), nil
}
