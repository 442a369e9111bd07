// Package syntax owns how a line of the shell is read: its tokens, where its
// query ends and its parameters begin, and how pasted text becomes lines.
//
// It follows PostgreSQL's lexical rules but accepts any text, since a line that
// is being typed is seldom valid. Judging a query is left to the server.
package syntax

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// Kind is what a Token is.
type Kind uint8

// The kinds of Token.
const (
	Word Kind = iota + 1 // a keyword or a bare name
	QuotedName
	String
	Number
	Parameter
	Comment
	Operator
	Punctuation // one character
)

// Token is a piece of a query.
type Token struct {
	Kind Kind
	Text string
	// Start is a byte offset in the line.
	Start int
	// Open marks a quote or a comment that runs to the end of the text.
	Open bool
}

// End is the byte offset just past t.
func (t Token) End() int { return t.Start + len(t.Text) }

// Is reports whether t is one of the keywords or symbols, in any letter case.
func (t Token) Is(texts ...string) bool {
	for _, text := range texts {
		if len(text) == len(t.Text) && strings.EqualFold(t.Text, text) {
			return true
		}
	}
	return false
}

// Nesting is 1 for an opening parenthesis, -1 for a closing one, and else 0.
func (t Token) Nesting() int {
	switch t.Text {
	case "(":
		return 1
	case ")":
		return -1
	default:
		return 0
	}
}

const (
	spaces    = " \t\n\r\f\v"
	digits    = "0123456789"
	operators = "+-*/<>=~!@#%^&|`?:"
)

// Tokens yields the tokens of the query that text starts with. The semicolon
// that ends it, if any, comes last: what follows that is not SQL.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for at := span(text, 0, spaces); at < len(text); at = span(text, at, spaces) {
			kind, size, open := scan(text[at:])
			t := Token{Kind: kind, Text: text[at : at+size], Start: at, Open: open}
			if !yield(t) || t.Text == ";" {
				return
			}
			at += size
		}
	}
}

// scan measures the token that s starts with.
func scan(s string) (kind Kind, size int, open bool) {
	switch c := s[0]; {
	case c == '\'':
		return scanQuoted(s, String, 0, false)
	case c == '"':
		return scanQuoted(s, QuotedName, 0, false)
	case hasPrefixFold(s, "E'"):
		return scanQuoted(s, String, len("E"), true)
	case hasPrefixFold(s, `U&"`):
		return scanQuoted(s, QuotedName, len("U&"), false)
	case strings.HasPrefix(s, "--"):
		if end := strings.IndexAny(s, "\r\n"); end >= 0 {
			return Comment, end, false
		}
		return Comment, len(s), true
	case strings.HasPrefix(s, "/*"):
		return scanBlockComment(s)
	case c == '$':
		return scanDollar(s)
	case isDigit(c):
		return Number, span(s, 0, digits+"._"), false
	case isLetter(c):
		return Word, wordEnd(s, 0, true), false
	case strings.IndexByte(operators, c) >= 0:
		return Operator, operatorEnd(s), false
	default:
		return Punctuation, 1, false
	}
}

// scanQuoted reads from the quote at s[opening] to its match.
func scanQuoted(s string, kind Kind, opening int, backslashes bool) (Kind, int, bool) {
	quote := s[opening]
	for i := opening + 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && backslashes, s[i] == quote && i+1 < len(s) && s[i+1] == quote:
			i++
		case s[i] == quote:
			return kind, i + 1, false
		}
	}
	return kind, len(s), true
}

func scanBlockComment(s string) (Kind, int, bool) {
	for i, depth := 0, 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			if depth--; depth == 0 {
				return Comment, i + 2, false
			}
			i++
		}
	}
	return Comment, len(s), true
}

func scanDollar(s string) (Kind, int, bool) {
	if end := span(s, 1, digits); end > 1 {
		return Parameter, end, false
	}
	tag := dollarTag(s)
	if tag == "" {
		return Punctuation, 1, false
	}
	if length := strings.Index(s[len(tag):], tag); length >= 0 {
		return String, length + 2*len(tag), false
	}
	return String, len(s), true
}

// dollarTag returns the $$ or $name$ that s starts with, or nothing.
func dollarTag(s string) string {
	if end := wordEnd(s, 1, false); end < len(s) && s[end] == '$' {
		return s[:end+1]
	}
	return ""
}

func operatorEnd(s string) int {
	end := 1
	for end < len(s) && strings.IndexByte(operators, s[end]) >= 0 &&
		!strings.HasPrefix(s[end:], "--") && !strings.HasPrefix(s[end:], "/*") {
		end++
	}
	return end
}

func wordEnd(s string, at int, dollars bool) int {
	for at < len(s) && (isLetter(s[at]) || isDigit(s[at]) || (dollars && s[at] == '$')) {
		at++
	}
	return at
}

// span returns the first offset from at on whose byte is not in set.
func span(s string, at int, set string) int {
	for at < len(s) && strings.IndexByte(set, s[at]) >= 0 {
		at++
	}
	return at
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' || c >= utf8.RuneSelf
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
