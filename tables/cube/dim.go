package cube

import (
	"iter"

	"straum/tables/cube/dict"
	"straum/tables/expr"
	"straum/tables/spec"
)

// dimPageBits sets how many keys share a page. A change to one row copies its
// page and the list of pages: a few tens of kilobytes in a dim of a million rows.
const (
	dimPageBits = 9
	dimPageKeys = 1 << dimPageBits
)

// dim is a table's rows by their join key. It is immutable.
//
// A row is how many times it occurs, then the codes of its columns, then the
// code of its fault. Rows whose key is null match nothing, and are not held.
// Rows with a fault are held under the null key.
type dim struct {
	// width is the length of a row.
	width int
	// pages are by key code; nil if empty.
	pages []*dimPage
	// values has the keys' dictionary, each column's, and the faults'.
	values []*dict.Version
	// repeats counts the keys that more than one row has.
	repeats int
	// No key has ever had more rows than mostRows.
	mostRows int
}

// dimPage is the rows of dimPageKeys keys.
type dimPage struct {
	// The i'th key's rows are rows[starts[i]:starts[i+1]].
	starts [dimPageKeys + 1]uint32
	rows   []uint32
}

// find returns the rows of a key, one after another.
func (d *dim) find(key expr.Value) []uint32 {
	code, found := d.values[0].Find(key)
	if !found || code == dict.Null {
		return nil
	}
	return d.rowsOf(code)
}

func (d *dim) rowsOf(code int64) []uint32 {
	number, i := int(code>>dimPageBits), code&(dimPageKeys-1)
	if number >= len(d.pages) || d.pages[number] == nil {
		return nil
	}
	page := d.pages[number]
	return page.rows[page.starts[i]:page.starts[i+1]]
}

// matches yields a row for each time that a fact with the given key comes out of
// a join. It is nil where the join gives the fact no dim row.
func (d *dim) matches(key expr.Value, kind spec.JoinKind) iter.Seq[[]uint32] {
	return func(yield func([]uint32) bool) {
		rows := d.find(key)
		switch {
		case kind == spec.SemiJoin || kind == spec.AntiJoin:
			if len(rows) > 0 == (kind == spec.SemiJoin) {
				yield(nil)
			}
			return
		case kind == spec.LeftJoin && len(rows) == 0:
			yield(nil)
		}
		for ; len(rows) > 0; rows = rows[d.width:] {
			for range rows[0] {
				if !yield(rows[:d.width]) {
					return
				}
			}
		}
	}
}

// value returns a column of a row, which is NULL if the row is nil.
func (d *dim) value(row []uint32, column int) expr.Value {
	if row == nil {
		return expr.Value{}
	}
	return d.values[1+column].Value(int64(row[1+column]))
}

// fault returns the error that one of the dim's rows raises, or NULL.
func (d *dim) fault() expr.Value {
	if rows := d.rowsOf(dict.Null); len(rows) > 0 {
		return d.value(rows, d.width-2)
	}
	return expr.Value{}
}

// all yields each row, with its key's code, of the page of the given number.
func (p *dimPage) all(number, width int) iter.Seq2[int64, []uint32] {
	return func(yield func(int64, []uint32) bool) {
		for i := 0; p != nil && i < dimPageKeys; i++ {
			for rows := p.rows[p.starts[i]:p.starts[i+1]]; len(rows) > 0; rows = rows[width:] {
				if !yield(int64(number<<dimPageBits+i), rows[:width]) {
					return
				}
			}
		}
	}
}

// repeats counts the page's keys that more than one row has, and the most rows of any.
func (p *dimPage) repeats(width int) (keys, mostRows int) {
	for i := 0; p != nil && i < dimPageKeys; i++ {
		rows := 0
		for start := p.starts[i]; start < p.starts[i+1]; start += uint32(width) {
			rows += int(p.rows[start])
		}
		if mostRows = max(mostRows, rows); rows > 1 {
			keys++
		}
	}
	return keys, mostRows
}

// joinKeyer makes the one value under which a join's two sides meet.
type joinKeyer struct{ buffer []byte }

// key evaluates a join's key. It is NULL if any part is.
func (k *joinKeyer) key(parts []*expr.Expr, row *rowReader) expr.Value {
	k.buffer = k.buffer[:0]
	for _, part := range parts {
		v := row.read(part)
		if v.IsNull() {
			return v
		}
		if v = part.Type.Canonical(v); len(parts) == 1 {
			return v
		}
		k.buffer = expr.AppendKey(k.buffer, v)
	}
	return expr.NewString(string(k.buffer))
}
