package exec

import (
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"straum/limits"
	"straum/tables"
	"straum/tables/expr"
)

// What things weigh against an ask's memory, with room for slices and maps to grow.
const (
	rowBytes   = 48
	entryBytes = 80
	nodeBytes  = 256
)

func bytesOf(values []expr.Value) int { return rowBytes + expr.Weigh(values) }

// rowStore holds copies of rows. An engine row points into slabs that it shares
// with its neighbours, so keeping the row itself would keep more than is counted.
type rowStore struct {
	rows [][]expr.Value
	slab tables.Slab[expr.Value]
}

// keep adds values, which nothing else may hold.
func (s *rowStore) keep(r *Run, values []expr.Value) error {
	for i := 0; r.reading != nil && i < len(values); i++ {
		values[i] = r.own(values[i])
	}
	if len(s.rows) == cap(s.rows) {
		// Left to itself, append grows a long slice by a quarter, and so copies it five times over.
		s.rows = slices.Grow(s.rows, max(4, len(s.rows)))
	}
	s.rows = append(s.rows, values)
	return r.Meter.Hold(bytesOf(values))
}

// add copies a row, followed by some NULLs.
func (s *rowStore) add(r *Run, row sql.Row, spare int) error {
	values := s.slab.Take(len(row) + spare)
	for i, cell := range row {
		values[i] = tables.Cell(cell)
	}
	return s.keep(r, values)
}

// store returns copies of all the rows of a node, each with some spare columns.
func (r *Run) store(node sql.Node, spare int) ([][]expr.Value, error) {
	var s rowStore
	err := r.each(node, func(row sql.Row) error { return s.add(r, row, spare) })
	return s.rows, err
}

// storedRows yields rows that are already made.
type storedRows struct {
	rows [][]expr.Value
	slab tables.Slab[any]
}

func (s *storedRows) Next(*sql.Context) (sql.Row, error) {
	if len(s.rows) == 0 {
		return nil, io.EOF
	}
	row := tables.NewRow(&s.slab, s.rows[0])
	s.rows = s.rows[1:]
	return row, nil
}

func (s *storedRows) Close(*sql.Context) error { return nil }

// rowKey builds map keys that are equal just when the values are not distinct.
type rowKey struct {
	bytes   []byte
	hasNull bool
}

func (k *rowKey) reset() { k.bytes, k.hasNull = k.bytes[:0], false }

func (k *rowKey) add(t *expr.Type, v expr.Value) {
	if v.IsNull() {
		k.hasNull = true
	} else {
		v = t.Canonical(v)
	}
	k.bytes = expr.AppendKey(k.bytes, v)
}

// of sets the key to the values that scalars give for a row.
func (k *rowKey) of(scalars []*scalar, row sql.Row) error {
	k.reset()
	for _, s := range scalars {
		v, err := s.value(row)
		if err != nil {
			return err
		}
		k.add(&s.source.Type, v)
	}
	return nil
}

// keyNumbers numbers keys from 0, in the order that they are first seen.
type keyNumbers struct {
	rowKey
	numbers map[string]int
}

// find returns the number of the key last built.
func (k *keyNumbers) find() (int, bool) {
	number, ok := k.numbers[string(k.bytes)]
	return number, ok
}

// number is find, but gives a new key the next number.
func (k *keyNumbers) number(meter *limits.Meter) (number int, added bool, err error) {
	if number, ok := k.find(); ok {
		return number, false, nil
	}
	if k.numbers == nil {
		k.numbers = map[string]int{}
	}
	number = len(k.numbers)
	k.numbers[string(k.bytes)] = number
	return number, true, meter.Hold(entryBytes + len(k.bytes))
}

// numberRow is number for the key that scalars give for a row.
func (k *keyNumbers) numberRow(meter *limits.Meter, scalars []*scalar, row sql.Row) (number int, added bool, err error) {
	if err := k.of(scalars, row); err != nil {
		return 0, false, err
	}
	return k.number(meter)
}
