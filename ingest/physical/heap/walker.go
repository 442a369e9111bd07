package heap

import (
	"encoding/binary"
	"math"
)

// SheetBytes is the most that a Sheet holds. It leaves room for the longest step past a tuple's end.
const SheetBytes = 48 << 10

// Sheet is a copy of some tuples. Any Field lies within it, which spares its loops the checks of bounds.
type Sheet [1<<16 + 8]byte

// Word returns the 8 bytes from an offset on.
func (s *Sheet) Word(at uint16) uint64 { return binary.LittleEndian.Uint64(s[at : int(at)+8]) }

// Value returns a stored value, with its header if it has one.
func (s *Sheet) Value(f Field) []byte { return s[f.Start:f.End] }

// Walker finds the values of some tuples on a Sheet, a column at a time. For most columns that
// is one loop with no branch to guess, or none at all.
type Walker struct {
	sheet  *Sheet
	tuples []Field
	// column counts those that have been passed. In each tuple they end ahead bytes after its mark.
	column, ahead     int
	marks, spareMarks []uint16
	// Every mark has the alignment aligned, and at least room bytes of its tuple after it.
	aligned, room int
	fields        []Field
	// gapped lists the tuples that may lack a value. But all have the first shared columns,
	// and a value in those whose bit is set in filled.
	gapped []int
	shared int
	filled [math.MaxUint8]byte
}

// Start readies w for some columns of tuples, and reports whether their headers are well formed.
func (w *Walker) Start(sheet *Sheet, tuples []Field, columns int) bool {
	n := len(tuples)
	if cap(w.marks) < n {
		w.marks, w.spareMarks, w.fields = make([]uint16, n), make([]uint16, n), make([]Field, n)
	}
	w.marks, w.spareMarks, w.fields = w.marks[:n], w.spareMarks[:n], w.fields[:n]
	w.sheet, w.tuples, w.gapped = sheet, tuples, w.gapped[:0]
	w.column, w.shared, w.ahead, w.aligned, w.room = 0, columns, 0, widestAlignment, longestTuple
	for k := range (columns + 7) / 8 {
		w.filled[k] = math.MaxUint8
	}
	for i, place := range tuples {
		t := Tuple(sheet.Value(place))
		start, ok := t.start()
		if !ok {
			return false
		}
		w.marks[i], w.room = place.Start+uint16(start), min(w.room, len(t)-start)
		if t[flagsField]&hasNulls != 0 || t.columns() < columns {
			w.noteGaps(i, t)
		}
	}
	return true
}

func (w *Walker) noteGaps(i int, t Tuple) {
	w.gapped, w.shared = append(w.gapped, i), min(w.shared, t.columns())
	for k := 0; k < (w.shared+7)/8 && t[flagsField]&hasNulls != 0; k++ {
		w.filled[k] &= t[tupleHeaderSize+k]
	}
}

// Next passes a column, and reports whether it lies within each tuple. If anything is needed of
// it, the result has each tuple's Field, and is valid until the next call.
func (w *Walker) Next(a Attribute) (fields []Field, ok bool) {
	filled := w.column < w.shared && w.filled[w.column>>3]&(1<<(w.column&7)) != 0
	if filled && a.Length > 0 && a.Alignment <= w.aligned {
		w.stepTogether(a)
	} else {
		w.stepEach(a, filled)
	}
	w.column++
	return w.fields, w.ahead <= w.room
}

// stepTogether passes a column that is as far from every mark.
func (w *Walker) stepTogether(a Attribute) {
	start := w.ahead + -w.ahead&(a.Alignment-1)
	w.ahead = start + a.Length
	if a.Need == NeedNothing {
		return
	}
	fields, from, to := w.fields[:len(w.marks)], uint16(start), uint16(w.ahead)
	for i, mark := range w.marks {
		fields[i] = Field{mark + from, mark + to}
	}
}

// stepEach moves the marks past a column. It first takes each tuple to have a value.
func (w *Walker) stepEach(a Attribute, filled bool) {
	w.aligned = 1
	if a.Length > 0 {
		w.room = w.stepFixed(a)
	} else {
		w.room = longestTuple
		for i := w.stepShort(0); i < len(w.marks); i = w.stepShort(i + 1) {
			w.find(i, a)
		}
	}
	if !filled {
		w.mendGaps(a)
	} else if a.Length > 0 {
		w.aligned = min(a.Alignment, a.Length&-a.Length)
	}
	w.marks, w.spareMarks, w.ahead = w.spareMarks, w.marks, 0
}

// mendGaps takes a step again for the tuples that may have had no value, and gives back the room that they took.
func (w *Walker) mendGaps(a Attribute) {
	for _, i := range w.gapped {
		w.find(i, a)
	}
	room, tuples := longestTuple, w.tuples[:len(w.spareMarks)]
	for i, mark := range w.spareMarks {
		room = min(room, int(tuples[i].End)-int(mark))
	}
	w.room = room
}

// stepFixed returns the least room that is left.
func (w *Walker) stepFixed(a Attribute) int {
	ahead, length, mask := uint16(w.ahead), uint16(min(a.Length, longestTuple)), uint16(a.Alignment-1)
	n, room := len(w.marks), longestTuple
	fields, tuples, next := w.fields[:n], w.tuples[:n], w.spareMarks[:n]
	for i, at := range w.marks {
		at += ahead
		at += (tuples[i].Start - omitted - at) & mask
		fields[i], next[i], room = Field{at, at + length}, at+length, min(room, int(tuples[i].End)-int(at+length))
	}
	return room
}

// stepShort goes from tuple i on, and returns the first whose next byte is no header by itself.
func (w *Walker) stepShort(i int) int {
	sheet, marks, ahead, room := w.sheet, w.marks, uint16(w.ahead), w.room
	fields, tuples, next := w.fields[:len(marks)], w.tuples[:len(marks)], w.spareMarks[:len(marks)]
	for ; uint(i) < uint(len(marks)); i++ {
		at := marks[i] + ahead
		if !isShort(sheet[at]) {
			break
		}
		end := at + uint16(sheet[at]>>1)
		fields[i], next[i], room = Field{at, end}, end, min(room, int(tuples[i].End)-int(end))
	}
	w.room = room
	return i
}

// find takes the step of one tuple, whatever it holds.
func (w *Walker) find(i int, a Attribute) {
	place := w.tuples[i]
	f, end := Tuple(w.sheet.Value(place)).find(w.column, a, int(w.marks[i]-place.Start)+w.ahead)
	if !f.IsNull() {
		f.Start, f.End = f.Start+place.Start, f.End+place.Start
	}
	end = min(end, place.Size()+1)
	w.fields[i], w.spareMarks[i], w.room = f, place.Start+uint16(end), min(w.room, place.Size()-end)
}
