package front

import (
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/sqlengine/bound"
	"straum/tables"
	"straum/tables/cube"
	"straum/tables/expr"
	"straum/tables/problem"
	"straum/tables/spec"
)

// viewSource is a view in FROM. Its part of the FROM row holds the view's columns,
// and then the rounded form of those that have one.
type viewSource struct {
	extent
	scope      *scope
	table      *tables.View
	definition *spec.View
	// rounded lists the columns that are rounded when printed.
	rounded []int
	// edge is the width on whose edges bucket bounds must lie.
	edge time.Duration

	// read marks the columns that something reads, and watched holds what is
	// computed from the time above the scan. Both serve the view's own rows.
	read    []bool
	watched exprList
	// implied are comparisons with the time that WHERE makes of the joined rows.
	implied []term
}

func (s *scope) newViewSource(table *tables.View) *viewSource {
	v := &viewSource{scope: s, table: table, definition: table.Definition}
	for i, c := range v.definition.Columns {
		if a := v.soleAggregate(&c); s.outermost && a != nil && a.Type.Kind == expr.Numeric && isRounded(a.Function) {
			v.rounded = append(v.rounded, i)
		}
	}
	if v.definition.Time != nil {
		v.edge = v.definition.Time.Widths[0]
	}
	v.extent = s.reserve(len(v.definition.Columns) + len(v.rounded))
	s.views = append(s.views, v)
	return v
}

func isRounded(f spec.Function) bool {
	return slices.Contains([]spec.Function{spec.Avg, spec.StddevSamp, spec.StddevPop, spec.VarSamp, spec.VarPop}, f)
}

// soleAggregate returns the aggregate that a column is, if it is a measure and just that.
func (v *viewSource) soleAggregate(c *spec.ViewColumn) *spec.Aggregate {
	if c.Role != spec.MeasureRole || !isColumn(c.Expr) {
		return nil
	}
	return &v.definition.Aggregates[c.Expr.Index-len(v.definition.Fields)]
}

func (v *viewSource) columns() []column {
	columns := make([]column, len(v.definition.Columns))
	for i, c := range v.definition.Columns {
		columns[i] = column{name: c.Name, value: expr.NewColumn(v.offset+i, c.Name, c.Expr.Type)}
	}
	return columns
}

// keys returns the view's time and then its keys, as columns of the FROM row.
func (v *viewSource) keys() []*expr.Expr {
	values := mapAll(v.columns(), func(c column) *expr.Expr { return c.value })
	keys := slices.DeleteFunc(values, v.scope.isMeasure)
	if i := slices.IndexFunc(keys, v.isTime); i > 0 {
		keys = slices.Concat(keys[i:i+1], keys[:i], keys[i+1:])
	}
	return keys
}

func (v *viewSource) isTime(e *expr.Expr) bool { return v.scope.isTime(e) && v.holds(e) }

// fields makes an expression over the view's keys read a field row.
func (v *viewSource) fields(e *expr.Expr) *expr.Expr {
	return mapColumns(e, func(c *expr.Expr) *expr.Expr {
		key := *v.definition.Columns[c.Index-v.offset].Expr
		if isColumn(&key) {
			key.Name = c.Name
		}
		return &key
	})
}

// measure returns a measure's column computed from the aggregates that it needs,
// each of which stands where place says.
func (v *viewSource) measure(c *expr.Expr, m cube.Measure, place func(cube.Measure) int) *expr.Expr {
	return mapColumns(v.definition.Columns[c.Index-v.offset].Expr, func(aggregate *expr.Expr) *expr.Expr {
		m.Aggregate = aggregate.Index - len(v.definition.Fields)
		return expr.NewColumn(place(m), c.Name, aggregate.Type)
	})
}

func sameMeasure(a, b cube.Measure) bool {
	return a.Aggregate == b.Aggregate && a.Printed == b.Printed && sameOptional(a.Filter, b.Filter)
}

func (v *viewSource) noteReads(reads []*expr.Expr) {
	v.read = make([]bool, v.width)
	for _, e := range reads {
		e.Walk(func(node *expr.Expr) bool {
			if isColumn(node) && v.holds(node) {
				v.read[node.Index-v.offset] = true
			}
			return true
		})
	}
}

