package physical

import (
	"context"
	"encoding/binary"
	"fmt"

	"straum/ingest/change"
	"straum/ingest/physical/datum"
	"straum/ingest/physical/heap"
	"straum/tables"
	"straum/tables/expr"
)

const (
	// largeTransaction is a number of changes that takes a while to give.
	largeTransaction = 10_000
	// keptSpare is the most that stays allocated after a large row.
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

	row           change.Row
	before, after []expr.Value
	// spare holds the text of one change.
	spare []byte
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
	for i := range t.changes {
		if err := g.giveChange(t, &t.changes[i]); err != nil {
			return err
		}
	}
	if cap(g.spare) > keptSpare {
		g.spare = nil
	}
	g.sink.Commit(expr.NewInt(t.time).Time())
	return g.reach(t.end, true)
}

func (g *giver) giveChange(from *transaction, c *rowChange) (err error) {
	t, before, after := from.rows(c)
	g.row, g.spare = change.Row{Table: t.table, Leaf: t.leaf.oid}, g.spare[:0]
	switch {
	case t.leaf.dropped:
		return nil
	case c.kind == lost:
		return lostRow{t.leaf, c.at}
	case c.kind == unreadable:
		return fmt.Errorf("the row that changed at %s does not fit the columns of %s", c.at, t.leaf.name)
	}
	width := len(t.columns)
	if g.before == nil || len(g.before) < width { // A row of no columns is not nil either.
		g.before, g.after = make([]expr.Value, width), make([]expr.Value, width)
	}
	if c.kind == deleted || c.kind == updated {
		g.row.Old, err = g.before[:width], g.decode(t, g.before, before)
	}
	if (c.kind == inserted || c.kind == updated) && err == nil {
		g.row.New, err = g.after[:width], g.decode(t, g.after, after)
	}
	if err != nil {
		return err
	}
	return g.sink.Change(&g.row)
}

func (g *giver) decode(t *target, dst []expr.Value, row storedRow) (err error) {
	dst = dst[:len(t.columns)]
	for i := range dst {
		switch mark, word := row.slot(i); mark {
		case integerMark:
			dst[i] = expr.NewInt(word)
		case nullMark:
			dst[i] = expr.Value{}
		case missingMark:
			dst[i] = t.columns[i].missing
		default:
			stored := row.stored(i)
			if t.columns[i].kind == expr.Numeric && len(stored) > 0 && stored.IsShort() {
				if coefficient, scale, fits := datum.Scaled(stored[1:]); fits {
					dst[i] = expr.NewScaled(coefficient, int32(scale))
					continue
				}
			}
			if dst[i], err = g.decodeStored(t, i, stored); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *giver) decodeStored(t *target, index int, stored heap.Varlena) (v expr.Value, err error) {
	var ok bool
	c := &t.columns[index]
	switch {
	case c.labels != nil:
		return g.label(t, index, stored)
	case !c.variable:
		v, ok = c.decoder.Decode(stored, &g.spare)
	case stored.IsPointer():
		v, ok = g.large.values[valueKey{t.leaf, stored.Pointer().ID}]
	default:
		if stored, ok = stored.Contents(&g.spare); ok {
			v, ok = c.decoder.Decode(stored, &g.spare)
		}
	}
	if !ok {
		return v, t.unreadable(c)
	}
	return v, nil
}

// label decodes an enum. The sink learns a new label before any row holds it.
func (g *giver) label(t *target, index int, stored []byte) (expr.Value, error) {
	c, oid := &t.columns[index], binary.LittleEndian.Uint32(stored)
	label, known := c.labels[oid]
	if !known {
		current, err := g.sink.Refresh(g.ctx)
		if err != nil {
			return expr.Value{}, err
		}
		c.labels = current.Tables[t.table].Read[index].Labels()
		if label, known = c.labels[oid]; !known {
			return expr.Value{}, t.unreadable(c)
		}
	}
	return expr.NewString(label), nil
}
