package physical

import (
	"maps"
	"slices"

	"straum/ingest/physical/xlog"
)

// newFiles holds the records of the files that are made while a followed table is
// locked. TRUNCATE gives a table a new file and may be followed by inserts, but only
// the catalog tells whose file it is, and only after the commit.
type newFiles struct {
	// lockers are the open transactions that have locked a followed table.
	lockers map[uint32]bool
	files   map[xlog.File]*newFile
	bytes   int64
}

type newFile struct {
	maker   uint32
	records []*xlog.Record
	bytes   int64
	// opaque is set if the records do not tell its rows: it was filled with whole
	// pages, as by VACUUM FULL, or with more than can be held.
	opaque bool
}

func newNewFiles() newFiles {
	return newFiles{lockers: map[uint32]bool{}, files: map[xlog.File]*newFile{}}
}

func (n *newFiles) find(name xlog.File) *newFile {
	if len(n.files) == 0 { // As it nearly always is; this spares the call into the map.
		return nil
	}
	return n.files[name]
}

// notice takes a record of xlog.Standby or xlog.Storage.
func (n *newFiles) notice(r *xlog.Record, rs *relations) {
	if r.Locks(rs.database, rs.watched) {
		n.lockers[r.XID] = true
	} else if name, ok := r.Created(); ok && len(n.lockers) > 0 && r.XID != 0 && name.Database == rs.database && rs.find(name) == nil {
		n.files[name] = &newFile{maker: r.XID}
	} else if name, ok := r.Emptied(); ok && n.files[name] != nil {
		n.empty(n.files[name], false)
	}
}

// add keeps a record if all that is kept then fits in a number of bytes.
func (n *newFiles) add(f *newFile, r *xlog.Record, room int64) {
	size := int64(r.Size())
	if f.opaque || r.IsPlainImage() || n.bytes+size > room {
		n.empty(f, true)
		return
	}
	f.records, f.bytes, n.bytes = append(f.records, r.Clone()), f.bytes+size, n.bytes+size
}

func (n *newFiles) empty(f *newFile, opaque bool) {
	n.bytes -= f.bytes
	f.records, f.bytes, f.opaque = nil, 0, opaque
}

// end hands over the files that a transaction made.
func (n *newFiles) end(o *xlog.Outcome) (made map[xlog.File]*newFile) {
	if len(n.lockers) == 0 && len(n.files) == 0 {
		return nil
	}
	family := slices.AppendSeq([]uint32{o.XID}, o.Children())
	maps.DeleteFunc(n.lockers, func(xid uint32, _ bool) bool { return slices.Contains(family, xid) })
	made = map[xlog.File]*newFile{}
	for name, f := range n.files {
		if slices.Contains(family, f.maker) {
			made[name], n.bytes = f, n.bytes-f.bytes
			delete(n.files, name)
		}
	}
	return made
}
