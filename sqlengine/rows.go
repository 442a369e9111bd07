package sqlengine

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"straum/sqlengine/front"
	"straum/tables"
	"straum/tables/expr"
	"straum/tables/spec"
)

// sliceCells is about how many cells are read at a time for a page of a view's rows.
const sliceCells = 20_000

// Rows returns count of a view's own rows from the start'th on, in the order of
// their time and keys, and how many there are in all. It reads the view in slices
// of time, so that the size of the view does not count against an ask's memory.
func (e *Engine) Rows(ctx context.Context, view string, start, count int) (answer *Answer, total int, err error) {
	defer contain(&err)
	state, err := e.feed.Current()
	if err != nil {
		return nil, 0, err
	}
	p := &pager{engine: e, state: state, catalog: e.catalogOf(state), began: time.Now()}
	if p.view, err = front.FindView(p.catalog.provider, "", view); err != nil {
		return nil, 0, err
	}
	slices, err := p.slices(ctx)
	if err != nil {
		return nil, 0, err
	}
	if answer, err = p.page(ctx, slice{where: "false"}, 0, 0); err != nil {
		return nil, 0, err
	}
	for _, s := range slices {
		size, err := p.size(ctx, s)
		if err != nil {
			return nil, 0, err
		}
		if wanted := count - len(answer.Rows); wanted > 0 && total+size > start {
			page, err := p.page(ctx, s, max(0, start-total), wanted)
			if err != nil {
				return nil, 0, err
			}
			answer.Rows = append(answer.Rows, page.Rows...)
		}
		total += size
	}
	return answer, total, nil
}

// pager puts the asks of one page, all to one state.
type pager struct {
	engine  *Engine
	state   *tables.State
	catalog *catalog
	view    *tables.View
	began   time.Time
}

// slice is some buckets of a view: a condition, and the values of its parameters.
type slice struct {
	where  string
	params []expr.Value
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (p *pager) names(roles ...spec.Role) []string {
	var names []string
	for _, role := range roles {
		for _, c := range p.view.Definition.Columns {
			if c.Role == role {
				names = append(names, quote(c.Name))
			}
		}
	}
	return names
}

func (p *pager) slices(ctx context.Context) ([]slice, error) {
	times := p.names(spec.TimeRole)
	if len(times) == 0 {
		return []slice{{where: "true"}}, nil
	}
	buckets, err := p.ask(ctx, fmt.Sprintf("SELECT DISTINCT %s FROM %s", times[0], quote(p.view.Name())), nil, math.MaxInt)
	if err != nil {
		return nil, err
	}
	var all []slice
	rows := buckets.Rows
	if len(rows) > 0 && rows[0][0].IsNull() {
		all, rows = append(all, slice{where: times[0] + " IS NULL"}), rows[1:]
	}
	width := max(1, len(rows)*sliceCells/max(1, p.view.Cells(p.state.Snapshot)))
	for ; len(rows) > 0; rows = rows[min(width, len(rows)):] {
		all = append(all, slice{times[0] + " BETWEEN $1 AND $2", []expr.Value{rows[0][0], rows[min(width, len(rows))-1][0]}})
	}
	return all, nil
}

func (p *pager) size(ctx context.Context, s slice) (int, error) {
	keys := strings.Join(p.names(spec.TimeRole, spec.KeyRole), ", ")
	text := fmt.Sprintf("SELECT count(*) FROM (SELECT %s FROM %s WHERE %s) AS own", keys, quote(p.view.Name()), s.where)
	answer, err := p.ask(ctx, text, s.params, 1)
	if err != nil {
		return 0, err
	}
	return int(answer.Rows[0][0].Int()), nil
}

func (p *pager) page(ctx context.Context, s slice, start, count int) (*Answer, error) {
	n := len(s.params)
	text := fmt.Sprintf("SELECT * FROM %s WHERE %s LIMIT $%d OFFSET $%d", quote(p.view.Name()), s.where, n+1, n+2)
	return p.ask(ctx, text, append(s.params[:n:n], expr.NewInt(int64(count)), expr.NewInt(int64(start))), p.engine.options.MaxRows)
}

func (p *pager) ask(ctx context.Context, text string, params []expr.Value, maxRows int) (*Answer, error) {
	s, err := p.catalog.bind(text)
	if err != nil {
		return nil, err
	}
	slots := make([]expr.Value, s.Slots)
	copy(slots, params)
	return p.engine.run(ctx, s, p.state, expr.Env{Params: slots}, p.began, maxRows)
}
