package cube

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"straum/tables/cube/cells"
	"straum/tables/cube/dict"
	"straum/tables/cube/measure"
	"straum/tables/expr"
	"straum/tables/spec"
)

const (
	// Changes wait in one small run, which every scan reads, until it has this
	// many cells or bytes. So a commit rewrites that run and no rollup.
	recentCells = 128
	recentBytes = 16 << 10
)

// viewWriter keeps one view current.
type viewWriter struct {
	viewState
	published *viewState
	// changed holds if published is out of date.
	changed bool
	// prejoin may be nil, and so may wishedPrejoin, the wish that is to get one.
	prejoin       *prejoin
	wishedPrejoin *wish

	fact *spec.Table
	dims []*dimWriter

	name      string
	axisNames []string
	timeKind  expr.Kind
	keep      time.Duration
	// horizon is the first bucket that is still folded.
	horizon atomic.Int64
	// needs is by input.
	needs []measure.Needs

	axes, inputs []*dict.Dictionary
	faults       *dict.Dictionary
	usage        usage
	// wished counts the bytes of the tables made for wishes, which usage leaves out, and allowed bounds them.
	wished, allowed atomic.Int64

	background *background
	// rebuild is nil unless new tables are being made.
	rebuild      *rebuild
	plannedCells int

	rows int64
	// deletes counts the rows removed since the dictionaries were swept.
	deletes int
}

func newViewWriter(def *spec.View, fact *spec.Table, dims []*dimWriter, b *background) *viewWriter {
	w := &viewWriter{
		fact: fact, dims: dims, name: def.Name, changed: true, background: b, needs: make([]measure.Needs, len(def.Inputs)),
		axes: newDictionaries(len(def.Axes)), inputs: newDictionaries(len(def.Inputs)), faults: dict.New(),
	}
	w.def, w.timeline, w.natural.buckets, w.first = def, newTimeline(def.Time), 1, beforeEveryBucket
	w.horizon.Store(beforeEveryBucket)
	w.allowed.Store(math.MaxInt)
	w.demand = &demand{wake: b.wake}
	if def.Time != nil {
		w.timeKind, w.keep = fact.Columns[def.Time.Column].Type.Kind, def.Time.Keep
	}
	for i, axis := range def.Axes {
		w.natural.axes, w.axisNames = append(w.natural.axes, i), append(w.axisNames, axis.String())
	}
	for i := range def.Aggregates {
		a := &def.Aggregates[i]
		w.needs[a.Input] |= measure.NeedsOf(a)
		w.natural.values = w.natural.values || w.needs[a.Input]&measure.NeedValues != 0
		if measure.IsExtreme(a, def.Inputs[a.Input].Value.Type) {
			w.natural.extremes = append(w.natural.extremes, make([]bool, len(def.Inputs)-len(w.natural.extremes))...)
			w.natural.extremes[a.Input] = true
		}
	}
	w.clear()
	w.publish()
	return w
}

func (w *viewWriter) clear() {
	w.tables, w.recent = []table{{layout: w.natural}}, table{layout: w.natural}
	w.cells, w.rows, w.failedKeys, w.plannedCells, w.rebuild, w.prejoin = 0, 0, 0, 0, nil, nil
	w.least, w.greatest, w.nonFinite = beyondEveryBucket, beforeEveryBucket, false
}

// apply follows the dims, adds a change, drops what has expired, and publishes
// the result.
func (w *viewWriter) apply(c *change, shop *workshop) error {
	if err := w.regroup(shop); err != nil {
		return err
	}
	if c.truncated {
		w.deletes, w.changed = w.deletes+int(w.rows), true
		w.clear()
	}
	wasEmpty := w.rows == 0
	w.deletes += c.deletes
	if err := w.add(shop.reducer.Drain(c.runs...), shop); err != nil {
		return err
	}
	if err := w.expire(shop); err != nil {
		return err
	}
	w.maintain(wasEmpty, shop)
	// A rebuild's copy of the tables may hold codes that no current cell does.
	if (w.changed || c.deletes > 0) && w.rebuild == nil && sweepPays(w.deletes, w.bytes(), w.axes, w.inputs, []*dict.Dictionary{w.faults}) {
		w.sweep(new(workshop))
	}
	if err := w.tendPrejoin(shop); err != nil {
		return err
	}
	w.publish()
	return nil
}

// add adds a run in the natural layout.
func (w *viewWriter) add(run cells.Run, shop *workshop) error {
	if run.Len == 0 {
		return nil
	}
	if err := w.account(&run, shop); err != nil {
		return err
	}
	w.recent.stack, w.changed = append(slices.Clone(w.recent.stack), run).Compact(&shop.reducer), true
	if w.recent.stack.Len() >= recentCells || w.recent.stack.Bytes() >= recentBytes {
		w.flush(shop)
	}
	if p := w.prejoin; p != nil {
		return p.add(w.joined(&w.natural, everySpan(run), w.dims[p.dim].published, shop), shop)
	}
	return nil
}

// flush moves the recent changes into every table.
func (w *viewWriter) flush(shop *workshop) {
	if len(w.recent.stack) == 0 {
		return
	}
	if w.rebuild != nil {
		w.rebuild.missed = w.rebuild.missed.Push(w.recent.stack[0], &shop.reducer)
	}
	w.tables, w.recent.stack = shop.addToEach(w.tables, w.recent), nil
}

// expire removes the buckets before the horizon, if that has moved.
func (w *viewWriter) expire(shop *workshop) error {
	horizon := w.horizon.Load()
	if horizon == w.first {
		return nil
	}
	w.flush(shop)
	before := w.rows
	err := w.add(shop.opposite(&w.tables[0], &w.natural, beforeEveryBucket, horizon), shop)
	w.flush(shop)
	w.deletes += int(before - w.rows)
	w.first, w.least, w.changed = horizon, max(w.least, horizon), true
	return err
}

// relabel takes a definition that differs only in its enums.
func (w *viewWriter) relabel(def *spec.View) {
	if w.def, w.changed = def, true; w.prejoin != nil {
		w.prejoin.relabel(w.prejoin.joining.apply(def))
	}
}

// publish brings published up to date.
func (w *viewWriter) publish() {
	bytes, wished := 0, int64(0)
	w.prejoined = nil
	if p := w.prejoin; p != nil {
		p.publish()
		w.prejoined, w.prejoinedJoin, bytes = p.published, p.join, p.usage.bytes()+bytesOf(p.ownAxes())
		wished = p.wished.Load()
	}
	if !w.changed && w.prejoined == w.published.prejoined {
		return
	}
	w.usage.applied.Store(int64(bytes + w.recent.stack.Bytes() + bytesIn(w.tables, func(t table) bool { return !isWished(t) })))
	w.wished.Store(wished + int64(bytesIn(w.tables, isWished)))
	state := w.viewState
	state.axisValues, state.inputValues, state.faultValues = currentOf(w.axes), currentOf(w.inputs), w.faults.Current()
	state.heldBytes = w.bytes() + int(w.wished.Load())
	w.published, w.changed = &state, false
}

// bytes and describe may be called from any goroutine.
func (w *viewWriter) bytes() int {
	return w.usage.bytes() + bytesOf(w.axes) + bytesOf(w.inputs) + w.faults.Bytes()
}

func (w *viewWriter) describe() string {
	description, most := "view "+w.name, 0
	for i, axis := range w.axes {
		if axis.Len() > most {
			most = axis.Len()
			description = fmt.Sprintf("view %s, whose key %s has %d values", w.name, w.axisNames[i], most)
		}
	}
	return description
}
