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
	rows  *cells.BatchLane
	pile  cells.Pile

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
	g.rows, g.usage = g.batch.Lane(measure.Rows), u
}

// count makes the batch's newest cell one row, times sign.
func (g *gatherer) count(cell int, sign int64) {
	g.rows.Set(cell, sign)
	if sign < 0 {
		g.deletes++
	}
}

// flush packs the batch onto the pile.
func (g *gatherer) flush(r *cells.Reducer) {
	g.pile.Add(r.Reduce(&g.batch), r)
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
	g.truncated, g.deletes = false, 0
	g.charge()
}

func (c *change) empty() bool { return !c.truncated && len(c.runs) == 0 }
