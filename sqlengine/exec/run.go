// Package exec owns running a bound tree as a go-mysql-server plan. The plan is
// made anew for each ask, since the engine's nodes keep state between runs.
//
// Table scans, projections, filters, DISTINCT, UNION ALL, LIMIT and OFFSET
// are the engine's operators. Grouping, joins, INTERSECT, EXCEPT, windows and
// sorts are written here: the engine's own compare hashes in place of values, give
// wrong RANGE frames, ignore cancellation, or cost more than a microsecond a row.
package exec

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/rowexec"

	"straum/limits"
	"straum/sqlengine/bound"
	"straum/tables"
	"straum/tables/cube"
	"straum/tables/expr"
	"straum/tables/problem"
	"straum/tables/source"
)

// builder turns plan nodes into iterators. It has no state.
var builder = rowexec.NewBuilder(nil, sql.EngineOverrides{})

// mostNotices bounds the notices of an ask, whose subqueries may scan many times.
const mostNotices = 10

// Run is one execution of a statement. Set its exported fields and call Rows, once.
type Run struct {
	Statement *bound.Statement
	Snapshot  *cube.Snapshot
	// Env has no Row, and as many Params as the statement has Slots.
	Env     expr.Env
	Meter   limits.Meter
	MaxRows int
	// Outside is what the statement was bound to. Caller and Fresh are those of a source.Reader.
	Outside *source.Catalog
	Caller  string
	Fresh   bool

	// Notices are what the scans have to say about the ranges that they read.
	Notices []string
	// CachedAt is when the oldest rows that came from the cache were read, if any did.
	CachedAt time.Time

	ctx  sql.Context
	root planner
	// reading is nil unless the statement names an outside table.
	reading *source.Reading
	// passing has the sizes of the last large values that such a statement computed.
	passing []int
	// shared holds the relations that are computed once for the ask, and kept the
	// bytes that they were charged.
	shared map[*bound.Shared]*sharedRows
	kept   int
	// steppers holds one stepper for each scan that reads the time.
	steppers map[*bound.Scan]*stepper
}

// Rows returns the answer's rows, or for EXPLAIN the lines of the plan.
func (r *Run) Rows() ([][]expr.Value, error) {
	// sql.NewContext would take a lock that all asks share, and build a session.
	// The Meter, not the engine, watches for cancellation.
	r.ctx.Context = context.Background()
	r.root.Run = r
	if len(r.Statement.Outside) > 0 {
		if err := r.startReading(); err != nil {
			return nil, err
		}
		defer r.endReading()
	}
	node, err := r.root.plan(r.Statement.Root)
	if err != nil {
		return nil, err
	}
	if r.Statement.Explain {
		return r.explain(node)
	}
	rows, err := r.collect(node)
	if err != nil {
		return nil, err
	}
	return rows, r.checkIdleSteppers()
}

func (r *Run) collect(node sql.Node) ([][]expr.Value, error) {
	columns := r.Statement.Columns
	var answer rowStore
	answer.slab.Expect(2 * len(columns))
	lent := r.borrowRows(node)
	err := r.each(node, func(row sql.Row) error {
		if len(answer.rows) == r.MaxRows {
			return problem.New(problem.LimitExceeded, "the answer has more than %d rows", r.MaxRows).
				WithHint("add a LIMIT, narrow the range, or raise --max-rows")
		}
		if lent != nil {
			return answer.keep(r, lent.Values)
		}
		values := answer.slab.Take(len(columns))
		for i := range columns {
			values[i] = tables.Cell(row[columns[i].Index])
		}
		return answer.keep(r, values)
	})
	return answer.rows, err
}

// borrowRows returns nil unless a node is a view whose rows are the answer's, as they are.
func (r *Run) borrowRows(node sql.Node) *tables.Lent {
	scan, isScan := r.Statement.Root.(*bound.Scan)
	table, isTable := node.(*plan.ResolvedTable)
	if !isScan || !isTable || len(r.Statement.Columns) != len(scan.Query.Keys)+len(scan.Query.Measures) {
		return nil
	}
	for i, column := range r.Statement.Columns {
		if column.Index != i {
			return nil
		}
	}
	return table.Table.(*tables.Narrowed).Lend()
}

func (r *Run) open(node sql.Node) (sql.RowIter, error) { return builder.Build(&r.ctx, node, nil) }

// each calls visit on every row of a node, until it returns an error or io.EOF.
func (r *Run) each(node sql.Node, visit func(sql.Row) error) error {
	rows, err := r.open(node)
	if err != nil {
		return err
	}
	for err == nil {
		var row sql.Row
		if row, err = rows.Next(&r.ctx); err == nil {
			err = visit(row)
		}
		if err == nil {
			err = r.Meter.Step()
		}
	}
	if closeErr := rows.Close(&r.ctx); isEnd(err) {
		return closeErr
	}
	return err
}

func isEnd(err error) bool { return err == io.EOF } //nolint:errorlint // iterators never wrap it

func (r *Run) notice(text string) {
	if len(r.Notices) < mostNotices && !slices.Contains(r.Notices, text) {
		r.Notices = append(r.Notices, text)
	}
}

// transient returns the bytes held that may be given back before the ask ends.
func (r *Run) transient() int { return r.Meter.Held() - r.kept }
