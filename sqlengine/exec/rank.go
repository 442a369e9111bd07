package exec

import (
	"straum/tables/expr"
	"straum/tables/problem"
)

// rankFunction returns the window function of a name that needs only a row's place, or nil.
func rankFunction(name string) func(w *partition, i int) expr.Value {
	switch name {
	case "row_number":
		return func(_ *partition, i int) expr.Value { return expr.NewInt(int64(i) + 1) }
	case "rank":
		return func(w *partition, i int) expr.Value { return expr.NewInt(int64(w.starts[w.group[i]]) + 1) }
	case "dense_rank":
		return func(w *partition, i int) expr.Value { return expr.NewInt(int64(w.group[i]) + 1) }
	case "percent_rank":
		return func(w *partition, i int) expr.Value {
			return expr.NewFloat(float64(w.starts[w.group[i]]) / float64(max(1, len(w.rows)-1)))
		}
	case "cume_dist":
		return func(w *partition, i int) expr.Value {
			return expr.NewFloat(float64(w.starts[w.group[i]+1]) / float64(len(w.rows)))
		}
	default:
		return nil
	}
}

// ntile deals the rows into tiles, the first of which get a row more than the rest.
func (p *planner) ntile(tiles *scalar) windowFunction {
	return p.eachRow(func(w *partition, i int) (expr.Value, error) {
		n, err := positive(tiles, w.rows[0], "ntile")
		if n == 0 {
			return expr.Value{}, err
		}
		size, larger := len(w.rows)/n, len(w.rows)%n
		if i < larger*(size+1) {
			return expr.NewInt(int64(i/(size+1) + 1)), nil
		}
		return expr.NewInt(int64((i-larger)/size + 1)), nil
	})
}

// positive evaluates a function's count. It gives 0 for NULL and with an error.
func positive(count *scalar, row []expr.Value, function string) (int, error) {
	v, err := count.of(row)
	if err != nil || v.IsNull() {
		return 0, err
	}
	if v.Int() <= 0 {
		return 0, problem.New(problem.InvalidArgument, "argument of %s must be greater than zero", function)
	}
	return int(v.Int()), nil
}

// shifted is lag or lead, whose arguments are a value, an offset and a default.
func (p *planner) shifted(args []*scalar, direction int) windowFunction {
	return p.eachRow(func(w *partition, i int) (expr.Value, error) {
		offset, err := args[1].of(w.rows[i])
		if err != nil || offset.IsNull() {
			return expr.Value{}, err
		}
		if other := i + direction*int(offset.Int()); other >= 0 && other < len(w.rows) {
			return p.keptValue(args[0], w.rows[other])
		}
		return p.keptValue(args[2], w.rows[i])
	})
}

// fromFrame gives a value of the frame's nth row, counted from either end.
func (p *planner) fromFrame(f *framer, args []*scalar, backwards bool) windowFunction {
	return p.eachRow(func(w *partition, i int) (expr.Value, error) {
		if i == 0 {
			f.begin()
		}
		from, to, err := f.frame(w, i)
		if err != nil {
			return expr.Value{}, err
		}
		n, err := positive(args[1], w.rows[i], "nth_value")
		for k := 0; k < to-from && n > 0 && err == nil; k++ {
			row := from + k
			if backwards {
				row = to - 1 - k
			}
			if !f.excludes(w, i, row) {
				if n--; n == 0 {
					return p.keptValue(args[0], w.rows[row])
				}
			}
			err = p.Meter.Step()
		}
		return expr.Value{}, err
	})
}
