package cells

import "slices"

const (
	// stackRatio is how much larger each run of a Stack is than all those above it.
	// A larger ratio leaves readers fewer runs, and has the writer merge more often.
	stackRatio = 8
	// StepBytes is about the most that one step of merging rewrites. Until the result
	// is published, both it and what it replaces are held, and commits wait.
	StepBytes = 4 << 20
	// tallestStack is how many runs may wait for Settle.
	tallestStack = 10
)

// Stack is a table as the sum of a few runs, the largest first once it has settled. It is immutable.
type Stack []Run

// Push returns s plus a change. Its cost follows the size of the change, on
// average: a run is rewritten only when those above it have grown comparable,
// and a large run only by Settle.
func (s Stack) Push(change Run, r *Reducer) Stack {
	if change.Len == 0 {
		return s
	}
	kept, bytes := len(s), change.Bytes
	for kept > 0 && bytes*stackRatio >= s[kept-1].Bytes && s[kept-1].Bytes <= StepBytes {
		kept--
		bytes += s[kept].Bytes
	}
	return append(s[:kept:kept], r.Merge(append(slices.Clone(s[kept:]), change)...)).withoutEmpty().lowered(r)
}

// Defer is Push that leaves the merging to Settle.
func (s Stack) Defer(change Run, r *Reducer) Stack {
	change.draining = true
	return append(slices.Clone(s), change).withoutEmpty().lowered(r)
}

// lowered settles s until it is no longer too tall.
func (s Stack) lowered(r *Reducer) Stack {
	for rewritten := 1; rewritten > 0 && len(s) > tallestStack; {
		s, rewritten = s.Settle(r)
	}
	return s
}

// Settle takes one step in merging a run that is deferred, or too large for its place, into the one below
// it, a stretch of keys at a time. It returns about how many bytes it rewrote: 0 if there was no step to take.
func (s Stack) Settle(r *Reducer) (settled Stack, rewritten int) {
	upper := 0
	for i := 1; i < len(s); i++ {
		if s[i].draining || upper == 0 && s[i].Bytes*stackRatio >= s[i-1].Bytes {
			upper = i
		}
	}
	if upper == 0 {
		return s, 0
	}
	// The head is a like part of the upper run as a step is of the two.
	var head, tail Run
	headBytes := int64(s[upper].Bytes) * StepBytes / int64(s[upper].Bytes+s[upper-1].Bytes)
	for _, segment := range s[upper].Segments {
		if int64(head.Bytes) <= headBytes {
			head.append(segment)
		} else {
			tail.append(segment)
		}
	}
	tail.draining = true
	s, rewritten = slices.Clone(s), min(StepBytes, s[upper].Bytes+s[upper-1].Bytes)
	s[upper-1], s[upper] = r.Merge(s[upper-1], head), tail
	return s.withoutEmpty(), rewritten
}

// withoutEmpty drops, in place, the runs that have no cells.
func (s Stack) withoutEmpty() Stack {
	return slices.DeleteFunc(s, func(run Run) bool { return run.Len == 0 })
}

// Compact returns s as at most one run, in which what cancels is gone.
func (s Stack) Compact(r *Reducer) Stack { return Stack(nil).Push(r.Merge(s...), r) }

// Len counts the cells that a reader of all of s meets.
func (s Stack) Len() int {
	n := 0
	for i := range s {
		n += s[i].Len
	}
	return n
}

// Bytes returns the memory that s holds.
func (s Stack) Bytes() int {
	bytes := 0
	for i := range s {
		bytes += s[i].Bytes
	}
	return bytes
}

// ListBytes returns how many of the bytes of s are lists.
func (s Stack) ListBytes() int {
	bytes := 0
	for _, run := range s {
		for _, segment := range run.Segments {
			for i := range segment.Lists {
				bytes += len(segment.Lists[i].data)
			}
		}
	}
	return bytes
}

// pileFanIn is how many runs a Pile merges at once.
const pileFanIn = 16

// Pile gathers runs that nobody reads until all are in. It rewrites each cell
// far less often than a Stack does.
type Pile struct {
	// tiers[i] holds runs that have been merged i times.
	tiers [][]Run
}

// Add puts a run on the pile, which from then on owns it.
func (p *Pile) Add(run Run, r *Reducer) {
	for tier := 0; run.Len > 0; tier++ {
		if tier == len(p.tiers) {
			p.tiers = append(p.tiers, nil)
		}
		if p.tiers[tier] = append(p.tiers[tier], run); len(p.tiers[tier]) < pileFanIn {
			return
		}
		run, p.tiers[tier] = r.Drain(p.tiers[tier]...), nil
	}
}

// Bytes returns the memory that p holds.
func (p *Pile) Bytes() int {
	bytes := 0
	for _, tier := range p.tiers {
		bytes += Stack(tier).Bytes()
	}
	return bytes
}

// Take empties the pile, and returns runs whose sum is all that was added.
func (p *Pile) Take() []Run {
	runs := slices.Concat(p.tiers...)
	p.tiers = nil
	return runs
}
