package verify

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"straum/tables"
	"straum/tables/cube"
	"straum/tables/expr"
	"straum/tables/spec"
)

const (
	// shownCells is how many of a view's differences are described.
	shownCells = 20
	// floatTolerance is relative to the magnitude of an aggregate's input.
	floatTolerance = 1e-9
)

// comparer compares one view. A row of either side has the keys and then the
// aggregates, and one of PostgreSQL's then has the magnitudes.
type comparer struct {
	view   *spec.View
	cells  *cube.View
	own    cube.Query
	allow  func(held int) error
	result tables.Comparison

	// labels and types are those of a row's columns.
	labels []string
	types  []expr.Type
	// magnitudes gives the column of each column's magnitude, or 0.
	magnitudes []int
}

func newComparer(view *spec.View, cells *cube.View, query *spec.Recomputation, allow func(held int) error) *comparer {
	c := &comparer{view: view, cells: cells, allow: allow, result: tables.Comparison{View: view.Name}}
	for _, key := range query.Keys {
		c.own.Keys, c.labels, c.types = append(c.own.Keys, key.Expr), append(c.labels, key.Name), append(c.types, key.Expr.Type)
	}
	for i, a := range view.Aggregates {
		c.own.Measures, c.labels, c.types = append(c.own.Measures, cube.Measure{Aggregate: i}), append(c.labels, query.Labels[i]), append(c.types, a.Type)
	}
	c.magnitudes = make([]int, len(c.labels))
	for i, a := range view.Aggregates {
		if a.SumsFloats() {
			c.magnitudes[len(query.Keys)+i], c.types = len(c.types), append(c.types, expr.Type{Kind: expr.Float8})
		}
	}
	return c
}

// run merges PostgreSQL's rows, which come in the order of their time, with the slices.
func (c *comparer) run(ctx context.Context, tx pgx.Tx, sql string) error {
	all, err := c.cut()
	if err != nil {
		return err
	}
	rows, err := tx.Query(ctx, sql, pgx.QueryExecModeExec) // This mode gets each value as text.
	if err != nil {
		return err
	}
	defer rows.Close()
	theirs, err := c.next(rows)
	for _, s := range all {
		if err != nil {
			break
		}
		theirs, err = c.compareSlice(s, theirs, rows)
	}
	return err
}

// compareSlice is given PostgreSQL's first row that is not before the slice, and
// returns its first after it.
func (c *comparer) compareSlice(s slice, theirs []expr.Value, rows pgx.Rows) ([]expr.Value, error) {
	groups, err := c.scan(c.own, s)
	if err != nil {
		return nil, err
	}
	places, met := make(map[string]int, groups.Len), make([]bool, groups.Len)
	for i := range groups.Len {
		places[c.key(groups.Row(i))] = i
	}
	for theirs != nil && s.holds(theirs[0]) {
		var ours []expr.Value
		if i, ok := places[c.key(theirs)]; ok && !met[i] {
			ours, met[i] = groups.Row(i), true
		}
		c.compareCell(ours, theirs)
		if theirs, err = c.next(rows); err != nil {
			return nil, err
		}
	}
	for i := range groups.Len {
		if !met[i] {
			c.compareCell(groups.Row(i), nil)
		}
	}
	return theirs, nil
}

// next returns nil after the last row.
func (c *comparer) next(rows pgx.Rows) (row []expr.Value, err error) {
	if !rows.Next() {
		return nil, rows.Err()
	}
	row = make([]expr.Value, len(c.types))
	for i, text := range rows.RawValues() {
		if text == nil {
			continue
		}
		if row[i], err = c.types[i].Parse(string(text), time.UTC); err != nil {
			return nil, fmt.Errorf("reading PostgreSQL's rows: %w", err)
		}
	}
	return row, nil
}

func (c *comparer) key(row []expr.Value) string {
	var key []byte
	for i := range c.own.Keys {
		key = expr.AppendKey(key, c.types[i].Canonical(row[i]))
	}
	return string(key)
}

// compareCell is given nil for the side that has no such cell.
func (c *comparer) compareCell(ours, theirs []expr.Value) {
	c.result.Cells++
	oneSided, either := ours == nil || theirs == nil, ours
	if ours == nil {
		either = theirs
	}
	var keys, differing []int
	for i := len(c.own.Keys); i < len(c.labels); i++ {
		if c.labels[i] != "" && (oneSided || !c.alike(i, ours[i], theirs)) {
			differing = append(differing, i)
		}
	}
	if !oneSided && len(differing) == 0 {
		return
	}
	if c.result.Differing++; c.result.Differing > shownCells {
		return
	}
	for i := range c.own.Keys {
		keys = append(keys, i)
	}
	c.result.Differences = append(c.result.Differences, tables.Difference{
		Keys: c.describe(either, keys), Straum: c.describe(ours, differing), PostgreSQL: c.describe(theirs, differing),
	})
}

func (c *comparer) alike(column int, ours expr.Value, row []expr.Value) bool {
	t, theirs := c.types[column], row[column]
	switch {
	case ours.IsNull() || theirs.IsNull():
		return ours == theirs
	case t.Compare(ours, theirs) == 0:
		return true
	case c.magnitudes[column] == 0:
		return false
	}
	magnitude := row[c.magnitudes[column]].Float()
	if f := c.view.Aggregates[column-len(c.own.Keys)].Function; f == spec.VarPop || f == spec.VarSamp {
		magnitude *= magnitude
	}
	gap := math.Abs(ours.Float() - theirs.Float())
	return !math.IsInf(gap, 0) && gap <= floatTolerance*magnitude
}

func (c *comparer) describe(row []expr.Value, columns []int) string {
	if row == nil {
		return ""
	}
	parts := make([]string, len(columns))
	for i, column := range columns {
		text := "null"
		if !row[column].IsNull() {
			text = string(c.types[column].AppendText(nil, row[column], time.UTC))
		}
		parts[i] = fmt.Sprintf("%s = %.200s", c.labels[column], text)
	}
	if len(parts) == 0 {
		return "its row"
	}
	return strings.Join(parts, ", ")
}
