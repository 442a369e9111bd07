package sqlengine

import (
	"time"

	"straum/sqlengine/bound"
	"straum/sqlengine/front"
	"straum/sqlengine/system"
	"straum/tables"
	"straum/tables/expr"
	"straum/tables/problem"
	"straum/tables/spec"
)

// catalog is the tables of one Model, and the statements that are bound to them.
type catalog struct {
	model    *spec.Model
	provider front.Catalog
	// asks is keyed by an ask's text, typed by that and its declared types, and
	// templates by a text with its times taken out.
	asks, typed, templates cache
}

// statement is a bound tree, with its columns as answers give them.
type statement struct {
	*bound.Statement
	columns []Column
}

func newStatement(tree *bound.Statement) *statement {
	s := &statement{Statement: tree}
	for _, c := range tree.Columns {
		s.columns = append(s.columns, Column{Name: c.Name, Type: c.Type})
	}
	return s
}

// catalogOf keeps a new catalog for later asks only if the state is the newest.
func (e *Engine) catalogOf(state *tables.State, newest bool) *catalog {
	c := e.catalog.Load()
	if model := state.Model(); c == nil || c.model != model {
		provider := tables.NewProvider(model, system.Schemas(model)...)
		if c = (&catalog{model: model, provider: front.Catalog{DatabaseProvider: provider, Collation: model.Collation}}); newest {
			e.catalog.Store(c)
		}
	}
	return c
}

// prepare returns an ask's statement, and the values for its Env.Params.
func (c *catalog) prepare(a Ask, zone *time.Location) (*statement, []expr.Value, error) {
	s, cached := c.asks.get(a.Query)
	if !cached || len(a.Types) > 0 {
		if s, params := c.fromTemplate(a, zone); s != nil {
			return s, params, nil
		}
		var err error
		if s, err = c.bindTyped(a.Query, a.Types); err != nil {
			_, more := checkParameters(s.Statement, a.Parameters, zone)
			return nil, nil, append(problem.All(err), more...)
		}
	}
	params, problems := checkParameters(s.Statement, a.Parameters, zone)
	if len(a.Parameters) != len(s.Params) {
		problems = append(problems, countError(len(s.Params), len(a.Parameters)))
	}
	return s, params, problems.Err()
}

// bind is front.Bind behind the cache.
func (c *catalog) bind(text string) (*statement, error) {
	if s, cached := c.asks.get(text); cached {
		return s, nil
	}
	tree, err := front.Bind(text, c.provider)
	s := newStatement(tree)
	if err == nil {
		c.asks.put(text, s)
	}
	return s, err
}
