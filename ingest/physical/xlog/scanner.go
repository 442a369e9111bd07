// Package xlog owns the framing of PostgreSQL's physical WAL, versions 15 to 18: its
// pages, its records with their checksums, their references to blocks, and the records
// that end transactions.
//
// A WAL page starts with a header, which is longer on a segment's first page. Records
// start on 8-byte boundaries and run on from page to page. Each is a 24-byte header,
// a header for each block and for the main data, and then their payloads in that order.
// All numbers are little-endian.
package xlog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"straum/tables"
)

// PageSize is that of both the WAL's pages and the tables'.
const PageSize = 8192

const (
	pageHeaderSize    = 24
	segmentHeaderSize = 40
	continuesRecord   = 0x01

	largestRecord = 1 << 30
	// keptBuffer is the most that stays allocated after a large record.
	keptBuffer = 1 << 20
)

var (
	magics     = map[int]uint16{15: 0xD110, 16: 0xD113, 17: 0xD116, 18: 0xD118}
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errChecksum = errors.New("its checksum is wrong")
)

// Format is what differs from one server's WAL to another's.
type Format struct {
	Major       int
	SegmentSize uint64
}

// headerSize returns that of the page which holds a position.
func (f Format) headerSize(position tables.LSN) int {
	if uint64(position)&(f.SegmentSize-1) < PageSize {
		return segmentHeaderSize
	}
	return pageHeaderSize
}

// Known reports whether a major version's WAL can be read.
func Known(major int) bool { return magics[major] != 0 }

// Handler takes the records that can concern rows.
type Handler interface {
	// Follows reports whether the records of a file's pages are wanted. The others are
	// checked as they go by, and are not gathered. Only a record that is about no page may
	// change the answer.
	Follows(f File) bool
	// Take gets those records, and the ones that are about no page.
	Take(r *Record) error
}

// Scanner finds the records in a stream of WAL that may be cut anywhere.
type Scanner struct {
	format  Format
	handler Handler
	// at is the position of the next byte, and next the end of the last record.
	at, next tables.LSN
	previous tables.LSN
	record   Record
	survey   survey
	// asked spares a run of records of one file the call of Follows.
	asked struct {
		file            [fileSize]byte
		known, followed bool
	}

	pageHeader []byte
	// partial is a record that is not all in one piece.
	partial struct {
		bytes []byte
		// size is 0 until it is known. Of the bytes seen, those of a record that is
		// not wanted are in the checksum alone.
		size, seen      int
		decided, wanted bool
		checksum        uint32
	}
}

// NewScanner returns a Scanner of the WAL from the start of a record on.
func NewScanner(f Format, start tables.LSN, h Handler) *Scanner {
	return &Scanner{format: f, handler: h, at: start, next: start}
}

// Position returns the position before which every record has been handled.
func (s *Scanner) Position() tables.LSN { return s.next }

// Feed takes the next bytes of the stream, which lie at a position, and keeps no
// reference to them. After an error the Scanner is of no use.
func (s *Scanner) Feed(position tables.LSN, data []byte) error {
	if position != s.at {
		return fmt.Errorf("the WAL stream jumps from %s to %s", s.at, position)
	}
	for len(data) > 0 {
		var n int
		var err error
		switch offset, header := int(s.at%PageSize), s.format.headerSize(s.at); {
		case s.at < s.next: // padding, or the rest of a segment after a switch
			n = int(min(uint64(len(data)), uint64(s.next-s.at)))
		case offset < header:
			n, err = s.takePageHeader(data[:min(len(data), header-offset)])
		default:
			n, err = s.takeRecords(data[:min(len(data), PageSize-offset)])
		}
		if err != nil {
			return err
		}
		s.at, data = s.at+tables.LSN(n), data[n:]
	}
	return nil
}

func (s *Scanner) takePageHeader(data []byte) (int, error) {
	if s.pageHeader = append(s.pageHeader, data...); len(s.pageHeader) < s.format.headerSize(s.at) {
		return len(data), nil
	}
	c, page := Cursor{Rest: s.pageHeader}, s.at-s.at%PageSize
	s.pageHeader = s.pageHeader[:0]
	magic, flags, _, address, left := c.Uint16(), c.Uint16(), c.Uint32(), c.Uint64(), c.Uint32()
	continues := flags&continuesRecord != 0
	if magic != magics[s.format.Major] || address != uint64(page) ||
		continues != (s.partial.seen > 0) || continues && int(left) != s.partial.size-s.partial.seen {
		return 0, fmt.Errorf("cannot read the WAL page at %s: its header is malformed", page)
	}
	return len(data), nil
}

