package logical

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// The types of message in version 1 of pgoutput's protocol.
const (
	beginMessage    = 'B'
	commitMessage   = 'C'
	originMessage   = 'O'
	relationMessage = 'R'
	typeMessage     = 'Y'
	insertMessage   = 'I'
	updateMessage   = 'U'
	deleteMessage   = 'D'
	truncateMessage = 'T'
)

// What a tuple is.
const (
	keyTuple = 'K'
	oldTuple = 'O'
	newTuple = 'N'
)

// What a field of a tuple is.
const (
	nullField      = 'n'
	unchangedField = 'u'
	textField      = 't'
	binaryField    = 'b'
)

var (
	errMalformed = errors.New("PostgreSQL sent a malformed replication message")
	errNoOldRow  = errors.New("a row changed while its replica identity was not FULL")
)

// cursor reads a message in place. Past its end it gives zeros, and is spoiled.
type cursor struct {
	rest    []byte
	spoiled bool
}

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.rest) {
		c.rest, c.spoiled = nil, true
		return nil
	}
	taken := c.rest[:n:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) byte() byte {
	if b := c.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (c *cursor) uint16() uint16 {
	if b := c.take(2); b != nil {
		return binary.BigEndian.Uint16(b)
	}
	return 0
}

func (c *cursor) uint32() uint32 {
	if b := c.take(4); b != nil {
		return binary.BigEndian.Uint32(b)
	}
	return 0
}

func (c *cursor) uint64() uint64 { return uint64(c.uint32())<<32 | uint64(c.uint32()) }

func (c *cursor) string() string {
	text := c.take(bytes.IndexByte(c.rest, 0))
	c.take(1)
	return string(text)
}

// end fails unless the message was read to its end and no further.
func (c *cursor) end() error {
	if c.spoiled || len(c.rest) > 0 {
		return errMalformed
	}
	return nil
}

// field is one column of a tuple.
type field struct {
	kind byte
	data []byte
}

// tuple reads a tuple into dst, which must have its width.
func (c *cursor) tuple(dst []field) {
	if int(c.uint16()) != len(dst) {
		c.spoiled = true
		return
	}
	for i := range dst {
		switch kind := c.byte(); kind {
		case binaryField, textField:
			dst[i] = field{kind, c.take(int(c.uint32()))}
		case nullField, unchangedField:
			dst[i] = field{kind: kind}
		default:
			c.spoiled = true
			return
		}
	}
}

// tuples reads the rest of an insert, an update or a delete. A large value that an
// update left alone is sent only in the old tuple, and is taken from there.
func (c *cursor) tuples(message byte, before, after []field) error {
	if message != insertMessage {
		switch c.byte() {
		case oldTuple:
			c.tuple(before)
		case keyTuple, newTuple:
			return errNoOldRow
		default:
			return errMalformed
		}
	}
	if message != deleteMessage {
		if c.byte() != newTuple {
			return errMalformed
		}
		c.tuple(after)
	}
	if message == updateMessage {
		for i := range after {
			if after[i].kind == unchangedField {
				after[i] = before[i]
			}
		}
	}
	return c.end()
}

// layout is a Relation message: what the tuples of a relation hold from now on.
type layout struct {
	oid   uint32
	names []string
	types []columnType
}

type columnType struct {
	oid      uint32
	modifier int32
}

func (c *cursor) layout() (layout, error) {
	l := layout{oid: c.uint32()}
	_, _, _ = c.string(), c.string(), c.byte() // its schema, name and replica identity
	for n := c.uint16(); n > 0 && !c.spoiled; n-- {
		c.byte() // whether it is part of the identity
		l.names = append(l.names, c.string())
		l.types = append(l.types, columnType{c.uint32(), int32(c.uint32())})
	}
	return l, c.end()
}

// truncated returns the relations of a Truncate message.
func (c *cursor) truncated() ([]uint32, error) {
	var oids []uint32
	n, _ := c.uint32(), c.byte() // CASCADE and RESTART IDENTITY do not matter.
	for ; n > 0 && !c.spoiled; n-- {
		oids = append(oids, c.uint32())
	}
	return oids, c.end()
}
