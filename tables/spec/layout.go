package spec

import (
	"cmp"
	"slices"

	"straum/tables/expr"
)

// layout turns a query, which reads joined rows, into a View, which reads
// table rows and field rows.
type layout struct {
	*query
	*report
	model *Model
	view  *View
	// tables and joinOf give each relation's index in Model.Tables and View.Joins.
	tables, joinOf []int
}

func (m *Model) addView(q *query, r *report) {
	l := layout{query: q, report: r, model: m, joinOf: make([]int, len(q.relations))}
	for _, relation := range q.relations {
		sameName := func(t *Table) bool { return t.Name == relation.name }
		l.tables = append(l.tables, intern(&m.Tables, &Table{Name: relation.name}, sameName))
	}
	l.view = &View{Name: q.def.name, Statement: q.def.statement, Fact: l.tables[q.fact], Columns: make([]ViewColumn, len(q.values))}

	l.addDims()
	// Keys come before joins, so that a join can share their axes.
	l.addKeys()
	l.addJoinKeys()
	onFact, joined := l.split(q.conditions)
	l.view.Where, l.view.JoinedWhere = l.overTable(expr.And(onFact...)), l.overFields(expr.And(joined...))
	l.addMeasures()

	r.atPosition(q.def.at, checkLimit("keys and join columns on its fact", len(l.view.Axes), maxAxes))
	r.atPosition(q.def.at, checkLimit("different inputs to its aggregates", len(l.view.Inputs), maxInputs))
	m.Views = append(m.Views, l.view)
}

// intern returns the index of the element that matches, appending value if none does.
func intern[T any](list *[]T, value T, matches func(T) bool) int {
	if i := slices.IndexFunc(*list, matches); i >= 0 {
		return i
	}
	*list = append(*list, value)
	return len(*list) - 1
}

// tableColumn returns where a column of the joined row stands in its table's row.
func (l *layout) tableColumn(joined int) int {
	source := l.joined[joined]
	column := source.Column
	if source.Opaque {
		column.Type = expr.Type{}
	}
	table := l.model.Tables[l.tables[source.relation]]
	return intern(&table.Columns, column, func(c Column) bool { return c.Name == column.Name })
}

// overTable makes an expression of one relation read its table's row. It keeps nil.
func (l *layout) overTable(e *expr.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	return e.Rewrite(func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.OpColumn {
			return nil
		}
		return expr.NewColumn(l.tableColumn(part.Index), l.joined[part.Index].Name, part.Type)
	})
}

// overFields makes an expression read a field row: each largest part on the
// fact alone becomes an axis. It keeps nil.
//
// An axis is computed for every row. A part that may fail is left in place, so
// that a join, or a condition on a dim, can keep rows from it.
func (l *layout) overFields(e *expr.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	return e.Rewrite(func(part *expr.Expr) *expr.Expr {
		switch {
		case l.reads(part) == only(l.fact) && !l.recastsAxis(part) && (part == e || !mayFail(part)):
			l.atPosition(cmp.Or(part.Position, l.def.at), checkGroupable(part.Type, part.String(), part.String()))
			return l.axis(part, part.String())
		case part.Op == expr.OpColumn:
			return l.dimField(part)
		default:
			return nil
		}
	})
}

// mayFail reports whether e has an operation that fails on ordinary values, and
// that people therefore write behind a condition.
func mayFail(e *expr.Expr) bool {
	switch {
	case e.Op != expr.OpCall:
		return false
	case e.Name == "cast" && e.Args[0].Type.Kind.IsText() && !e.Type.Kind.IsText(),
		(e.Name == "/" || e.Name == "%") && e.Args[1].Op != expr.OpConst,
		slices.Contains([]string{"sqrt", "power", "ln", "log", "to_date", "to_timestamp"}, e.Name):
		return true
	default:
		return slices.ContainsFunc(e.Args, mayFail)
	}
}

// recastsAxis reports whether e is an axis under the cast that a comparison
// gives a varchar, and so needs no axis of its own.
func (l *layout) recastsAxis(e *expr.Expr) bool {
	return isLosslessCast(e) && e.Args[0].Type.Kind == expr.Varchar &&
		indexOf(l.view.Axes, l.overTable(e)) < 0 && indexOf(l.view.Axes, l.overTable(e.Args[0])) >= 0
}

func (l *layout) axis(e *expr.Expr, name string) *expr.Expr {
	axis := l.overTable(e)
	index := intern(&l.view.Axes, axis, func(other *expr.Expr) bool { return expr.Equal(other, axis) })
	return l.field(Field{Type: e.Type, Origin: FromAxis, Index: index}, name)
}

