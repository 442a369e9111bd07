package exec

import (
	"cmp"
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"straum/sqlengine/bound"
	"straum/tables"
	"straum/tables/expr"
)

// keyOrder is how one key sorts. As in the engine, descending swaps the operands.
type keyOrder struct {
	tables.Type
	descending bool
}

func orderOf(key bound.SortKey) keyOrder {
	return keyOrder{tables.Type{Of: key.Expr.Type, NullsLow: key.NullsFirst != key.Descending}, key.Descending}
}

func (o *keyOrder) compare(a, b expr.Value) int {
	if o.descending {
		return o.Order(b, a)
	}
	return o.Order(a, b)
}

// sortTable holds the sort keys of some rows, a row after another.
type sortTable struct {
	orders []keyOrder
	values []expr.Value
}

func newSortTable(keys []bound.SortKey) *sortTable {
	t := &sortTable{orders: make([]keyOrder, len(keys))}
	for i, key := range keys {
		t.orders[i] = orderOf(key)
	}
	return t
}

func (t *sortTable) key(row, k int) expr.Value { return t.values[row*len(t.orders)+k] }

// compare orders two rows by their keys [from, to).
func (t *sortTable) compare(a, b, from, to int) int {
	for k := from; k < to; k++ {
		if c := t.orders[k].compare(t.key(a, k), t.key(b, k)); c != 0 {
			return c
		}
	}
	return 0
}

// sortEntry is a row, and a number that stands for its first key, if one can.
// Comparing those spares a sort most of its reads of the table.
type sortEntry struct {
	lead int64
	row  int
}

// entries returns one for each of n rows, and how many keys their leads stand for.
func (t *sortTable) entries(n int) (entries []sortEntry, keys int) {
	entries = make([]sortEntry, n)
	for i := range entries {
		entries[i].row = i
	}
	if len(t.orders) == 0 || t.orders[0].Of.Array || !t.setLeads(entries) {
		for i := range entries {
			entries[i].lead = 0
		}
		return entries, 0
	}
	return entries, 1
}

// setLeads reports whether the first keys are all integers, finite times, or numerics of one scale.
func (t *sortTable) setLeads(entries []sortEntry) bool {
	order, common := &t.orders[0], int32(-1)
	for i := range entries {
		v := t.key(i, 0)
		lead, scale, ok := v.Scaled()
		switch {
		case v.IsNull() && order.NullsLow:
			lead = math.MinInt64
		case v.IsNull():
			lead = math.MaxInt64
		case !ok || common >= 0 && scale != common || !bound.IsFinite(lead):
			return false
		default:
			common = scale
		}
		if order.descending {
			lead = ^lead
		}
		entries[i].lead = lead
	}
	return true
}

// sorted returns the numbers of the table's n rows in order; ties keep theirs.
func (r *Run) sorted(t *sortTable, n int) ([]int, error) {
	entries, led := t.entries(n)
	var err error
	slices.SortFunc(entries, func(a, b sortEntry) int {
		// Once the ask has failed, calling all rows equal ends the sort soonest.
		if err != nil {
			return 0
		}
		if err = r.Meter.Step(); a.lead != b.lead {
			return cmp.Compare(a.lead, b.lead)
		}
		return cmp.Or(t.compare(a.row, b.row, led, len(t.orders)), a.row-b.row)
	})
	order := make([]int, n)
	for i, entry := range entries {
		order[i] = entry.row
	}
	return order, err
}

// sortRows evaluates the keys of stored rows, and returns them and the rows' order.
func (p *planner) sortRows(rows [][]expr.Value, keys []bound.SortKey) (*sortTable, []int, error) {
	t := newSortTable(keys)
	if err := p.Meter.Hold(len(rows) * (len(keys)*expr.ValueBytes + rowBytes)); err != nil {
		return nil, nil, err
	}
	t.values = make([]expr.Value, len(rows)*len(keys))
	for k, key := range keys {
		value := p.scalar(key.Expr)
		for i, row := range rows {
			var err error
			if t.values[i*len(keys)+k], err = p.keptValue(value, row); err != nil {
				return nil, nil, err
			}
		}
	}
	order, err := p.sorted(t, len(rows))
	return t, order, err
}

// keptValue evaluates s over a stored row, and counts the memory of a new value.
func (p *planner) keptValue(s *scalar, row []expr.Value) (expr.Value, error) {
	if s.source.Op == expr.OpColumn {
		return row[s.source.Index], nil
	}
	v, err := s.of(row)
	if err != nil {
		return v, err
	}
	return v, p.Meter.Hold(len(v.Str()))
}

func (p *planner) planSort(r *bound.Sort, input sql.Node) sql.Node {
	return blocking(func() string { return "Sort " + bound.List(r.Keys) }, func() ([][]expr.Value, error) {
		rows, err := p.store(input, 0)
		if err != nil {
			return nil, err
		}
		_, order, err := p.sortRows(rows, r.Keys)
		return permuted(rows, order), err
	}, input)
}

func permuted(rows [][]expr.Value, order []int) [][]expr.Value {
	sorted := make([][]expr.Value, len(order))
	for i, row := range order {
		sorted[i] = rows[row]
	}
	return sorted
}
