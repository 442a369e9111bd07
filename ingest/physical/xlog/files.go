package xlog

// Locks reports whether a transaction takes the exclusive lock of any of the relations
// of a database. A list of the locks held, which has no transaction, does not count.
func (r *Record) Locks(database uint32, relations map[uint32]bool) bool {
	const lock, lockSize = 0x00, 12
	if r.Manager != Standby || r.Operation != lock || r.XID == 0 {
		return false
	}
	main := Cursor{Rest: r.Main}
	for c := (Cursor{Rest: main.list(lockSize)}); len(c.Rest) > 0; {
		if _, in, relation := c.Uint32(), c.Uint32(), c.Uint32(); in == database && relations[relation] {
			return true
		}
	}
	return false
}

// Created returns the file that a record makes, if it makes one.
func (r *Record) Created() (File, bool) {
	const create, mainFork = 0x10, 0
	c := Cursor{Rest: r.Main}
	file, fork := c.file(), c.Uint32()
	return file, r.Manager == Storage && r.Operation == create && fork == mainFork && !c.Short
}

// Emptied returns the file that a record cuts to no pages, if it cuts one.
func (r *Record) Emptied() (File, bool) {
	const truncate, ofMainFork = 0x20, 0x01
	c := Cursor{Rest: r.Main}
	pages, file, forks := c.Uint32(), c.file(), c.Uint32()
	return file, r.Manager == Storage && r.Operation == truncate && pages == 0 && forks&ofMainFork != 0
}

// IsPlainImage reports whether a record replaces pages, and says nothing of why.
func (r *Record) IsPlainImage() bool { return r.Manager == Control && r.Operation == PlainImage }
