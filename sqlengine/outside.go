package sqlengine

import (
	"context"
	"errors"
	"slices"
	"time"

	"straum/sqlengine/front"
	"straum/tables"
	"straum/tables/problem"
	"straum/tables/source"
)

// mostRebinds bounds how often an ask starts again because outside tables were found or have changed.
const mostRebinds = 6

// outsideProviders returns the providers of the outside tables that the policy grants.
func (c granted) outsideProviders() (providers []*tables.Outside) {
	for _, entry := range c.outside.Tables() {
		if c.policy.Grants(entry.Source, entry.Name) {
			// A table that the rules do not fit shows no column, and an ask on it says why.
			seen, _ := c.policy.Outside(entry.Source, entry.Name, entry.Columns(), c.model.Collation)
			providers = append(providers, tables.NewOutside(entry, seen.Names()))
		}
	}
	return providers
}

// mend follows an attempt at an ask that has failed. Binding reads no source, so an
// ask may name a table or a column that is not yet discovered: mend looks, and tries again.
func (e *Engine) mend(ctx context.Context, a *Ask, start time.Time, err error, attempt func() error) error {
	var looked []source.Name
	lookedIn := e.options.Sources.Catalog()
	for i := 0; i < mostRebinds && err != nil; i++ {
		if now := e.options.Sources.Catalog(); now.ReloadedSince(lookedIn) {
			looked, lookedIn = nil, now
		}
		if !errors.Is(err, source.ErrOutdated) {
			names := slices.DeleteFunc(e.outsideNames(a, err), func(name source.Name) bool { return slices.Contains(looked, name) })
			if len(names) == 0 {
				break
			}
			if failure := e.discover(ctx, a, start, names); failure != nil {
				err = failure
				continue
			}
			looked = append(looked, names...)
		}
		err = attempt()
	}
	if failure, ok := errors.AsType[*source.Failure](err); ok && !a.Caller.Admin() {
		// The cause may quote a row that the caller may not see.
		e.options.Log.Warn("a source failed an ask", "source", failure.Source, "error", failure.Message)
		return &source.Failure{Source: failure.Source, Message: "the log has the cause"}
	}
	return err
}

// outsideNames returns the outside tables of an ask whose error discovery might put right.
func (e *Engine) outsideNames(a *Ask, failure error) []source.Name {
	isMissing := func(p *problem.Error) bool {
		return p.Code == problem.UndefinedTable || p.Code == problem.UndefinedColumn
	}
	state, err := e.stateFor(a)
	if err != nil || !slices.ContainsFunc(problem.All(failure), isMissing) {
		return nil
	}
	tree, _ := front.Bind(a.Query, e.catalogOf(state, false, a.Caller).provider()) // The error is known.
	var names []source.Name
	for _, name := range tree.Outside {
		if !slices.Contains(names, name) && slices.Contains(e.options.Sources.Catalog().Sources(), name.Source) {
			names = append(names, name)
		}
	}
	return names
}

func (e *Engine) discover(ctx context.Context, a *Ask, start time.Time, names []source.Name) error {
	meter := e.gate.Meter(ctx, start, e.timeoutOf(a))
	defer meter.Close()
	for _, name := range names {
		// If the table is known, a source that is down is less likely the fault than the ask's own error.
		if err := e.options.Sources.Discover(&meter, name); err != nil && e.options.Sources.Catalog().Find(name) == nil {
			return err
		}
	}
	return nil
}
