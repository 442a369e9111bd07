package sqlengine

import (
	"time"

	"straum/sqlengine/bound"
	"straum/sqlengine/front"
	"straum/tables"
	"straum/tables/expr"
	"straum/tables/problem"
	"straum/tables/spec"
)

// catalog is the tables of one Model, and the statements that are bound to them.
type catalog struct {
	model    *spec.Model
	provider front.Catalog
	// asks is keyed by an ask's text, and templates by a text with its times taken out.
	asks, templates cache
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

func (e *Engine) catalogOf(state *tables.State) *catalog {
	c := e.catalog.Load()
	if model := state.Model(); c == nil || c.model != model {
		c = &catalog{model: model, provider: front.Catalog{DatabaseProvider: tables.NewProvider(model), Collation: model.Collation}}
		e.catalog.Store(c)
	}
	return c
}

// prepare returns an ask's statement, and the values for its Env.Params.
func (c *catalog) prepare(a Ask, zone *time.Location) (*statement, []expr.Value, error) {
	s, cached := c.asks.get(a.Query)
	if !cached {
		if s, params := c.fromTemplate(a, zone); s != nil {
			return s, params, nil
		}
		var err error
		if s, err = c.bind(a.Query); err != nil {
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
