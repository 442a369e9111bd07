package system

import (
	"straum/tables"
	"straum/tables/expr"
	"straum/tables/spec"
)

// cell is a value together with its column, so that the two are written side by side.
type cell struct {
	name  string
	kind  expr.Kind
	value expr.Value
}

func text(name, value string) cell { return cell{name, expr.Text, expr.NewString(value)} }

func integer[N int | int32](name string, n N) cell {
	return cell{name, expr.Int4, expr.NewInt(int64(n))}
}

func oid[N int | uint32](name string, n N) cell { return cell{name, expr.Int8, expr.NewInt(int64(n))} }

// zeros returns cells of 0, false or the empty text.
func zeros(kind expr.Kind, names ...string) []cell {
	zero := expr.NewInt(0)
	if kind.IsText() {
		zero = expr.NewString("")
	}
	cells := make([]cell, len(names))
	for i, name := range names {
		cells[i] = cell{name, kind, zero}
	}
	return cells
}

// onlyIf makes the cell null unless applies.
func (c cell) onlyIf(applies bool) cell {
	if !applies {
		c.value = expr.Value{}
	}
	return c
}

// list returns a table with a row for each item. Its columns are those of the sample's row.
func list[T any](name string, items []T, sample T, row func(T) []cell) *tables.Listing {
	rows := make([][]expr.Value, len(items))
	for i, item := range items {
		for _, c := range row(item) {
			rows[i] = append(rows[i], c.value)
		}
	}
	return tables.NewListing(name, columnsOf(row(sample)), rows)
}

func empty(name string, sample ...cell) *tables.Listing {
	return tables.NewListing(name, columnsOf(sample), nil)
}

func columnsOf(cells []cell) []spec.Column {
	columns := make([]spec.Column, len(cells))
	for i, c := range cells {
		columns[i] = spec.Column{Name: c.name, Type: expr.Type{Kind: c.kind}}
	}
	return columns
}
