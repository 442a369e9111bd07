package xlog

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"straum/tables"
)

// survey checks the records of a page all at once.
//
// Most records are under 100 bytes, and a checksum of so few runs at a sixth of the speed of a
// long one. So they are chained into one message that has a known checksum. A record's covers its
// body and then its header, which ends with the result. Hence a copy of the page in which each
// header lies after its body, in the place of the next, is a run of messages that each end with
// their own checksum. With that inverted, a sound one leaves the CRC's register at 0. Padding
// keeps it there, and inverting the next four bytes has the effect of starting anew. Damage to a
// record leaves a remainder, which no sound record after it can clear.
type survey struct {
	// chain has room to spare, so that a mask can stand in for the checks of bounds.
	chain [2*PageSize + recordHeaderSize]byte
	// starts has the offsets of the records that can concern rows, of which there are count.
	starts [PageSize/recordHeaderSize + 1]uint16
	count  int
}

// take checks the records that start data, which lies within a page at a position, and follows a
// record at previous. It stops before one that is cut, is out of place or switches segments. It
// returns the position of the last and the offset of its padded end. One wrong checksum has it take
// none: the end is then 0.
func (v *survey) take(data []byte, position, previous tables.LSN) (last tables.LSN, end int) {
	copy(v.chain[:], data)
	last, end = v.link(data, position, previous)
	// The library inverts the register on the way in and out.
	if crc32.Update(math.MaxUint32, castagnoli, v.chain[recordHeaderSize:][:end]) != math.MaxUint32 {
		return previous, 0
	}
	return last, end
}

// link moves the headers in the chain, and fills starts.
func (v *survey) link(data []byte, position, last tables.LSN) (_ tables.LSN, end int) {
	const checksumBits, switchMask, switches = math.MaxUint32 << 32, 0xFFF0, uint16(Control)<<8 | SwitchSegment
	le, count := binary.LittleEndian, 0
	for end+recordHeaderSize <= len(data) {
		header := (*[recordHeaderSize]byte)(data[end : end+recordHeaderSize : end+recordHeaderSize])
		body, next := end+recordHeaderSize, end+int(le.Uint32(header[:]))
		if next < body || next > len(data) || le.Uint64(header[8:]) != uint64(last) || le.Uint16(header[infoField:])&switchMask == switches {
			break
		}
		v.starts[count] = uint16(end)
		count += int(concernsRows[header[managerField]])
		last, end = position+tables.LSN(end), (next+7)&^7

		le.PutUint64(v.at(end)[16:], 0)
		moved := v.at(next)
		le.PutUint64(moved[:], le.Uint64(header[:]))
		le.PutUint64(moved[8:], le.Uint64(header[8:]))
		le.PutUint64(moved[16:], le.Uint64(header[16:])^checksumBits)
		le.PutUint32(v.at(body)[:], ^le.Uint32(v.at(body)[:]))
	}
	v.count = count
	return last, end
}

func (v *survey) at(offset int) *[recordHeaderSize]byte {
	offset &= 2*PageSize - 1
	return (*[recordHeaderSize]byte)(v.chain[offset : offset+recordHeaderSize])
}
