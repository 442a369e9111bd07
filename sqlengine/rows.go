package sqlengine

import (
	"context"
	"strings"
	"time"

	"straum/sqlengine/front"
	"straum/tables/expr"
)

// Rows returns count of a view's own rows from the start'th on, in the order of
// their time and keys, and how many there are in all.
func (e *Engine) Rows(ctx context.Context, view string, start, count int) (answer *Answer, total int, err error) {
	defer contain(&err)
	began := time.Now()
	state, err := e.feed.Current()
	if err != nil {
		return nil, 0, err
	}
	c := e.catalogOf(state, true)
	table, err := front.FindView(c.provider, "", view)
	if err != nil {
		return nil, 0, err
	}
	ask := func(text string, params ...expr.Value) (*Answer, error) {
		s, err := c.bind(text)
		if err != nil {
			return nil, err
		}
		return e.run(s, state, expr.Env{Params: params}, e.gate.Meter(ctx, began, e.options.Timeout))
	}
	name := `"` + strings.ReplaceAll(view, `"`, `""`) + `"`
	total, known := table.Rows(state.Snapshot)
	if !known {
		// As a side of a join, the view gives its own rows without computing their measures.
		all, err := ask("SELECT count(*) FROM (SELECT FROM " + name + " AS own, (SELECT) AS one) AS counted")
		if err != nil {
			return nil, 0, err
		}
		total = int(all.Rows[0][0].Int())
	}
	if start >= total {
		start, count = 0, 0
	}
	answer, err = ask("SELECT * FROM "+name+" LIMIT $1 OFFSET $2", expr.NewInt(int64(count)), expr.NewInt(int64(start)))
	return answer, total, err
}
