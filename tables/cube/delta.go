package cube

import "straum/tables/expr"

const (
	// deltaCells bounds the unpacked cells of a Delta over all its views, so that
	// many views do not take many times the memory.
	deltaCells = 8 * batchCells
	// leastBatchCells is the smallest batch that packs well.
	leastBatchCells = 4 << 10
	// largeDelta is the number of rows past which a Delta is applied on every core.
	largeDelta = 16 << 10
	// fewRows are cheaper to copy into a block than to fold by themselves.
	fewRows = 8
	// waitingText is how much text a table's rows may have while they wait to be folded.
	waitingText = 16 << 10
)

// Delta gathers row changes until Store.Apply. Its memory follows the cells
// touched, not the rows, and it keeps its buffers. It belongs to one goroutine.
type Delta struct {
	store  *Store
	views  []*viewDelta
	dims   []*dimDelta
	tables []tableDelta
	// changes counts the rows and truncations since the last Apply.
	changes    int
	batchCells int

	folding folding
	// A large Delta is applied in workshops of its own, so that their buffers go with it.
	shop       workshop
	otherShops []*workshop
}

// tableDelta is where one table's rows go.
type tableDelta struct {
	views []*viewDelta
	dims  []*dimDelta
	// rows is the change in the table's row count, since it was truncated if it was.
	rows      int
	truncated bool

	// Few rows wait here until they make a block. Their text lies in text.
	inserted, deleted expr.Block
	text              []byte
}

// NewDelta returns an empty Delta.
func (s *Store) NewDelta() *Delta {
	d := &Delta{
		store:      s,
		tables:     make([]tableDelta, len(s.model.Tables)),
		batchCells: max(leastBatchCells, min(batchCells, deltaCells/max(1, len(s.views)))),
	}
	for i, table := range s.model.Tables {
		t := &d.tables[i]
		t.inserted.Width, t.deleted.Width, t.text = len(table.Columns), len(table.Columns), make([]byte, 0, waitingText)
	}
	for _, w := range s.views {
		view, fact := newViewDelta(w), &d.tables[w.def.Fact]
		d.views, fact.views = append(d.views, view), append(fact.views, view)
	}
	for _, w := range s.dims {
		dim, source := newDimDelta(w), &d.tables[w.def.Table]
		d.dims, source.dims = append(d.dims, dim), append(source.dims, dim)
	}
	return d
}

// Insert adds some rows of a table, at most expr.BlockRows. They and their text may be
// reused afterwards.
func (d *Delta) Insert(table int, rows *expr.Block) {
	d.take(&d.tables[table], &d.tables[table].inserted, rows, +1)
}

// Delete is Insert for rows that are removed, given as they were inserted.
func (d *Delta) Delete(table int, rows *expr.Block) {
	d.take(&d.tables[table], &d.tables[table].deleted, rows, -1)
}

func (d *Delta) take(t *tableDelta, waiting, rows *expr.Block, sign int64) {
	d.changes += rows.Len
	if rows.Len > fewRows {
		d.fold(t, rows, sign)
		return
	}
	for i := range rows.Len {
		if held := waiting.Append(rows.Row(i)); waiting.Len == expr.BlockRows || !expr.MoveText(held, &t.text) {
			d.foldWaiting(t)
		}
	}
}

// foldWaiting may take the rows in any order, since cells add up.
func (d *Delta) foldWaiting(t *tableDelta) {
	if t.deleted.Len > 0 {
		d.fold(t, &t.deleted, -1)
	}
	if t.inserted.Len > 0 {
		d.fold(t, &t.inserted, +1)
	}
	t.dropWaiting()
}

func (t *tableDelta) dropWaiting() {
	t.inserted.Reset()
	t.deleted.Reset()
	t.text = t.text[:0]
}

func (d *Delta) fold(t *tableDelta, rows *expr.Block, sign int64) {
	t.rows += int(sign) * rows.Len
	for _, view := range t.views {
		if !view.full(d.batchCells) {
			view.fold(&d.folding, *rows, sign)
			continue
		}
		// Runs that share no bucket are merged without being unpacked, so a full batch waits
		// a little for its last bucket to end.
		before, after := rows.Split(view.rowsBeforeNextBucket(rows))
		if view.fold(&d.folding, before, sign); after.Len > 0 || view.full(d.batchCells*5/4) {
			view.flush(&d.shop.reducer)
			view.fold(&d.folding, after, sign)
		}
	}
	env := &d.folding.env
	for _, dim := range t.dims {
		for i := range rows.Len {
			env.Row = rows.Row(i)
			dim.fold(env, sign)
		}
		if dim.full(d.batchCells) {
			dim.flush(&d.shop.reducer)
		}
	}
}

// Truncate removes every row of a table.
func (d *Delta) Truncate(table int) {
	t := &d.tables[table]
	t.rows, t.truncated = 0, true
	t.dropWaiting()
	d.changes++
	for _, view := range t.views {
		view.truncate()
	}
	for _, dim := range t.dims {
		dim.truncate()
	}
}

// Empty reports whether d has changed nothing since it was last applied.
func (d *Delta) Empty() bool { return d.changes == 0 }

// workshops returns n of its own, or one if n is 0.
func (d *Delta) workshops(n int) []*workshop {
	for len(d.otherShops) < n-1 {
		d.otherShops = append(d.otherShops, new(workshop))
	}
	return append([]*workshop{&d.shop}, d.otherShops[:max(n-1, 0)]...)
}

// reset readies d for more changes, once its views and dims have been taken.
func (d *Delta) reset() {
	clear(d.folding.computed[:min(d.changes, expr.BlockRows)])
	for i := range d.tables {
		d.tables[i].rows, d.tables[i].truncated = 0, false
	}
	d.changes = 0
}
