package shell

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"

	"straum/http/api"
	"straum/http/client"
)

// The most columns of a query that are shown before a caret, and in all.
const (
	caretLead  = 48
	caretWidth = 76
)

// report writes why a line failed. where is empty, or names the line of a script.
func (s *session) report(where string, err error) {
	refusal, ok := errors.AsType[*client.Refusal](err)
	if !ok || len(refusal.Problems) == 0 {
		fmt.Fprintf(s.errs, "straum: %s%s\n", where, api.Printable(err.Error()))
		return
	}
	for _, p := range refusal.Problems {
		fmt.Fprintf(s.errs, "straum: %s%s\n%s", where, p.Message, caret(s.last.Query, p.Position))
	}
}

// caret returns the part of query around a position, and a line that points at
// it. The position is one more than a byte offset; outside query there is no caret.
func caret(query string, position int) string {
	if position < 1 || position > len(query)+1 {
		return ""
	}
	visible := func(text string) string { return api.Printable(strings.ReplaceAll(text, "\t", " ")) }
	before, after := visible(query[:position-1]), visible(query[position-1:])
	if width := runewidth.StringWidth(before); width > caretLead {
		before = runewidth.TruncateLeft(before, width-caretLead+len("..."), "...")
	}
	lead := runewidth.StringWidth(before)
	after = runewidth.Truncate(after, caretWidth-lead, "...")
	return fmt.Sprintf("  %s%s\n  %*s^\n", before, after, lead, "")
}
