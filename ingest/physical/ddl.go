package physical

import (
	"fmt"

	"straum/ingest/physical/xlog"
)

// followDDL takes a commit that may have given the tables other files: new partitions,
// or empty files in place of the old ones. It replays what the transaction wrote to
// those, and returns the tables that it emptied first.
//
// The catalog can only be read as it is now. If a table's file has been replaced again
// since, the table is adrift until the commit that made that file, and the states in
// between are not shown.
func (p *replay) followDDL(o *xlog.Outcome, made map[xlog.File]*newFile) (emptied []int, err error) {
	rs := &p.relations
	if !o.Alters(rs.database, rs.watched) && !rs.losesFile(o) {
		return nil, nil
	}
	if err := rs.drop(o); err != nil {
		return nil, err
	}
	p.transactions.of(o.XID) // It is given in its turn, even if it changes no row.
	p.sink.Begin(o.XID)
	c, err := p.sink.Refresh(p.ctx)
	if err != nil {
		return nil, err
	}
	if emptied, err = rs.bind(c, made); err != nil {
		return nil, err
	}
	for name, contents := range made {
		f := rs.find(name)
		if f == nil {
			continue
		}
		if contents.opaque {
			return nil, fmt.Errorf("table %s was rewritten", f.leaf.name)
		}
		for _, r := range contents.records {
			if err := p.Take(r); err != nil {
				return nil, err
			}
		}
	}
	return emptied, nil
}

// forgetUndone frees what followDDL replayed for subtransactions that were rolled back.
func (p *replay) forgetUndone(made map[xlog.File]*newFile) {
	for name, contents := range made {
		if p.relations.find(name) == nil {
			continue
		}
		for _, r := range contents.records {
			p.transactions.release(p.transactions.close(r.XID))
		}
	}
}
