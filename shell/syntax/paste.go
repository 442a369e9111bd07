package syntax

import (
	"regexp"
	"strings"
)

// CutPaste finds the first entry in pasted text, whose lines end in \n. A query
// goes on over line breaks. It ends with the line that holds its semicolon, or
// before a line that can only start something new. If its end is not in text,
// first is all of text.
func CutPaste(text string) (first, rest string, ended bool) {
	text = strings.TrimLeft(text, spaces)
	if _, _, ok := Command(text); ok {
		return strings.Cut(text, "\n")
	}
	var query progress
	previousEnd := 0
	for t := range Tokens(text) {
		if strings.Contains(text[previousEnd:t.Start], "\n") && query.endsBefore(t) {
			return text[:previousEnd], text[t.Start:], true
		}
		if t.Text == ";" {
			tail, rest, ended := strings.Cut(text[t.End():], "\n")
			return text[:t.End()] + tail, rest, ended
		}
		query.pass(t)
		previousEnd = t.End()
	}
	return text, "", false
}

// progress is how far a query has come.
type progress struct {
	depth int
	// whole is false while a SELECT must still come, as after WITH or UNION.
	whole bool
}

func (p *progress) pass(t Token) {
	p.depth += t.Nesting()
	if p.depth == 0 && t.Is("SELECT", "UNION", "INTERSECT", "EXCEPT") {
		p.whole = t.Is("SELECT")
	}
}

func (p *progress) endsBefore(t Token) bool {
	return t.Is(`\`) || (p.depth == 0 && p.whole && t.Is("SELECT", "WITH", "EXPLAIN"))
}

// OneLine writes an entry of several lines as one line that means the same, so
// that it can be edited, and kept in the history. Comments that end at a line
// break are dropped, and quoted line breaks and tabs become escapes.
func OneLine(text string) string {
	if _, _, ok := Command(text); ok {
		return gap(text)
	}
	var line strings.Builder
	at, dropped := 0, false
	for t := range Tokens(text) {
		if t.Kind == Comment && t.Text[0] == '-' && !t.Open {
			dropped = true
			continue
		}
		if !dropped {
			line.WriteString(gap(text[at:t.Start]))
		} else if at > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(printableToken(t))
		at, dropped = t.End(), false
	}
	if dropped {
		return line.String() + " "
	}
	for _, t := range parameters(text, at) {
		line.WriteString(gap(text[at:t.Start]) + t.Text)
		at = t.End()
	}
	return line.String() + gap(text[at:])
}

// gap returns text whose spacing means nothing, on one line.
func gap(text string) string {
	switch {
	case !strings.ContainsAny(text, spaces[1:]):
		return text
	case strings.Trim(text, spaces) == "":
		return " "
	default:
		return strings.Join(strings.Fields(text), " ")
	}
}

// printableToken puts a space before a new prefix, which would else join a word
// before it, as in LIKE'a'.
func printableToken(t Token) string {
	switch {
	case isPrintable(t.Text):
		return t.Text
	case t.Kind == Comment:
		return gap(t.Text)
	case t.Kind == QuotedName && t.Open:
		return " " + strings.TrimSuffix(Spell(t.Name()), `"`)
	case t.Kind == QuotedName:
		return " " + Spell(t.Name())
	case t.Kind == String:
		return " " + escapeString(t)
	default:
		return t.Text
	}
}

// escapeString writes a string constant in the form E'...'.
func escapeString(t Token) string {
	var quoted string
	switch t.Text[0] {
	case '\'':
		quoted = strings.ReplaceAll(t.Text, `\`, `\\`)
	case '$':
		tag, closing := dollarTag(t.Text), ""
		body := t.Text[len(tag):]
		if !t.Open {
			body, closing = body[:len(body)-len(tag)], "'"
		}
		quoted = "'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(body) + closing
	default:
		quoted = dropIdleBackslashes(t.Text[len("E"):])
	}
	return "E" + escape(strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(quoted), `\u%04X`)
}

// dropIdleBackslashes removes those before an unprintable character. They mean
// nothing there, but would once the character is itself an escape.
func dropIdleBackslashes(quoted string) string {
	return backslashed.ReplaceAllStringFunc(quoted, func(pair string) string {
		if isPrintable(pair) {
			return pair
		}
		return pair[1:]
	})
}

var backslashed = regexp.MustCompile(`(?s)\\.`)
