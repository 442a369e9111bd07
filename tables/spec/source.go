package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"straum/tables/grammar"
	"straum/tables/problem"
)

// maxProblems bounds the list for a file that is wrong throughout.
const maxProblems = 200

// source is a spec's text, in UTF-8 with plain newlines.
type source struct{ file, text string }

func newSource(file string, raw []byte) (source, error) {
	src := source{file: file}
	if len(raw) > MaxBytes {
		return src, problem.New(problem.LimitExceeded, "a spec may hold %d bytes, and this file is larger", MaxBytes).
			WithHint("give a file of CREATE VIEW statements only")
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return src, fmt.Errorf("decode the spec: %w", err)
	}
	src.text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	return src, nil
}

// statement returns a statement as written, from its first word to its
// semicolon, and its position.
func (s source) statement(raw *pg.RawStmt) (text string, position int) {
	start, end := int(raw.GetStmtLocation()), len(s.text)
	if raw.GetStmtLen() > 0 {
		end = start + int(raw.GetStmtLen()) + len(";")
	}
	text = s.text[start:end]
	scanned, err := pg.Scan(text)
	words := slices.DeleteFunc(scanned.GetTokens(), func(t *pg.ScanToken) bool {
		return t.GetToken() == pg.Token_SQL_COMMENT || t.GetToken() == pg.Token_C_COMMENT
	})
	if err != nil || len(words) == 0 {
		return text, start + 1
	}
	first, last := words[0].GetStart(), words[len(words)-1].GetEnd()
	return text[first:last], start + int(first) + 1
}

// locate sorts problems by their places and writes those into their messages.
// It returns nil if there are none.
func (s source) locate(problems problem.List) error {
	slices.SortStableFunc(problems, func(a, b *problem.Error) int { return cmp.Compare(a.Position, b.Position) })
	problems = slices.CompactFunc(problems, func(a, b *problem.Error) bool { return *a == *b })
	if more := len(problems) - maxProblems; more > 1 {
		rest := problem.New(problem.LimitExceeded, "%d more problems follow", more).At(problems[maxProblems].Position)
		problems = append(problems[:maxProblems], rest)
	}
	for i, p := range problems {
		line, column := grammar.LineColumn(s.text, max(p.Position, 1))
		problems[i] = p.At(p.Position)
		problems[i].Message = fmt.Sprintf("%s:%d:%d: %s", s.file, line, column, p.Message)
	}
	return problems.Err()
}

// report gathers a spec's problems.
type report struct{ problem.List }

// at adds the problems in err, placing at n those that have no place yet.
func (r *report) at(n *pg.Node, err error) {
	if err != nil {
		r.atPosition(grammar.Position(n), err)
	}
}

// lacks are the errors of SQL that PostgreSQL may well accept.
var lacks = []problem.Code{problem.NotSupported, problem.UndefinedFunction, problem.UndefinedObject}

func (r *report) atPosition(position int, err error) {
	for _, p := range problem.All(err) {
		if p.Hint == "" && slices.Contains(lacks, p.Code) {
			p = p.WithHint("store its result in a column, or write it with the functions in docs/specs.md")
		}
		r.Add(p.At(cmp.Or(p.Position, position)))
	}
}

func unsupported(format string, args ...any) *problem.Error {
	return problem.New(problem.NotSupported, format, args...)
}

// suggesting adds to an error about an unknown name the nearest known one.
func suggesting(e *problem.Error, name string, known []string) *problem.Error {
	if nearest, ok := problem.Nearest(name, known); ok {
		return e.WithHint("did you mean %s?", identifier(nearest))
	}
	return e
}
