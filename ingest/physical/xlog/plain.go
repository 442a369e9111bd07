package xlog

import (
	"encoding/binary"
	"slices"
)

// Nearly all the records of a table have one of two shapes, which are read here with no loop.

// plainHeapFile returns the file of a heap record that begins as most do: with a block 0 that
// is a page of the relation itself and has no image.
func plainHeapFile(head []byte) (file *[fileSize]byte, plain bool) {
	const id, flags, start = recordHeaderSize, recordHeaderSize + 1, recordHeaderSize + 4
	if len(head) < start+fileSize || Manager(head[managerField])-Heap2 > Heap-Heap2 ||
		head[id]|head[flags]&(forkMask|blockHasImage|blockSameFile) != 0 {
		return nil, false
	}
	return (*[fileSize]byte)(head[start:]), true
}

func locksRow(head []byte) bool {
	const lock = 0x60
	return Manager(head[managerField]) == Heap && head[infoField]&0xF0 == lock
}

// readPlain is readHeaders and attach for a plain heap record. It reports whether the record has
// only block 0, perhaps a block 1 with no payload as an update's old page is, and short main data.
func (r *Record) readPlain(whole []byte) bool {
	const firstEnd, secondSize, mainHeaderSize = recordHeaderSize + 4 + fileSize + 4, 8, 2
	const secondHeader = 1 | blockSameFile<<8
	le := binary.LittleEndian
	file, plain := plainHeapFile(whole)
	if !plain || len(whole) < firstEnd+secondSize+mainHeaderSize {
		return false
	}
	blocks, rest := slices.Grow(r.Blocks[:0], 2)[:2], whole[firstEnd:]
	first, second := &blocks[0], &blocks[1]
	first.File, first.Number, first.ID, first.Main, first.imageSize = fileAt(file[:]), le.Uint32(whole[firstEnd-4:]), 0, true, 0
	if le.Uint32(rest) == secondHeader {
		second.File, second.Number, second.ID, second.Main, second.imageSize = first.File, le.Uint32(rest[4:]), 1, true, 0
		r.Blocks, second.Data, rest = blocks, second.Data[:0], rest[secondSize:]
	} else {
		r.Blocks = blocks[:1]
	}
	dataSize, payload := int(le.Uint16(whole[recordHeaderSize+2:])), rest[mainHeaderSize:]
	if rest[0] != shortMainID || dataSize+int(rest[1]) != len(payload) {
		return false
	}
	r.readFixedHeader(whole)
	first.Data, r.Main = payload[:dataSize], payload[dataSize:]
	return true
}