func (l *layout) dimField(column *expr.Expr) *expr.Expr {
	join := l.joinOf[l.joined[column.Index].relation]
	inTable := l.tableColumn(column.Index)
	index := intern(&l.model.Dims[l.view.Joins[join].Dim].Columns, inTable, func(i int) bool { return i == inTable })
	return l.field(Field{Type: column.Type, Origin: FromJoin, Join: join, Index: index}, column.Name)
}

func (l *layout) field(f Field, name string) *expr.Expr {
	index := intern(&l.view.Fields, f, func(other Field) bool {
		return other.Origin == f.Origin && other.Join == f.Join && other.Index == f.Index
	})
	return expr.NewColumn(index, name, f.Type)
}

// split parts AND terms into those on the fact alone, and the others.
func (l *layout) split(terms []*expr.Expr) (factTerms, joinedTerms []*expr.Expr) {
	for _, term := range terms {
		if l.reads(term).within(only(l.fact)) {
			factTerms = append(factTerms, term)
		} else {
			joinedTerms = append(joinedTerms, term)
		}
	}
	return factTerms, joinedTerms
}

func (l *layout) addKeys() {
	for i, it := range l.def.items {
		column := ViewColumn{Name: it.name, Role: KeyRole}
		switch value := l.values[i]; {
		case it.measure:
			continue
		case l.time != nil && l.time.item == i:
			l.view.Time = &Time{Column: l.tableColumn(l.time.column.Index), Widths: l.time.widths, Keep: l.def.options.keep}
			column.Role = TimeRole
			column.Expr = l.field(Field{Type: expr.Type{Kind: value.Type.Kind}, Origin: FromTime}, it.name)
		case l.reads(value).within(only(l.fact)):
			column.Expr = l.axis(value, it.name)
		case value.Op == expr.OpColumn:
			column.Expr = l.dimField(expr.NewColumn(value.Index, it.name, value.Type))
		default:
			column.Expr = l.overFields(value)
		}
		l.view.Columns[i] = column
	}
}

func (l *layout) addDims() {
	for i, j := range l.joins {
		dim := &Dim{Table: l.tables[j.relation], Where: l.overTable(expr.And(j.where...))}
		for _, key := range j.key {
			dim.Key = append(dim.Key, l.overTable(key))
		}
		index := intern(&l.model.Dims, dim, func(other *Dim) bool {
			return other.Table == dim.Table && slices.EqualFunc(other.Key, dim.Key, expr.Equal) && expr.Equal(other.Where, dim.Where)
		})
		l.view.Joins = append(l.view.Joins, Join{Kind: l.relations[j.relation].kind, Dim: index})
		l.joinOf[j.relation] = i
	}
}

func (l *layout) addJoinKeys() {
	for i, j := range l.joins {
		for k, probe := range j.probe {
			if k == 0 && len(j.gate) > 0 {
				// A null key matches nothing, as a row that fails the gate must.
				gated, err := expr.Call("case", expr.And(j.gate...), probe, expr.NewConst(expr.Value{}, probe.Type))
				l.atPosition(l.relations[j.relation].at, err)
				probe = cmp.Or(gated, probe)
			}
			l.view.Joins[i].Key = append(l.view.Joins[i].Key, l.overFields(probe))
		}
	}
}

func (l *layout) addMeasures() {
	indexes := make([]int, len(l.aggregates))
	for i, a := range l.aggregates {
		indexes[i] = l.addAggregate(a)
	}
	// The filters above were the last to add fields.
	first := len(l.view.Fields)
	for i, it := range l.def.items {
		if !it.measure {
			continue
		}
		l.view.Columns[i] = ViewColumn{Name: it.name, Role: MeasureRole, Expr: l.values[i].Rewrite(func(part *expr.Expr) *expr.Expr {
			if part.Op != expr.OpColumn {
				return nil
			}
			return expr.NewColumn(first+indexes[part.Index], part.Name, part.Type)
		})}
	}
}

func (l *layout) addAggregate(bound boundAggregate) int {
	a, input := bound.Aggregate, Input{Value: l.overTable(bound.value)}
	onFact, joined := l.split(expr.Terms(bound.condition))
	if slices.ContainsFunc(joined, mayFail) {
		// The rows that the fact's terms reject are still in the cells, and must not reach the others.
		joined = expr.Terms(bound.condition)
	}
	input.Filter, a.JoinedFilter = l.overTable(expr.And(onFact...)), l.overFields(expr.And(joined...))
	a.Input = intern(&l.view.Inputs, input, func(other Input) bool {
		return expr.Equal(other.Value, input.Value) && expr.Equal(other.Filter, input.Filter)
	})
	return intern(&l.view.Aggregates, a, func(other Aggregate) bool {
		filter := other.JoinedFilter
		other.JoinedFilter = a.JoinedFilter
		return other == a && expr.Equal(filter, a.JoinedFilter)
	})
}
