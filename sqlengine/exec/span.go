package exec

import (
	"fmt"

	"straum/sqlengine/bound"
	"straum/tables/expr"
)

// span is the buckets with from <= start < to. A NULL end is open.
type span struct{ from, to expr.Value }

var noBuckets = span{expr.NewInt(0), expr.NewInt(0)}

func (s span) isEmpty() bool { return !s.from.IsNull() && !s.to.IsNull() && s.from.Int() >= s.to.Int() }

func (s span) intersect(other span) span {
	if s.from.IsNull() || !other.from.IsNull() && other.from.Int() > s.from.Int() {
		s.from = other.from
	}
	if s.to.IsNull() || !other.to.IsNull() && other.to.Int() < s.to.Int() {
		s.to = other.to
	}
	return s
}

func (s span) String() string {
	switch {
	case s.isEmpty():
		return "no buckets"
	case s.to.IsNull():
		return "from " + bound.Instant(s.from.Int()) + " on"
	case s.from.IsNull():
		return "up to " + bound.Instant(s.to.Int())
	default:
		return "from " + bound.Instant(s.from.Int()) + " up to " + bound.Instant(s.to.Int())
	}
}

// rangeOf returns the buckets that a scan's bounds leave, with a notice for each
// condition that falls inside a bucket.
func (p *planner) rangeOf(r *bound.Scan) (span, error) {
	var read span
	inside := false
	for _, c := range r.Bounds {
		at, err := p.constant(c.Value)
		if err != nil {
			return span{}, err
		}
		met, cut := spanOf(gridOf(r), c.Operator, at)
		read, inside = read.intersect(met), inside || cut
	}
	if inside {
		p.noticeCut(r, "a bound", "read "+read.String())
	}
	for _, c := range r.Comparisons {
		// If the value fails, so does the scan, should it come to evaluate it.
		at, err := p.constant(c.Value)
		if met, cut := spanOf(gridOf(r), c.Operator, at); err == nil && cut {
			verb := map[bool]string{false: "covers ", true: "leaves out "}[c.Operator == "<>"]
			p.noticeCut(r, "the condition "+c.Operator+" "+bound.Instant(at.Int()), "it "+verb+met.String())
		}
	}
	return read, p.checkKept(r, read)
}

func (p *planner) noticeCut(r *bound.Scan, what, effect string) {
	view := r.View.Definition
	p.notice(fmt.Sprintf("%s falls inside a bucket of %s, which are %s wide: %s", what, view.Name, bound.Width(view.Time.Widths[0]), effect))
}

// spanOf returns the buckets whose start meets `start operator at`, and whether the
// same condition would split a bucket's rows. For <> they are those left out.
func spanOf(grid bound.Grid, operator string, at expr.Value) (buckets span, cut bool) {
	if at.IsNull() {
		return noBuckets, false
	}
	t := at.Int()
	from, after := expr.NewInt(grid.Ceil(t)), expr.NewInt(grid.After(t))
	if t == expr.PositiveInfinity {
		after = expr.Value{}
	}
	switch {
	case operator == ">=":
		return span{from: from}, grid.Offset(t) != 0
	case operator == "<":
		return span{to: from}, grid.Offset(t) != 0
	case operator == ">" && after.IsNull():
		return noBuckets, false
	case operator == ">":
		return span{from: after}, bound.IsFinite(t) && after.Int() != t+1
	case operator == "<=" && after.IsNull():
		return span{from: expr.NewInt(expr.NegativeInfinity)}, false
	case operator == "<=":
		return span{to: after}, bound.IsFinite(t) && after.Int() != t+1
	default:
		return span{from, after}, grid.Offset(t) != 0
	}
}
