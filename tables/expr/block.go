package expr

import (
	"slices"
	"unsafe"
)

// BlockRows is how many rows are worth handling at once: enough to spread the cost of
// starting a loop over a column, and few enough to stay in the nearest cache.
const BlockRows = 128

// Block is rows of one width, end to end.
type Block struct {
	Width, Len int
	values     []Value
}

// BlockOf returns a Block of one row, whose memory it shares.
func BlockOf(row []Value) *Block { return &Block{len(row), 1, row} }

// Resize gives b so many rows of a width, for the caller to set each of their values.
func (b *Block) Resize(width, rows int) {
	if missing := width*rows - len(b.values); missing > 0 {
		b.values = slices.Grow(b.values, missing)
		b.values = b.values[:cap(b.values)]
	}
	b.Width, b.Len = width, rows
}

// Append adds a copy of a row of b's width, and returns it.
func (b *Block) Append(row []Value) []Value {
	b.Resize(b.Width, b.Len+1)
	added := b.Row(b.Len - 1)
	copy(added, row)
	return added
}

// Row returns the i'th row.
func (b *Block) Row(i int) []Value { return b.values[i*b.Width : (i+1)*b.Width] }

// Column returns the values in one place of each row, of which there must be at least one.
func (b *Block) Column(place int) Column { return Column{b.values[place:], b.Width} }

// Equal reports whether two blocks of one shape have the same values.
func (b *Block) Equal(other *Block) bool {
	return slices.EqualFunc(b.values[:b.Len*b.Width], other.values[:b.Len*b.Width], Value.Is)
}

// Split returns the first n rows and the others, which share b's memory.
func (b *Block) Split(n int) (first, rest Block) {
	return Block{b.Width, n, b.values[:n*b.Width]}, Block{b.Width, b.Len - n, b.values[n*b.Width:]}
}

// Reset empties b, and lets go of the text that its rows pointed to.
func (b *Block) Reset() {
	clear(b.values[:b.Len*b.Width])
	b.Len = 0
}

// Column is one place of each row of a Block.
type Column struct {
	values []Value
	stride int
}

// ColumnOf returns values as a Column.
func ColumnOf(values []Value) Column { return Column{values, 1} }

// At returns the value of the i'th row.
func (c Column) At(i int) *Value { return &c.values[i*c.stride] }

// MoveText copies the text of a row to the end of arena, and points its values there. It
// reports whether all of it fitted within the arena's capacity.
func MoveText(row []Value, arena *[]byte) bool {
	for i := range row {
		text, used := row[i].s, len(*arena)
		if text == "" {
			continue
		}
		if len(text) > cap(*arena)-used {
			return false
		}
		*arena = append(*arena, text...)
		row[i].s = unsafe.String(&(*arena)[used], len(text))
	}
	return true
}
