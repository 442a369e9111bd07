package spec

import (
	"slices"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

// timeForm is a call of buckets, date_bin or date_trunc on a column.
type timeForm struct {
	function string
	column   *pg.Node
	// converted holds if a cast or AT TIME ZONE stands around the column.
	converted bool
	widths    []time.Duration
	// origin belongs to date_bin.
	origin *pg.Node
	// flaw says why the call cannot be a view's time.
	flaw error
}

var units = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": day}

func isBuckets(n *pg.Node) bool { return builtinName(n.GetFuncCall().GetFuncname()) == "buckets" }

func isUTC(zone *pg.Node) bool {
	return slices.Contains([]string{"utc", "etc/utc", "gmt"}, strings.ToLower(stringLiteral(zone)))
}

// parseTime returns nil if n has none of the forms. Such an item, a
// date_trunc to the month for one, is a key like any other.
func parseTime(n *pg.Node) *timeForm {
	args := n.GetFuncCall().GetArgs()
	f := &timeForm{function: builtinName(n.GetFuncCall().GetFuncname())}
	switch {
	case f.function == "buckets":
		if len(args) < 2 || args[0].GetColumnRef() == nil {
			f.flaw = unsupported("buckets() takes a column of the fact and one or more widths").
				WithHint("write buckets(at, '1 hour', '1 day')")
			return f
		}
		f.column = args[0]
		f.readWidths(args[1:])
	case f.function == "date_bin" && len(args) == 3:
		f.readColumn(args[1])
		f.readWidths(args[:1])
		f.origin = args[2]
	case f.function == "date_trunc" && (len(args) == 2 || len(args) == 3 && isUTC(args[2])):
		if width, ok := units[strings.TrimSuffix(strings.ToLower(stringLiteral(args[0])), "s")]; ok {
			f.readColumn(args[1])
			f.widths = []time.Duration{width}
		}
	}
	if f.column.GetColumnRef() == nil {
		return nil
	}
	return f
}

// readColumn looks through the conversions that, in UTC, move no row to another bucket.
func (f *timeForm) readColumn(n *pg.Node) {
	f.column = n
	cast, call := n.GetTypeCast(), n.GetFuncCall()
	switch target := builtinName(cast.GetTypeName().GetNames()); {
	case (target == "timestamp" || target == "timestamptz") && len(cast.GetTypeName().GetTypmods()) == 0:
		f.column, f.converted = cast.GetArg(), true
	case builtinName(call.GetFuncname()) == "timezone" && len(call.GetArgs()) == 2 && isUTC(call.GetArgs()[0]):
		f.column, f.converted = call.GetArgs()[1], true
	}
}

func (f *timeForm) readWidths(args []*pg.Node) {
	var r report
	for _, arg := range args {
		interval, err := constant(arg, intervalType, true)
		if err != nil {
			r.at(arg, err)
			continue
		}
		width, err := widthOf(interval)
		r.at(arg, err)
		f.widths = append(f.widths, width)
	}
	if len(r.List) == 0 {
		r.at(args[0], checkWidths(f.widths))
	}
	f.flaw = r.Err()
}

// constant computes an expression that may read no column.
func constant(n *pg.Node, t expr.Type, utc bool) (expr.Value, error) {
	binder := expr.Binder{Stored: &expr.Stored{UTC: utc}, Resolve: func(n *pg.Node) (*expr.Expr, error) {
		if n.GetColumnRef() == nil {
			return nil, nil
		}
		return nil, unsupported("this must be a constant, not a column").WithHint("write the value itself").At(grammar.Position(n))
	}}
	e, err := binder.BindAs(n, t)
	if err != nil {
		return expr.Value{}, err
	}
	return e.Eval(new(expr.Env))
}

func checkWidths(widths []time.Duration) error {
	if first := widths[0]; day%first != 0 {
		return problem.New(problem.InvalidArgument, "the narrowest width must divide a day, and %s does not", intervalText(first)).
			WithHint("write buckets(column, %s, %s)", intervalText(commonDivisor(first, day)), intervalText(first))
	}
	for i, width := range widths[1:] {
		if before := widths[i]; width <= before || width%before != 0 {
			return problem.New(problem.InvalidArgument, "each width must be a larger multiple of the one before, and %s follows %s",
				intervalText(width), intervalText(before)).WithHint("remove one of the two: wider buckets change only the speed")
		}
	}
	return nil
}

func commonDivisor(a, b time.Duration) time.Duration {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// check says why f cannot be a view's time of the type t.
func (f *timeForm) check(t expr.Type, utc bool) error {
	if f.flaw != nil || f.origin == nil {
		return f.flaw
	}
	origin, err := constant(f.origin, t, utc)
	if err != nil {
		return err
	}
	// The two epochs are whole days apart, and the width divides a day.
	infinite := origin.Int() == expr.NegativeInfinity || origin.Int() == expr.PositiveInfinity
	if origin.IsNull() || infinite || origin.Int()%f.widths[0].Microseconds() != 0 {
		return unsupported("buckets lie on a grid from the Unix epoch, and this origin is off it").
			WithHint("write %s 'epoch', and shift narrower buckets in the ask", t).At(grammar.Position(f.origin))
	}
	return nil
}

// timeCandidates returns the indexes of the items that may be the view's time,
// the likeliest first.
func (d *definition) timeCandidates() []int {
	var explicit, others []int
	for i, it := range d.items {
		switch {
		case it.time == nil:
		case it.time.function == "buckets":
			explicit = append(explicit, i)
		default:
			others = append(others, i)
		}
	}
	if len(explicit) > 0 {
		return explicit
	}
	return others
}

// checkTime reports what is wrong with the time, as far as the text tells which
// item that is.
func (p *parser) checkTime() {
	candidates := p.timeCandidates()
	if len(candidates) == 0 {
		p.options.checkTimeless(p.report)
		return
	}
	first := p.items[candidates[0]]
	parts := grammar.Name(first.time.column.GetColumnRef().GetFields())
	onFirstTable := len(p.tables) == 1 || len(parts) > 1 && parts[len(parts)-2] == aliasOf(p.tables[0])
	if isBuckets(first.node) {
		for _, i := range candidates[1:] {
			p.refuse(p.items[i].node, unsupported("a view has one time, and %s is that", identifier(first.name)).
				WithHint("write date_bin or date_trunc to make this one a key"))
		}
	} else if len(candidates) > 1 || !onFirstTable {
		return
	}
	if err := first.time.check(expr.Type{Kind: expr.TimestampTZ}, true); err != nil {
		p.report.at(first.node, err)
		return
	}
	p.options.widen(first.time.widths, p.report)
}

// widen returns the widths of the time and of the buckets option together.
func (o options) widen(widths []time.Duration, r *report) []time.Duration {
	wider := o.buckets
	for _, width := range widths {
		if len(wider) > 0 && wider[0] == width {
			wider = wider[1:]
		}
	}
	widths = slices.Concat(widths, wider)
	r.at(o.bucketsNode, checkWidths(widths))
	return widths
}

func (o options) checkTimeless(r *report) {
	for _, option := range []*pg.Node{o.bucketsNode, o.keepNode} {
		if option != nil {
			r.at(option, unsupported("%s needs a view with a time", option.GetDefElem().GetDefname()).
				WithHint("select date_bin('1 hour', column, timestamptz 'epoch') on a column of the fact, or remove the option"))
		}
	}
}
