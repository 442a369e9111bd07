package front

import (
	"slices"

	"straum/sqlengine/bound"
	"straum/tables/expr"
)

// firstComputed is the index of the first stand-in. No FROM row is that wide.
const firstComputed = 1 << 24

// computed is a value that is not in the FROM row. While a SELECT is being bound,
// a column past that row stands in for it.
type computed struct {
	kind computedKind
	// call reads the FROM row. A measure has its column as the one argument.
	call *bound.Call
	// A window function also has these.
	partition []*expr.Expr
	order     []bound.SortKey
	frame     bound.Frame
}

type computedKind uint8

const (
	aggregateValue computedKind = iota
	measureValue
	printedMeasure
	groupingValue
	windowValue
)

// standIn returns the column that stands for c, and for all that equal it.
func (s *scope) standIn(c *computed, position int) *expr.Expr {
	i := intern(&s.computed, c, (*computed).equal)
	e := expr.NewColumn(firstComputed+i, label(c.call.String()), c.call.Type)
	e.Position = position
	return e
}

// standsFor returns what e stands in for, or nil.
func (s *scope) standsFor(e *expr.Expr) *computed {
	if isColumn(e) && e.Index >= firstComputed {
		return s.computed[e.Index-firstComputed]
	}
	return nil
}

func (s *scope) isComputed(e *expr.Expr) bool { return s.standsFor(e) != nil }

func (c *computed) equal(other *computed) bool {
	a, b := c.call, other.call
	return c.kind == other.kind && a.Name == b.Name && a.Distinct == b.Distinct &&
		slices.EqualFunc(a.Args, b.Args, expr.Equal) && sameOptional(a.Filter, b.Filter) &&
		sameOrder(a.Order, b.Order) && c.sameWindow(other) && sameFrame(c.frame, other.frame)
}

func (c *computed) sameWindow(other *computed) bool {
	return slices.EqualFunc(c.partition, other.partition, expr.Equal) && sameOrder(c.order, other.order)
}

func sameOptional(a, b *expr.Expr) bool { return a == b || a != nil && b != nil && expr.Equal(a, b) }

func sameOrder(a, b []bound.SortKey) bool {
	return slices.EqualFunc(a, b, func(x, y bound.SortKey) bool {
		return x.Descending == y.Descending && x.NullsFirst == y.NullsFirst && expr.Equal(x.Expr, y.Expr)
	})
}

func sameFrame(a, b bound.Frame) bool {
	sameEdge := func(x, y bound.FrameEdge) bool {
		return x.Unbounded == y.Unbounded && x.Preceding == y.Preceding && sameOptional(x.Offset, y.Offset)
	}
	return a.Unit == b.Unit && a.Exclude == b.Exclude && sameEdge(a.Start, b.Start) && sameEdge(a.End, b.End)
}

// reads returns the expressions that c reads.
func (c *computed) reads() []*expr.Expr {
	var all []*expr.Expr
	c.mapped(func(e *expr.Expr) *expr.Expr {
		all = append(all, e)
		return e
	})
	return all
}

// mapped returns c with f applied to each expression that reads a row.
func (c *computed) mapped(f func(*expr.Expr) *expr.Expr) *computed {
	call := *c.call
	call.Args, call.Order = mapAll(call.Args, f), mapOrder(call.Order, f)
	if call.Filter != nil {
		call.Filter = f(call.Filter)
	}
	return &computed{kind: c.kind, call: &call, partition: mapAll(c.partition, f), order: mapOrder(c.order, f), frame: c.frame}
}

func mapOrder(keys []bound.SortKey, f func(*expr.Expr) *expr.Expr) []bound.SortKey {
	return mapAll(keys, func(key bound.SortKey) bound.SortKey {
		key.Expr = f(key.Expr)
		return key
	})
}
