package xlog

import (
	"encoding/binary"
	"errors"

	"straum/ingest/physical/unpack"
	"straum/tables"
)

// ErrMalformed is the cause of any failure to decode a record whose checksum holds.
var ErrMalformed = errors.New("it is malformed")

// Manager is the part of PostgreSQL that wrote a record.
type Manager uint8

// The managers whose records can concern a table's rows.
const (
	Control     Manager = 0
	Transaction Manager = 1
	Storage     Manager = 2
	Standby     Manager = 8
	Heap2       Manager = 9
	Heap        Manager = 10
)

// The operations of Control.
const (
	ShutdownCheckpoint = 0x00
	OnlineCheckpoint   = 0x10
	SwitchSegment      = 0x40
	FullPageWrites     = 0x80
	HintImage          = 0xA0
	PlainImage         = 0xB0
	RedoPoint          = 0xE0
)

// Record is one WAL record. Its bytes are lent.
type Record struct {
	// End is where the next record may begin.
	Start, End tables.LSN
	XID        uint32
	Manager    Manager
	// Operation is the high four bits of the record's info.
	Operation uint8
	Blocks    []Block
	Main      []byte

	mainSize int
}

// File names the storage of a relation.
type File struct{ Tablespace, Database, Number uint32 }

// Block is a record's reference to a page.
type Block struct {
	File   File
	Number uint32
	ID     uint8
	// Main is set for a page of the relation itself, and not of one of its maps.
	Main bool
	Data []byte

	image                          []byte
	imageFlags                     uint8
	dataSize, imageSize, hole, gap uint16
}

const (
	recordHeaderSize        = 24
	infoField, managerField = 16, 17
	// largestHeaders bounds all that comes before a record's payload.
	largestHeaders = 1024

	lastBlockID = 32
	topXIDID    = 252
	originID    = 253
	longMainID  = 254
	shortMainID = 255

	forkMask      = 0x0F
	blockHasImage = 0x10
	blockSameFile = 0x80

	imageHasHole = 0x01
	imagePGLZ    = 0x04
	imageLZ4     = 0x08
	imageZstd    = 0x10
	imageMethods = imagePGLZ | imageLZ4 | imageZstd
)

// concernsRows is 1 for each Manager that is named here, and else 0.
var concernsRows = [256]uint8{Control: 1, Transaction: 1, Storage: 1, Standby: 1, Heap2: 1, Heap: 1}

func fileAt(b []byte) File {
	return File{binary.LittleEndian.Uint32(b), binary.LittleEndian.Uint32(b[4:]), binary.LittleEndian.Uint32(b[8:])}
}

func (r *Record) readFixedHeader(head []byte) {
	r.XID, r.Operation, r.Manager = binary.LittleEndian.Uint32(head[4:]), head[infoField]&0xF0, Manager(head[managerField])
}

// readHeaders takes the headers of a record of size bytes. They end where only the payload
// that they announce is left.
func (r *Record) readHeaders(head []byte, size int) error {
	r.readFixedHeader(head)
	at, payload := recordHeaderSize, 0
	r.Blocks, r.mainSize = r.Blocks[:0], 0
	for at+payload+r.mainSize < size {
		if at >= len(head) {
			return ErrMalformed
		}
		id, header := head[at], head[at+1:]
		var used int
		switch {
		case id <= lastBlockID:
			var b *Block
			if b, used = r.readBlock(id, header); b == nil {
				return ErrMalformed
			}
			payload += int(b.imageSize) + int(b.dataSize)
		case id == shortMainID && len(header) >= 1:
			r.mainSize, used = int(header[0]), 1
		case id == longMainID && len(header) >= 4:
			r.mainSize, used = int(binary.LittleEndian.Uint32(header)), 4
		case id == originID:
			used = 2
		case id == topXIDID:
			used = 4
		default:
			return ErrMalformed
		}
		at += 1 + used
	}
	if at > len(head) || at+payload+r.mainSize != size {
		return ErrMalformed
	}
	return nil
}

