package expr

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"straum/tables/expr/jsontext"
)

// Compare orders two values that are not null as PostgreSQL does, with text
// bytewise and enums by their labels' order.
func (t Type) Compare(a, b Value) int {
	switch a.form {
	case formInt, formScaled:
		if b.form == a.form && b.aux == a.aux {
			return cmp.Compare(a.n, b.n)
		}
	case formFloat:
		return compareFloats(a.Float(), b.Float())
	case formString:
		return t.compareStrings(a.s, b.s)
	case formInterval:
		return a.interval().Compare(b.interval())
	case formArray:
		return slices.CompareFunc(a.Elements(), b.Elements(), t.element().compareNullsLast)
	}
	return compareNumerics(a, b)
}

func (t Type) compareNullsLast(a, b Value) int {
	if a.IsNull() || b.IsNull() {
		return cmp.Compare(b.form, a.form)
	}
	return t.Compare(a, b)
}

// compareFloats puts NaN last, and equal to itself.
func compareFloats(a, b float64) int { return cmp.Compare(-b, -a) }

func (t Type) compareStrings(a, b string) int {
	switch t.Kind {
	case Char:
		return strings.Compare(trimPadding(a), trimPadding(b))
	case Enum:
		// A label that is newer than this Type sorts after those that it knows.
		rank := func(label string) uint { return uint(slices.Index(t.Enum.Labels, label)) }
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a, b))
	case JSONB:
		return jsontext.Compare(a, b, func(a, b string) int {
			x, _ := parseNumeric(a) // The numbers of a jsonb are numerics.
			y, _ := parseNumeric(b)
			return compareNumerics(x, y)
		})
	}
	return strings.Compare(a, b)
}

func trimPadding(s string) string { return strings.TrimRight(s, " ") }

// Canonical returns one and the same Value for all that are equal in SQL.
func (t Type) Canonical(v Value) Value {
	switch v.form {
	case formScaled, formBig:
		return trimScale(v)
	case formFloat:
		if v.n == math.MinInt64 {
			return NewFloat(0)
		}
	case formString:
		switch t.Kind {
		case Char:
			v.s = trimPadding(v.s)
		case JSONB:
			v.s = jsontext.TrimNumbers(v.s)
		}
	case formInterval:
		span := v.interval().Canonical()
		return NewInterval(span.Months, span.Days, span.Micros)
	case formArray:
		elements := v.Elements()
		for i, element := range elements {
			elements[i] = t.element().Canonical(element)
		}
		return NewArray(elements)
	}
	return v
}
