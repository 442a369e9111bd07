package expr

import (
	"slices"

	"straum/tables/expr/calendar"
)

// Steps knows when the values of some expressions may change as one column, the
// time, moves on and all others stay. It is immutable.
type Steps struct {
	steps []step
	// opaque holds if something reads the time in a way that is not understood.
	opaque bool
}

// step is a part of an expression that reads no column but the time, and that is
// constant between edges.
type step struct {
	e *Expr
	// outer is the widest expression that e alone decides. Edges at which it keeps
	// its value do not count: floor(extract(minute FROM t) / 15) has four an hour.
	outer *Expr
	// line is the argument that moves with the time; see isLine.
	line   *Expr
	rounds bool
	// written holds if e reads the time as a whole number. The cast in
	// epoch::bigint / 3600 moves each edge half a second early, and still means hours.
	written bool
	// hold returns for how long e certainly keeps its value, given that of the line.
	// It need not look further than steady, for which the line keeps pace.
	hold func(env *Env, line, steady int64) (int64, error)
}

// NewSteps analyses exprs, of which any may be nil. Their column timeColumn is a
// timestamp or a timestamptz.
func NewSteps(timeColumn int, exprs ...*Expr) *Steps {
	s := new(Steps)
	for _, e := range exprs {
		if e != nil {
			e = e.Rewrite(func(e *Expr) *Expr { return relocate(e, timeColumn) })
			s.collect(e, e)
		}
	}
	return s
}

// relocate makes the time column 0, where Env.probe holds it, and all others 1.
func relocate(e *Expr, timeColumn int) *Expr {
	switch {
	case e.Op != OpColumn:
		return nil
	case e.Index == timeColumn:
		return NewColumn(0, e.Name, e.Type)
	}
	return NewColumn(1, e.Name, e.Type)
}

// collect finds the steps in e. outer is the outermost call that reads the row
// through e alone, or e itself.
func (s *Steps) collect(e, outer *Expr) {
	if e.is("is null", "is not null", "isfinite") && isLine(e.Args[0]) {
		return
	}
	if found, ok := recognise(e); ok {
		found.outer = outer
		if !slices.ContainsFunc(s.steps, func(known step) bool { return Equal(known.outer, outer) }) {
			s.steps = append(s.steps, found)
		}
		return
	}
	s.opaque = s.opaque || e.Op == OpColumn && e.Index == 0
	reading := slices.DeleteFunc(slices.Clone(e.Args), func(arg *Expr) bool { return !arg.readsRow() })
	for _, arg := range reading {
		if len(reading) > 1 {
			outer = arg
		}
		s.collect(arg, outer)
	}
}

// Next returns the earliest time after a finite start at which any of the
// expressions may change, and the earliest at which one that rounds the time
// means to. Either is PositiveInfinity if there is none. The change is never late.
// It does not read env.Row.
func (s *Steps) Next(env *Env, start int64) (change, rounding int64, err error) {
	change, rounding = PositiveInfinity, PositiveInfinity
	if s.opaque {
		change = start + 1
	}
	row := env.Row
	env.Row = env.probe[:]
	defer func() { env.Row = row }()
	for i := range s.steps {
		next, err := s.steps[i].next(env, start)
		if err != nil {
			return 0, 0, err
		}
		if change = min(change, next); s.steps[i].rounds {
			rounding = min(rounding, s.steps[i].meant(next))
		}
	}
	return change, rounding, nil
}

// meant returns the edge that the step's change at t stands for.
func (s *step) meant(t int64) int64 {
	if !s.written || t == PositiveInfinity {
		return t
	}
	return later(t, calendar.FloorMod(-t, calendar.Second))
}

// maxIdleEdges bounds the search past edges at which nothing changes, such as a
// change of offset within a month.
const maxIdleEdges = 512

func evalAt(e *Expr, env *Env, t int64) (Value, error) {
	env.probe[0] = NewInt(t)
	return e.Eval(env)
}

// later returns t + length, or PositiveInfinity if no timestamp is so late.
func later(t, length int64) int64 {
	sum, ok := calendar.AddChecked(t, length)
	if _, err := calendar.CheckTimestamp(sum); !ok || err != nil || length == calendar.Future {
		return PositiveInfinity
	}
	return sum
}

func (s *step) next(env *Env, t int64) (int64, error) {
	watched := s.outer
	first, err := evalAt(watched, env, t)
	if err != nil {
		// A condition further out may keep this failure from ever showing.
		watched = s.e
		first, err = evalAt(watched, env, t)
	}
	if err != nil {
		return 0, err
	}
	for range maxIdleEdges {
		line, steady, err := follow(s.line, env)
		if err != nil || line.IsNull() || !calendar.IsFinite(line.n) {
			return PositiveInfinity, err
		}
		held, err := s.hold(env, line.n, steady)
		if err != nil {
			return 0, err
		}
		if t = later(t, min(held, steady)); t == PositiveInfinity {
			break
		}
		// An expression that starts to fail has changed too.
		if v, err := evalAt(watched, env, t); err != nil || v != first {
			break
		}
	}
	return t, nil
}

// fixedBut reports whether no argument but the i-th reads a column.
func (e *Expr) fixedBut(i int) bool {
	return !slices.ContainsFunc(e.Args[:i], (*Expr).readsRow) && !slices.ContainsFunc(e.Args[i+1:], (*Expr).readsRow)
}

// over reports whether argument i is a line, and the only one that reads a column.
func (e *Expr) over(i int) bool { return i < len(e.Args) && isLine(e.Args[i]) && e.fixedBut(i) }

// isLine reports whether e is the time, shifted by an amount that changes only
// now and then: into or out of a zone, or by an interval.
func isLine(e *Expr) bool {
	switch {
	case e.Type.Array || e.Type.Kind != Timestamp && e.Type.Kind != TimestampTZ:
		return false
	case e.is("cast", "+", "-"):
		return e.over(0)
	case e.is("timezone"):
		return e.over(1)
	}
	return e.Op == OpColumn && e.Index == 0
}

// follow returns the value of a line, and for how long it keeps pace with the time.
func follow(e *Expr, env *Env) (v Value, steady int64, err error) {
	if v, err = e.Eval(env); err != nil || e.Op == OpColumn || v.IsNull() || !calendar.IsFinite(v.n) {
		return v, calendar.Future, err
	}
	inner, other := e.Args[0], e.Args[len(e.Args)-1]
	if e.is("timezone") {
		inner, other = other, inner
	}
	t, steady, err := follow(inner, env)
	if err != nil {
		return v, 0, err
	}
	own, err := e.pace(env, t.n, other)
	return v, min(steady, own), err
}

// pace returns for how long the line e keeps pace with its operand t. The other
// argument is its zone or its interval.
func (e *Expr) pace(env *Env, t int64, other *Expr) (int64, error) {
	with, err := other.Eval(env)
	if err != nil {
		return 0, err
	}
	clock := env.clock()
	switch e.Name {
	case "+", "-":
		shift, err := e.shift(with)
		return env.clockOf(e.Type.Kind).Steady(t, shift), err
	case "timezone":
		if clock, err = env.clockNamed(with); err != nil {
			return 0, err
		}
	}
	if e.Type.Kind == TimestampTZ {
		return calendar.Until(t, clock.WallPeriod(t)), nil
	}
	_, until := clock.Period(t)
	return calendar.Until(t, until), nil
}
