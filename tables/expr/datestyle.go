package expr

import (
	"regexp"
	"slices"
	"strings"

	"straum/tables/problem"
)

// Straum reads and prints times as under the DateStyle "ISO, MDY". On a database
// with another, a spec may use only what comes out the same.

// yearFirst matches the times that every DateStyle reads alike.
var yearFirst = regexp.MustCompile(`^\D*$|^[\s{"]*\d{4}`)

func (s *Stored) readsMonthFirst() bool {
	return s == nil || s.DateStyle == "" || strings.HasSuffix(s.DateStyle, "MDY")
}

// checkReading refuses a text that the database may read as another time.
func (s *Stored) checkReading(text string) error {
	if s.readsMonthFirst() || yearFirst.MatchString(text) {
		return nil
	}
	return problem.New(problem.InvalidDatetime, "the meaning of %.80q depends on the database's DateStyle, %s", text, s.DateStyle).
		WithHint("write it as 2024-01-17, or read it with to_date and a pattern such as 'DD/MM/YYYY'")
}

// guard returns a conversion that applies checkReading, if it makes times of text.
func (s *Stored) guard(convert conversion, from, to Type) conversion {
	if s.readsMonthFirst() || !from.Kind.IsText() || !to.Kind.IsTime() {
		return convert
	}
	return func(env *Env, v Value) (Value, error) {
		if err := s.checkReading(v.s); err != nil {
			return Value{}, err
		}
		return convert(env, v)
	}
}

// misprints reports whether e prints a time otherwise than the database would.
func (s *Stored) misprints(e *Expr) bool {
	return s.DateStyle != "" && !strings.HasPrefix(s.DateStyle, "ISO") &&
		e.is("cast", "concat", "concat_ws") && e.Type.Kind.IsText() &&
		slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Type.Kind.IsTime() })
}
