package heap

import (
	"encoding/binary"
	"slices"

	"straum/ingest/physical/unpack"
)

// Varlena is a stored value of variable length, with its header. The low bits of the
// first byte tell its form:
//
//	00000001  a pointer to the table's TOAST table
//	xxxxxxx1  the length in one byte, and the value
//	xxxxxx00  the length in four bytes, and the value
//	xxxxxx10  the length in four bytes, and the value compressed
type Varlena []byte

const (
	pointerMark   = 0x01
	pointerLength = 18 // also the tag of a pointer to disk
	longHeader    = 4

	// A word that holds a size has the method of compression above it.
	sizeBits = 30
	sizeMask = 1<<sizeBits - 1
	// mostGrowth is more than either method can shrink a value by.
	mostGrowth = 256
)

// size returns the length that the header gives, or 0 if it is malformed.
func (v Varlena) size() int {
	switch {
	case len(v) == 0:
	case v[0] == pointerMark && len(v) > 1 && v[1] == pointerLength:
		return pointerLength
	case v[0]&1 != 0:
		return int(v[0] >> 1)
	case len(v) >= longHeader && binary.LittleEndian.Uint32(v)>>2 >= longHeader:
		return int(binary.LittleEndian.Uint32(v) >> 2)
	}
	return 0
}

// Pointer stands for a value that is stored out of line, in chunks.
type Pointer struct {
	// ID names the value in its TOAST table.
	ID uint32
	// Stored is the size of the chunks together, and Size that of the value.
	Stored, Size int
}

// IsPointer reports whether the value is stored out of line.
func (v Varlena) IsPointer() bool { return len(v) == pointerLength && v[0] == pointerMark }

// isShort reports whether the first byte of a Varlena is all its header.
func isShort(first byte) bool { return first&1 != 0 && first != pointerMark }

// Pointer decodes a value for which IsPointer holds.
func (v Varlena) Pointer() Pointer {
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(v[2+4*i:]) }
	return Pointer{Size: int(word(0)) - longHeader, Stored: int(word(1) & sizeMask), ID: word(2)}
}

// Contents returns a value that is stored in line: in place, or decompressed onto the
// end of spare. Bytes may follow the value in v.
func (v Varlena) Contents(spare *[]byte) ([]byte, bool) {
	if len(v) == 0 || v[0] == pointerMark {
		return nil, false
	}
	switch size := v.size(); {
	case size == 0 || size > len(v):
		return nil, false
	case v[0]&1 != 0:
		return v[1:size], true
	case v[0]&2 == 0:
		return v[longHeader:size], true
	default:
		return decompress(v[longHeader:size], spare)
	}
}

// Contents returns the value, given its chunks joined.
func (p Pointer) Contents(joined []byte) ([]byte, bool) {
	if p.Stored >= p.Size {
		return joined, true
	}
	return decompress(joined, new([]byte))
}

func decompress(src []byte, spare *[]byte) ([]byte, bool) {
	if len(src) < 4 {
		return nil, false
	}
	word, methods := binary.LittleEndian.Uint32(src), [...]unpack.Method{unpack.PGLZ, unpack.LZ4}
	size, method, used := int(word&sizeMask), int(word>>sizeBits), len(*spare)
	if method >= len(methods) || size > mostGrowth*len(src) {
		return nil, false
	}
	*spare = slices.Grow(*spare, size)[:used+size]
	return (*spare)[used:], methods[method]((*spare)[used:], src[4:])
}

// Chunk is a row of a TOAST table.
type Chunk struct {
	// Value is a Pointer's ID, and Sequence counts its chunks from 0.
	Value, Sequence uint32
	Data            []byte
}

// Chunk reads a tuple of a TOAST table, in place.
func (t Tuple) Chunk() (Chunk, bool) {
	var fields [3]Field
	oid, bytes := Attribute{Length: 4, Alignment: 4}, Attribute{Length: -1, Alignment: 4}
	if !t.Split([]Attribute{oid, oid, bytes}, fields[:]) || slices.ContainsFunc(fields[:], Field.IsNull) {
		return Chunk{}, false
	}
	data, ok := Varlena(t.Value(fields[2])).Contents(new([]byte))
	return Chunk{binary.LittleEndian.Uint32(t.Value(fields[0])), binary.LittleEndian.Uint32(t.Value(fields[1])), data}, ok
}
