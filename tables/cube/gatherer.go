package cube

import (
	"sync/atomic"

	"straum/tables/cube/cells"
	"straum/tables/cube/measure"
)

// usage is the memory that the cells of a view or a dim hold. Any goroutine
// may read it.
type usage struct{ applied, pending atomic.Int64 }

func (u *usage) bytes() int { return int(u.applied.Load() + u.pending.Load()) }

// gatherer packs the changed cells of one view or dim as they come.
type gatherer struct {
	batch cells.Batch
	pile  cells.Pile
	// gathered counts the rows in the batch.
	gathered int

	usage *usage
	// charged is how many of usage's pending bytes are this pile's.
	charged int

	truncated bool
	deletes   int
}

// change is what one or more gatherers hold.
type change struct {
	// truncated says that the runs replace all cells, rather than add to them.
	truncated bool
	runs      []cells.Run
	deletes   int
}

func (g *gatherer) init(keyWidth int, u *usage) {
	g.batch.Reset(keyWidth)
	g.usage = u
}

// count adds one row, times sign, to each of some cells of the batch.
func (g *gatherer) count(cells []int32, sign int64) {
	rows := g.batch.Amounts(measure.Rows)
	for _, cell := range cells {
		rows[cell] += sign
	}
	if g.gathered += len(cells); sign < 0 {
		g.deletes += len(cells)
	}
}

// rowsPerBatchCell bounds the entries in a batch's lists, where few cells take many rows.
const rowsPerBatchCell = 2

// full reports whether the batch has so many cells, or their worth in rows.
func (g *gatherer) full(cells int) bool {
	return g.batch.Len() >= cells || g.gathered >= rowsPerBatchCell*cells
}

// flush packs the batch onto the pile.
func (g *gatherer) flush(r *cells.Reducer) {
	g.pile.Add(r.Reduce(&g.batch), r)
	g.gathered = 0
	g.charge()
}

func (g *gatherer) charge() {
	bytes := g.pile.Bytes()
	g.usage.pending.Add(int64(bytes - g.charged))
	g.charged = bytes
}

func (g *gatherer) truncate() {
	g.batch.Reset(len(g.batch.Keys))
	g.pile.Take()
	g.charge()
	g.truncated = true
}

// moveTo empties g into c, as happening after what c holds.
func (g *gatherer) moveTo(c *change, r *cells.Reducer) {
	if g.truncated {
		*c = change{truncated: true}
	}
	c.runs = append(c.runs, g.pile.Take()...)
	if g.batch.Len() > 0 {
		c.runs = append(c.runs, r.Reduce(&g.batch))
	}
	c.deletes += g.deletes
	g.truncated, g.deletes, g.gathered = false, 0, 0
	g.charge()
}

func (c *change) empty() bool { return !c.truncated && len(c.runs) == 0 }
