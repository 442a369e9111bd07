package front

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/sqlengine/bound"
	"straum/tables/expr"
	"straum/tables/problem"
)

// windowArity gives the least and most arguments of each function that is only a window function.
var windowArity = map[string][2]int{
	"row_number": {0, 0}, "rank": {0, 0}, "dense_rank": {0, 0}, "percent_rank": {0, 0}, "cume_dist": {0, 0},
	"ntile": {1, 1}, "lag": {1, 3}, "lead": {1, 3}, "first_value": {1, 1}, "last_value": {1, 1}, "nth_value": {2, 2},
}

func isWindowFunction(name string) bool {
	_, ok := windowArity[name]
	return ok
}

func (s *scope) declareWindows(nodes []*pg.Node) {
	for _, n := range nodes {
		definition, err := s.inherit(n.GetWindowDef())
		if err == nil && s.findWindow(definition.Name) != nil {
			err = problem.New(problem.DuplicateObject, "WINDOW names %s twice", definition.Name)
		}
		if err != nil {
			s.report(err, place(n.GetWindowDef().Location))
			continue
		}
		s.windows = append(s.windows, definition)
	}
}

func (s *scope) findWindow(name string) *pg.WindowDef {
	if i := slices.IndexFunc(s.windows, func(w *pg.WindowDef) bool { return w.Name == name }); i >= 0 {
		return s.windows[i]
	}
	return nil
}

// inherit fills in what a definition takes from the window that it names.
func (s *scope) inherit(w *pg.WindowDef) (*pg.WindowDef, error) {
	if w.Refname == "" {
		return w, nil
	}
	base := s.findWindow(w.Refname)
	switch {
	case base == nil:
		return nil, undefinedWindow(w.Refname)
	case len(w.PartitionClause) > 0 || len(w.OrderClause) > 0 && len(base.OrderClause) > 0 || base.FrameOptions&frameGiven != 0:
		return nil, problem.New(problem.Syntax, "a window that builds on %s can add only an ORDER BY and a frame that it lacks", w.Refname)
	}
	return &pg.WindowDef{
		Name: w.Name, PartitionClause: base.PartitionClause, OrderClause: slices.Concat(base.OrderClause, w.OrderClause),
		FrameOptions: w.FrameOptions, StartOffset: w.StartOffset, EndOffset: w.EndOffset, Location: w.Location,
	}, nil
}

func undefinedWindow(name string) error {
	return problem.New(problem.UndefinedObject, "there is no window %s", name).WithHint("define it in a WINDOW clause")
}

func (s *scope) resolveWindow(name string, node *pg.FuncCall) (*expr.Expr, error) {
	if !s.clause.allowsWindows() {
		return nil, problem.New(problem.Grouping, "the window function %s can't stand in %s", name, s.clause).
			WithHint("select it in a subquery")
	}
	definition, err := s.inherit(node.Over)
	if node.Over.Name != "" {
		if definition = s.findWindow(node.Over.Name); definition == nil {
			err = undefinedWindow(node.Over.Name)
		}
	}
	if err != nil {
		return nil, err
	}
	defer s.enter(inWindow)()
	failures := s.failures
	c := &computed{kind: windowValue, partition: s.comparable(mapAll(definition.PartitionClause, s.bind)), order: s.bindOrder(definition.OrderClause, s.bind)}
	if c.call, err = s.bindWindowCall(name, node); err == nil && s.failures == failures {
		c.frame, err = s.bindFrame(definition, c.order)
	}
	if s.failures != failures {
		return invalid(), nil
	}
	if err != nil {
		return nil, err
	}
	return s.standIn(c, place(node.Location)), nil
}

func (s *scope) bindWindowCall(name string, node *pg.FuncCall) (*bound.Call, error) {
	arity, ok := windowArity[name]
	switch {
	case node.AggDistinct || len(node.AggOrder) > 0:
		return nil, unsupported("DISTINCT, ORDER BY or WITHIN GROUP in a window function")
	case aggregateArity[name] > 0:
		return s.bindAggregateCall(name, node)
	case !ok:
		return nil, problem.New(problem.UndefinedFunction, "%s is not a window function or an aggregate", name)
	case node.AggFilter != nil || len(node.Args) < arity[0] || len(node.Args) > arity[1]:
		return nil, problem.New(problem.UndefinedFunction, "%s takes from %d to %d arguments, and no FILTER", name, arity[0], arity[1])
	}
	call := &bound.Call{Name: name, Type: bigintType}
	switch name {
	case "row_number", "rank", "dense_rank":
	case "percent_rank", "cume_dist":
		call.Type = doubleType
	case "ntile":
		call.Type, call.Args = integerType, []*expr.Expr{s.bindAs(node.Args[0], integerType)}
	default:
		s.bindValueFunction(call, node.Args)
	}
	return call, nil
}

// bindValueFunction gives a function that fetches another row's value all of its
// arguments: the value, a count of rows, and a default.
func (s *scope) bindValueFunction(call *bound.Call, nodes []*pg.Node) {
	value, count, fallback := s.bindOpen(nodes[0]), expr.NewConst(expr.NewInt(1), integerType), invalid()
	if len(nodes) > 1 {
		count = s.bindAs(nodes[1], integerType)
	}
	if len(nodes) > 2 {
		fallback = s.bindOpen(nodes[2])
	}
	call.Type = s.commonType(value, fallback)
	call.Args = []*expr.Expr{s.cast(value, call.Type), count, s.cast(fallback, call.Type)}
}

// windowSet is the window functions of a SELECT, by the index of their stand-ins.
type windowSet struct {
	standIns  []int
	functions []*computed
}

func (s *scope) windowsIn(exprs []*expr.Expr) *windowSet {
	w := &windowSet{}
	for _, e := range exprs {
		e.Walk(func(node *expr.Expr) bool {
			if c := s.standsFor(node); c != nil && c.kind == windowValue && !slices.Contains(w.standIns, node.Index) {
				w.standIns, w.functions = append(w.standIns, node.Index), append(w.functions, c)
			}
			return true
		})
	}
	return w
}

func (w *windowSet) lift(lift func(*expr.Expr) *expr.Expr) {
	w.functions = mapAll(w.functions, func(c *computed) *computed { return c.mapped(lift) })
}

// build adds a Window for each way of ordering the rows. It returns the wider rows,
// and above with the new columns in place of their stand-ins.
func (w *windowSet) build(rows bound.Relation, width int, above []*expr.Expr) (bound.Relation, int, []*expr.Expr) {
	places := map[int]int{}
	for i, c := range w.functions {
		if _, done := places[w.standIns[i]]; done {
			continue
		}
		window := &bound.Window{Input: rows, Partition: c.partition, Order: c.order}
		for j, other := range w.functions {
			if c.sameWindow(other) {
				window.Calls = append(window.Calls, bound.WindowCall{Call: other.call, Frame: other.frame})
				places[w.standIns[j]] = width
				width++
			}
		}
		rows = window
	}
	return rows, width, mapAll(above, func(e *expr.Expr) *expr.Expr {
		return mapColumns(e, func(c *expr.Expr) *expr.Expr {
			if place, ok := places[c.Index]; ok {
				return expr.NewColumn(place, c.Name, c.Type)
			}
			return c
		})
	})
}
