package xlog

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"straum/tables"
)

const chainSlack = recordHeaderSize + 8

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
	// chain has room for any record at any offset, which spares the checks of bounds.
	chain [2*PageSize + chainSlack]byte
	// starts has the offsets of the records that can concern rows, of which there are count.
	starts [PageSize/recordHeaderSize + 1]uint16
	count  int
}

// take checks the records that start data, which lies within a page at a position, and follows a
// record at previous. It stops before one that is cut, is out of place or switches segments. It
// returns the offsets of the last and of its padded end. One wrong checksum has it take none: the end is then 0.
func (v *survey) take(data []byte, position, previous tables.LSN) (last, end int) {
	const switchMask, switches = 0xFFF0, uint64(Control)<<8 | SwitchSegment
	le, count := binary.LittleEndian, 0
	copy(v.chain[:], data)
	for len(data)-end >= recordHeaderSize {
		header := (*[recordHeaderSize]byte)(data[end:])
		head, link, tail := le.Uint64(header[:]), le.Uint64(header[8:]), le.Uint64(header[16:])
		size := int(uint32(head))
		if size < recordHeaderSize || size > len(data)-end || link != uint64(previous) || tail&switchMask == switches {
			break
		}
		record := (*[PageSize + chainSlack]byte)(v.chain[end&(PageSize-1):])
		moved := (*[chainSlack]byte)(record[size&(PageSize-1):])
		padding := -size & 7
		le.PutUint64(moved[16+padding:], 0)
		le.PutUint64(moved[:], head)
		le.PutUint64(moved[8:], link)
		le.PutUint64(moved[16:], tail^math.MaxUint32<<32)
		body := record[recordHeaderSize:]
		le.PutUint32(body, ^le.Uint32(body))

		v.starts[count] = uint16(end)
		count += int(concernsRows[Manager(tail>>8)])
		previous, last, end = position+tables.LSN(end), end, end+size+padding
	}
	v.count = count
	// The library inverts the register on the way in and out.
	if crc32.Update(math.MaxUint32, castagnoli, v.chain[recordHeaderSize:][:end]) != math.MaxUint32 {
		return 0, 0
	}
	return last, end
}
