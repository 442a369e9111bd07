// Package change is the seam between a reader of the WAL and what applies it.
package change

import (
	"context"
	"time"

	"straum/ingest/catalog"
	"straum/tables"
	"straum/tables/expr"
)

// Rows is changes of one kind to some rows, at least one and at most expr.BlockRows.
type Rows struct {
	// Table is an index into Model.Tables, and Leaf the relation that holds the rows.
	Table int
	Leaf  uint32
	Len   int
	// Old is nil for inserts, and New for deletes. Both may be nil for updates
	// that change no column read. They are lent until the Sink returns.
	Old, New *expr.Block
}

// Sink takes committed transactions, each whole and in the order of their commits. Calls
// may come from different goroutines, but never two at once.
type Sink interface {
	// Catalog returns the newest Catalog known.
	Catalog() *catalog.Catalog
	// Refresh returns a Catalog no older than the open transaction, for a Reader
	// that meets a relation, a column or a label that it does not know.
	Refresh(ctx context.Context) (*catalog.Catalog, error)

	// Begin opens a transaction. It may come early, for a Refresh alone, and then comes again.
	Begin(xid uint32)
	Change(rows *Rows) error
	Truncate(table int)
	Commit(at time.Time)
	// Reached says that every commit up to a position has been given. It follows
	// each Commit, and comes several times a second between transactions, except while
	// what has been given is not the tables as of any one commit. If more is set,
	// further messages are already waiting.
	Reached(position tables.LSN, more bool) error
}

// Start is where a Reader's changes begin.
type Start struct {
	// Snapshot names an exported snapshot that holds all commits up to Position. Follow
	// gives just those that it lacks. It can be imported until Follow is called.
	Snapshot string
	Position tables.LSN
}

// Reader reads the WAL through a temporary slot. Acknowledge, Hurry and Held may
// be called from any goroutine.
type Reader interface {
	// Slot returns the slot's name, and the server process that holds it.
	Slot() (name string, pid uint32)
	// Start makes the slot. It waits for the transactions that are writing.
	Start(ctx context.Context) (Start, error)
	// Follow gives sink the changes after the Start, whose snapshot showed loaded,
	// until it fails or ctx ends.
	Follow(ctx context.Context, sink Sink, loaded *catalog.Catalog) error
	// Acknowledge lets the server drop the WAL before a position.
	Acknowledge(position tables.LSN)
	// Hurry asks for the next Reached without delay.
	Hurry()
	// Held returns the pages that the Reader holds, or nil if it needs none.
	Held() *tables.Held
	// Close drops the slot.
	Close()
}
