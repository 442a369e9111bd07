package verify

import (
	"slices"

	"straum/tables/cube"
	"straum/tables/expr"
)

// sliceCells is about how many cells make a slice.
const sliceCells = 16 << 10

// slice is a stretch of a view's time. A NULL bound is open.
type slice struct {
	from, to expr.Value
	// timeless marks the slice of the rows whose time is null.
	timeless bool
}

// holds reports whether a time that is not before the slice is in it.
func (s slice) holds(time expr.Value) bool {
	if s.timeless {
		return time.IsNull()
	}
	return s.to.IsNull() || time.Int() < s.to.Int()
}

// cut returns slices that cover all of time, in order.
func (c *comparer) cut() ([]slice, error) {
	whole, cells := slice{from: c.cells.Horizon()}, c.cells.Stats().Cells
	if c.view.Time == nil || cells <= sliceCells {
		return []slice{whole}, nil
	}
	buckets, err := c.scan(cube.Query{Keys: c.own.Keys[:1]}, whole)
	if err != nil {
		return nil, err
	}
	starts := slices.DeleteFunc(buckets.Values, func(start expr.Value) bool {
		return start.IsNull() || start.Int() == expr.NegativeInfinity || start.Int() == expr.PositiveInfinity
	})
	var all []slice
	width := max(1, len(starts)*sliceCells/cells)
	for i := width; i < len(starts); i += width {
		all, whole.from = append(all, slice{from: whole.from, to: starts[i]}), starts[i]
	}
	if len(all) > 0 && all[0].from.IsNull() { // Any bound leaves the null times out.
		all = slices.Insert(all, 0, slice{timeless: true})
	}
	return append(all, whole), nil
}

func (c *comparer) scan(q cube.Query, s slice) (cube.Groups, error) {
	if s.timeless {
		isNull, err := expr.Call("is null", q.Keys[0])
		if err != nil {
			return cube.Groups{}, err
		}
		q.Where = []*expr.Expr{isNull}
	}
	held := 0
	return c.cells.Scan(cube.Prepare(c.view, q), cube.Scope{From: s.from, To: s.to, Charge: func(bytes int) error {
		held += bytes
		return c.allow(held)
	}})
}
