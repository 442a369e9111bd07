package oracle

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"
)

// Rules say how an answer may differ from the truth. Columns are matched by
// position. Under the zero value, rows may come in any order; floats may be off
// by 1e-9 of their size; a numeric that looks like a quotient may be correctly
// rounded at four places or more; and all else must be the same, digit for digit.
type Rules struct {
	// Ordered demands the truth's order. Straum orders text as COLLATE "C" does.
	Ordered bool
	// Rounded, unless nil, names the only columns of the answer that are rounded,
	// with the places that each is due: four past the input's scale for an average.
	Rounded map[string]int
	// Magnitude is the sum of the magnitudes behind a float sum that may cancel out.
	Magnitude float64
	// AnyScale lets 1.0 equal 1.00, for keys and extremes of a bare numeric,
	// where PostgreSQL prints whichever it met first.
	AnyScale bool
	// Approximate treats every number as a float. It is for judging other engines.
	Approximate bool
}

// Compare returns nil if got equals want, or an error that shows the rows that differ.
func Compare(got *Answer, want *Truth, rules Rules) error {
	for _, row := range got.Rows {
		if len(row) != len(want.types) {
			return fmt.Errorf("the answer has the columns %q, and PostgreSQL's has %q", got.Columns, want.Columns)
		}
	}
	c := comparison{Rules: rules, got: got, want: want}
	if extra, missing := c.unmatched(); len(extra)+len(missing) > 0 {
		return fmt.Errorf("the answer (%d rows) differs from PostgreSQL's (%d rows) in %q\n%s%s", len(got.Rows), len(want.Rows),
			want.Columns, listRows("only in the answer", extra), listRows("only in PostgreSQL", missing))
	}
	if rules.Ordered {
		for i, row := range got.Rows {
			if !c.sameRow(row, want.Rows[i]) {
				return fmt.Errorf("the order differs: row %d is %s, and PostgreSQL's is %s", i+1, joinRow(row), joinRow(want.Rows[i]))
			}
		}
	}
	return nil
}

func listRows(title string, rows [][]json.RawMessage) string {
	const shown = 10
	if len(rows) == 0 {
		return ""
	}
	return fmt.Sprintf("%s (%d):\n%s", title, len(rows), &Answer{Rows: rows[:min(len(rows), shown)]})
}

type comparison struct {
	Rules
	got  *Answer
	want *Truth
}

// unmatched pairs the rows off. Only rows that agree in every column that must
// be exact are tried against each other.
func (c comparison) unmatched() (extra, missing [][]json.RawMessage) {
	candidates := map[string][]int{}
	for i, row := range c.want.Rows {
		key := c.exactKey(row)
		candidates[key] = append(candidates[key], i)
	}
	matched := make([]bool, len(c.want.Rows))
	for _, row := range c.got.Rows {
		key := c.exactKey(row)
		open := candidates[key]
		at := slices.IndexFunc(open, func(i int) bool { return c.sameRow(row, c.want.Rows[i]) })
		if at < 0 {
			extra = append(extra, row)
			continue
		}
		matched[open[at]] = true
		open[at] = open[0]
		candidates[key] = open[1:]
	}
	for i, row := range c.want.Rows {
		if !matched[i] {
			missing = append(missing, row)
		}
	}
	return extra, missing
}

func (c comparison) exactKey(row []json.RawMessage) string {
	var key strings.Builder
	for i, oid := range c.want.types {
		if !isFloat(oid) && oid != pgtype.NumericOID {
			key.WriteString(canonical(oid, row[i]) + "\x00")
		}
	}
	return key.String()
}

// canonical removes the differences of spelling that JSON and RFC 3339 allow.
func canonical(oid uint32, value json.RawMessage) string {
	var text string
	if value[0] != '"' || json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	if isTime(oid) {
		if t, err := time.Parse(time.RFC3339Nano, text); err == nil && strings.HasSuffix(text, "Z") {
			text = t.Format(time.RFC3339Nano)
		}
		text = strings.ToLower(text) // of infinity
	}
	return `"` + text + `"`
}

func (c comparison) sameRow(got, want []json.RawMessage) bool {
	for i := range want {
		if !c.sameValue(i, got[i], want[i]) {
			return false
		}
	}
	return true
}

func (c comparison) sameValue(column int, got, want json.RawMessage) bool {
	oid := c.want.types[column]
	g, gotErr := decimal.NewFromString(string(got))
	w, wantErr := decimal.NewFromString(string(want))
	switch {
	case gotErr != nil || wantErr != nil || !isNumber(oid):
		return canonical(oid, got) == canonical(oid, want)
	case isFloat(oid) || c.Approximate:
		x, y := g.InexactFloat64(), w.InexactFloat64()
		return math.Abs(x-y) <= 1e-9*max(math.Abs(y), c.Magnitude)
	}
	if places, rounded := c.Rounded[c.got.Columns[column]]; rounded {
		return isRounded(g, w, int32(places))
	}
	if string(got) == string(want) || c.AnyScale && g.Equal(w) {
		return true
	}
	// PostgreSQL carries a quotient to at least 16 digits.
	quotient := oid == pgtype.NumericOID && (-w.Exponent() > 4 || w.NumDigits() >= 16)
	return c.Rounded == nil && quotient && isRounded(g, w, max(4, -g.Exponent()))
}

// isRounded reports whether got is want rounded half to even at the given
// places, or further to keep four significant digits, without trailing zeros.
func isRounded(got, want decimal.Decimal, places int32) bool {
	if got.Exponent() < 0 && got.Equal(got.Truncate(-got.Exponent()-1)) {
		return false
	}
	if !want.IsZero() {
		places = max(places, 4-int32(want.NumDigits())-want.Exponent())
	}
	if given := -want.Exponent(); given < places { // a huge quotient, of which PostgreSQL gives fewer places
		return got.Sub(want).Abs().LessThanOrEqual(decimal.New(5, -given-1))
	}
	return got.Equal(want.RoundBank(places))
}
