package cube

import "straum/tables/expr"

// Query asks a view for finished groups. Its expressions read a field row of
// the view. Once prepared it is immutable, and may be shared between goroutines.
type Query struct {
	// Where holds the AND terms that a group's cells must meet.
	Where []*expr.Expr
	// Keys are the expressions to group by. With none there is always one group.
	Keys     []*expr.Expr
	Measures []Measure

	// lean leaves out the LEFT joins of which nothing is read, and is right as
	// long as none of their dims holds a key twice. full applies every join. wary
	// has no pins, which would pass over a row whose key could not be computed.
	lean, full, wary *plan
	// prejoined gives, by join, the query for the view with that join done.
	prejoined []func() *Query
}

// Measure is one of the view's aggregates, as a Query wants it.
type Measure struct {
	// Aggregate is an index into the view's Aggregates.
	Aggregate int
	// Filter narrows the cells for this measure alone. May be nil.
	Filter *expr.Expr
	// Printed rounds an exact average, variance or deviation for display, in
	// place of giving it PostgreSQL's precision.
	Printed bool
}

// Scope is what changes from one run of a Query to the next.
type Scope struct {
	// Env gives the parameters, the zone and the time. Its Row is not used.
	Env expr.Env
	// From and To bound the buckets read, From <= start < To, as timestamps. A
	// NULL bound is open; with any bound, rows whose time is null are left out.
	From, To expr.Value
	// NextStep lets a Query that reads the time use wider buckets. Given the
	// finite start of a bucket, it returns a later timestamp before which all the
	// Query's expressions give the same at every bucket. Its error fails the
	// scan. If it is nil, they may differ from one bucket to the next.
	NextStep func(start int64) (int64, error)
	// Charge is told the bytes that the scan is about to hold, and is called often
	// enough, with 0 if need be, to end a long scan. Its error fails the scan.
	// May be nil.
	Charge func(bytes int) error
}

// Groups are the rows that a Query gives: its keys, then its measures. They
// are sorted by the keys, nulls first, and belong to the caller.
type Groups struct {
	Len, Width int
	Values     []expr.Value
}

// Row returns the i'th group.
func (g Groups) Row(i int) []expr.Value {
	return g.Values[i*g.Width : (i+1)*g.Width : (i+1)*g.Width]
}

// Stats is what a view holds.
type Stats struct {
	// Cells counts those at the narrowest width.
	Cells int
	// Bytes counts its cells and rollups, and its dictionaries.
	Bytes int
	// From and To are the bounds that read every finite bucket; NULL if there is none.
	From, To expr.Value
}
