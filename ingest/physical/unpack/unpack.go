// Package unpack undoes the three kinds of compression that PostgreSQL applies to
// page images and to large values.
package unpack

import (
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Method decompresses src into dst, and reports whether that filled dst exactly.
type Method func(dst, src []byte) bool

// PGLZ is the Method of PostgreSQL's own format. A control byte governs the next
// eight items, lowest bit first: a 0 is a literal byte, and a 1 a back reference.
func PGLZ(dst, src []byte) bool {
	const shortest, extended = 3, 18
	filled := 0
	for control := uint(1); len(src) > 0 && filled < len(dst); control >>= 1 {
		if control == 1 { // The bit above the eight tells when they are used up.
			control, src = uint(src[0])|1<<8, src[1:]
		}
		if control&1 == 0 && len(src) > 0 {
			dst[filled], src = src[0], src[1:]
			filled++
			continue
		}
		if len(src) < 2 {
			return false
		}
		length, distance := int(src[0]&0x0F)+shortest, int(src[0]&0xF0)<<4|int(src[1])
		if src = src[2:]; length == extended {
			if len(src) == 0 {
				return false
			}
			length, src = length+int(src[0]), src[1:]
		}
		if distance == 0 || distance > filled {
			return false
		}
		// A reference may reach into what it writes, and so repeat.
		for from, end := filled-distance, min(filled+length, len(dst)); filled < end; {
			filled += copy(dst[filled:end], dst[from:filled])
		}
	}
	return filled == len(dst) && len(src) == 0
}

// LZ4 is the Method of a raw LZ4 block.
func LZ4(dst, src []byte) bool {
	n, err := lz4.UncompressBlock(src, dst)
	return err == nil && n == len(dst)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(1))
})

// Zstd is the Method of a Zstandard frame.
func Zstd(dst, src []byte) bool {
	decoder, err := zstdDecoder()
	if err != nil {
		return false
	}
	out, err := decoder.DecodeAll(src, dst[:0:len(dst)])
	return err == nil && len(out) == len(dst) && copy(dst, out) == len(dst)
}
