package spec

import (
	"math/bits"
	"slices"

	"straum/tables/expr"
	"straum/tables/problem"
)

// query is a view's SELECT, bound and checked. Its expressions read a joined
// row, which has every column of every relation and exists only in thought.
type query struct {
	def       *definition
	relations []*relation
	// joined lays out the joined row.
	joined []joinedColumn

	// fact is an index into relations.
	fact  int
	joins []plannedJoin
	// conditions are the AND terms that every joined row must meet.
	conditions []*expr.Expr
	time       *boundTime
	// values has one expression for each item; a measure's reads aggregates.
	values     []*expr.Expr
	aggregates []boundAggregate
}

// relation is one mention of a table.
type relation struct {
	name    TableName
	alias   string
	at      int
	columns []namedColumn
	kind    JoinKind
	// on holds the terms of a join that is not inner. An inner join's are as
	// good as WHERE's, and stand among the query's conditions.
	on []*expr.Expr
}

type joinedColumn struct {
	CatalogColumn
	relation int
}

// relationSet holds indexes of relations.
type relationSet uint64

func only(relation int) relationSet { return 1 << relation }

func (s relationSet) first() int { return bits.TrailingZeros64(uint64(s)) }

func (s relationSet) within(other relationSet) bool { return s&^other == 0 }

// reads returns the relations that e reads.
func (q *query) reads(e *expr.Expr) relationSet {
	var set relationSet
	e.Walk(func(e *expr.Expr) bool {
		if e.Op == expr.OpColumn {
			set |= only(q.joined[e.Index].relation)
		}
		return true
	})
	return set
}

// binder makes a query of a definition.
type binder struct {
	*query
	*report
	catalog Catalog
	scope   *scope
}

func bindQuery(d *definition, c Catalog, r *report) (q *query, ok bool) {
	before := len(r.List)
	b := binder{query: &query{def: d, values: make([]*expr.Expr, len(d.items))}, report: r, catalog: c}
	if !b.findTables() {
		return nil, false
	}
	b.bindFrom()
	joinsBound := len(r.List) == before

	for i, it := range d.items {
		if it.measure {
			b.values[i] = b.bindMeasure(it)
		}
	}
	times := b.timeCandidates()
	b.chooseFact(times)
	b.checkInputs()
	b.chooseTime(times)
	b.bindKeys()
	b.checkGrouping()
	if joinsBound {
		b.planJoins()
	}
	return b.query, len(r.List) == before
}

// in returns a binder for the expressions of a scope.
func (b *binder) in(s *scope) *expr.Binder {
	binder := &expr.Binder{Resolve: s.resolver(), Stored: &expr.Stored{UTC: b.catalog.UTC, DateStyle: b.catalog.DateStyle}, Collation: b.catalog.Collation}
	for _, column := range b.joined {
		if enum := column.Type.Enum; enum != nil {
			binder.Enums = append(binder.Enums, enum)
		}
	}
	return binder
}

// inAnyZone returns a binder that lets an expression depend on the time zone.
func (b *binder) inAnyZone() *expr.Binder {
	binder := b.in(b.scope)
	binder.Stored.UTC = true
	return binder
}

func (b *binder) findTables() bool {
	found := true
	for _, table := range b.def.tables {
		name := tableName(table)
		if _, ok := b.catalog.Tables[name]; !ok {
			b.Add(problem.New(problem.UndefinedTable, "the database has no table %s", name).
				WithHint("check its schema and its letter case; a view reads tables, not other views").At(positionOf(table)))
			found = false
		}
	}
	return found
}

// chooseFact takes the first table that no outer join makes optional, unless
// the time and the measures agree on another.
func (b *binder) chooseFact(times []boundTime) {
	b.fact = slices.IndexFunc(b.relations, func(r *relation) bool { return r.kind == InnerJoin })
	var timed, measured relationSet
	for _, t := range times {
		timed |= b.reads(t.column)
	}
	for _, a := range b.aggregates {
		measured |= b.reads(a.value)
	}
	explicit := len(times) > 0 && isBuckets(b.def.items[times[0].item].node)
	agree := measured == timed || explicit && measured == 0
	if other := timed.first(); timed != 0 && timed == only(other) && agree && b.relations[other].kind == InnerJoin {
		b.fact = other
	}
}
