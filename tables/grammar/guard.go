package grammar

import (
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/problem"
)

const (
	// tokensPerLevel is how many tokens a level of nesting may take in the
	// estimate that guards the parser. The exact depth is checked afterwards.
	tokensPerLevel = 8
	// The scanner rereads a run of operator characters for each token in it, so
	// its work is the sum of the squares of such runs.
	operatorCharacters = "+-*/<>=~!@#%^&|`?"
	maxOperatorWork    = 1 << 24
)

func (l Limits) check(text string) error {
	if len(text) > l.Bytes {
		return problem.New(problem.LimitExceeded, "the text is %d bytes long, past the limit of %d", len(text), l.Bytes)
	}
	if err := checkCharacters(text); err != nil {
		return err
	}
	brackets := strings.Count(text, "(") + strings.Count(text, "[")
	if len(text) <= min(l.Tokens, tokensPerLevel*l.Depth) && brackets <= l.Depth {
		return nil
	}
	scanned, err := pg.Scan(text)
	if err != nil {
		return syntaxError(text, err)
	}
	return l.checkTokens(scanned.Tokens)
}

func checkCharacters(text string) error {
	run, work := 0, 0
	for i, r := range text {
		switch {
		case r == 0:
			return problem.New(problem.Syntax, "the text holds a NUL byte").At(i + 1)
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return problem.New(problem.Syntax, "the text is not valid UTF-8").At(i + 1)
		case !strings.ContainsRune(operatorCharacters, r):
			run = 0
			continue
		}
		run++
		if work += run; work > maxOperatorWork {
			return problem.New(problem.LimitExceeded, "the text holds too many operator characters in a row").At(i + 1)
		}
	}
	return nil
}

func (l Limits) checkTokens(tokens []*pg.ScanToken) error {
	var shape nesting
	count := 0
	for _, token := range tokens {
		switch token.Token {
		case pg.Token_SQL_COMMENT, pg.Token_C_COMMENT:
			continue
		case pg.Token_ASCII_59:
			if len(shape.outer) == 0 {
				shape, count = nesting{}, 0
				continue
			}
		}
		if count++; count > l.Tokens {
			return problem.New(problem.LimitExceeded, "the statement holds more than the limit of %d tokens", l.Tokens).
				At(int(token.Start) + 1)
		}
		shape.add(token.Token)
		if len(shape.outer) > l.Depth || shape.height() > tokensPerLevel*l.Depth {
			return l.tooDeep().At(int(token.Start) + 1)
		}
	}
	return nil
}

func (l Limits) tooDeep() *problem.Error {
	return problem.New(problem.LimitExceeded, "the statement is nested deeper than the limit of %d levels", l.Depth).
		WithHint("each operator of a chain such as a + b + c counts as a level")
}

// nesting estimates from above, token by token, how tall a tree can grow.
type nesting struct {
	group
	outer    []group
	previous pg.Token
}

// group is the inside of brackets or of a CASE: a list of items, which lie side
// by side in the tree.
type group struct {
	isCase bool
	// links counts the set operations and joins, which stack across items.
	links int
	// tokens and inner are the current item's own tokens and its tallest group.
	tokens, inner int
	tallestItem   int
	// betweens counts each BETWEEN that still waits for its AND.
	betweens int
}

func (g *group) height() int { return g.links + max(g.tallestItem, g.tokens+g.inner) }

func (g *group) endItem() {
	g.tallestItem = max(g.tallestItem, g.tokens+g.inner)
	g.tokens, g.inner = 0, 0
}

func (n *nesting) add(token pg.Token) {
	// After a dot or AS, a keyword is only a name.
	if (n.previous == pg.Token_ASCII_46 || n.previous == pg.Token_AS) && token >= pg.Token_IDENT {
		token = pg.Token_IDENT
	}
	n.previous = token
	n.tokens++
	switch token {
	case pg.Token_ASCII_40, pg.Token_ASCII_91, pg.Token_CASE:
		n.outer = append(n.outer, n.group)
		n.group = group{isCase: token == pg.Token_CASE}
	case pg.Token_ASCII_41, pg.Token_ASCII_93:
		n.close()
	case pg.Token_END_P:
		if n.isCase {
			n.close()
		}
	case pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT, pg.Token_JOIN:
		n.links++
		n.endItem()
	case pg.Token_BETWEEN:
		n.betweens++
	case pg.Token_AND:
		if n.betweens == 0 {
			n.endItem()
		}
		n.betweens = max(n.betweens-1, 0)
	case pg.Token_ASCII_44, pg.Token_OR, pg.Token_WHEN:
		n.endItem()
	}
}

func (n *nesting) close() {
	if last := len(n.outer) - 1; last >= 0 {
		height := n.height()
		n.group, n.outer = n.outer[last], n.outer[:last]
		n.inner = max(n.inner, height)
	}
}