// watch has the scan refuse any rounding of the time in exprs that cuts a bucket.
func (v *viewSource) watch(exprs []*expr.Expr) {
	for _, e := range exprs {
		for _, part := range largestParts(e, v.isTime) {
			v.watched.add(part)
		}
	}
}

// build returns the view's own rows, with NULL for the measures that nothing reads.
func (v *viewSource) build(terms []term) bound.Relation {
	var onKeys, others []term
	for _, t := range terms {
		if readsOnly(t.condition, v.scope.isKey) {
			onKeys = append(onKeys, t)
		} else {
			others = append(others, t)
		}
	}
	for _, t := range v.implied {
		intern(&onKeys, t, func(a, b term) bool { return expr.Equal(a.condition, b.condition) })
	}
	// The scan sees to its own conditions.
	v.watched = slices.DeleteFunc(v.watched, func(e *expr.Expr) bool {
		return slices.ContainsFunc(onKeys, func(t term) bool { return expr.Equal(t.condition, e) })
	})
	keys := exprList(v.keys())
	var measures []cube.Measure
	place := func(m cube.Measure) int { return len(keys) + intern(&measures, m, sameMeasure) }
	row := mapAll(v.columns(), func(c column) *expr.Expr { return c.value })
	row = append(row, mapAll(v.rounded, func(i int) *expr.Expr { return row[i] })...)
	for i, c := range row {
		switch {
		case v.scope.isKey(c):
			row[i] = keys.add(c)
		case v.read[i]:
			row[i] = v.measure(c, cube.Measure{Printed: i >= len(v.definition.Columns)}, place)
		default:
			row[i] = null(c.Type)
		}
	}
	v.declareRange(onKeys)
	scan := v.scan(onKeys, keys, measures)
	scan.OwnRows = len(keys) > 0 && v.isTime(keys[0])
	return v.filter(project(scan, len(keys)+len(measures), row), others)
}

// resolveBuckets binds buckets(time, width): the start of the wider bucket.
func (s *scope) resolveBuckets(call *pg.FuncCall) (*expr.Expr, error) {
	usage := problem.New(problem.InvalidArgument, "buckets takes a view's time and a width").WithHint("write it as buckets(bucket, '1 day')")
	if len(call.Args) != 2 || !isPlain(call) {
		return nil, usage
	}
	failures := s.failures
	at, width := s.bind(call.Args[0]), s.bindAs(call.Args[1], spanType)
	if s.failures != failures {
		return invalid(), nil
	}
	if !s.isTime(at) || width.Op != expr.OpConst || width.Value.IsNull() {
		return nil, usage
	}
	view, _ := s.viewColumn(at)
	span, err := view.widerBucket(width.Value)
	if err != nil {
		return nil, err
	}
	if s.clause == inSelect || s.clause == inGroupBy {
		view.edge = max(view.edge, span)
	}
	return expr.Call("date_bin", width, at, expr.NewConst(expr.NewInt(expr.UnixEpoch), at.Type))
}

// widestBucket keeps a width well inside a time.Duration.
const widestBucket = 100 * 365 * day

const day = 24 * time.Hour

func (v *viewSource) widerBucket(width expr.Value) (time.Duration, error) {
	months, days, micros := width.Interval()
	if months != 0 {
		return 0, problem.New(problem.InvalidArgument, "a bucket can't be months or years wide, since their lengths vary").
			WithHint("use date_trunc('month', ...)")
	}
	seconds := float64(days)*day.Seconds() + float64(micros)/1e6
	if seconds <= 0 || seconds > widestBucket.Seconds() {
		return 0, problem.New(problem.InvalidArgument, "a bucket's width must be positive, and at most %s", bound.Width(widestBucket))
	}
	span, narrowest := time.Duration(days)*day+time.Duration(micros)*time.Microsecond, v.definition.Time.Widths[0]
	if span%narrowest != 0 {
		return 0, bound.CutError("a width of "+bound.Width(span), v.definition, span)
	}
	return span, nil
}
