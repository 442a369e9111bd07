package cube

import (
	"iter"
	"slices"
	"unsafe"

	"straum/tables/cube/cells"
	"straum/tables/cube/measure"
	"straum/tables/cube/tally"
	"straum/tables/spec"
)

// totals is what the cells of each slot add up to, so far. Lanes are summed as
// they are read. Lists are only noted, since few results need them merged.
type totals struct {
	slots int
	lanes []laneTotals
	lists []listTotals
}

type laneTotals struct {
	id     cells.ID
	bySlot []int64
}

type listTotals struct {
	id      cells.ID
	sources []*cells.Lists
	notes   []listNote
	// last holds one more than the place of each slot's last note, or 0.
	last []int32
}

// listNote is a cell whose list belongs to a slot.
type listNote struct {
	source, cell int32
	// previous is as listTotals.last.
	previous int32
}

func (t *totals) reset() {
	for i := range t.lists {
		clear(t.lists[i].sources)
	}
	t.slots, t.lanes, t.lists = 0, t.lanes[:0], t.lists[:0]
}

// add adds the selected cells of a segment, and returns the bytes that took.
func (t *totals) add(p *plan, segment *cells.Segment, selected selection, slots int) (bytes int) {
	if len(selected.places) == 0 {
		return 0
	}
	t.slots = slots
	for i := range segment.Lanes {
		lane := &segment.Lanes[i]
		if input := measure.InputOf(lane.ID); input < 0 || input < len(p.inputs) && p.inputs[input].read && p.inputs[input].needs.Lane(lane.ID) {
			sums := t.lane(lane.ID)
			bytes += (slots - len(sums.bySlot)) * int(unsafe.Sizeof(int64(0)))
			sums.bySlot = append(sums.bySlot, make([]int64, slots-len(sums.bySlot))...)
			lane.AddTo(sums.bySlot, selected.places, selected.slots)
		}
	}
	for i := range segment.Lists {
		lists := &segment.Lists[i]
		if input := measure.InputOf(lists.ID); input < 0 || input < len(p.inputs) && p.inputs[input].read &&
			(p.inputs[input].needs.List(lists.ID) || lists.ID == measure.FaultsOf(input)) {
			t.list(lists.ID).note(lists, selected, slots)
			bytes += len(selected.places) * int(unsafe.Sizeof(listNote{}))
		}
	}
	return bytes
}

func (t *totals) lane(id cells.ID) *laneTotals {
	for i := range t.lanes {
		if t.lanes[i].id == id {
			return &t.lanes[i]
		}
	}
	t.lanes = slices.Grow(t.lanes, 1)[:len(t.lanes)+1]
	lane := &t.lanes[len(t.lanes)-1]
	*lane = laneTotals{id, lane.bySlot[:0]}
	return lane
}

func (t *totals) list(id cells.ID) *listTotals {
	for i := range t.lists {
		if t.lists[i].id == id {
			return &t.lists[i]
		}
	}
	t.lists = slices.Grow(t.lists, 1)[:len(t.lists)+1]
	list := &t.lists[len(t.lists)-1]
	*list = listTotals{id, list.sources[:0], list.notes[:0], list.last[:0]}
	return list
}

func (l *listTotals) note(source *cells.Lists, selected selection, slots int) {
	l.last = append(l.last, make([]int32, slots-len(l.last))...)
	l.sources = append(l.sources, source)
	for i, slot := range selected.slots {
		l.notes = append(l.notes, listNote{int32(len(l.sources) - 1), selected.places[i], l.last[slot]})
		l.last[slot] = int32(len(l.notes))
	}
}

// of yields a slot's lists that are not empty.
func (l *listTotals) of(slot int32) iter.Seq[tally.Encoded] {
	return func(yield func(tally.Encoded) bool) {
		if int(slot) >= len(l.last) {
			return
		}
		for next := l.last[slot]; next != 0; next = l.notes[next-1].previous {
			note := l.notes[next-1]
			if list := l.sources[note.source].At(int(note.cell)); len(list) > 0 && !yield(list) {
				return
			}
		}
	}
}

// listBytes returns the size of all the lists that have been noted.
func (t *totals) listBytes() (bytes int) {
	for i := range t.lists {
		lists := &t.lists[i]
		for _, note := range lists.notes {
			bytes += len(lists.sources[note.source].At(int(note.cell)))
		}
	}
	return bytes
}

// sum returns the total of some slots.
func (l *laneTotals) sum(slots ...int32) int64 {
	var sum int64
	for _, slot := range slots {
		if int(slot) < len(l.bySlot) {
			sum += l.bySlot[slot]
		}
	}
	return sum
}

// rows returns the number of rows in some slots.
func (t *totals) rows(slots ...int32) int64 { return t.lane(measure.Rows).sum(slots...) }

// neededBy appends the lanes and the lists that an aggregate is computed from.
func (t *totals) neededBy(a *spec.Aggregate, lanes []*laneTotals, lists []*listTotals) ([]*laneTotals, []*listTotals) {
	needs := measure.NeedsOf(a)
	for i := range t.lanes {
		if lane := &t.lanes[i]; measure.InputOf(lane.id) == a.Input && needs.Lane(lane.id) {
			lanes = append(lanes, lane)
		}
	}
	for i := range t.lists {
		if list := &t.lists[i]; measure.InputOf(list.id) == a.Input && needs.List(list.id) {
			lists = append(lists, list)
		}
	}
	return lanes, lists
}
