package logical

import (
	"context"
	"errors"
	"fmt"

	"straum/ingest/catalog"
	"straum/ingest/change"
	"straum/tables"
	"straum/tables/expr"
)

// decoder turns pgoutput's messages into calls of a Sink.
type decoder struct {
	sink change.Sink
	// loaded is the catalog of the load.
	loaded    *catalog.Catalog
	relations map[uint32]*relation
	// messages counts those of the open transaction; it is 0 between two.
	messages int
}

func newDecoder(sink change.Sink, loaded *catalog.Catalog) *decoder {
	return &decoder{sink: sink, loaded: loaded, relations: map[uint32]*relation{}}
}

// decode takes one message; more says whether another is waiting.
func (d *decoder) decode(ctx context.Context, message []byte, more bool) error {
	c := cursor{rest: message}
	kind := c.byte()
	if (kind == beginMessage) != (d.messages == 0) {
		return errMalformed
	}
	d.messages++
	switch kind {
	case insertMessage, updateMessage, deleteMessage:
		return d.change(ctx, kind, &c)
	case beginMessage:
		c.take(16) // the position and time of its commit
		d.sink.Begin(c.uint32())
		return c.end()
	case commitMessage:
		return d.commit(&c, more)
	case relationMessage:
		l, err := c.layout()
		if err == nil {
			d.relations[l.oid], err = bindRelation(ctx, l, d.sink)
		}
		return err
	case truncateMessage:
		return d.truncate(&c)
	case originMessage, typeMessage:
		return nil
	}
	return errMalformed
}

func (d *decoder) commit(c *cursor, more bool) error {
	c.take(9) // flags, and where the commit's record starts
	end, at := tables.LSN(c.uint64()), expr.NewInt(int64(c.uint64()))
	if err := c.end(); err != nil {
		return err
	}
	d.messages = 0
	d.sink.Commit(at.Time())
	return d.sink.Reached(end, more)
}

func (d *decoder) change(ctx context.Context, kind byte, c *cursor) error {
	r := d.relations[c.uint32()]
	if r == nil {
		return errMalformed
	}
	if len(r.targets) == 0 {
		return nil
	}
	if err := c.tuples(kind, r.before, r.after); errors.Is(err, errNoOldRow) {
		return fmt.Errorf("%s: %w; run: ALTER TABLE %s REPLICA IDENTITY FULL;", r.name, err, r.name.Quoted())
	} else if err != nil {
		return err
	}
	for _, t := range r.targets {
		if err := t.give(ctx, kind, r, d.sink); err != nil {
			return err
		}
	}
	return nil
}

// truncate empties each table whose leaves were all truncated. Cells do not know
// which leaf their rows came from, so anything less needs a new load.
func (d *decoder) truncate(c *cursor) error {
	oids, err := c.truncated()
	if err != nil {
		return err
	}
	emptied := map[int]map[uint32]bool{}
	for _, oid := range oids {
		r := d.relations[oid]
		if r == nil {
			return errMalformed
		}
		for _, t := range r.targets {
			if emptied[t.rows.Table] == nil {
				emptied[t.rows.Table] = map[uint32]bool{}
			}
			emptied[t.rows.Table][oid] = true
		}
	}
	for table, leaves := range emptied {
		for _, leaf := range d.sink.Catalog().Tables[table].Leaves {
			if !leaves[leaf.OID] && d.mayHoldRows(table, leaf.OID) {
				return fmt.Errorf("some of the partitions of %s were truncated", d.loaded.Tables[table].Name)
			}
		}
		d.sink.Truncate(table)
	}
	return nil
}

func (d *decoder) mayHoldRows(table int, oid uint32) bool {
	leaf := d.loaded.Tables[table].Leaf(oid)
	return leaf != nil && leaf.Published() || d.relations[oid] != nil
}
