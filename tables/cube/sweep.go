package cube

import (
	"slices"

	"straum/tables/cube/cells"
	"straum/tables/cube/dict"
	"straum/tables/cube/measure"
	"straum/tables/cube/tally"
)

// leastGarbage is the size of unused values that is not worth a sweep.
const leastGarbage = 16 << 10

func newDictionaries(n int) []*dict.Dictionary {
	dictionaries := make([]*dict.Dictionary, n)
	for i := range dictionaries {
		dictionaries[i] = dict.New()
	}
	return dictionaries
}

func currentOf(dictionaries []*dict.Dictionary) []*dict.Version {
	versions := make([]*dict.Version, len(dictionaries))
	for i, d := range dictionaries {
		versions[i] = d.Current()
	}
	return versions
}

func bytesOf(dictionaries []*dict.Dictionary) int {
	bytes := 0
	for _, d := range dictionaries {
		bytes += d.Bytes()
	}
	return bytes
}

// sweepPays reports whether the values that some deletes may have left unused
// could be a fair part of all the bytes held. A sweep reads all those bytes, so
// its cost per delete is bounded.
func sweepPays(deletes, held int, dictionaries ...[]*dict.Dictionary) bool {
	garbage := 0
	for _, group := range dictionaries {
		for _, d := range group {
			garbage += min(deletes, d.Len()) * (d.Bytes() / max(d.Len(), 1))
		}
	}
	return garbage > max(leastGarbage, held/4)
}

// census finds which codes of some dictionaries are in use.
type census struct {
	dictionaries []*dict.Dictionary
	used         [][]bool
}

func newCensus(dictionaries []*dict.Dictionary) census {
	c := census{dictionaries: dictionaries}
	for _, d := range dictionaries {
		c.used = append(c.used, make([]bool, d.Current().Limit()))
	}
	return c
}

func (c census) sweep() {
	for i, d := range c.dictionaries {
		d.Sweep(c.used[i])
	}
}

// sweep drops the empty cells of every table, and the values that no cell holds.
// A prejoin shares the dictionaries, so it is made anew afterwards.
func (w *viewWriter) sweep(shop *workshop) {
	w.dropPrejoin()
	w.flush(shop)
	w.tables = slices.Clone(w.tables)
	for i := range w.tables {
		w.tables[i].stack = w.tables[i].stack.Compact(&shop.reducer)
	}
	axes, inputs := newCensus(w.axes), newCensus(slices.Concat([]*dict.Dictionary{w.faults}, w.inputs))
	finest := &w.tables[0]
	for _, run := range finest.stack {
		for _, segment := range run.Segments {
			for i, axis := range finest.axes {
				for cell := range segment.Len {
					axes.used[axis][segment.Keys[1+i].At(cell)] = true
				}
			}
			for i := range segment.Lists {
				lists := &segment.Lists[i]
				if measure.HoldsCodes(lists.ID) {
					markListed(inputs.used[1+measure.InputOf(lists.ID)], lists, segment.Len)
				}
			}
		}
	}
	axes.sweep()
	inputs.sweep()
	w.deletes = 0
}

func markListed(used []bool, lists *cells.Lists, n int) {
	var list tally.List
	for cell := range n {
		list.Open(lists.At(cell))
		for i := range list.Len() {
			used[list.Value(i)] = true
		}
	}
}

// sweep drops the keys and values that no row of the dim holds.
func (w *dimWriter) sweep() {
	c := newCensus(w.dictionaries)
	for number, page := range w.pages {
		for key, row := range page.all(number, w.width) {
			c.used[0][key] = true
			for i, code := range row[1:] {
				c.used[1+i][code] = true
			}
		}
	}
	c.sweep()
	w.deletes = 0
}
