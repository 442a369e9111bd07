package spec

import (
	"cmp"
	"slices"

	"straum/tables/expr"
)

// plannedJoin is a dim, and how the relations before it find their rows in it.
type plannedJoin struct {
	relation int
	// probe reads earlier relations, and must equal key, which reads the dim.
	probe, key []*expr.Expr
	// where reads the dim alone, and gate earlier relations alone.
	where, gate []*expr.Expr
}

// planJoins orders the dims so that each is found from the fact and those before it.
func (b *binder) planJoins() {
	placed := only(b.fact)
	for next := b.nextJoin(placed); next >= 0; next = b.nextJoin(placed) {
		if b.relations[next].kind == InnerJoin {
			b.planInnerJoin(next, placed)
		} else {
			b.planOuterJoin(next, placed)
		}
		placed |= only(next)
	}
	for i, r := range b.relations {
		// The other kinds are left over only behind an inner join that is.
		if r.kind == InnerJoin && !only(i).within(placed) {
			b.refuseUnkeyed(r)
		}
	}
}

// nextJoin returns a relation that can follow those placed, or -1. It prefers
// one that is reached by its primary key, since that multiplies no rows.
func (b *binder) nextJoin(placed relationSet) int {
	next := -1
	for i, r := range b.relations {
		terms := r.on
		if r.kind == InnerJoin {
			terms = b.conditions
		}
		var key []*expr.Expr
		for _, term := range terms {
			if _, side, ok := b.asKey(term, i, placed); ok {
				key = append(key, side)
			}
		}
		waits := func(term *expr.Expr) bool { return !b.reads(term).within(placed | only(i)) }
		switch {
		case only(i).within(placed), r.kind == InnerJoin && len(key) == 0, slices.ContainsFunc(r.on, waits):
		case b.holdsPrimaryKey(key, i):
			return i
		case next < 0:
			next = i
		}
	}
	return next
}

// asKey splits an equality between placed relations and a dim.
func (b *binder) asKey(term *expr.Expr, dim int, placed relationSet) (probe, key *expr.Expr, ok bool) {
	if term.Op != expr.OpCall || term.Name != "=" {
		return nil, nil, false
	}
	probe, key = term.Args[0], term.Args[1]
	if b.reads(probe) == only(dim) {
		probe, key = key, probe
	}
	return probe, key, b.reads(key) == only(dim) && b.reads(probe) != 0 && b.reads(probe).within(placed)
}

// take moves into j the terms that are its key or read its dim alone, and
// returns the others.
func (b *binder) take(j *plannedJoin, terms []*expr.Expr, placed relationSet) (others []*expr.Expr) {
	for _, term := range terms {
		probe, key, isKey := b.asKey(term, j.relation, placed)
		switch {
		case isKey:
			j.probe, j.key = append(j.probe, probe), append(j.key, key)
			for _, side := range term.Args {
				b.atPosition(cmp.Or(side.Position, b.relations[j.relation].at), checkGroupable(side.Type, side.String(), side.String()))
			}
		case b.reads(term) == only(j.relation):
			j.where = append(j.where, term)
		default:
			others = append(others, term)
		}
	}
	return others
}

func (b *binder) planInnerJoin(dim int, placed relationSet) {
	j := plannedJoin{relation: dim}
	b.conditions = b.take(&j, b.conditions, placed)
	b.joins = append(b.joins, j)
}

// planOuterJoin plans a left join or an EXISTS, whose terms decide what matches
// and so cannot be put off until after the join.
func (b *binder) planOuterJoin(dim int, placed relationSet) {
	j, r := plannedJoin{relation: dim}, b.relations[dim]
	j.gate = b.take(&j, r.on, placed)
	if len(j.key) == 0 {
		b.refuseUnkeyed(r)
		return
	}
	for _, term := range j.gate {
		if !b.reads(term).within(placed) {
			b.atPosition(cmp.Or(term.Position, r.at),
				unsupported("a LEFT JOIN or EXISTS can compare %s with another table only by =", identifier(r.alias)).
					WithHint("join on equal columns, and put this condition in WHERE or in a measure's FILTER"))
		}
	}
	b.joins = append(b.joins, j)
}

func (b *binder) refuseUnkeyed(r *relation) {
	b.Add(unsupported("%s is not joined on equal columns", identifier(r.alias)).
		WithHint("add a condition such as %s.id = %s.other_id", identifier(r.alias), identifier(b.relations[b.fact].alias)).At(r.at))
}
