package system

import (
	"regexp"

	"straum/tables/expr"
	"straum/tables/problem"
)

const longestPattern = 256

// dialect finds what PostgreSQL's regular expressions and Go's may read differently:
// escaped letters and digits, options, named classes, and counts.
var dialect = regexp.MustCompile(`\\[[:alnum:]]|\(\?|\[[:.=]|^\*\*\*|\{`)

// Match returns `text ~ pattern` or `text !~ pattern`, for the plain patterns with
// which psql looks for names.
func Match(operator string, text, pattern *expr.Expr) (*expr.Expr, error) {
	source := pattern.Value.Str()
	if pattern.Op != expr.OpConst || len(source) > longestPattern || dialect.MatchString(source) {
		return nil, problem.New(problem.NotSupported, "the operator %s takes only a plain literal pattern of up to %d bytes", operator, longestPattern).
			WithHint("write it with characters, brackets and ^ $ . * + ? | alone, or use LIKE")
	}
	compiled, err := regexp.Compile("(?s)" + source)
	if err != nil {
		return nil, problem.New(problem.InvalidPattern, "%q is not a valid regular expression", source)
	}
	return define(boolType, func(c call) (expr.Value, error) {
		if err := checkLength(c.args[0].Str()); err != nil {
			return expr.Value{}, err
		}
		return expr.NewBool(compiled.MatchString(c.args[0].Str()) == (operator == "~")), nil
	}).Call(operator, nil, text, pattern), nil
}
