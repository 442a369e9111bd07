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
func (w *viewWriter) account(run *cells.Run) error {
	wasEmpty := w.rows == 0
	key, finestKey := make([]int64, w.natural.keyWidth()), []int64(nil)
	for _, segment := range run.Segments {
		for cell := range segment.Len {
			added, before := segment.Amount(measure.Rows, cell), int64(0)
			if added == 0 {
				continue
			}
			for i := range key {
				key[i] = segment.Keys[i].At(cell)
			}
			if !wasEmpty {
				finestKey = w.tables[0].appendKey(finestKey[:0], key)
				before = w.recent.rowsAt(key) + w.tables[0].rowsAt(finestKey)
			}
			if before+added < 0 {
				return errNegative("view " + w.name)
			}
			w.count(key, before, added)
		}
	}
	if w.rows >= measure.MaxRows {
		return problem.New(problem.LimitExceeded, "view %s has %d rows, and can sum fewer than %d", w.name, w.rows, int64(measure.MaxRows)).
			WithHint("narrow it with WHERE or keep")
	}
	return nil
}

// count notes that rows are added to the cell of a key in the natural layout.
func (w *viewWriter) count(key []int64, before, added int64) {
	w.rows += added
	w.cells += int(min(before+added, 1) - min(before, 1))
	if slices.Contains(key[1:], dict.Failed) {
		w.failedKeys += added
	}
	if bucket := key[0]; finite(bucket) {
		w.least, w.greatest = min(w.least, bucket), max(w.greatest, bucket)
	} else {
		w.nonFinite = true
	}
}

func errNegative(what string) error {
	return problem.New(problem.Corrupt, "%s was sent the removal of a row that it does not hold", what)
}
