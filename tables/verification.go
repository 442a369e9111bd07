package tables

import "slices"

// Verification is what comparing the views with PostgreSQL's own rows found.
type Verification struct {
	// LSN is the position of the state that was compared.
	LSN   LSN
	Views []Comparison
}

// Comparison is that of one view.
type Comparison struct {
	View string
	// Cells counts the rows that either side has, and Differing those that are not alike.
	Cells, Differing int
	// Differences are the first of these.
	Differences []Difference
	// Failure says why the view could not be compared to its end.
	Failure string
}

// Difference is a cell that is not alike. Each part is text such as "kind = sad, n = 2".
type Difference struct {
	Keys string
	// Straum and PostgreSQL hold the aggregates that differ, or are empty on the side
	// that has no such cell.
	Straum, PostgreSQL string
}

// Equal reports whether every view was compared, and no cell differs.
func (v *Verification) Equal() bool {
	return !slices.ContainsFunc(v.Views, func(c Comparison) bool { return c.Differing > 0 || c.Failure != "" })
}
