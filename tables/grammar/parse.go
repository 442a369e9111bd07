// Package grammar owns the way into PostgreSQL's own parser. The parser is C:
// it recurses once for each level of the tree, and a stack that overflows ends
// the process. So text is measured before the parser sees it.
package grammar

import (
	"errors"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"
	"google.golang.org/protobuf/proto"

	"straum/tables/problem"
)

// Limits bound the text that Parse accepts.
type Limits struct {
	Bytes int
	// Tokens counts those of one statement.
	Tokens int
	// Depth bounds the nesting of brackets and that of the tree, in which
	// 1 + 1 + 1 has two levels.
	Depth int
}

// Each level of a tree is two protobuf messages, a Node and what it holds; a
// few more lie above a statement's expressions and below a leaf.
const (
	messagesPerLevel = 2
	messagesAround   = 12
)

// Parse returns the statements of text. Its errors are *problem.Error.
func Parse(text string, l Limits) ([]*pg.RawStmt, error) {
	if err := l.check(text); err != nil {
		return nil, err
	}
	encoded, err := parser.ParseToProtobuf(text)
	if err != nil {
		return nil, syntaxError(text, err)
	}
	var tree pg.ParseResult
	options := proto.UnmarshalOptions{RecursionLimit: messagesPerLevel*l.Depth + messagesAround}
	if options.Unmarshal(encoded, &tree) != nil {
		return nil, l.tooDeep()
	}
	return tree.Stmts, nil
}

// syntaxError turns the parser's position, which counts characters, into bytes.
func syntaxError(text string, err error) error {
	cause, ok := errors.AsType[*parser.Error](err)
	if !ok {
		return problem.New(problem.Syntax, "%v", err)
	}
	failure := problem.New(problem.Syntax, "%.200s", cause.Message)
	if cause.Cursorpos <= 0 {
		return failure
	}
	characters := 0
	for offset := range text {
		if characters++; characters == cause.Cursorpos {
			return failure.At(offset + 1)
		}
	}
	return failure.At(len(text) + 1)
}

// LineColumn returns where position lies in text. Both count from 1, and the
// column counts characters.
func LineColumn(text string, position int) (line, column int) {
	before := text[:min(max(position-1, 0), len(text))]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[lineStart:]) + 1
}
