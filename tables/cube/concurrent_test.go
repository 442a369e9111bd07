package cube

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

// Scans share their scratch space through a pool, and their snapshot's memory
// with the writer and its rebuilds.
func TestAScanIsUndisturbedByTheWriterAndByScansThatWereEnded(t *testing.T) {
	w := &world{fixture: newFixture(t, salesView), random: rand.New(rand.NewPCG(7, 3)), tenants: 1500, days: 30, shopIDs: 700}
	var readers sync.WaitGroup
	defer readers.Wait()
	for round, size := range []int{3000, 20, 9000, 1, 6000, 300, 7000, 10} {
		w.change(size, []float64{0.1, 0.9}[round/4])
		v, a := w.apply(), w.randomAsk()
		q, want := w.everyMeasure(a)
		readers.Go(func() {
			if err := scanAfterEndedScans(v, q, a.scope, func(got Groups) bool {
				return slices.Equal(slices.Sorted(slices.Values(w.text(q, got))), want)
			}); err != nil {
				t.Errorf("round %d, where %q by %q: %v", round, a.where, a.keys, err)
			}
		})
	}
}

// scanAfterEndedScans ends a scan at ever later charges, and checks a whole one after each.
func scanAfterEndedScans(v *View, q *Query, scope Scope, right func(Groups) bool) error {
	spent := errors.New("spent")
	for allowed := 0; ; allowed += 1 + allowed/8 {
		left, limited := allowed, scope
		limited.Charge = func(int) error {
			if left--; left < 0 {
				return spent
			}
			return nil
		}
		_, ended := v.Scan(q, limited)
		if got, err := v.Scan(q, scope); err != nil || !right(got) {
			return errors.Join(fmt.Errorf("wrong after %d charges", allowed), err)
		}
		if !errors.Is(ended, spent) {
			return ended
		}
	}
}
