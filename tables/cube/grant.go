package cube

import (
	"math"
	"slices"

	"straum/tables/cube/cells"
)

const (
	// A table is made for a wish if it makes the scans this many times cheaper, and
	// spares each the worth of leastSaving cells.
	leastWishedShrink = 2
	leastSaving       = 512

	// The tables made for wishes may take this many times the bytes of the
	// finest one, and wishAllowance more.
	wishShare     = 2
	wishAllowance = 16 << 20
)

// grant adds the tables that make a wish's scans much cheaper. To stay
// within their share of memory, it drops those of the oldest wishes.
func (p *planner) grant(w *wish, allowed int) {
	share := min(allowed, wishAllowance+wishShare*p.tables[0].stack.Bytes())
	l := p.arrange(w.axes, w.pinned)
	l.values = w.values
	for _, l.buckets = range p.levels[w.narrowest : w.widest+1] {
		source, least := smallestServing(p.tables, &l), math.MaxInt
		if source.stack.Len() <= smallTable && !w.merges || source.stack.Len() == 0 || share <= 0 {
			continue
		}
		for i := range p.tables {
			if t := &p.tables[i]; t.serves(&l) {
				least = min(least, w.costIn(t))
			}
		}
		if cost := p.costIfMade(w, source, &l); cost*leastWishedShrink <= least && (least-cost >= leastSaving || w.merges) {
			made := p.make(source, l)
			made.wish = w
			p.fit(made, share)
		}
	}
}

// fit adds a table, unless its wish alone would then take more than the share.
func (p *planner) fit(made table, share int) {
	if share -= made.stack.Bytes(); bytesIn(p.tables, func(t table) bool { return t.wish == made.wish }) > share {
		return
	}
	for bytesIn(p.tables, isWished) > share {
		oldest := p.tables[slices.IndexFunc(p.tables, func(t table) bool { return isWished(t) && t.wish != made.wish })].wish
		p.tables = slices.DeleteFunc(p.tables, func(t table) bool { return t.wish == oldest })
	}
	p.tables = append(p.tables, made)
}

// costIn returns what the wish's example would cost, in cells, over all of a table.
func (w *wish) costIn(t *table) int {
	read := 0
	searches := t.search(t.searchable(nil, w.example), beforeEveryBucket, beyondEveryBucket, func(span cells.Span) { read += span.To - span.From })
	return w.weigh(read) + searches*searchCost
}

// costIfMade is costIn for a table of layout l that is yet to be made from source.
func (p *planner) costIfMade(w *wish, source *table, l *layout) int {
	if len(w.example) == 0 {
		return w.weigh(p.shops[0].estimate(source, l))
	}
	return w.weigh(p.shops[0].countPinned(source, l, w.example)) + min(l.chunksIn(p.buckets), source.chunksHeld())*searchCost
}

func isWished(t table) bool { return t.wish != nil }

// bytesIn returns the memory of the tables that are counted.
func bytesIn(tables []table, counted func(table) bool) (bytes int) {
	for _, t := range tables {
		if counted(t) {
			bytes += t.stack.Bytes()
		}
	}
	return bytes
}
