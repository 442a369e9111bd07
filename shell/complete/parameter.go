package complete

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"straum/shell/syntax"
)

// parameter is what a query says about one of its parameters.
type parameter struct {
	number int
	// view and column are what it is compared with. view is nil if that is unknown.
	view   *view
	column column
	// name is that thing as it is written, if it is a name.
	name string
	// isEnd tells the end of a range from its start.
	isEnd bool
}

// Hint names the parameter that is due at the end of line, if one is.
func (c *Catalog) Hint(line string) string {
	typed := syntax.Parse(line)
	given := len(typed.Parameters)
	if !typed.Ended || given >= parameterCount(typed.Tokens) || (given > 0 && typed.Parameters[given-1].End() == len(line)) {
		return ""
	}
	hint := c.parameter(typed.Tokens, given+1).String()
	if strings.HasSuffix(line, " ") {
		return hint
	}
	return " " + hint
}

func (p parameter) String() string {
	switch {
	case p.name == "":
		return fmt.Sprintf("$%d", p.number)
	case p.view == nil:
		return fmt.Sprintf("$%d: %s", p.number, p.name)
	case p.column.role != timeKey:
		return fmt.Sprintf("$%d: %s, %s", p.number, p.name, p.column.typeName)
	case p.isEnd:
		return fmt.Sprintf("$%d: end of %s", p.number, p.name)
	default:
		return fmt.Sprintf("$%d: start of %s", p.number, p.name)
	}
}

// startParameters ends a whole query, and goes on to its first parameter.
func (c *Catalog) startParameters(line string) []Candidate {
	query := strings.TrimRight(line, " ")
	ended := query + "; "
	text := "; "
	if values := c.Complete(ended, len(ended)); len(values) == 1 {
		text += values[0].Text
	}
	return []Candidate{{Start: len(query), Text: text}}
}

// completeParameter offers values for the parameter that typed ends with or before.
func (c *Catalog) completeParameter(typed syntax.Line, line string, cursor int) []Candidate {
	number, start := len(typed.Parameters)+1, cursor
	if n := len(typed.Parameters); n > 0 && typed.Parameters[n-1].End() == cursor {
		number, start = n, typed.Parameters[n-1].Start
	}
	p := c.parameter(typed.Tokens, number)
	m := newMenu(line, start, cursor)
	if number == parameterCount(typed.Tokens) {
		m.after = ""
	}
	switch {
	case p.view == nil:
	case p.column.typeName == "boolean":
		m.words("true", "false")
	case p.column.role == timeKey && p.view.from != "":
		m.add(p.bound(askedWidth(typed.Tokens)), p.String())
	}
	return m.candidates
}

// parameter looks back from where $number first stands to the name that it meets.
func (c *Catalog) parameter(tokens []syntax.Token, number int) parameter {
	p := parameter{number: number}
	at := slices.IndexFunc(tokens, func(t syntax.Token) bool { return parameterNumber(t) == number })
	for _, t := range slices.Backward(tokens[:max(0, at)]) {
		if t.Kind == syntax.Operator || t.Kind == syntax.Parameter || t.Is("(", ",", "IN", "ANY", "NOT", "LIKE", "ILIKE", "BETWEEN", "AND") {
			p.isEnd = p.isEnd || t.Is("<", "<=", "AND")
			continue
		}
		if t.Name() != "" && !t.Is("SELECT", "WHERE", "HAVING", "OR") {
			p.name = t.Text
			p.view, p.column = find(c.placeBefore(tokens, at).views, t)
		}
		break
	}
	return p
}

// bound returns the start or the end of the buckets held, moved outwards to an
// edge of the given width in seconds, since a bound must lie on one.
func (p parameter) bound(width int64) string {
	text := p.view.from
	if p.isEnd {
		text = p.view.to
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil || width <= 0 {
		return text
	}
	past := (at.Unix()%width + width) % width
	if p.isEnd && past > 0 {
		past -= width
	}
	return time.Unix(at.Unix()-past, 0).UTC().Format(time.RFC3339)
}

// askedWidth returns the seconds in the width of buckets(time, 'N unit'), or 0.
func askedWidth(tokens []syntax.Token) int64 {
	at := slices.IndexFunc(tokens, func(t syntax.Token) bool { return t.Is("buckets") })
	const widthOffset = 4 // past the name, the parenthesis, the time and the comma
	if at < 0 || at+widthOffset >= len(tokens) {
		return 0
	}
	count, unit, _ := strings.Cut(strings.Trim(tokens[at+widthOffset].Text, "'"), " ")
	n, err := strconv.ParseInt(count, 10, 32)
	if err != nil {
		return 0
	}
	seconds := map[string]int64{"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}
	return n * seconds[strings.TrimSuffix(strings.ToLower(unit), "s")]
}

// parameterCount returns the highest $n in tokens.
func parameterCount(tokens []syntax.Token) int {
	count := 0
	for _, t := range tokens {
		count = max(count, parameterNumber(t))
	}
	return count
}

// parameterNumber returns the n of $n, and 0 for any other token.
func parameterNumber(t syntax.Token) int {
	if t.Kind != syntax.Parameter {
		return 0
	}
	number, err := strconv.ParseUint(t.Text[1:], 10, 16)
	if err != nil {
		return 0
	}
	return int(number)
}
