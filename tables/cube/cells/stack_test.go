package cells

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"straum/tables/cube/tally"
)

// entry names one amount of a cell: a lane, or one value's count in a list.
type entry struct {
	key   [3]int64
	id    ID
	list  bool
	value int64
}

type contents map[entry]int64

func (c contents) add(e entry, n int64) {
	if c[e] += n; c[e] == 0 {
		delete(c, e)
	}
}

func contentsOf(t *testing.T, runs ...Run) contents {
	t.Helper()
	all := contents{}
	for _, run := range runs {
		var previous []int64
		for _, s := range run.Segments {
			for cell := range s.Len {
				key := [3]int64{s.Keys[0].At(cell), s.Keys[1].At(cell), s.Keys[2].At(cell)}
				if slices.Compare(previous, key[:]) >= 0 {
					t.Fatalf("key %v follows %v", key, previous)
				}
				previous = key[:]
				all.addCell(s, cell, key)
			}
		}
	}
	return all
}

func (c contents) addCell(s *Segment, cell int, key [3]int64) {
	for _, lane := range s.Lanes {
		c.add(entry{key: key, id: lane.ID}, lane.At(cell))
	}
	for _, lists := range s.Lists {
		var list tally.List
		list.Open(lists.At(cell))
		for i := range list.Len() {
			c.add(entry{key, lists.ID, true, list.Value(i)}, list.Count(i))
		}
	}
}

// randomRun returns n random rows reduced, and adds them to want. Its keys start
// near origin, and need more than one sort word if wide.
func randomRun(random *rand.Rand, r *Reducer, want contents, n int, origin int64, wide bool) Run {
	var b Batch
	b.Reset(3)
	for row := range n {
		key := [3]int64{origin + random.Int64N(40), random.Int64N(30), random.Int64N(20)}
		if wide {
			key[1], key[2] = key[1]<<40, key[2]<<30
		}
		for k := range key {
			b.Keys[k] = append(b.Keys[k], key[k])
		}
		sign, id, value := 1-2*random.Int64N(2), ID(random.IntN(3)), random.Int64N(9)
		b.Amounts(id)[row] = sign
		b.List(id).Add(row, value, sign)
		want.add(entry{key: key, id: id}, sign)
		want.add(entry{key, id, true, value}, sign)
	}
	return r.Reduce(&b)
}

func TestStackAndPileHoldTheSumOfTheirChanges(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 1))
		var (
			r               Reducer
			stack, deferred Stack
			pile            Pile
		)
		want := contents{}
		for round := range int64(40) {
			run := randomRun(random, &r, want, random.IntN(1<<random.IntN(16)), round*int64(seed%3)*25, seed >= 3)
			stack, deferred = stack.Push(run, &r), deferred.Defer(run, &r)
			run.Segments = slices.Clone(run.Segments) // The pile takes them.
			pile.Add(run, &r)
		}
		if !maps.Equal(contentsOf(t, stack...), want) || !maps.Equal(contentsOf(t, deferred...), want) ||
			!maps.Equal(contentsOf(t, r.Merge(pile.Take()...)), want) {
			t.Fatalf("seed %d: the cells differ from their changes", seed)
		}
		if len(stack) > 6 || len(deferred) > tallestStack {
			t.Errorf("seed %d: %d runs, and %d if merging is deferred", seed, len(stack), len(deferred))
		}
	}
}

func TestLargeRunsSettleInBoundedSteps(t *testing.T) {
	var r Reducer
	const rows = 600_000
	large := func(every int, amount func(row int) int64) Run {
		var b Batch
		b.Reset(3)
		for row := 0; row < rows; row += every {
			b.Keys[0], b.Keys[1], b.Keys[2] = append(b.Keys[0], int64(row)), append(b.Keys[1], scramble(row)>>8), append(b.Keys[2], 0)
			b.Amounts(0)[b.Len()-1] = amount(row)
		}
		return r.Reduce(&b)
	}
	stack := Stack(nil).Push(large(1, scramble), &r).Push(large(2, func(row int) int64 { return -scramble(row) }), &r)
	steps := 0
	for step := 1; step > 0; steps++ {
		before := stack[0]
		stack, step = stack.Settle(&r)
		rewritten := 0
		for _, segment := range before.Segments {
			if !slices.Contains(stack[0].Segments, segment) {
				rewritten += segment.bytes
			}
		}
		if rewritten > StepBytes {
			t.Errorf("step %d rewrote %d bytes", steps, rewritten)
		}
	}
	kept := []int64{rows - 1, scramble(rows-1) >> 8, 0}
	if steps < 3 || len(stack) != 1 || stack.Len() != rows/2 || stack[0].Amount(kept, 0) != scramble(rows-1) {
		t.Errorf("%d steps left %d runs of %d cells", steps, len(stack), stack.Len())
	}
}

func TestADeferredChangeSettlesIntoASmallerRun(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var r Reducer
	run := func(n int) Run { return randomRun(random, &r, contents{}, n, 0, false) }
	stack := Stack(nil).Push(run(2000), &r).Push(run(10), &r).Defer(run(60_000), &r)
	if len(stack) != 3 {
		t.Fatalf("%d runs wait", len(stack))
	}
	for rewritten := 1; rewritten > 0; {
		stack, rewritten = stack.Settle(&r)
	}
	if len(stack) != 1 {
		t.Errorf("a run of %d bytes is left above one of %d", stack[1].Bytes, stack[0].Bytes)
	}
}

// scramble gives a number that packs badly.
func scramble(n int) int64 { return int64(n+1) * 0x1E3779B97F4A7C15 >> 1 }

func TestBetweenYieldsExactlyItsRange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	run := randomRun(random, new(Reducer), contents{}, 60_000, 0, false)
	all := contentsOf(t, run)
	for range 30 {
		low, high := []int64{random.Int64N(44) - 2, random.Int64N(30)}, []int64{random.Int64N(44) - 2, random.Int64N(30)}
		got, want := contents{}, maps.Clone(all)
		maps.DeleteFunc(want, func(e entry, _ int64) bool {
			return slices.Compare(e.key[:2], low) < 0 || slices.Compare(e.key[:2], high) > 0
		})
		for span := range run.Between(low, high) {
			for cell := span.From; cell < span.To; cell++ {
				got.addCell(span.Segment, cell, [3]int64{span.Keys[0].At(cell), span.Keys[1].At(cell), span.Keys[2].At(cell)})
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("%v to %v: %d amounts, want %d", low, high, len(got), len(want))
		}
	}
}

func TestMergeSharesSegmentsThatOverlapNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var r Reducer
	early, late := randomRun(random, &r, contents{}, 30_000, 0, false), randomRun(random, &r, contents{}, 30_000, 100, false)
	if merged := r.Merge(late, early); !slices.Equal(merged.Segments, slices.Concat(early.Segments, late.Segments)) {
		t.Error("the segments were rewritten")
	}
}
