package expr

import "slices"

// Set is a list of values that is searched in logarithmic time. It is immutable.
type Set struct {
	compare func(a, b Value) int
	sorted  []Value
	hasNull bool
}

// NewSet takes over values of the type t, of which there is at least one.
func NewSet(t Type, values []Value) *Set {
	s := &Set{compare: t.element().Compare, hasNull: slices.ContainsFunc(values, Value.IsNull)}
	s.sorted = slices.DeleteFunc(values, Value.IsNull)
	slices.SortFunc(s.sorted, s.compare)
	return s
}

// test gives x IN the set, or with deny x NOT IN it, for an x that is not NULL.
func (s *Set) test(x Value, deny bool) Value {
	_, found := slices.BinarySearchFunc(s.sorted, x, s.compare)
	if !found && s.hasNull {
		return Value{}
	}
	return NewBool(found != deny)
}
