package physical

import (
	"context"
	"errors"
	"fmt"

	"straum/ingest/change"
	"straum/ingest/physical/heap"
	"straum/tables"
	"straum/tables/expr"
)

const (
	// largeTransaction is a number of changes that takes a while to give.
	largeTransaction = 10_000
	// keptSpare is the most that stays allocated after a large value.
	keptSpare = 1 << 20
)

// giver decodes committed transactions for the sink. It belongs to the courier while that
// is busy, and else to the replay.
type giver struct {
	ctx   context.Context
	sink  change.Sink
	large *largeValues
	// shownFrom is the first position that the sink may be told of. Before it, and while
	// hidden is set, what has been given is not the tables as they were at any one commit.
	shownFrom tables.LSN
	hidden    bool

	rows          change.Rows
	sheet         heap.Sheet
	before, after side
	walker        heap.Walker
	// spare holds the text of the rows that is not on the sheet.
	spare []byte
}

// side is the old or the new rows of some changes.
type side struct {
	tuples [expr.BlockRows]heap.Field
	values expr.Block
}

// lostRow is the failure for a change to a row that the pages held did not have.
type lostRow struct {
	leaf *leaf
	at   tables.LSN
}

func (l lostRow) Error() string {
	return fmt.Sprintf("the row of %s that changed at %s", l.leaf.name, l.at)
}

func (g *giver) reach(position tables.LSN, more bool) error {
	if position < g.shownFrom || g.hidden {
		return nil
	}
	return g.sink.Reached(position, more)
}

func (g *giver) give(t *transaction) error {
	// The sink may be gathering commits, and can post none while a transaction is open.
	if len(t.changes) > largeTransaction {
		if err := g.reach(t.start, false); err != nil {
			return err
		}
	}
	g.sink.Begin(t.xid)
	for _, table := range t.emptied {
		g.sink.Truncate(table)
	}
	for changes := t.changes; len(changes) > 0; changes = changes[g.rows.Len:] {
		if err := g.giveBlock(t, changes); err != nil {
			return err
		}
	}
	if cap(g.spare) > keptSpare || t.outOfLine {
		g.spare, g.before, g.after = nil, side{}, side{}
	}
	g.sink.Commit(expr.NewInt(t.time).Time())
	return g.reach(t.end, true)
}

// giveBlock gives the first of some changes, and those after it that are alike.
func (g *giver) giveBlock(from *transaction, changes []rowChange) (err error) {
	first := &changes[0]
	t, n := from.spans[first.span].target, g.gather(from, changes)
	g.rows, g.spare = change.Rows{Table: t.table, Leaf: t.leaf.oid, Len: n}, g.spare[:0]
	switch {
	case t.leaf.dropped:
		return nil
	case first.kind == lost:
		return lostRow{t.leaf, first.at}
	case first.kind == unreadable:
		err = errMisfit
	}
	if first.kind == deleted || first.kind == updated {
		g.rows.Old, err = &g.before.values, g.decode(t, &g.before, from.outOfLine)
	}
	if (first.kind == inserted || first.kind == updated) && err == nil {
		g.rows.New, err = &g.after.values, g.decode(t, &g.after, from.outOfLine)
	}
	if errors.Is(err, errMisfit) {
		return fmt.Errorf("a row that changed at or soon after %s does not fit the columns of %s", first.at, t.leaf.name)
	} else if err != nil {
		return err
	}
	if first.kind == updated && g.rows.Old.Equal(g.rows.New) {
		g.rows.Old, g.rows.New = nil, nil
	}
	return g.sink.Change(&g.rows)
}

// gather puts the tuples of a block of changes on the sheet, and returns how many changes that is.
func (g *giver) gather(from *transaction, changes []rowChange) (n int) {
	first, size := &changes[0], uint16(0)
	for ; n < min(len(changes), expr.BlockRows); n++ {
		c := &changes[n]
		at := int(c.offset - first.offset)
		if c.span != first.span || c.kind != first.kind || at+int(c.before)+int(c.after) > heap.SheetBytes {
			break
		}
		middle := uint16(at) + c.before
		size = middle + c.after
		g.before.tuples[n], g.after.tuples[n] = heap.Field{Start: uint16(at), End: middle}, heap.Field{Start: middle, End: size}
	}
	copy(g.sheet[:size], from.spans[first.span].block[first.offset:])
	return n
}
