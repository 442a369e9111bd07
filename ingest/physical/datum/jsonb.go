package datum

import (
	"encoding/binary"
	"time"

	"straum/ingest/physical/heap"
	"straum/tables/expr"
	"straum/tables/expr/jsontext"
)

// A jsonb is a container: a word of flags and a count, an entry for each child, and the
// children's bytes. An object has all its keys before its values, and a lone scalar is
// an array of one. An entry is a type and a length or, now and then, where the child ends.
const (
	countMask = 0x0FFFFFFF
	isScalar  = 0x10000000
	isObject  = 0x20000000

	entryIsEnd = 0x80000000

	// deepest is far more than PostgreSQL's own stack allows.
	deepest = 100_000
)

// The types of entry.
const (
	stringEntry = iota
	numberEntry
	falseEntry
	trueEntry
	nullEntry
	containerEntry
)

// appendJSONB appends a version byte and the text that PostgreSQL prints.
func appendJSONB(dst, stored []byte) ([]byte, bool) {
	return appendContainer(append(dst, 1), stored, 0)
}

// children walks the children of a container.
type children struct {
	entries, data []byte
	at            int
}

// next returns a child's type and bytes.
func (c *children) next() (kind uint32, child []byte, ok bool) {
	entry := binary.LittleEndian.Uint32(c.entries)
	kind, start, end := entry>>28&7, c.at, int(entry&countMask)
	if entry&entryIsEnd == 0 {
		end += start
	}
	if kind == numberEntry || kind == containerEntry {
		start = (start + 3) &^ 3
	}
	if start > end || end > len(c.data) {
		return 0, nil, false
	}
	c.entries, c.at = c.entries[4:], end
	return kind, c.data[start:end], true
}

func appendContainer(dst, stored []byte, depth int) (_ []byte, ok bool) {
	if len(stored) < 4 || depth > deepest {
		return dst, false
	}
	header := binary.LittleEndian.Uint32(stored)
	count, keyCount, brackets := int(header&countMask), 0, "[]"
	if header&isObject != 0 {
		keyCount, brackets = count, "{}"
	}
	size := 4 + 4*(keyCount+count)
	if size > len(stored) {
		return dst, false
	}
	keys := children{entries: stored[4:size], data: stored[size:]}
	values := keys
	for range keyCount {
		if _, _, ok := values.next(); !ok {
			return dst, false
		}
	}
	if header&isScalar != 0 && count == 1 {
		return values.appendNext(dst, depth)
	}
	dst, ok = append(dst, brackets[0]), true
	for i := 0; i < count && ok; i++ {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if keyCount > 0 {
			_, key, _ := keys.next()
			dst = append(jsontext.AppendQuoted(dst, string(key)), ": "...)
		}
		dst, ok = values.appendNext(dst, depth)
	}
	return append(dst, brackets[1]), ok
}

func (c *children) appendNext(dst []byte, depth int) ([]byte, bool) {
	kind, child, ok := c.next()
	switch kind {
	case stringEntry:
		return jsontext.AppendQuoted(dst, string(child)), ok
	case numberEntry:
		return appendNumber(dst, child)
	case falseEntry:
		return append(dst, "false"...), true
	case trueEntry:
		return append(dst, "true"...), true
	case nullEntry:
		return append(dst, "null"...), true
	case containerEntry:
		return appendContainer(dst, child, depth+1)
	}
	return dst, false
}

func appendNumber(dst []byte, stored heap.Varlena) ([]byte, bool) {
	var spare []byte
	contents, ok := stored.Contents(&spare)
	if !ok {
		return dst, false
	}
	number, ok := For(expr.Numeric).Decode(contents, &spare)
	if _, nonFinite := number.NonFinite(); !ok || nonFinite {
		return dst, false
	}
	return expr.Type{Kind: expr.Numeric}.AppendText(dst, number, time.UTC), true
}
