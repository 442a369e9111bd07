package sqlengine

import (
	"context"
	"time"

	"straum/sqlengine/access"
	"straum/sqlengine/front"
	"straum/sqlengine/system"
	"straum/tables"
	"straum/tables/expr"
	"straum/tables/problem"
	"straum/tables/spec"
)

// browser puts the engine's own asks for a caller, on one state and under one deadline.
type browser struct {
	granted
	engine *Engine
	caller *access.Caller
	state  *tables.State
	began  time.Time
}

func (e *Engine) browse(caller *access.Caller) (*browser, error) {
	state, err := e.stateFor(&Ask{Caller: caller})
	if err != nil {
		return nil, err
	}
	return &browser{granted: e.catalogOf(state, true, caller), engine: e, caller: caller, state: state, began: time.Now()}, nil
}

func (b *browser) ask(ctx context.Context, text string, params ...expr.Value) (*Answer, error) {
	s, err := b.bind(text)
	if err != nil {
		return nil, err
	}
	env := expr.Env{Params: params, Now: expr.NewTime(b.began).Int()}
	return b.engine.run(s, b.state, b.caller, false, env, b.engine.gate.Meter(ctx, b.began, b.engine.options.Timeout))
}

// count returns the number of a view's own rows.
func (b *browser) count(ctx context.Context, view *tables.View) (int, error) {
	if total, known := view.Rows(b.state.Snapshot); known {
		return total, nil
	}
	// As a side of a join, the view gives its own rows without computing their measures.
	all, err := b.ask(ctx, "SELECT count(*) FROM (SELECT FROM "+nameOf(view)+" AS own, (SELECT) AS one) AS counted")
	if err != nil {
		return 0, err
	}
	return int(all.Rows[0][0].Int()), nil
}

func nameOf(view *tables.View) string {
	return tables.ViewSchema + "." + system.QuoteIdentifier(view.Name())
}

// View returns a view's definition as a caller sees it.
func (e *Engine) View(caller *access.Caller, name string) (*spec.View, error) {
	b, err := e.browse(caller)
	if err != nil {
		return nil, err
	}
	view, err := front.FindView(b.provider(), "", name)
	if err != nil {
		return nil, err
	}
	return view.Definition, nil
}

// Page returns count of a view's own rows from the start'th on, in the order of
// their time and keys, and how many the caller may see in all.
func (e *Engine) Page(ctx context.Context, caller *access.Caller, name string, start, count int) (answer *Answer, total int, err error) {
	defer problem.Contain(e.options.Log, "ask", &err)
	b, err := e.browse(caller)
	if err != nil {
		return nil, 0, err
	}
	view, err := front.FindView(b.provider(), "", name)
	if err != nil {
		return nil, 0, err
	}
	if total, err = b.count(ctx, view); err != nil {
		return nil, 0, err
	}
	if start >= total {
		start, count = 0, 0
	}
	answer, err = b.ask(ctx, "SELECT * FROM "+nameOf(view)+" LIMIT $1 OFFSET $2", expr.NewInt(int64(count)), expr.NewInt(int64(start)))
	return answer, total, err
}
