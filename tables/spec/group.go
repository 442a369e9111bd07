package spec

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

func (b *binder) bindKeys() {
	for i, it := range b.def.items {
		switch {
		case it.measure:
		case b.time != nil && b.time.item == i:
			b.values[i] = b.time.value
		default:
			key, err := b.bindKey(it)
			b.at(it.node, err)
			b.values[i] = key
		}
	}
}

func (b *binder) bindKey(it item) (*expr.Expr, error) {
	if isBuckets(it.node) {
		if _, err := b.bindGrouped(it.node); err != nil {
			return nil, err
		}
		return nil, unsupported("a view's time must be a column of its fact, %s", identifier(b.relations[b.fact].alias)).
			WithHint("write date_bin or date_trunc to make this a key")
	}
	key, err := b.in(b.scope).Bind(it.node)
	if err != nil {
		return nil, err
	}
	key = expr.Settle(key)
	return key, checkGroupable(key.Type, identifier(it.name), operandOf(it.node))
}

// checkGrouping makes sure that the view has one row for each value of its
// keys: the groups must decide the keys, and the keys the groups.
func (b *binder) checkGrouping() {
	var keys, groups []*expr.Expr
	for i, it := range b.def.items {
		if !it.measure {
			keys = append(keys, b.values[i])
		}
	}
	nodes := b.def.groupBy()
	for _, n := range nodes {
		groups = append(groups, b.bindGroup(n))
	}
	if slices.Contains(keys, nil) || slices.Contains(groups, nil) {
		return
	}
	for i, it := range b.def.items {
		if !it.measure && !b.decides(groups, b.values[i]) {
			b.at(it.node, notGrouped(it, i))
		}
	}
	for _, key := range keys {
		if isLosslessCast(key) {
			keys = append(keys, key.Args[0])
		}
	}
	for i, group := range groups {
		if !b.decides(keys, group) {
			b.at(nodes[i], problem.New(problem.Grouping, "%s is grouped but not selected, so two rows of the view could have the same keys", sqlOf(nodes[i])).
				WithHint("select it too, or group by the selected keys only"))
		}
	}
}

// bindGroup returns nil for an item that is wrong. As in PostgreSQL, a bare name
// means a table's column before it means a selected item.
func (b *binder) bindGroup(n *pg.Node) *expr.Expr {
	selected := int(n.GetAConst().GetIval().GetIval()) - 1
	if name := grammar.Name(n.GetColumnRef().GetFields()); len(name) == 1 && len(columnsNamed(b.scope.columns, name[0])) == 0 {
		selected = slices.IndexFunc(b.def.items, func(it item) bool { return it.label == name[0] })
	}
	switch {
	case selected < 0:
		group, err := b.bindGrouped(n)
		b.at(n, err)
		return group
	case b.def.items[selected].measure:
		b.at(n, groupedMeasure(b.def.items[selected]))
		return nil
	default:
		return b.values[selected]
	}
}

// decides reports whether rows that agree in all of known agree in e.
func (b *binder) decides(known []*expr.Expr, e *expr.Expr) bool {
	decided := true
	e.Walk(func(part *expr.Expr) bool {
		if indexOf(known, part) >= 0 {
			return false
		}
		if part.Op == expr.OpColumn && !b.holdsPrimaryKey(known, b.joined[part.Index].relation) {
			decided = false
		}
		return decided
	})
	return decided
}

func (b *binder) holdsPrimaryKey(known []*expr.Expr, relation int) bool {
	held := false
	for _, column := range b.relations[relation].columns {
		if b.joined[column.value.Index].PrimaryKey {
			if held = indexOf(known, column.value) >= 0; !held {
				break
			}
		}
	}
	return held
}

// isLosslessCast reports whether e is a cast that keeps different values different.
func isLosslessCast(e *expr.Expr) bool {
	if e.Op != expr.OpCall || e.Name != "cast" {
		return false
	}
	from, to := e.Args[0].Type.Kind, e.Type.Kind
	if to == expr.Text {
		return from.IsInteger() || slices.Contains([]expr.Kind{expr.Text, expr.Varchar, expr.Enum, expr.UUID, expr.Bool}, from)
	}
	return from.IsInteger() && to.IsInteger()
}

func indexOf(list []*expr.Expr, e *expr.Expr) int {
	return slices.IndexFunc(list, func(other *expr.Expr) bool { return expr.Equal(other, e) })
}
