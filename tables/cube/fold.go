package cube

import (
	"slices"

	"straum/tables/cube/cells"
	"straum/tables/cube/dict"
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
	faults *cells.BatchList
	inputs []inputFolder
	// guarded are the inputs that are read only behind a FILTER on a dim. Whether
	// a row's failure counts is not known until a scan, so each has its own faults.
	guarded []inputFolder
}

type inputFolder struct {
	input int
	measure.Folder
}

func newViewDelta(w *viewWriter) *viewDelta {
	d := &viewDelta{view: w, clock: clock{line: &w.timeline, kind: w.timeKind}}
	d.init(w.natural.keyWidth(), &w.usage)
	d.faults = d.batch.List(measure.Faults)
	for i, input := range w.def.Inputs {
		// count(*) needs nothing beside the rows.
		if w.needs[i] == 0 && input.Filter == nil && input.Value.Op == expr.OpConst && !input.Value.Value.IsNull() {
			continue
		}
		folder := inputFolder{i, measure.NewFolder(&d.batch, i, input.Value.Type, w.needs[i], w.inputs[i])}
		if slices.ContainsFunc(w.def.Aggregates, func(a spec.Aggregate) bool { return a.Input == i && a.JoinedFilter == nil }) {
			d.inputs = append(d.inputs, folder)
		} else {
			d.guarded = append(d.guarded, folder)
		}
	}
	return d
}

// fold adds env's row, times sign. A row that makes an expression fail is kept,
// with no value in that place and the first error among its cell's faults.
func (d *viewDelta) fold(env *expr.Env, sign int64) {
	w, def := d.view, d.view.def
	var bucket int64
	if def.Time != nil {
		if bucket = d.clock.bucketOf(env.Row[def.Time.Column]); bucket < w.horizon.Load() {
			return
		}
	}
	row := rowReader{env: env}
	if def.Where != nil && !row.read(def.Where).Bool() && row.fault == nil {
		return
	}
	keys := d.batch.Keys
	cell := len(keys[0])
	keys[0] = append(keys[0], bucket)
	for i, axis := range def.Axes {
		code := int64(dict.Failed)
		if axis.Op == expr.OpColumn {
			code = w.axes[i].Code(env.Row[axis.Index])
		} else if v, ok := row.try(axis); ok {
			code = w.axes[i].Code(v)
		}
		keys[1+i] = append(keys[1+i], code)
	}
	for i := range d.inputs {
		switch folder, input := &d.inputs[i], &def.Inputs[d.inputs[i].input]; {
		case input.Filter != nil && !row.read(input.Filter).Bool():
			folder.Fold(cell, expr.Value{}, sign)
		case input.Value.Op == expr.OpColumn:
			folder.Fold(cell, env.Row[input.Value.Index], sign)
		default:
			folder.Fold(cell, row.read(input.Value), sign)
		}
	}
	for i := range d.guarded {
		d.foldGuarded(&d.guarded[i], env, cell, sign)
	}
	if bucket == plusInfinity && env.Row[def.Time.Column].Int() != expr.PositiveInfinity {
		row.fault = calendar.ErrTimestampRange
	}
	d.count(cell, sign)
	if row.fault != nil {
		d.faults.Set(cell, w.faults.Code(faultValue(row.fault)), sign)
	}
}

func (d *viewDelta) foldGuarded(folder *inputFolder, env *expr.Env, cell int, sign int64) {
	row, input := rowReader{env: env}, &d.view.def.Inputs[folder.input]
	var v expr.Value
	if input.Filter == nil || row.read(input.Filter).Bool() {
		v = row.read(input.Value)
	}
	folder.Fold(cell, v, sign)
	if row.fault != nil {
		d.batch.List(measure.FaultsOf(folder.input)).Set(cell, d.view.inputs[folder.input].Code(faultValue(row.fault)), sign)
	}
}

// rowReader evaluates expressions on one row, and remembers the first failure.
type rowReader struct {
	env   *expr.Env
	fault error
}

// read returns e's value, or NULL if it fails.
func (r *rowReader) read(e *expr.Expr) expr.Value {
	v, _ := r.try(e)
	return v
}

func (r *rowReader) try(e *expr.Expr) (v expr.Value, ok bool) {
	v, err := e.Eval(r.env)
	if err == nil {
		return v, true
	}
	if r.fault == nil {
		r.fault = err
	}
	return expr.Value{}, false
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
	text := fault.Str()
	return problem.New(problem.Code(text[:sqlStateLen]), "%s", text[sqlStateLen:]).
		WithHint("a row that this ask covers makes an expression of view %s fail: correct the row, or leave it out of the ask", view)
}
