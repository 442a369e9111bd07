// Package cube owns the aggregates of a spec's views, in memory. It knows
// neither PostgreSQL's protocols nor the SQL engine.
//
// Row changes are folded into a Delta. Store.Apply adds deltas to the views and
// dims, and returns an immutable Snapshot that shares all it can with the last.
// View.Scan reads a snapshot with no lock, from the smallest rollups that can
// answer, and joins the dims as it goes.
package cube

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"straum/tables/expr"
	"straum/tables/spec"
)

// Store is the writer's side of a spec's views and dims. It belongs to one
// goroutine, except where a method says otherwise.
type Store struct {
	model *spec.Model
	views []*viewWriter
	dims  []*dimWriter
	rows  []int

	// workers is how many goroutines apply a large change.
	workers    int
	shop       workshop
	background background
}

// Snapshot is all views and dims after some whole transactions. It is immutable.
type Snapshot struct {
	model *spec.Model
	views []View
	dims  []*dim
	rows  []int
}

// NewStore returns a Store whose tables are empty.
func NewStore(model *spec.Model) *Store {
	s := &Store{model: model, rows: make([]int, len(model.Tables)), workers: runtime.GOMAXPROCS(0)}
	s.background.due = make(chan struct{}, 1)
	for _, def := range model.Dims {
		s.dims = append(s.dims, newDimWriter(def, model.Tables[def.Table]))
	}
	for _, def := range model.Views {
		s.views = append(s.views, newViewWriter(def, model.Tables[def.Fact], s.dims, &s.background))
	}
	return s
}

// Apply adds the deltas, in order, and empties them. Every delta that holds
// rows must be among them. After an error the Store is of no more use.
func (s *Store) Apply(deltas ...*Delta) (*Snapshot, error) {
	changes := 0
	for _, d := range deltas {
		changes += d.changes
		for i := range d.tables {
			t := &d.tables[i]
			if d.foldWaiting(t); t.truncated {
				s.rows[i] = 0
			}
			s.rows[i] += t.rows
		}
	}
	shops := []*workshop{&s.shop}
	if changes > largeDelta {
		shops = deltas[0].workshops(min(s.workers, max(len(s.dims), len(s.views))))
	}
	err := each(len(s.dims), shops, func(i int, shop *workshop) error {
		c := gather(deltas, shop, func(d *Delta) *gatherer { return &d.dims[i].gatherer })
		return s.dims[i].apply(&c, &shop.reducer)
	})
	if err != nil {
		return nil, err
	}
	err = each(len(s.views), shops, func(i int, shop *workshop) error {
		c := gather(deltas, shop, func(d *Delta) *gatherer { return &d.views[i].gatherer })
		return s.views[i].apply(&c, shop)
	})
	if err != nil {
		return nil, err
	}
	for _, d := range deltas {
		d.reset()
	}
	// From now on there are asks to answer, which must be left a core.
	s.workers = max(1, runtime.GOMAXPROCS(0)-1)
	return s.snapshot(), nil
}

// each does n pieces of work, in as many goroutines as there are workshops.
func each(n int, shops []*workshop, work func(i int, shop *workshop) error) error {
	var taken atomic.Int64
	workIn := func(shop *workshop) (err error) {
		for i := taken.Add(1); i <= int64(n) && err == nil; i = taken.Add(1) {
			err = work(int(i-1), shop)
		}
		return err
	}
	var others errgroup.Group
	for _, shop := range shops[1:] {
		others.Go(func() error { return workIn(shop) })
	}
	return cmp.Or(workIn(shops[0]), others.Wait())
}

// gather empties one part of each delta into a change.
func gather(deltas []*Delta, shop *workshop, part func(*Delta) *gatherer) change {
	var c change
	for _, d := range deltas {
		part(d).moveTo(&c, &shop.reducer)
	}
	return c
}

func (s *Store) snapshot() *Snapshot {
	snapshot := &Snapshot{
		model: s.model,
		views: make([]View, len(s.views)),
		dims:  make([]*dim, len(s.dims)),
		rows:  slices.Clone(s.rows),
	}
	for i, w := range s.dims {
		snapshot.dims[i] = w.published
	}
	for i, w := range s.views {
		snapshot.views[i] = View{w.published, snapshot.dims}
	}
	return snapshot
}

// Due yields a value when an Apply, even of no delta, would go on with a large
// merge, or start or put to use a rollup that is made in the background.
// Any goroutine may call it.
func (s *Store) Due() <-chan struct{} { return s.background.due }

// Expire moves the horizon of each view that keeps only part of the past, and
// reports whether one moved. The next Apply drops what lies before it. No Delta
// may be folding meanwhile: it could take a row's delete, and leave out its insert.
func (s *Store) Expire(now time.Time) bool {
	moved := false
	for _, w := range s.views {
		if w.keep == 0 {
			continue
		}
		if horizon := w.timeline.bucketOf(expr.NewTime(now.Add(-w.keep)), expr.Timestamp); horizon > w.horizon.Load() {
			w.horizon.Store(horizon)
			moved = true
		}
	}
	return moved
}

// Horizon says which rows of a table no view needs: those whose column is null
// or before from, a value of that column's type. If from is NULL, all are needed.
func (s *Store) Horizon(table int) (column int, from expr.Value) {
	if slices.ContainsFunc(s.model.Dims, func(d *spec.Dim) bool { return d.Table == table }) {
		return 0, expr.Value{}
	}
	for _, w := range s.views {
		if w.def.Fact != table {
			continue
		}
		horizon := w.horizon.Load()
		if !finite(horizon) || !from.IsNull() && column != w.def.Time.Column {
			return 0, expr.Value{}
		}
		start := w.timeline.start(horizon).Int()
		if w.timeKind == expr.Date {
			start = floorDiv(start, secondsPerDay*microsPerSecond)
		}
		if from.IsNull() || start < from.Int() {
			column, from = w.def.Time.Column, expr.NewInt(start)
		}
	}
	return column, from
}

// Bytes returns the memory held, by deltas too, and names what holds most of
// it. Any goroutine may call it.
func (s *Store) Bytes() (total int, largest string) {
	most := -1
	for _, w := range s.views {
		bytes := w.bytes()
		if total += bytes; bytes > most {
			most, largest = bytes, w.describe()
		}
	}
	for _, w := range s.dims {
		bytes := w.bytes()
		if total += bytes; bytes > most {
			most, largest = bytes, fmt.Sprintf("dim %s, with %d keys", w.name, w.dictionaries[0].Len())
		}
	}
	return total, largest
}

// Relabel takes a model that differs only in that enums have gained labels.
func (s *Store) Relabel(model *spec.Model) {
	s.model = model
	for i, w := range s.views {
		w.relabel(model.Views[i])
	}
	for i, w := range s.dims {
		w.def = model.Dims[i]
	}
}

// Model returns the definitions of the snapshot's views.
func (s *Snapshot) Model() *spec.Model { return s.model }

// View returns the i'th of the model's views.
func (s *Snapshot) View(i int) *View { return &s.views[i] }

// DimRows returns the number of rows of a table that some view joins.
func (s *Snapshot) DimRows(table int) int { return s.rows[table] }
