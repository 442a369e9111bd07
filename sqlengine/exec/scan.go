package exec

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"straum/sqlengine/bound"
	"straum/tables/cube"
	"straum/tables/expr"
	"straum/tables/problem"
)

// planScan asks the view for a table narrowed to this ask's query and range.
func (p *planner) planScan(r *bound.Scan) (sql.Node, error) {
	scope := cube.Scope{Env: p.Env, Charge: p.charge}
	if r.View.Definition.Time != nil {
		read, err := p.rangeOf(r)
		if err != nil {
			return nil, err
		}
		scope.From, scope.To = read.from, read.to
		scope.NextStep = p.nextStep(r, read)
	}
	table := r.View.Narrow(p.Snapshot, p.queryOf(r), scope)
	if r.OwnRows {
		table.InSlices()
	}
	return plan.NewResolvedTable(table, nil, nil), nil
}

// charge is called about once for each few thousand cells.
func (r *Run) charge(bytes int) error {
	if err := r.Meter.Hold(bytes); err != nil {
		return err
	}
	return r.Meter.Batch()
}

// queryOf returns the scan's query, prepared again if this run's subqueries stand in it.
func (p *planner) queryOf(r *bound.Scan) *cube.Query {
	if len(p.Statement.Subqueries) == 0 {
		return r.Query
	}
	changed := false
	replace := func(e **expr.Expr) {
		if *e != nil {
			before := *e
			*e = p.withSubqueries(before)
			changed = changed || *e != before
		}
	}
	q := cube.Query{Where: slices.Clone(r.Query.Where), Keys: slices.Clone(r.Query.Keys), Measures: slices.Clone(r.Query.Measures)}
	for i := range q.Where {
		replace(&q.Where[i])
	}
	for i := range q.Keys {
		replace(&q.Keys[i])
	}
	for i := range q.Measures {
		replace(&q.Measures[i].Filter)
	}
	if !changed {
		return r.Query
	}
	return cube.Prepare(r.View.Definition, q)
}

func gridOf(r *bound.Scan) bound.Grid { return bound.Grid(r.View.Definition.Time.Widths[0]) }

// checkKept refuses a range that starts before what the view keeps.
func (p *planner) checkKept(r *bound.Scan, read span) error {
	horizon := r.View.Horizon(p.Snapshot)
	if horizon.IsNull() || read.isEmpty() || !read.from.IsNull() && read.from.Int() >= horizon.Int() {
		return nil
	}
	view := r.View.Definition
	kept := view.Name + " keeps " + bound.Width(view.Time.Keep) + ", from " + bound.Instant(horizon.Int())
	if read.from.IsNull() {
		p.notice(kept + "; nothing earlier is counted")
		return nil
	}
	return problem.New(problem.InvalidArgument, "the range starts at %s, but %s", bound.Instant(read.from.Int()), kept).
		WithHint("start later, or raise the view's keep")
}
