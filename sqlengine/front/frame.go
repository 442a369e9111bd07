package front

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/sqlengine/bound"
	"straum/tables/expr"
	"straum/tables/problem"
)

// The bits of WindowDef.FrameOptions, from PostgreSQL's parsenodes.h.
const (
	frameGiven             = 0x00001
	frameRows              = 0x00004
	frameGroups            = 0x00008
	frameStartUnbounded    = 0x00020
	frameEndUnbounded      = 0x00100
	frameStartPreceding    = 0x00800
	frameEndPreceding      = 0x01000
	frameExcludeCurrentRow = 0x08000
	frameExcludeGroup      = 0x10000
	frameExcludeTies       = 0x20000
)

func (s *scope) bindFrame(w *pg.WindowDef, order []bound.SortKey) (bound.Frame, error) {
	defer s.enter(inFrame)()
	has := func(bit int32) bool { return w.FrameOptions&bit != 0 }
	frame := bound.Frame{
		Start: bound.FrameEdge{Unbounded: has(frameStartUnbounded), Preceding: has(frameStartPreceding)},
		End:   bound.FrameEdge{Unbounded: has(frameEndUnbounded), Preceding: has(frameEndPreceding)},
	}
	switch {
	case has(frameRows):
		frame.Unit = bound.RowsUnit
	case has(frameGroups) && len(order) == 0:
		return frame, problem.New(problem.Syntax, "a frame of GROUPS needs an ORDER BY")
	case has(frameGroups):
		frame.Unit = bound.GroupsUnit
	}
	switch {
	case has(frameExcludeCurrentRow):
		frame.Exclude = bound.ExcludeCurrentRow
	case has(frameExcludeGroup):
		frame.Exclude = bound.ExcludeGroup
	case has(frameExcludeTies):
		frame.Exclude = bound.ExcludeTies
	}
	if err := s.bindOffset(&frame.Start, w.StartOffset, frame.Unit, order); err != nil {
		return frame, err
	}
	return frame, s.bindOffset(&frame.End, w.EndOffset, frame.Unit, order)
}

func (s *scope) bindOffset(edge *bound.FrameEdge, n *pg.Node, unit bound.FrameUnit, order []bound.SortKey) error {
	switch {
	case n == nil:
		return nil
	case unit != bound.RangeUnit:
		edge.Offset = s.bindCount(n)
		return nil
	case len(order) != 1:
		return problem.New(problem.Syntax, "a frame of RANGE with an offset needs exactly one ORDER BY key")
	}
	key, offset, ok := rangeTypes(order[0].Expr.Type)
	if !ok {
		return problem.New(problem.NotSupported, "a frame of RANGE can't have an offset on %s", order[0].Expr.Type).WithHint("use ROWS or GROUPS")
	}
	operator := "+"
	if edge.Preceding != order[0].Descending {
		operator = "-"
	}
	edge.Offset = s.bindAs(n, offset)
	edge.Key = s.cast(columnFor(0, order[0].Expr), key)
	edge.Reach = s.call(edge.Offset.Position, operator, edge.Key, columnFor(1, edge.Offset))
	return nil
}

// rangeTypes returns the types in which an offset is added to a sort key.
func rangeTypes(t expr.Type) (key, offset expr.Type, ok bool) {
	switch kind := t.Kind; {
	case t.Array:
		return key, offset, false
	case kind.IsFloat():
		return doubleType, doubleType, true
	case kind.IsNumber():
		// As a numeric, an integer's reach can't overflow.
		return numericType, numericType, true
	case kind == expr.Date:
		return expr.Type{Kind: expr.Timestamp}, spanType, true
	default:
		return t, spanType, kind.IsTime() || kind == expr.Interval
	}
}
