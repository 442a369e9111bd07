package sqlengine

import (
	"context"
	"fmt"
	"slices"

	"straum/sqlengine/access"
	"straum/sqlengine/front"
	"straum/sqlengine/system"
	"straum/tables"
	"straum/tables/cube"
	"straum/tables/expr"
	"straum/tables/problem"
	"straum/tables/spec"
)

// Listing is all that a caller may ask about.
type Listing struct {
	Views []ListedView
	// Dims are for admins.
	Dims    []ListedDim
	Outside []ListedTable
}

// ListedView is a view and what it holds, as the caller sees them.
type ListedView struct {
	*spec.View
	cube.Stats
}

// ListedDim is a table that views join to.
type ListedDim struct {
	Name string
	Rows int
}

// ListedTable is an outside table. With a Failure it has no Columns, and has no
// Name either if the whole source cannot be read.
type ListedTable struct {
	Source, Name string
	Columns      []spec.Column
	Failure      string
}

// List returns what a caller may see.
func (e *Engine) List(ctx context.Context, caller *access.Caller) (_ *Listing, err error) {
	defer problem.Contain(e.options.Log, "ask", &err)
	b, err := e.browse(caller)
	if err != nil {
		return nil, err
	}
	listing := &Listing{Outside: b.outsideTables()}
	for _, view := range front.Views(b.provider()) {
		stats, known := view.Stats(b.state.Snapshot)
		if !known {
			// A failing row leaves one view without its figures, not the caller without a listing.
			if stats, err = b.measure(ctx, view); err != nil && !problem.All(err)[0].Code.IsData() {
				return nil, err
			}
		}
		listing.Views = append(listing.Views, ListedView{view.Definition, stats})
	}
	for i, table := range b.model.Tables {
		if caller.Admin() && slices.ContainsFunc(b.model.Dims, func(dim *spec.Dim) bool { return dim.Table == i }) {
			listing.Dims = append(listing.Dims, ListedDim{Name: table.Name.String(), Rows: b.state.DimRows(i)})
		}
	}
	return listing, nil
}

// measure finds a restricted view's figures by asking for them. Its cells are its own rows.
func (b *browser) measure(ctx context.Context, view *tables.View) (stats cube.Stats, err error) {
	columns := view.Definition.Columns
	i := slices.IndexFunc(columns, func(c spec.ViewColumn) bool { return c.Role == spec.TimeRole })
	if stats.Cells, err = b.count(ctx, view); err != nil || i < 0 {
		return stats, err
	}
	const ask = "SELECT min(%[1]s), max(%[1]s) FROM %[2]s WHERE %[1]s > '-infinity' AND %[1]s < 'infinity'"
	ends, err := b.ask(ctx, fmt.Sprintf(ask, system.QuoteIdentifier(columns[i].Name), nameOf(view)))
	if err == nil && !ends.Rows[0][0].IsNull() {
		stats.From, stats.To = ends.Rows[0][0], expr.NewInt(ends.Rows[0][1].Int()+view.Definition.Time.Widths[0].Microseconds())
	}
	return stats, err
}

func (b *browser) outsideTables() (listed []ListedTable) {
	sources := b.engine.options.Sources.Catalog()
	for _, entry := range sources.Tables() {
		if !b.policy.Grants(entry.Source, entry.Name) {
			continue
		}
		table := ListedTable{Source: entry.Source, Name: entry.Name}
		if seen, err := b.policy.Outside(entry.Source, entry.Name, entry.Columns(), b.model.Collation); err != nil {
			table.Failure = err.Error()
		} else {
			table.Columns = seen.Names()
		}
		listed = append(listed, table)
	}
	for _, failure := range sources.Failures() {
		switch table := (ListedTable{Source: failure.Source, Name: failure.Table, Failure: failure.Message}); {
		case b.caller.Admin():
			listed = append(listed, table)
		case b.policy.Grants(table.Source, table.Name):
			// The cause may quote a row.
			table.Failure = "it cannot be read; the log has the cause"
			listed = append(listed, table)
		}
	}
	return listed
}
