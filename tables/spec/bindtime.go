package spec

import (
	"cmp"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/problem"
)

// boundTime is an item that can be a view's time.
type boundTime struct {
	item int
	// column and value read a joined row.
	column, value *expr.Expr
	widths        []time.Duration
}

// timeCandidates binds the items that put a column of dates or times in buckets.
func (b *binder) timeCandidates() []boundTime {
	var candidates []boundTime
	for _, i := range b.def.timeCandidates() {
		it := b.def.items[i]
		// An item that does not bind is reported when it is bound as a key.
		if value, err := b.bindGrouped(it.node); err == nil {
			column, err := b.inAnyZone().Bind(it.time.column)
			if err == nil && column.Op == expr.OpColumn && isTime(column.Type) {
				candidates = append(candidates, boundTime{item: i, column: column, value: value})
			}
		}
	}
	return candidates
}

func isTime(t expr.Type) bool { return t.Kind.IsTime() && !t.Array }

// bindGrouped binds an expression that is only compared with others, and so
// may depend on the time zone.
func (b *binder) bindGrouped(n *pg.Node) (*expr.Expr, error) {
	if !isBuckets(n) {
		e, err := b.inAnyZone().Bind(n)
		if err != nil {
			return nil, err
		}
		return expr.Settle(e), nil
	}
	form := parseTime(n)
	if form.flaw != nil {
		return nil, form.flaw
	}
	column, err := b.inAnyZone().Bind(form.column)
	if err != nil {
		return nil, err
	}
	if column.Op != expr.OpColumn || !isTime(column.Type) {
		return nil, problem.New(problem.TypeMismatch, "%s has the type %s, and a view's time is a timestamptz, timestamp or date", sqlOf(form.column), column.Type).
			WithHint("select date_trunc('hour', ...) of an expression that makes a time of it, as a key")
	}
	t := expr.Type{Kind: expr.Timestamp}
	if column.Type.Kind == expr.TimestampTZ {
		t.Kind = expr.TimestampTZ
	}
	width := expr.NewConst(expr.NewInt(int64(form.widths[0])), expr.Type{Kind: expr.Int8})
	return expr.NewCall("buckets", t, nil, column, width), nil
}

// chooseTime takes the first sound candidate that reads the fact.
func (b *binder) chooseTime(candidates []boundTime) {
	var flawed report
	for _, c := range candidates {
		it := b.def.items[c.item]
		if b.reads(c.column) != only(b.fact) {
			continue
		}
		if err := it.time.check(c.value.Type, b.catalog.UTC); err != nil {
			flawed.at(it.node, err)
			continue
		}
		b.checkZone(it, c)
		c.widths = b.def.options.widen(it.time.widths, b.report)
		b.time = &c
		return
	}
	// An item that does not bind may have been meant as the time.
	unbound := func(i int) bool {
		_, err := b.bindGrouped(b.def.items[i].node)
		return err != nil
	}
	if len(flawed.List) == 0 && !slices.ContainsFunc(b.def.timeCandidates(), unbound) {
		b.def.options.checkTimeless(b.report)
	}
	b.Add(flawed.Err())
}

// checkZone refuses a time whose buckets PostgreSQL would not cut as in UTC.
func (b *binder) checkZone(it item, c boundTime) {
	if b.catalog.UTC || isBuckets(it.node) {
		return
	}
	if _, err := b.in(b.scope).Bind(it.node); err == nil {
		return
	}
	width, column := it.time.widths[0], sqlOf(it.time.column)
	rewrite := "buckets(" + column + ", " + intervalText(width) + ")"
	if it.time.function == "date_trunc" && !it.time.converted && c.column.Type.Kind == expr.TimestampTZ {
		if offsetsAreMultiples(b.catalog.Zone, width) {
			return
		}
		rewrite = "date_trunc('" + stringLiteral(it.node.GetFuncCall().GetArgs()[0]) + "', " + column + ", 'UTC')"
	}
	b.at(it.node, unsupported("PostgreSQL computes %s in the database's time zone, %s, and Straum's buckets are in UTC",
		identifier(it.name), cmp.Or(b.catalog.Zone, "which differs")).
		WithHint("write %s; for local days, keep narrower buckets and give the ask a time zone", rewrite))
}

// offsetsAreMultiples reports whether a zone has cut time into the same pieces
// of a width as UTC since 1970.
func offsetsAreMultiples(name string, width time.Duration) bool {
	zone, err := expr.LoadZone(name)
	if name == "" || err != nil {
		return false
	}
	const lastYear = 2100 // a zone's rules repeat long before
	for t := time.Unix(0, 0).In(zone); t.Year() < lastYear; t = t.AddDate(0, 0, 7) {
		if _, offset := t.Zone(); time.Duration(offset)*time.Second%width != 0 {
			return false
		}
	}
	return true
}
