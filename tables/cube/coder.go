package cube

import (
	"slices"

	"straum/tables/cube/dict"
	"straum/tables/expr"
	"straum/tables/spec"
)

const (
	// smallIntegers is how many integers, from 0, have their codes kept in an array.
	smallIntegers = 16 << 10
	// mostRemembered is how many other values an expression's codes are kept for.
	// A column with more is taken not to repeat itself.
	mostRemembered      = 4 << 10
	mostRememberedBytes = 1 << 20
)

// coder finds one axis's code for each row. Where the axis reads a single column
// it remembers the code of each value, which spares most rows the expression and
// the dictionary. It belongs to one goroutine.
type coder struct {
	dictionary *dict.Dictionary
	// column is the one that the axis reads, or -1.
	column   int
	integers bool
	// sweeps is the dictionary's count when the codes were found.
	sweeps int

	// These hold one more than a code, or 0. byInput is by a value's code in inputs.
	byInteger, byInput []int32
	inputs             *dict.Dictionary
}

func newCoder(axis *expr.Expr, fact *spec.Table, d *dict.Dictionary) coder {
	c := coder{dictionary: d, column: -1, sweeps: d.Sweeps()}
	if columns := slices.Compact(fieldsOf(axis)); len(columns) == 1 {
		kind := fact.Columns[columns[0]].Type.Kind
		c.column, c.integers = columns[0], kind.IsInteger() || kind == expr.Bool || kind == expr.Date
		if axis.Op != expr.OpColumn {
			c.inputs = dict.New()
		}
	}
	return c
}

// codes fills dst with the code of the axis for each row, which is dict.Failed if it fails.
func (c *coder) codes(dst []int64, axis *expr.Expr, f *folding) {
	c.forgetIfSwept()
	if !c.integers {
		for row := range dst {
			dst[row] = c.code(axis, f, row)
		}
		return
	}
	column, known := f.rows.Column(c.column), c.byInteger
	for row := range dst {
		v := column.At(row)
		if n := uint64(v.Int()); n < uint64(len(known)) && known[n] > 0 && !v.IsNull() {
			dst[row] = int64(known[n] - 1)
		} else {
			dst[row] = c.code(axis, f, row)
			known = c.byInteger
		}
	}
}

func (c *coder) code(axis *expr.Expr, f *folding, row int) int64 {
	if axis.Op == expr.OpColumn && !c.integers {
		return c.dictionary.Code(*f.rows.Column(c.column).At(row))
	}
	remembered := c.placeOf(f.rows.Row(row))
	if remembered != nil && *remembered > 0 {
		return int64(*remembered - 1)
	}
	f.env.Row = f.rows.Row(row)
	v, err := axis.Eval(&f.env)
	if err != nil {
		f.faults.note(row, err)
		return dict.Failed
	}
	code := c.dictionary.Code(v)
	if remembered != nil {
		*remembered = int32(code + 1)
	}
	return code
}

// placeOf returns where the code for a row is remembered, or nil if it is not.
func (c *coder) placeOf(row []expr.Value) *int32 {
	if c.column < 0 {
		return nil
	}
	v := row[c.column]
	if c.integers && uint64(v.Int()) < smallIntegers && !v.IsNull() {
		return placeIn(&c.byInteger, v.Int())
	}
	if c.inputs == nil {
		return nil
	}
	if c.inputs.Len() == mostRemembered || c.inputs.Bytes() > mostRememberedBytes {
		c.inputs, c.byInput = nil, nil
		return nil
	}
	return placeIn(&c.byInput, c.inputs.Code(v))
}

func placeIn(codes *[]int32, i int64) *int32 {
	if missing := int(i) + 1 - len(*codes); missing > 0 {
		*codes = append(*codes, make([]int32, missing)...)
	}
	return &(*codes)[i]
}

// forgetIfSwept drops the codes that a sweep may have given to other values.
func (c *coder) forgetIfSwept() {
	if sweeps := c.dictionary.Sweeps(); sweeps != c.sweeps {
		c.sweeps = sweeps
		clear(c.byInteger)
		clear(c.byInput)
	}
}
