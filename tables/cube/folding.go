package cube

import "straum/tables/expr"

// folding is a block of rows on its way into one view's cells, a column at a time. The
// views of a Delta use it in turn.
type folding struct {
	rows expr.Block
	env  expr.Env
	// kept has the rows that a view takes, if it does not take all.
	kept expr.Block
	// keys has the rows' keys by column, and cells their cells in the view's batch.
	keys    [][]int64
	columns [][expr.BlockRows]int64
	cells   [expr.BlockRows]int32
	// computed has each row's value of one input.
	computed [expr.BlockRows]expr.Value

	faults rowFaults
}

// rowFaults has the first error of each row of a block.
type rowFaults struct {
	of   [expr.BlockRows]error
	some bool
}

func (r *rowFaults) note(row int, err error) {
	if r.of[row] == nil {
		r.of[row], r.some = err, true
	}
}

// take yields the rows that have failed, and forgets them.
func (r *rowFaults) take(yield func(row int, err error)) {
	if !r.some {
		return
	}
	for row, err := range r.of {
		if err != nil {
			yield(row, err)
		}
	}
	*r = rowFaults{}
}

// start readies f for rows with keys of some width.
func (f *folding) start(rows expr.Block, keyWidth int) {
	if len(f.columns) < keyWidth {
		f.columns = make([][expr.BlockRows]int64, keyWidth)
	}
	f.rows, f.keys = rows, f.keys[:0]
	for k := range keyWidth {
		f.keys = append(f.keys, f.columns[k][:rows.Len])
	}
}

// compute returns each row's value of an expression, or NULL if it does not pass a filter,
// which may be nil. The result is valid until the next call.
func (f *folding) compute(value, filter *expr.Expr, faults *rowFaults) expr.Column {
	if filter == nil && value.Op == expr.OpColumn {
		return f.rows.Column(value.Index)
	}
	computed := f.computed[:f.rows.Len]
	for row := range computed {
		var v expr.Value
		var err error
		if f.env.Row = f.rows.Row(row); filter == nil {
			v, err = value.Eval(&f.env)
		} else if v, err = filter.Eval(&f.env); err == nil && v.Bool() {
			v, err = value.Eval(&f.env)
		} else {
			v = expr.Value{}
		}
		if computed[row] = v; err != nil {
			computed[row] = expr.Value{}
			faults.note(row, err)
		}
	}
	return expr.ColumnOf(computed)
}
