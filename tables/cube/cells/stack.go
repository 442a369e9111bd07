package cells

import "slices"

// stackRatio is how much larger each run of a Stack is than all those above it.
// A larger ratio leaves readers fewer runs, and has the writer merge more often.
const stackRatio = 8

// Stack is a table as the sum of a few runs, the largest first. It is immutable.
type Stack []Run

// Push returns s plus a change. Its cost follows the size of the change, on
// average: a run is rewritten only when those above it have grown comparable.
func (s Stack) Push(change Run, r *Reducer) Stack {
	if change.Len == 0 {
		return s
	}
	kept, bytes := len(s), change.Bytes
	for kept > 0 && bytes*stackRatio >= s[kept-1].Bytes {
		kept--
		bytes += s[kept].Bytes
	}
	merged := r.Merge(append(slices.Clone(s[kept:]), change)...)
	if merged.Len == 0 {
		return slices.Clone(s[:kept])
	}
	return append(s[:kept:kept], merged)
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

// Add puts a run on the pile.
func (p *Pile) Add(run Run, r *Reducer) {
	for tier := 0; run.Len > 0; tier++ {
		if tier == len(p.tiers) {
			p.tiers = append(p.tiers, nil)
		}
		if p.tiers[tier] = append(p.tiers[tier], run); len(p.tiers[tier]) < pileFanIn {
			return
		}
		run, p.tiers[tier] = r.Merge(p.tiers[tier]...), nil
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
