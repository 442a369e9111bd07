package syntax

import (
	"strings"
	"unicode"
)

// Line is QUERY; PARAMETER... taken apart.
type Line struct {
	// Query is all that stands before the semicolon, so its offsets are the line's.
	Query string
	// Tokens are those of Query, without its comments.
	Tokens []Token
	// Ended reports that there is a semicolon.
	Ended bool
	// Parameters keep their quotes. Each is a Word or a String.
	Parameters []Token
}

// Parse takes a line apart.
func Parse(text string) Line {
	line := Line{Query: text}
	for t := range Tokens(text) {
		switch {
		case t.Text == ";":
			line.Query, line.Ended, line.Parameters = text[:t.Start], true, parameters(text, t.End())
		// The server is the one to refuse a block comment that never ends.
		case t.Kind != Comment, t.Open && t.Text[0] == '/':
			line.Tokens = append(line.Tokens, t)
		}
	}
	return line
}

// parameters splits text at white space, from an offset on. A quoted one runs to
// the first quote that ends a word, so 'Hell's Kitchen' needs no escape. A bare
// -- starts a comment.
func parameters(text string, at int) []Token {
	var words []Token
	for at = span(text, at, spaces); at < len(text); at = span(text, at, spaces) {
		word := parameterAt(text, at)
		if word.Text == "--" {
			break
		}
		words = append(words, word)
		at = word.End()
	}
	return words
}

func parameterAt(text string, start int) Token {
	kind := Word
	if text[start] == '\'' {
		kind = String
	}
	for end := start + 1; end <= len(text); end++ {
		endsWord := end == len(text) || span(text, end, spaces) > end
		if endsWord && (kind == Word || (end > start+1 && text[end-1] == '\'')) {
			return Token{Kind: kind, Text: text[start:end], Start: start}
		}
	}
	return Token{Kind: kind, Text: text[start:], Start: start, Open: true}
}

// Command splits a line such as `\d trips` into the name, with its backslash,
// and the rest. It reports false for a line that is not a command.
func Command(text string) (name, argument string, ok bool) {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, `\`) {
		return "", "", false
	}
	text = strings.TrimRight(text, ";"+spaces)
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text, "", true
	}
	return text[:end], strings.TrimSpace(text[end:]), true
}