// takeRecords takes bytes of one page: the records that are whole in place, and else
// a piece of one. So damage is found record by record, with its position.
func (s *Scanner) takeRecords(data []byte) (n int, err error) {
	var last tables.LSN
	if s.partial.seen == 0 {
		last, n = s.survey.take(data, s.at, s.previous)
	}
	if n == 0 {
		n, err = s.takePiece(data)
		return n, s.fault(err)
	}
	for _, start := range s.survey.starts[:s.survey.count] {
		whole := data[start : uint32(start)+binary.LittleEndian.Uint32(data[start:start+4])]
		if s.passesOver(whole) {
			continue
		}
		s.record.Start = s.at + tables.LSN(start)
		s.record.End = (s.record.Start + tables.LSN(len(whole)) + 7) &^ 7
		if err := s.hand(whole); err != nil {
			return 0, s.fault(err)
		}
	}
	s.previous, s.next = last, s.at+tables.LSN(n)
	return min(n, len(data)), nil
}

// fault gives a position to a failure of decoding.
func (s *Scanner) fault(err error) error {
	if err != nil && (errors.Is(err, ErrMalformed) || errors.Is(err, errChecksum)) {
		return fmt.Errorf("cannot read the WAL record at %s: %w", s.record.Start, err)
	}
	return err
}

// passesOver tells at a glance most of the records that are not wanted: those of another table,
// and the locks on rows. All the blocks of a heap record are of one relation.
func (s *Scanner) passesOver(head []byte) bool {
	file, plain := plainHeapFile(head)
	if !plain {
		return false
	}
	if *file != s.asked.file || !s.asked.known {
		s.asked.file, s.asked.followed, s.asked.known = *file, s.handler.Follows(fileAt(file[:])), true
	}
	return !s.asked.followed || locksRow(head)
}

// hand gives the Handler a whole record, if that is wanted.
func (s *Scanner) hand(whole []byte) error {
	if !s.record.readPlain(whole) {
		if wanted, err := s.decide(whole, len(whole)); !wanted {
			return err
		}
		s.record.attach(whole)
		s.asked.known = false // It may be a commit that gives a table another file.
	}
	return s.handler.Take(&s.record)
}

// decide reads the headers of a record that is not passed over.
func (s *Scanner) decide(head []byte, size int) (wanted bool, err error) {
	r := &s.record
	if err := r.readHeaders(head, size); err != nil {
		return false, err
	}
	for i := range r.Blocks {
		if r.Blocks[i].Main && s.handler.Follows(r.Blocks[i].File) {
			return true, nil
		}
	}
	return len(r.Blocks) == 0 && r.Manager != Heap && r.Manager != Heap2, nil
}

// ignores reports whether a record is of no concern, from its headers.
func (s *Scanner) ignores(head []byte) bool {
	return concernsRows[head[managerField]] == 0 || s.passesOver(head)
}

// close checks a record, given the checksum of all but its header, and steps past it.
func (s *Scanner) close(header []byte, checksum uint32, end tables.LSN) error {
	if crc32.Update(checksum, castagnoli, header[:20]) != binary.LittleEndian.Uint32(header[20:]) {
		return errChecksum
	}
	if s.previous != 0 && s.previous != tables.LSN(binary.LittleEndian.Uint64(header[8:])) {
		return ErrMalformed
	}
	unit := tables.LSN(8)
	if Manager(header[managerField]) == Control && header[infoField]&0xF0 == SwitchSegment {
		unit = tables.LSN(s.format.SegmentSize)
	}
	s.previous, s.next = s.record.Start, (end+unit-1)&^(unit-1)
	s.record.End = s.next
	return nil
}

// takePiece takes bytes up to the next point at which more is known of the partial
// record: its size, whether it is wanted, or all.
func (s *Scanner) takePiece(data []byte) (int, error) {
	const sizeField = 4
	p := &s.partial
	goal := p.size
	if p.seen == 0 {
		s.record.Start = s.at
	}
	if p.size == 0 {
		goal = sizeField
	} else if !p.decided {
		goal = min(p.size, largestHeaders)
	}
	data = data[:min(len(data), goal-p.seen)]
	if p.seen += len(data); p.decided && !p.wanted {
		p.checksum = crc32.Update(p.checksum, castagnoli, data)
	} else {
		p.bytes = append(p.bytes, data...)
	}

	var err error
	switch {
	case p.seen < goal:
	case p.size == 0:
		if p.size = int(binary.LittleEndian.Uint32(p.bytes)); p.size < recordHeaderSize || p.size > largestRecord {
			err = ErrMalformed
		}
	case p.seen < p.size:
		p.decided, p.checksum = true, crc32.Update(0, castagnoli, p.bytes[recordHeaderSize:])
		if p.wanted = !s.ignores(p.bytes); p.wanted {
			p.wanted, err = s.decide(p.bytes, p.size)
		}
	default:
		err = s.finishPartial(s.at + tables.LSN(len(data)))
	}
	return len(data), err
}

func (s *Scanner) finishPartial(end tables.LSN) error {
	p := &s.partial
	bytes, whole := p.bytes, len(p.bytes) == p.size
	p.bytes, p.size, p.seen, p.decided = p.bytes[:0], 0, 0, false
	if cap(bytes) > keptBuffer {
		p.bytes = nil
	}
	if whole {
		p.checksum = crc32.Update(0, castagnoli, bytes[recordHeaderSize:])
	}
	if err := s.close(bytes, p.checksum, end); err != nil || !whole || s.ignores(bytes) {
		return err
	}
	return s.hand(bytes)
}
