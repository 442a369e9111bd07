package cube

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"straum/tables/cube/dict"
	"straum/tables/cube/measure"
	"straum/tables/cube/tally"
	"straum/tables/expr"
	"straum/tables/spec"
)

// View is one view in a Snapshot. It is safe for concurrent use.
type View struct {
	*viewState
	dims []*dim
}

// viewState is a view's cells. A cell's true amounts are those in any one table
// plus those in recent.
type viewState struct {
	def      *spec.View
	timeline timeline
	// natural is the layout of changes: single buckets, and the axes in order.
	natural layout
	// tables holds the finest cells first, then the rollups.
	tables []table
	recent table
	demand *demand
	// prejoined, unless nil, is the view with the join prejoinedJoin done.
	prejoined     *viewState
	prejoinedJoin int

	axisValues, inputValues []*dict.Version
	faultValues             *dict.Version

	cells, heldBytes int
	// No finite bucket lies outside [least, greatest], and none at all before first.
	least, greatest, first int64
	// failedKeys counts the rows of which some axis could not be computed.
	failedKeys int64
	// nonFinite holds if some row's time has ever been null or infinite.
	nonFinite bool
}

// Scan runs a prepared query.
func (v *View) Scan(q *Query, scope Scope) (Groups, error) {
	for i, join := range v.def.Joins {
		if !v.dims[join.Dim].fault().IsNull() {
			if err := v.dimFault(q.full.restricted, i, scope); err != nil {
				return Groups{}, err
			}
		}
	}
	return v.scan(q, scope)
}

func (v *View) scan(q *Query, scope Scope) (Groups, error) {
	v, q = v.bestFor(q)
	p := v.planFor(q)
	groups, err := v.read(q, p, scope)
	if errors.Is(err, tally.ErrTrimmed) {
		return v.read(q, p.untrimmed(), scope)
	}
	return groups, err
}

func (v *View) read(q *Query, p *plan, scope Scope) (Groups, error) {
	s := newScan(v, p, scope)
	var groups Groups
	from, to := v.bucketRange(scope)
	err := s.run(from, to)
	if err == nil {
		groups, err = s.finish(q)
	}
	v.demand.note(s, from, to)
	s.release()
	return groups, err
}

// bestFor returns the view and the query with as many joins done as q allows.
func (v *View) bestFor(q *Query) (*View, *Query) {
	if v.prejoined == nil || v.failedKeys > 0 || slices.Contains(v.planFor(q).omitted, v.prejoinedJoin) {
		return v, q
	}
	if prejoined := q.prejoined[v.prejoinedJoin](); prejoined != nil && (v.prejoined.natural.values || !q.full.lists) {
		return (&View{v.prejoined, v.dims}).bestFor(prejoined)
	}
	return v, q
}

func (v *View) planFor(q *Query) *plan {
	if v.failedKeys > 0 {
		return q.wary
	}
	for _, join := range q.lean.omitted {
		if v.dims[v.def.Joins[join].Dim].repeats > 0 {
			return q.full
		}
	}
	return q.lean
}

// bucketRange returns the buckets [from, to) that a scope covers.
func (v *View) bucketRange(scope Scope) (from, to int64) {
	from, to = minusInfinity, plusInfinity+1
	switch {
	case !scope.From.IsNull():
		from = v.timeline.bucketFrom(scope.From.Int())
	case scope.To.IsNull():
		from = nullBucket
	}
	if !scope.To.IsNull() {
		to = v.timeline.bucketFrom(scope.To.Int())
	}
	return from, to
}

// Explain says which tables a scan would read, and how much of the time from each.
func (v *View) Explain(q *Query, scope Scope) (string, error) {
	v, q = v.bestFor(q)
	s := newScan(v, v.planFor(q), scope)
	defer s.release()
	if err := s.choosePieces(v.bucketRange(scope)); err != nil {
		return "", err
	}
	var reads []string
	for i := range v.tables {
		t, stretches := &v.tables[i], 0
		for _, p := range s.pieces {
			if p.table == t {
				stretches++
			}
		}
		if stretches > 0 {
			reads = append(reads, fmt.Sprintf("%s (%d cells, ranges: %d)", v.describe(t), t.stack.Len()+v.recent.stack.Len(), stretches))
		}
	}
	if len(reads) == 0 {
		return "no cells", nil
	}
	slices.Reverse(reads)
	return strings.Join(reads, ", "), nil
}

func (v *View) describe(t *table) string {
	var description strings.Builder
	if v.def.Time != nil {
		fmt.Fprintf(&description, "%ds ", t.buckets*v.timeline.seconds)
	}
	if t == &v.tables[0] {
		description.WriteString("cells")
	} else {
		description.WriteString("rollup")
	}
	separator := " by "
	for _, axis := range t.axes {
		description.WriteString(separator + v.def.Axes[axis].String())
		separator = " and "
	}
	return description.String()
}

// Stats returns what the view holds.
func (v *View) Stats() Stats {
	stats := Stats{Cells: v.cells, Bytes: v.heldBytes}
	if v.def.Time == nil || v.least > v.greatest {
		return stats
	}
	// Deletes leave least and greatest too wide, so search within them.
	span := int(v.greatest - v.least + 1)
	from := v.least + int64(sort.Search(span, func(i int) bool { return v.holdsRows(v.least, v.least+int64(i)+1) }))
	to := v.greatest + 1 - int64(sort.Search(span, func(i int) bool { return v.holdsRows(v.greatest-int64(i), v.greatest+1) }))
	if from < to {
		stats.From, stats.To = v.timeline.start(from), v.timeline.start(to)
	}
	return stats
}

// Rows returns how many rows the view has, if that is known without a scan:
// when each cell is one row.
func (v *View) Rows() (rows int, known bool) {
	for _, join := range v.def.Joins {
		if join.Kind != spec.LeftJoin || v.dims[join.Dim].repeats > 0 {
			return 0, false
		}
	}
	shown := 0
	for field, origin := range v.def.Fields {
		isField := func(c spec.ViewColumn) bool {
			return c.Role == spec.KeyRole && c.Expr.Op == expr.OpColumn && c.Expr.Index == field
		}
		if origin.Origin == spec.FromAxis && measure.HasOneForm(origin.Type) && slices.ContainsFunc(v.def.Columns, isField) {
			shown++
		}
	}
	return v.cells, v.cells > 0 && v.def.JoinedWhere == nil && shown == len(v.def.Axes)
}

// holdsRows reports whether any fact lies in the buckets [from, to).
func (v *View) holdsRows(from, to int64) bool {
	s := newScan(v, &plan{}, Scope{})
	defer s.release()
	return s.run(from, to) == nil && s.totals.rows(0) > 0
}

// Horizon returns the start of the first bucket kept, or NULL if all are.
func (v *View) Horizon() expr.Value {
	if !finite(v.first) {
		return expr.Value{}
	}
	return v.timeline.start(v.first)
}
