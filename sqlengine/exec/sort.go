package exec

import (
	"cmp"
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

// compare orders two rows by their first n keys.
func (t *sortTable) compare(a, b, n int) int {
	for k := range n {
		if c := t.orders[k].compare(t.key(a, k), t.key(b, k)); c != 0 {
			return c
		}
	}
	return 0
}

// sorted returns the numbers of the table's n rows in order; ties keep theirs.
func (r *Run) sorted(t *sortTable, n int) ([]int, error) {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	var err error
	slices.SortFunc(order, func(a, b int) int {
		// Once the ask has failed, calling all rows equal ends the sort soonest.
		if err != nil {
			return 0
		}
		err = r.Meter.Step()
		return cmp.Or(t.compare(a, b, len(t.orders)), a-b)
	})
	return order, err
}

// sortRows evaluates the keys of stored rows, and returns them and the rows' order.
func (p *planner) sortRows(rows [][]expr.Value, keys []bound.SortKey) (*sortTable, []int, error) {
	t := newSortTable(keys)
	if err := p.Meter.Hold(len(rows) * (len(keys)*valueBytes + rowBytes)); err != nil {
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
