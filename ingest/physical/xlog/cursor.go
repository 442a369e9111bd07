package xlog

import "encoding/binary"

// Cursor reads little-endian fields. Past the end it gives zeros and nil, and is
// Short from then on, so that a decoder checks once.
type Cursor struct {
	Rest  []byte
	Short bool
}

// Take returns the next n bytes, in place.
func (c *Cursor) Take(n int) []byte {
	if n < 0 || n > len(c.Rest) {
		c.Rest, c.Short = nil, true
		return nil
	}
	taken := c.Rest[:n:n]
	c.Rest = c.Rest[n:]
	return taken
}

func (c *Cursor) Uint8() (n uint8) {
	if len(c.Rest) < 1 {
		c.Rest, c.Short = nil, true
		return 0
	}
	n, c.Rest = c.Rest[0], c.Rest[1:]
	return n
}

func (c *Cursor) Uint16() (n uint16) {
	if len(c.Rest) < 2 {
		c.Rest, c.Short = nil, true
		return 0
	}
	n, c.Rest = binary.LittleEndian.Uint16(c.Rest), c.Rest[2:]
	return n
}

func (c *Cursor) Uint32() (n uint32) {
	if len(c.Rest) < 4 {
		c.Rest, c.Short = nil, true
		return 0
	}
	n, c.Rest = binary.LittleEndian.Uint32(c.Rest), c.Rest[4:]
	return n
}

func (c *Cursor) Uint64() (n uint64) {
	if len(c.Rest) < 8 {
		c.Rest, c.Short = nil, true
		return 0
	}
	n, c.Rest = binary.LittleEndian.Uint64(c.Rest), c.Rest[8:]
	return n
}

// list returns the items that follow a 32-bit count.
func (c *Cursor) list(itemSize int) []byte { return c.Take(int(c.Uint32()) * itemSize) }

func (c *Cursor) file() File {
	if b := c.Take(fileSize); b != nil {
		return fileAt(b)
	}
	return File{}
}
