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

func (c *Cursor) Uint8() uint8 {
	if b := c.Take(1); b != nil {
		return b[0]
	}
	return 0
}

func (c *Cursor) Uint16() uint16 {
	if b := c.Take(2); b != nil {
		return binary.LittleEndian.Uint16(b)
	}
	return 0
}

func (c *Cursor) Uint32() uint32 {
	if b := c.Take(4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

func (c *Cursor) Uint64() uint64 {
	if b := c.Take(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// list returns the items that follow a 32-bit count.
func (c *Cursor) list(itemSize int) []byte { return c.Take(int(c.Uint32()) * itemSize) }

func (c *Cursor) file() File { return File{c.Uint32(), c.Uint32(), c.Uint32()} }
