// Package cells owns sorted, packed, immutable tables of cells. It knows
// nothing of SQL: a cell is a key of integers, with amounts that add up.
//
// A cell's amounts are lanes (integers) and lists (tallies), each named by an
// ID. Cells with one key are the same as one cell with the sum of their
// amounts, and a cell whose amounts are all zero is no cell. So a change to a
// table is itself a table, with negative amounts for what it takes away.
//
// Rows go into a Batch, which a Reducer sorts and packs into a Run of Segments.
// A Stack of a few Runs is a table that takes small changes cheaply.
package cells

import (
	"unsafe"

	"straum/tables/cube/packed"
	"straum/tables/cube/tally"
)

// ID names a lane or a list.
type ID uint32

const (
	// SegmentCells is the most cells that a Segment holds.
	SegmentCells = 8192
	// segmentListBytes ends a Segment early, so that a merge rewrites few long lists.
	segmentListBytes = 512 << 10
)

// Segment is some cells in key order, by column, in one block with no pointers.
// Lanes and lists that are zero throughout are left out.
type Segment struct {
	Len   int
	Keys  []packed.Column
	Lanes []Lane
	Lists []Lists

	// last is the greatest key.
	last  []int64
	bytes int
}

// Lane is one amount of each cell.
type Lane struct {
	ID ID
	packed.Column
}

// Lists is one list of each cell.
type Lists struct {
	ID ID
	// starts has one more value than there are cells.
	starts packed.Column
	data   []byte
}

// At returns a cell's list.
func (l *Lists) At(cell int) tally.Encoded {
	return l.data[l.starts.At(cell):l.starts.At(cell+1)]
}

// Lane returns each cell's amount in a lane.
func (s *Segment) Lane(id ID) packed.Column {
	for i := range s.Lanes {
		if s.Lanes[i].ID == id {
			return s.Lanes[i].Column
		}
	}
	return packed.Zeros()
}

// Amount returns a cell's amount in a lane.
func (s *Segment) Amount(id ID, cell int) int64 {
	amounts := s.Lane(id)
	return amounts.At(cell)
}

// search returns the places of the cells whose keys start with prefix. If there
// are none, both are where they would stand.
func (s *Segment) search(prefix []int64) (from, to int) {
	to = s.Len
	for i, v := range prefix {
		from = s.Keys[i].Search(from, to, v-1)
		to = s.Keys[i].Search(from, to, v)
	}
	return from, to
}

// full reports whether a merge gains nothing by joining s to its neighbours.
func (s *Segment) full() bool { return s.Len >= SegmentCells/2 || s.bytes >= segmentListBytes/2 }

// overhead returns the bytes that s takes beside its block.
func (s *Segment) overhead() int {
	columns := len(s.Keys) + len(s.Lanes) + 2*len(s.Lists)
	return int(unsafe.Sizeof(*s)) + columns*int(unsafe.Sizeof(Lane{}))
}

// Places appends from, from+1 ... to-1 to dst: a selection of cells.
func Places(dst []int32, from, to int) []int32 { return append(dst, everyPlace[from:to]...) }

var everyPlace = func() (places [SegmentCells]int32) {
	for i := range places {
		places[i] = int32(i)
	}
	return places
}()
