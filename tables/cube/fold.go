package cube

import (
	"cmp"
	"slices"
	"strings"

	"straum/tables/cube/measure"
	"straum/tables/expr"
	"straum/tables/expr/calendar"
	"straum/tables/problem"
	"straum/tables/spec"
)

// viewDelta folds fact rows into a change to one view, in its natural layout.
type viewDelta struct {
	gatherer
	view   *viewWriter
	clock  clock
	coders []coder
	inputs []inputFolder
}

type inputFolder struct {
	measure.Folder
	input int
	// ownFaults is nil unless the input is read only behind a FILTER on a dim. Whether a
	// row's failure counts is then not known until a scan.
	ownFaults *rowFaults
}

func newViewDelta(w *viewWriter) *viewDelta {
	d := &viewDelta{view: w, clock: clock{line: &w.timeline, kind: w.timeKind}}
	d.init(w.natural.keyWidth(), &w.usage)
	for i, axis := range w.def.Axes {
		d.coders = append(d.coders, newCoder(axis, w.fact, w.axes[i]))
	}
	for i, input := range w.def.Inputs {
		// count(*) needs nothing beside the rows.
		if w.needs[i] == 0 && input.Filter == nil && input.Value.Op == expr.OpConst && !input.Value.Value.IsNull() {
			continue
		}
		folder := inputFolder{Folder: measure.NewFolder(&d.batch, i, input.Value.Type, w.needs[i], w.inputs[i]), input: i}
		if !slices.ContainsFunc(w.def.Aggregates, func(a spec.Aggregate) bool { return a.Input == i && a.JoinedFilter == nil }) {
			folder.ownFaults = new(rowFaults)
		}
		d.inputs = append(d.inputs, folder)
	}
	return d
}

// fold adds some rows, times sign. A row that makes an expression fail is kept,
// with no value in that place and the first error among its cell's faults.
func (d *viewDelta) fold(f *folding, rows expr.Block, sign int64) {
	w, def := d.view, d.view.def
	if horizon := w.horizon.Load(); def.Where != nil || horizon != beforeEveryBucket {
		defer f.kept.Reset()
		rows = d.keep(f, &rows, horizon)
	}
	if rows.Len == 0 {
		return
	}
	f.start(rows, len(d.batch.Keys))
	d.findBuckets(f)
	for i := range d.coders {
		d.coders[i].codes(f.keys[1+i], def.Axes[i], f)
	}
	cells := f.cells[:rows.Len]
	d.batch.Cells(f.keys, cells)
	d.count(cells, sign)
	for i := range d.inputs {
		d.foldInput(&d.inputs[i], f, sign)
	}
	f.faults.take(func(row int, err error) {
		f.env.Row = rows.Row(row)
		fault := faultValue(err)
		if !d.pastLastTimestamp(f, row) {
			fault = withFailedParts(fault, def, &f.env)
		}
		d.batch.List(measure.Faults).Add(int(cells[row]), w.faults.Code(fault), sign)
	})
}

// keep returns the rows that lie past the horizon and meet the view's WHERE, or make it fail.
func (d *viewDelta) keep(f *folding, rows *expr.Block, horizon int64) expr.Block {
	def := d.view.def
	f.kept.Width = rows.Width
	for i := range rows.Len {
		f.env.Row = rows.Row(i)
		if horizon != beforeEveryBucket && d.clock.bucketOf(f.env.Row[def.Time.Column]) < horizon {
			continue
		}
		if def.Where != nil {
			if met, err := def.Where.Eval(&f.env); err != nil {
				f.faults.note(f.kept.Len, err)
			} else if !met.Bool() {
				continue
			}
		}
		f.kept.Append(f.env.Row)
	}
	return f.kept
}

// rowsBeforeNextBucket counts the rows up to one that is later than the bucket last folded.
func (d *viewDelta) rowsBeforeNextBucket(rows *expr.Block) int {
	row := 0
	for time := d.view.def.Time; time != nil && row < rows.Len && rows.Row(row)[time.Column].Int() < d.clock.to; {
		row++
	}
	return row
}

func (d *viewDelta) findBuckets(f *folding) {
	buckets := f.keys[0]
	if d.view.def.Time == nil {
		clear(buckets)
		return
	}
	times := f.rows.Column(d.view.def.Time.Column)
	for row := range buckets {
		if buckets[row] = d.clock.bucket; d.clock.shows(times.At(row)) {
			continue
		}
		if buckets[row] = d.clock.move(*times.At(row)); d.pastLastTimestamp(f, row) {
			f.faults.of[row], f.faults.some = calendar.ErrTimestampRange, true
		}
	}
}

// pastLastTimestamp reports whether a row has a finite date that no bucket can hold.
func (d *viewDelta) pastLastTimestamp(f *folding, row int) bool {
	return f.keys[0][row] == plusInfinity && f.rows.Row(row)[d.view.def.Time.Column].Int() != expr.PositiveInfinity
}

func (d *viewDelta) foldInput(folder *inputFolder, f *folding, sign int64) {
	input, faults := &d.view.def.Inputs[folder.input], cmp.Or(folder.ownFaults, &f.faults)
	folder.Fold(f.cells[:f.rows.Len], f.compute(input.Value, input.Filter, faults), sign)
	if folder.ownFaults != nil {
		faults.take(func(row int, err error) {
			d.batch.List(measure.FaultsOf(folder.input)).Add(int(f.cells[row]), d.view.inputs[folder.input].Code(faultValue(err)), sign)
		})
	}
}

// sqlStateLen is the length of a problem.Code.
const sqlStateLen = 5

// faultValue is an error as a dictionary holds it.
func faultValue(err error) expr.Value {
	fault := problem.All(err)[0]
	return expr.NewString(string(fault.Code) + fault.Message)
}

// faultOf is the error of an ask that covers a row with the given fault.
func faultOf(fault expr.Value, view string) error {
	text, _, _ := strings.Cut(fault.Str(), partsMark)
	return problem.New(problem.Code(text[:sqlStateLen]), "%s", text[sqlStateLen:]).
		WithHint("a row that this ask covers makes an expression of view %s fail: correct the row, or leave it out of the ask", view)
}
