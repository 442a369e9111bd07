package differential

import (
	"fmt"
	"slices"
	"strings"
)

// term is an expression that fails on no row.
type term struct {
	sql    string
	family family
	// anyScale marks a numeric whose equal values may print differently.
	anyScale bool
}

// source is a table under its alias in a view.
type source struct {
	*table
	alias string
}

func (s source) column(d dice, families ...family) term {
	var fitting []column
	for _, c := range s.columns {
		if len(families) == 0 || slices.Contains(families, c.family) {
			fitting = append(fitting, c)
		}
	}
	if len(fitting) == 0 {
		return term{sql: s.alias + ".link0", family: integers}
	}
	c := pick(d, fitting...)
	return term{sql: s.alias + "." + c.name, family: c.family, anyScale: c.columnType.name == "numeric"}
}

// derivation makes a term of a family from another term, written @.
type derivation struct {
	sql    string
	family family
}

var derivations = map[family][]derivation{
	integers: {{"(@ % 3)", integers}, {"(@ / 4)", integers}, {"coalesce(@, -1)", integers}, {"nullif(@, 1)", integers},
		{"(@ * 1.5)", decimals}, {"least(@, 5)", integers}, {"@::text", texts}, {"((@ % 100)::float8 / 8)", floats}},
	decimals: {{"round(@, 1)", decimals}, {"(@ * 2 - 0.125)", decimals}, {"abs(@)", decimals}, {"floor(@)", decimals},
		{"(@ / 3)", decimals}, {"greatest(@, 2)", decimals}},
	floats:   {{"(@ * 2)", floats}, {"ceil(@)", floats}, {"sqrt(abs(@))", floats}},
	booleans: {{"(NOT @)", booleans}, {"@::int", integers}, {"coalesce(@, false)", booleans}},
	texts: {{"upper(@)", texts}, {"length(@)", integers}, {"left(@, 2)", texts}, {"(@ || '!')", texts}, {"nullif(@, '')", texts},
		{"split_part(@, ',', 1)", texts}},
	chars: {{"@::text", texts}, {"length(@)", integers}},
	times: {{"@::date", times}, {"date_trunc('month', @)", times}, {"extract(isodow FROM @)", decimals},
		{"to_char(@, 'YYYY-MM')", texts}, {"(@ + interval '36 hours')", times}},
	uuids:     {{"@::text", texts}},
	moods:     {{"@::text", texts}},
	intervals: {{"extract(epoch FROM @)", decimals}},
	documents: {{"(@ ->> 'kind')", texts}, {"(@ ->> 'n')::numeric", decimals}, {"(@ #>> '{in,x}')", texts}},
	blobs:     {{"(@ IS NULL)", booleans}},
}

func (t term) derive(d dice) term {
	next := pick(d, derivations[t.family]...)
	return term{sql: strings.ReplaceAll(next.sql, "@", t.sql), family: next.family, anyScale: next.family == decimals}
}

// value returns a column or an expression that can be grouped by.
func (s source) value(d dice, families ...family) term {
	t := s.column(d, families...)
	if t.family == documents || t.family == blobs || d.oneIn(4) {
		t = t.derive(d)
	}
	if d.oneIn(12) {
		t.sql = fmt.Sprintf("CASE WHEN %s THEN %s END", s.column(d).condition(d), t.sql)
	}
	return t
}

// valueOf returns a value of one of the families.
func (s source) valueOf(d dice, families ...family) term {
	for range 5 {
		if t := s.value(d, families...); slices.Contains(families, t.family) {
			return t
		}
	}
	return term{sql: s.alias + ".link0", family: integers}
}

var conditions = map[family][]string{
	integers:  {"@ = 3", "@ > 2", "@ <> 3", "@ IN (0, 1, 5, 8)", "@ BETWEEN 1 AND 900", "@ IS DISTINCT FROM 1"},
	decimals:  {"@ >= 0.5", "@ < 4", "@ <> 1.00"},
	floats:    {"@ > 1.5", "@ <= 6"},
	booleans:  {"@", "NOT @", "@ IS NOT FALSE"},
	texts:     {"@ = 'k1'", "@ <> 'a'", "@ LIKE '%1%'", "@ > 'b'", "@ IN ('', 'a', 'k1', 'k2', 'k3', 'b')"},
	chars:     {"@ <> 'a'", "@ < '5'"},
	times:     {"@ >= '2024-01-02'", "@ < '2024-03-04'"},
	uuids:     {"@ > '80000000-0000-0000-0000-000000000000'"},
	moods:     {"@ >= 'ok'", "@ <> 'sad'"},
	intervals: {"@ > '30 seconds'"},
}

func (t term) condition(d dice) string {
	choices := conditions[t.family]
	if len(choices) == 0 || d.oneIn(5) {
		choices = []string{"@ IS NOT NULL", "@ IS NOT NULL", "@ IS NULL"}
	}
	return strings.ReplaceAll(pick(d, choices...), "@", t.sql)
}

// newCondition reads one of the sources, or two.
func newCondition(d dice, sources []source) string {
	one := func() string {
		s := pick(d, sources...)
		return pick(d, s.column(d), s.value(d)).condition(d)
	}
	switch d.IntN(8) {
	case 0:
		return "(" + one() + " OR " + one() + ")"
	case 1:
		return "(" + one() + " AND " + one() + ")"
	case 2:
		number := func() string { return pick(d, sources...).valueOf(d, integers, decimals).sql }
		return number() + pick(d, " <= ", " <> ", " > ") + number()
	default:
		return one()
	}
}
