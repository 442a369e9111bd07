package heap

import (
	"math"

	"straum/tables/expr"
)

// Walker finds the values of a block of tuples, a column at a time. For most columns that is
// one loop with no branch to guess, at a third of the cost of Split.
type Walker struct {
	tuples []Tuple
	// column counts those that have been passed, and ends says where in each tuple they end.
	column int
	ends   [expr.BlockRows]int
	fields [expr.BlockRows]Field
	// Every tuple has the first shared columns, and a value in those whose bit is set in filled.
	shared int
	filled [math.MaxUint8]byte
}

// Start readies w for at most expr.BlockRows tuples, and reports whether their headers are well formed.
func (w *Walker) Start(tuples []Tuple, columns int) bool {
	w.tuples, w.column = tuples, 0
	filled := w.filled[:(columns+7)/8]
	for i := range filled {
		filled[i] = math.MaxUint8
	}
	for i, t := range tuples {
		start, ok := t.start()
		if !ok {
			return false
		}
		if w.ends[i], columns = start, min(columns, t.columns()); t[flagsField]&hasNulls != 0 {
			for k := range (columns + 7) / 8 {
				filled[k] &= t[tupleHeaderSize+k]
			}
		}
	}
	w.shared = columns
	return true
}

// Next returns each tuple's Field for the next column, valid until the next call, and whether
// all lie within their tuples.
func (w *Walker) Next(a Attribute) (fields []Field, ok bool) {
	column, tuples := w.column, w.tuples
	w.column++
	fields, ends := w.fields[:len(tuples)], w.ends[:len(tuples)]
	filled := column < w.shared && w.filled[column>>3]&(1<<(column&7)) != 0
	if filled && a.Length > 0 {
		spare := 0 // Its sign tells whether any has run over.
		for i, at := range ends {
			at = a.align(at)
			end := at + a.Length
			fields[i], ends[i], spare = Field{uint16(at), uint16(end)}, end, spare|(len(tuples[i])-end)
		}
		return fields, spare >= 0
	}
	for i, t := range tuples {
		at := ends[i]
		if filled && at < len(t) && Varlena(t[at:]).IsShort() {
			end := at + int(t[at]>>1)
			fields[i], ends[i] = Field{uint16(at), uint16(end)}, end
		} else {
			fields[i], ends[i] = t.find(column, a, at)
		}
		if ends[i] > len(t) {
			return nil, false
		}
	}
	return fields, true
}
