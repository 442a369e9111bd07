package syntax

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/http/api"
)

var (
	plainName     = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	unicodeEscape = regexp.MustCompile(`\\(\\|[[:xdigit:]]{4})`)
)

// Name returns the name that a Word or a QuotedName stands for, and nothing for
// any other token.
func (t Token) Name() string {
	switch t.Kind {
	case Word:
		return strings.Map(lowerASCII, t.Text)
	case QuotedName:
		prefix, name, _ := strings.Cut(t.Text, `"`)
		if !t.Open {
			name = name[:len(name)-1]
		}
		name = strings.ReplaceAll(name, `""`, `"`)
		if prefix != "" {
			name = unicodeEscape.ReplaceAllStringFunc(name, unescape)
		}
		return name
	default:
		return ""
	}
}

// Spell returns name as a query must write it. The result is printable.
func Spell(name string) string {
	if plainName.MatchString(name) && !isReserved(name) {
		return name
	}
	quoted := `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	if isPrintable(quoted) {
		return quoted
	}
	return "U&" + escape(strings.ReplaceAll(quoted, `\`, `\\`), `\%04X`)
}

// isReserved reports whether a plain word cannot name a column.
func isReserved(word string) bool {
	scanned, err := pg.Scan(word)
	return err != nil || scanned.GetTokens()[0].GetKeywordKind() >= pg.KeywordKind_TYPE_FUNC_NAME_KEYWORD
}

// escape writes the code of each unprintable character by format.
func escape(text, format string) string {
	var escaped strings.Builder
	for _, r := range text {
		if isPrintable(string(r)) {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, format, r)
		}
	}
	return escaped.String()
}

func unescape(escape string) string {
	code, err := strconv.ParseUint(escape[1:], 16, 16)
	if err != nil {
		return `\`
	}
	return string(rune(code))
}

func isPrintable(text string) bool { return api.Printable(text) == text }

// lowerASCII folds as PostgreSQL folds a bare name in UTF-8.
func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}