// readBlock takes a block's header, and returns its size. The Block is nil if it is malformed.
func (r *Record) readBlock(id uint8, header []byte) (b *Block, size int) {
	const leastSize, numberSize = 3, 4
	if len(header) < leastSize {
		return nil, 0
	}
	flags, n := header[0], len(r.Blocks)
	if n == cap(r.Blocks) {
		r.Blocks = append(r.Blocks, Block{})
	}
	// The Block is reused as it is, since clearing its slices is slow while the collector runs.
	r.Blocks = r.Blocks[:n+1]
	b, size = &r.Blocks[n], leastSize
	b.ID, b.Main, b.dataSize, b.imageSize = id, flags&forkMask == 0, binary.LittleEndian.Uint16(header[1:]), 0
	if flags&blockHasImage != 0 {
		size = len(header) - len(b.readImageHeader(header[size:]))
	}
	switch {
	case flags&blockSameFile == 0 && size+fileSize+numberSize <= len(header):
		b.File, size = fileAt(header[size:size+fileSize]), size+fileSize
	case flags&blockSameFile != 0 && size+numberSize <= len(header) && n > 0:
		b.File = r.Blocks[n-1].File
	default:
		return nil, 0
	}
	b.Number = binary.LittleEndian.Uint32(header[size:])
	return b, size + numberSize
}

// readImageHeader returns what follows the header, which is nothing if that is cut short.
func (b *Block) readImageHeader(header []byte) (rest []byte) {
	c := Cursor{Rest: header}
	b.imageSize, b.hole, b.imageFlags, b.gap = c.Uint16(), c.Uint16(), c.Uint8(), 0
	if b.imageFlags&imageMethods == 0 {
		b.gap = PageSize - b.imageSize
	} else if b.imageFlags&imageHasHole != 0 {
		b.gap = c.Uint16()
	}
	return c.Rest
}

// attach deals out the payload, which is the end of the whole record.
func (r *Record) attach(whole []byte) {
	take := func(n int) (part []byte) {
		whole, part = whole[:len(whole)-n], whole[len(whole)-n:]
		return part
	}
	r.Main = take(r.mainSize)
	for i := len(r.Blocks) - 1; i >= 0; i-- {
		b := &r.Blocks[i]
		if b.Data = take(int(b.dataSize)); b.HasImage() {
			b.image = take(int(b.imageSize))
		}
	}
}

// Block returns the reference with an ID, or nil.
func (r *Record) Block(id uint8) *Block {
	for i := range r.Blocks {
		if r.Blocks[i].ID == id {
			return &r.Blocks[i]
		}
	}
	return nil
}

// HasImages reports whether any block has an image.
func (r *Record) HasImages() bool {
	for i := range r.Blocks {
		if r.Blocks[i].HasImage() {
			return true
		}
	}
	return false
}

// HasImage reports whether the record holds the page as it is after the change.
func (b *Block) HasImage() bool { return b.imageSize > 0 }

// Restore writes the image to page.
func (b *Block) Restore(page *[PageSize]byte) error {
	hole, gap := int(b.hole), int(b.gap)
	if !b.HasImage() || hole+gap > PageSize {
		return ErrMalformed
	}
	method := func(dst, src []byte) bool { return copy(dst, src) == len(dst) }
	switch {
	case b.imageFlags&imagePGLZ != 0:
		method = unpack.PGLZ
	case b.imageFlags&imageLZ4 != 0:
		method = unpack.LZ4
	case b.imageFlags&imageZstd != 0:
		method = unpack.Zstd
	}
	// The hole is near the start, so it is the start that is moved to make room.
	if !method(page[gap:], b.image) {
		return ErrMalformed
	}
	copy(page[:hole], page[gap:])
	clear(page[hole : hole+gap])
	return nil
}
