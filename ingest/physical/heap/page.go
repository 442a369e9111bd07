// Package heap owns the formats of PostgreSQL's ordinary tables: their pages, the
// tuples on them, and the WAL records that change them.
package heap

import (
	"encoding/binary"

	"straum/ingest/physical/xlog"
)

// Page maps slots to tuples, and has the layout of a page on disk so that an image
// needs no conversion: a header, line pointers that grow upwards, and tuples that grow
// downwards. It may lack any of the real page's tuples, and knows nothing of their
// visibility.
type Page [xlog.PageSize]byte

const (
	lowerField, upperField = 12, 14
	pageHeaderSize         = 24
	pointerSize            = 4
	// A line pointer is an offset of 15 bits, a state of 2 and a length of 15.
	pointerInUse = 1

	// mostSlots is how many tuples of no columns fit on a page.
	mostSlots = 291
)

func (p *Page) field(at int) int       { return int(binary.LittleEndian.Uint16(p[at:])) }
func (p *Page) setField(at, value int) { binary.LittleEndian.PutUint16(p[at:], uint16(value)) }

func pointerAt(slot uint16) int { return pageHeaderSize + pointerSize*(int(slot)-1) }

// Reset empties the Page.
func (p *Page) Reset() {
	p.setField(lowerField, pageHeaderSize)
	p.setField(upperField, len(p))
}

// Restore makes the Page equal to a block's image.
func (p *Page) Restore(b *xlog.Block) error {
	if err := b.Restore((*[xlog.PageSize]byte)(p)); err != nil {
		return err
	}
	lower, upper := p.field(lowerField), p.field(upperField)
	if upper == 0 { // It was never initialised.
		p.Reset()
	} else if lower < pageHeaderSize || lower > upper || upper > len(p) || lower%pointerSize != 0 {
		return xlog.ErrMalformed
	}
	return nil
}

// Slots returns the number of the last slot. They count from 1.
func (p *Page) Slots() uint16 { return uint16((p.field(lowerField) - pageHeaderSize) / pointerSize) }

// Tuple returns the tuple in a slot, or nil. It is valid until the Page changes.
func (p *Page) Tuple(slot uint16) Tuple {
	if slot == 0 || slot > p.Slots() {
		return nil
	}
	pointer := binary.LittleEndian.Uint32(p[pointerAt(slot):])
	offset, state, length := int(pointer&0x7FFF), pointer>>15&3, int(pointer>>17)
	if state != pointerInUse || length < omitted+tupleHeaderSize || offset+length > len(p) {
		return nil
	}
	return Tuple(p[offset+omitted : offset+length])
}

// Empty reports whether no slot has a tuple.
func (p *Page) Empty() bool {
	slot := p.Slots() // The newest are the likeliest to be there.
	for slot > 0 && p.Tuple(slot) == nil {
		slot--
	}
	return slot == 0
}

// Free forgets the tuple in a slot.
func (p *Page) Free(slot uint16) {
	if slot != 0 && slot <= p.Slots() {
		binary.LittleEndian.PutUint32(p[pointerAt(slot):], 0)
	}
}

// Put copies a tuple, which must not lie on the Page, into a slot. There is room for
// all that the real page holds; if there is none, the Page forgets the other tuples.
func (p *Page) Put(slot uint16, t Tuple) error {
	if slot == 0 || slot > mostSlots || len(t) < tupleHeaderSize || pointerAt(slot+1)+len(t) > len(p) {
		return xlog.ErrMalformed
	}
	p.Free(slot)
	if !p.place(slot, t) {
		if p.compact(); !p.place(slot, t) {
			p.Reset()
			p.place(slot, t)
		}
	}
	return nil
}

func (p *Page) place(slot uint16, t Tuple) bool {
	was := p.field(lowerField)
	lower, upper := max(was, pointerAt(slot+1)), p.field(upperField)-len(t)
	if upper < lower {
		return false
	}
	if at := pointerAt(slot); was < at {
		clear(p[was:at])
	}
	copy(p[upper:], t)
	binary.LittleEndian.PutUint32(p[pointerAt(slot):], uint32(upper-omitted)|pointerInUse<<15|uint32(len(t)+omitted)<<17)
	p.setField(lowerField, lower)
	p.setField(upperField, upper)
	return true
}

func (p *Page) compact() {
	before := *p
	p.Reset()
	for slot := uint16(1); slot <= before.Slots(); slot++ {
		if t := before.Tuple(slot); t != nil {
			p.place(slot, t)
		}
	}
}
