package system

import (
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/problem"
)

var (
	plainIdentifier = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	namePart        = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")+)"|([A-Za-z_[:^ascii:]][\w$[:^ascii:]]*))\s*(\.|$)`)
)

// QuoteIdentifier quotes a name if SQL would otherwise read it as something else.
func QuoteIdentifier(name string) string {
	if plainIdentifier.MatchString(name) {
		if scanned, err := pg.Scan(name); err == nil && scanned.Tokens[0].KeywordKind <= pg.KeywordKind_UNRESERVED_KEYWORD {
			return name
		}
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func quoteIdent(c call) (expr.Value, error) {
	if err := checkLength(c.args[0].Str()); err != nil {
		return expr.Value{}, err
	}
	return expr.NewString(QuoteIdentifier(c.args[0].Str())), nil
}

func parseIdent(c call) (expr.Value, error) {
	name := c.args[0].Str()
	if err := checkLength(name); err != nil {
		return expr.Value{}, err
	}
	parts, ok := splitIdentifier(name)
	if !ok {
		return expr.Value{}, problem.New(problem.InvalidArgument, "string is not a valid identifier: %.80q", name)
	}
	return textArray(parts), nil
}

// splitIdentifier reads a name such as public."Trips".
func splitIdentifier(name string) (parts []string, ok bool) {
	for {
		match := namePart.FindStringSubmatch(name)
		if match == nil {
			return nil, false
		}
		parts = append(parts, strings.ReplaceAll(match[1], `""`, `"`)+strings.Map(lowerASCII, match[2]))
		if name = name[len(match[0]):]; match[3] == "" {
			return parts, true
		}
	}
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}
