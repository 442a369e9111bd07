package cube

import (
	"slices"

	"straum/tables/cube/cells"
	"straum/tables/cube/dict"
	"straum/tables/cube/measure"
	"straum/tables/problem"
)

// account counts the rows and cells that a run is about to add and remove, and
// fails if it removes rows that are not there.
func (w *viewWriter) account(run *cells.Run, shop *workshop) error {
	wasEmpty := w.rows == 0
	for _, segment := range run.Segments {
		rows, places := segment.Lane(measure.Rows), cells.Places(shop.places[:0], 0, segment.Len)
		added := rows.Gather(shop.amounts[:0], places)
		shop.places, shop.amounts = places, added
		if err := w.countCells(segment, added, wasEmpty); err != nil {
			return err
		}
		w.noteKeys(segment, added, places)
	}
	if w.rows >= measure.MaxRows {
		return problem.New(problem.LimitExceeded, "view %s has %d rows, and can sum fewer than %d", w.name, w.rows, int64(measure.MaxRows)).
			WithHint("narrow it with WHERE or keep")
	}
	return nil
}

// countCells notes that so many rows are added to each cell of a segment in the natural layout.
func (w *viewWriter) countCells(segment *cells.Segment, added []int64, wasEmpty bool) error {
	var key, finestKey []int64
	for cell, rows := range added {
		var before int64
		if !wasEmpty && rows != 0 {
			key = key[:0]
			for i := range segment.Keys {
				key = append(key, segment.Keys[i].At(cell))
			}
			finestKey = w.tables[0].appendKey(finestKey[:0], key)
			before = w.recent.rowsAt(key) + w.tables[0].rowsAt(finestKey)
		}
		if before+rows < 0 {
			return errNegative("view " + w.name)
		}
		w.rows += rows
		w.cells += int(min(before+rows, 1) - min(before, 1))
	}
	return nil
}

// noteKeys widens the view's range of buckets to a segment's, and counts its rows whose keys failed.
func (w *viewWriter) noteKeys(segment *cells.Segment, added []int64, places []int32) {
	buckets := &segment.Keys[0]
	first, end := buckets.Search(0, segment.Len, minusInfinity/2), buckets.Search(0, segment.Len, plusInfinity/2-1)
	if first < end {
		w.least, w.greatest = min(w.least, buckets.At(first)), max(w.greatest, buckets.At(end-1))
	}
	w.nonFinite = w.nonFinite || end-first < segment.Len

	var failed []int32
	for i := range segment.Keys[1:] {
		if axis := &segment.Keys[1+i]; axis.Least() <= dict.Failed {
			failed = append(failed, axis.Keep(cells.Places(places[:0], 0, segment.Len), dict.Failed, dict.Failed)...)
		}
	}
	slices.Sort(failed)
	for _, cell := range slices.Compact(failed) {
		w.failedKeys += added[cell]
	}
}

func errNegative(what string) error {
	return problem.New(problem.Corrupt, "%s was sent the removal of a row that it does not hold", what)
}
