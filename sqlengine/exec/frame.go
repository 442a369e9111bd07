package exec

import (
	"math"

	"straum/sqlengine/bound"
	"straum/tables/expr"
	"straum/tables/problem"
)

// framer finds the frame of each row of a partition, in turn.
type framer struct {
	bound.Frame
	planner    *planner
	start, end frameEdge
	// key is the one sort key that the offsets of RANGE apply to.
	key *scalar
}

type frameEdge struct {
	bound.FrameEdge
	// closing is 1 for the end, which lies past the rows that it names, and 0 for the start.
	closing int
	offset  expr.Value
	// For RANGE with an offset, order compares keys, and reached only moves forwards.
	order   keyOrder
	reached int
}

func (p *planner) newFramer(frame bound.Frame, order []bound.SortKey) (*framer, error) {
	f := &framer{Frame: frame, planner: p, start: frameEdge{FrameEdge: frame.Start}, end: frameEdge{FrameEdge: frame.End, closing: 1}}
	for _, edge := range []*frameEdge{&f.start, &f.end} {
		if edge.Offset == nil {
			continue
		}
		var err error
		if edge.offset, err = p.constant(edge.Offset); err != nil {
			return nil, err
		}
		_, nonFinite := edge.offset.NonFinite()
		isNaN := (nonFinite || edge.Offset.Type.Kind.IsFloat()) && math.IsNaN(edge.offset.Float())
		if edge.offset.IsNull() || isNaN || sign(edge.Offset.Type, edge.offset) < 0 {
			return nil, problem.New(problem.InvalidArgument, "a frame's offset must not be null, negative or NaN")
		}
		if edge.Key != nil {
			f.key, edge.order = p.scalar(order[0].Expr), orderOf(order[0])
			edge.order.Of = edge.Key.Type
		}
	}
	return f, nil
}

// begin starts on a new partition.
func (f *framer) begin() { f.start.reached, f.end.reached = 0, 0 }

// frame returns the rows [from, to) of row i's frame, before exclusion.
func (f *framer) frame(w *partition, i int) (from, to int, err error) {
	if from, err = f.place(&f.start, w, i); err == nil {
		to, err = f.place(&f.end, w, i)
	}
	return from, max(from, to), err
}

func (f *framer) place(edge *frameEdge, w *partition, i int) (int, error) {
	if edge.Unbounded {
		return edge.closing * len(w.rows), nil
	}
	if edge.Key != nil {
		return f.reach(edge, w, i)
	}
	shift := int(min(edge.offset.Int(), int64(len(w.rows))))
	if edge.Preceding {
		shift = -shift
	}
	if f.Unit == bound.RowsUnit {
		return min(max(i+shift+edge.closing, 0), len(w.rows)), nil
	}
	return w.starts[min(max(w.group[i]+shift+edge.closing, 0), w.groups())], nil
}

// reach finds an edge of RANGE with an offset. A NULL key reaches just its peers.
func (f *framer) reach(edge *frameEdge, w *partition, i int) (int, error) {
	limit, err := f.at(edge.Reach, edge, w.rows[i])
	for ; edge.reached < len(w.rows) && err == nil; edge.reached++ {
		var key expr.Value
		if key, err = f.at(edge.Key, edge, w.rows[edge.reached]); err == nil && isPast(edge.order.compare(key, limit), edge.closing) {
			break
		}
	}
	return edge.reached, err
}

func isPast(comparison, closing int) bool { return comparison > 0 || comparison == 0 && closing == 0 }

// at evaluates an edge's Key or Reach for a row.
func (f *framer) at(e *expr.Expr, edge *frameEdge, row []expr.Value) (expr.Value, error) {
	key, err := f.key.of(row)
	if err != nil {
		return key, err
	}
	return f.planner.apply(e, key, edge.offset)
}

// excludes reports whether row i's frame leaves out another row.
func (f *framer) excludes(w *partition, i, other int) bool {
	switch f.Exclude {
	case bound.ExcludeCurrentRow:
		return other == i
	case bound.ExcludeGroup:
		return w.group[other] == w.group[i]
	case bound.ExcludeTies:
		return w.group[other] == w.group[i] && other != i
	default:
		return false
	}
}
