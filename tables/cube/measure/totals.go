package measure

import (
	"straum/tables/cube/cells"
	"straum/tables/cube/dict"
	"straum/tables/cube/tally"
	"straum/tables/expr"
	"straum/tables/spec"
)

// Totals is what some cells add up to, for one input. It belongs to one goroutine.
type Totals struct {
	typ        expr.Type
	dictionary *dict.Version
	// count is the number of values that are not null.
	count               int64
	lanes               []amount
	values, codes, rare tally.Sum
	// counted is scratch space for values that have been decoded.
	counted []counted
}

type amount struct {
	lane lane
	n    int64
}

type counted struct {
	value expr.Value
	count int64
}

// Limit has large lists take their scratch space from a budget.
func (t *Totals) Limit(b tally.Budget) {
	t.values.Limit(b)
	t.codes.Limit(b)
}

// Reset starts on the given number of rows of an input.
func (t *Totals) Reset(typ expr.Type, d *dict.Version, rows int64) {
	t.typ, t.dictionary, t.count = typ, d, rows
	t.lanes = t.lanes[:0]
	t.values.Reset()
	t.codes.Reset()
	t.rare.Reset()
	clear(t.counted)
	t.counted = t.counted[:0]
}

// SetLane gives the total of a lane.
func (t *Totals) SetLane(id cells.ID, n int64) {
	if l := lane(id); l.part() == skippedPart {
		t.count -= n
	} else if n != 0 {
		t.lanes = append(t.lanes, amount{l, n})
	}
}

// AddList adds one cell's list, which must stay unchanged until Reset.
func (t *Totals) AddList(id cells.ID, list tally.Encoded) {
	switch lane(id) {
	case valuesList:
		t.values.Add(list)
	case codesList:
		t.codes.Add(list)
	default:
		t.rare.Add(list)
	}
}

// Result computes an aggregate, once. If printed, an exact average, variance
// or deviation is rounded for display.
func (t *Totals) Result(a *spec.Aggregate, printed bool) (expr.Value, error) {
	switch {
	case a.Function == spec.Count && a.Distinct:
		n, err := t.countDistinct()
		return expr.NewInt(n), err
	case a.Function == spec.Count:
		return expr.NewInt(t.count), nil
	case t.count <= 0:
		return expr.Value{}, nil
	}
	switch a.Function {
	case spec.BoolAnd, spec.BoolOr:
		trues, _, _ := t.smallSum()
		return expr.NewBool(trues == t.count || a.Function == spec.BoolOr && trues > 0), nil
	case spec.Min:
		return t.at(0)
	case spec.Max:
		return t.at(t.count - 1)
	case spec.PercentileDisc:
		return t.percentileDisc(a)
	case spec.PercentileCont:
		return t.percentileCont(a)
	case spec.Mode:
		return t.mode(a.Descending)
	default:
		return t.arithmetic(a, printed)
	}
}

// arithmetic computes a sum, an average, a variance or a deviation from the
// lanes and the values in counted.
func (t *Totals) arithmetic(a *spec.Aggregate, printed bool) (expr.Value, error) {
	if err := t.decodeSummands(a.Distinct); err != nil {
		return expr.Value{}, err
	}
	switch {
	case t.count == 1 && isSample(a.Function):
		return expr.Value{}, nil
	case t.typ.Kind == expr.Interval:
		return t.intervalResult(a.Function)
	case t.typ.Kind.IsFloat():
		return t.floatResult(a)
	default:
		return t.decimalResult(a, printed)
	}
}

// decodeSummands fills counted with what the lanes do not hold.
func (t *Totals) decodeSummands(distinct bool) error {
	if !distinct {
		return t.decode(&t.rare, t.dictionary.Value)
	}
	if err := t.decodeInOrder(); err != nil {
		return err
	}
	t.lanes, t.count = t.lanes[:0], int64(len(t.counted))
	for i := range t.counted {
		t.counted[i].count = 1
	}
	return nil
}

func isSample(f spec.Function) bool { return f == spec.VarSamp || f == spec.StddevSamp }

func isDeviation(f spec.Function) bool { return f == spec.StddevPop || f == spec.StddevSamp }
