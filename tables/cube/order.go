package cube

import (
	"slices"

	"straum/tables/cube/radix"
	"straum/tables/expr"
)

// fewSlots is how many slots are quickest sorted by comparing their keys.
const fewSlots = 32

// sorting is the scratch space in which slots are sorted.
type sorting struct {
	sorter radix.Sorter
	// items have places in unsorted as their payloads.
	items    []radix.Item
	unsorted []finishedSlot
	distinct tupleIndex
}

// sortSlots orders the listed slots by their first outputs, nulls first. It sorts
// by one key at a time, from the last, with each value turned into an integer.
func (s *scan) sortSlots(keys int) {
	order, by := s.finisher.order, &s.finisher.sorting
	compare := func(a, b finishedSlot) int { return s.compareKeys(a, b, keys) }
	if len(order) <= fewSlots {
		slices.SortFunc(order, compare)
		return
	}
	if slices.IsSortedFunc(order, compare) {
		return
	}
	by.unsorted, by.items = append(by.unsorted[:0], order...), by.items[:0]
	for i := range order {
		by.items = append(by.items, radix.Item{Payload: int64(i)})
	}
	for key := keys - 1; key >= 0; key-- {
		if !s.keyByNumber(key) {
			s.keyByRank(key)
		}
		by.sorter.Sort(by.items)
	}
	for i, item := range by.items {
		order[i] = by.unsorted[item.Payload]
	}
}

// keyByNumber keys the items by an output, if all its values are integers or times.
func (s *scan) keyByNumber(key int) bool {
	by := &s.finisher.sorting
	if t := &s.plan.outputs[key].Type; t.Array || !t.Kind.IsInteger() && !t.Kind.IsTime() {
		return false
	}
	for i, item := range by.items {
		v := s.outputsOf(by.unsorted[item.Payload])[key]
		if v.IsNull() {
			return false
		}
		by.items[i].Key = v.Int()
	}
	return true
}

// keyByRank keys the items by the rank of an output among its distinct values.
func (s *scan) keyByRank(key int) {
	by := &s.finisher.sorting
	by.distinct.reset(s.plan.outputs[key : key+1])
	for i, item := range by.items {
		by.items[i].Key = int64(by.distinct.number(s.outputsOf(by.unsorted[item.Payload])[key : key+1]))
	}
	values := by.distinct.values
	ascending, ranks := make([]int32, len(values)), make([]int64, len(values))
	for i := range ascending {
		ascending[i] = int32(i)
	}
	slices.SortFunc(ascending, func(a, b int32) int { return compareNullsFirst(&s.plan.outputs[key].Type, values[a], values[b]) })
	for rank, number := range ascending {
		ranks[number] = int64(rank)
	}
	for i, item := range by.items {
		by.items[i].Key = ranks[item.Key]
	}
}

func (s *scan) compareKeys(a, b finishedSlot, keys int) int {
	left, right := s.outputsOf(a), s.outputsOf(b)
	for i, key := range s.plan.outputs[:keys] {
		if order := compareNullsFirst(&key.Type, left[i], right[i]); order != 0 {
			return order
		}
	}
	return 0
}

func compareNullsFirst(t *expr.Type, a, b expr.Value) int {
	switch {
	case !a.IsNull() && !b.IsNull():
		return t.Compare(a, b)
	case !a.IsNull():
		return 1
	case !b.IsNull():
		return -1
	default:
		return 0
	}
}
