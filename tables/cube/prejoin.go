package cube

import (
	"iter"
	"slices"

	"straum/tables/cube/cells"
	"straum/tables/cube/dict"
	"straum/tables/expr"
	"straum/tables/spec"
)

const (
	// leastPrejoinKeys is how many values a join's key must have for the join to be
	// kept done unasked. Below it, joining at each scan takes under a millisecond.
	leastPrejoinKeys = 4096
	// mostPrejoinRows is how many times a prejoin may repeat a cell.
	mostPrejoinRows = 32
	// mostWishedPrejoinCells bounds how long commits wait while a wish is granted.
	mostWishedPrejoinCells = 4 << 20
)

// prejoin is a view's cells with one join already done: a second view, whose
// axes are the dim's columns in place of the join's key. They have far fewer
// values, so its rollups are small where the view's own cannot be.
//
// A view keeps one for the axis by which its cells are searched, if that is a
// large dim's key: a change to a dim row then finds and moves just its own cells.
// Else scans may wish for one. That holds no values, and lasts until its dim changes.
type prejoin struct {
	*viewWriter
	joining
	// wish is nil if the key can be searched.
	wish *wish
}

// tendPrejoin makes a prejoin if one has come to pay, and drops one that cannot go on.
func (w *viewWriter) tendPrejoin(shop *workshop) error {
	j, searched := w.searchedJoining()
	if p := w.prejoin; p != nil {
		fits := p.wish != nil && !searched || p.wish == nil && searched && p.join == j.join
		if !fits || sweepPays(p.deletes, p.bytes(), p.ownAxes()) {
			w.dropPrejoin()
		}
	}
	wished := w.wishedPrejoin
	w.wishedPrejoin = nil
	if wished != nil && !searched {
		j, _ = newJoining(w.def, wished.join)
	} else if wished != nil {
		wished.renew()
		wished = nil
	}
	if w.prejoin == nil && (searched || wished != nil) && !j.multiplies(w.dims[j.dim].published) {
		if err := w.startPrejoin(j, wished); err != nil {
			return err
		}
	}
	if p := w.prejoin; p != nil {
		p.maintain(p.plannedCells == 0, shop)
		return p.tendPrejoin(shop)
	}
	return nil
}

// searchedJoining returns the join with a large dim by whose key the cells are sorted.
func (w *viewWriter) searchedJoining() (j joining, found bool) {
	if finest := &w.tables[0]; finest.chunkBits > 0 && w.axes[finest.axes[0]].Len() >= leastPrejoinKeys {
		for join := range w.def.Joins {
			if j, ok := newJoining(w.def, join); ok && j.axis == finest.axes[0] {
				return j, true
			}
		}
	}
	return joining{}, false
}

// wishForPrejoin reports whether a wish is best met by a prejoin, and if so notes it.
func (w *viewWriter) wishForPrejoin(wish *wish) bool {
	if wish.join == noJoin || wish.lists || w.cells > mostWishedPrejoinCells {
		return false
	}
	if w.prejoin != nil || w.wishedPrejoin != nil {
		// Scans that ran before the prejoin was made no longer need their wish.
		met := w.failedKeys == 0 && (w.prejoin != nil && w.prejoin.join == wish.join || w.wishedPrejoin != nil && w.wishedPrejoin.join == wish.join)
		if met {
			wish.renew()
		}
		return met
	}
	if j, _ := newJoining(w.def, wish.join); j.multiplies(w.dims[j.dim].published) {
		return false
	}
	w.wishedPrejoin = wish
	return true
}

func (w *viewWriter) startPrejoin(j joining, wish *wish) error {
	p, shop := &prejoin{newViewWriter(j.apply(w.def), w.fact, w.dims, w.background), j, wish}, new(workshop)
	if wish != nil {
		p.natural.values, p.natural.extremes = false, nil
	}
	p.clear()
	p.inputs, p.faults = w.inputs, w.faults
	for i, d := range w.axes {
		if i != j.axis {
			p.axes[i] = d
		}
	}
	w.flush(shop)
	w.prejoin, w.changed = p, true
	return p.add(w.joined(&w.tables[0].layout, everySpan(w.tables[0].stack...), w.dims[j.dim].published, shop), shop)
}

func (w *viewWriter) dropPrejoin() {
	if p := w.prejoin; p != nil && p.wish != nil {
		p.wish.renew()
	}
	w.prejoin, w.changed = nil, true
}

// multiplies reports whether joining a dim could make far too many cells.
func (j *joining) multiplies(d *dim) bool {
	return d.mostRows > mostPrejoinRows && (j.kind == spec.InnerJoin || j.kind == spec.LeftJoin)
}

