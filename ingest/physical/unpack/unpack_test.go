package unpack

import (
	"bytes"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

func TestPGLZ(t *testing.T) {
	for _, c := range []struct {
		name, packed, want string
		ok                 bool
	}{
		{"literals past a control byte", "\x00abcdefgh\x00i", "abcdefghi", true},
		{"a reference into itself", "\x04ab\x02\x02", "abababa", true},
		{"a long reference", "\x02x\x0f\x01\xff", strings.Repeat("x", 274), true},
		{"a reference before the start", "\x02x\x00\x02", "xxxx", false},
		{"a reference to nowhere", "\x02x\x00\x00", "xxxx", false},
		{"half a reference", "\x02x\x00", "xxxx", false},
		{"no third byte", "\x02x\x0f\x01", strings.Repeat("x", 19), false},
		{"too little", "\x00ab", "abc", false},
		{"too much", "\x00abc", "ab", false},
	} {
		got := make([]byte, len(c.want))
		if ok := PGLZ(got, []byte(c.packed)); ok != c.ok || ok && string(got) != c.want {
			t.Errorf("%s: got %q, %v", c.name, got, ok)
		}
	}
}

func TestLibrariesMustFillTheDestinationExactly(t *testing.T) {
	text := bytes.Repeat([]byte("a page of rows "), 100)
	block := make([]byte, len(text))
	n, err := lz4.CompressBlock(text, block, nil)
	if err != nil {
		t.Fatal(err)
	}
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	check := func(name string, method Method, packed []byte) {
		got := make([]byte, len(text)+1)
		if method(got, packed) || method(got[:len(text)-1], packed) || !method(got[:len(text)], packed) || !bytes.HasPrefix(got, text) {
			t.Errorf("%s took a wrong size, or gave wrong bytes", name)
		}
	}
	check("lz4", LZ4, block[:n])
	check("zstd", Zstd, encoder.EncodeAll(text, nil))
}

// FuzzPGLZ also checks that what is accepted does not depend on what dst held.
func FuzzPGLZ(f *testing.F) {
	f.Add([]byte("\x04ab\x02\x02"), uint16(7))
	f.Add([]byte("\x02x\x0f\x01\xff"), uint16(274))
	f.Fuzz(func(t *testing.T, packed []byte, size uint16) {
		clean, dirty := make([]byte, size), bytes.Repeat([]byte{0xAA}, int(size))
		if ok := PGLZ(clean, packed); ok != PGLZ(dirty, packed) || ok && !bytes.Equal(clean, dirty) {
			t.Fatal("the result holds bytes that the input did not give")
		}
	})
}