// ownAxes returns the dictionaries that p does not share with its view.
func (p *prejoin) ownAxes() []*dict.Dictionary {
	return append([]*dict.Dictionary{p.axes[p.axis]}, p.axes[p.firstExtra:]...)
}

// regroup moves the cells whose dim rows have just changed. It must come before
// the view takes any change that is joined to the new rows.
func (w *viewWriter) regroup(shop *workshop) error {
	p := w.prejoin
	if p == nil {
		return nil
	}
	if err := p.regroup(shop); err != nil {
		return err
	}
	d := w.dims[p.dim]
	codes := w.codesOf(p.axis, d.changedKeys)
	// One search costs about as much as joining this many cells anew.
	const searchWorth = 4
	if d.replaced || p.multiplies(d.published) ||
		len(codes) > 0 && (p.wish != nil || len(codes)*w.tables[0].chunksHeld()*searchWorth > w.cells) {
		w.dropPrejoin()
		return nil
	}
	if len(codes) == 0 {
		return nil
	}
	var runs []cells.Run
	for _, t := range []*table{&w.tables[0], &w.recent} {
		spans := t.spansWith(p.axis, codes)
		shop.batch.Negate = true
		runs = append(runs, w.joined(&t.layout, slices.Values(spans), d.previous, shop))
		shop.batch.Negate = false
		runs = append(runs, w.joined(&t.layout, slices.Values(spans), d.published, shop))
	}
	p.deletes += len(codes)
	return p.add(shop.reducer.Merge(runs...), shop)
}

// codesOf returns the codes, ascending, of those of the values that an axis holds.
func (w *viewWriter) codesOf(axis int, values []expr.Value) []int64 {
	var codes []int64
	for _, v := range values {
		if code, found := w.axes[axis].Current().Find(v); found && code != dict.Null {
			codes = append(codes, code)
		}
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// joined returns some of the view's cells as they are in its prejoin, given a
// version of the dim.
func (w *viewWriter) joined(src *layout, spans iter.Seq[cells.Span], d *dim, shop *workshop) cells.Run {
	p, keys := w.prejoin, w.axes[w.prejoin.axis].Current()
	var pile cells.Pile
	var matches [][]uint32
	shop.batch.Reset(p.natural.keyWidth())
	for span := range spans {
		shop.places, matches = shop.places[:0], matches[:0]
		for cell := span.From; cell < span.To; cell++ {
			for row := range d.matches(keys.Value(span.Keys[src.column(p.axis)].At(cell)), p.kind) {
				shop.places, matches = append(shop.places, int32(cell)), append(matches, row)
			}
		}
		first := shop.batch.Len()
		w.natural.appendKeys(shop.batch.Keys, src, span.Segment, shop.places)
		p.putColumns(shop.batch.Keys[1:], first, matches, d)
		shop.batch.CopyAmounts(span.Segment, shop.places, p.natural.keepsList)
		shop.spill(&pile)
	}
	return shop.finish(&pile)
}

// putColumns gives the cells from first on the axes that their dim rows have.
func (p *prejoin) putColumns(axes [][]int64, first int, rows [][]uint32, d *dim) {
	clear(axes[p.axis][first:])
	for i, column := range p.columns {
		axis := p.axisOf(i)
		axes[axis] = axes[axis][:first]
		for _, row := range rows {
			axes[axis] = append(axes[axis], p.axes[axis].Code(d.value(row, column)))
		}
	}
}

func everySpan(runs ...cells.Run) iter.Seq[cells.Span] {
	return func(yield func(cells.Span) bool) {
		for _, run := range runs {
			for _, segment := range run.Segments {
				if !yield(cells.Span{Segment: segment, To: segment.Len}) {
					return
				}
			}
		}
	}
}

// spansWith returns the cells in which an axis has one of the codes, which are
// ascending. It searches the table if it can, and else reads all of it.
func (t *table) spansWith(axis int, codes []int64) (spans []cells.Span) {
	if t.chunkBits > 0 && t.axes[0] == axis {
		t.search([]pinned{{axis, codes}}, beforeEveryBucket, beyondEveryBucket, func(span cells.Span) { spans = append(spans, span) })
		return spans
	}
	for span := range everySpan(t.stack...) {
		for cell := range span.Len {
			if _, wanted := slices.BinarySearch(codes, span.Keys[t.column(axis)].At(cell)); wanted {
				spans = append(spans, cells.Span{Segment: span.Segment, From: cell, To: cell + 1})
			}
		}
	}
	return spans
}
