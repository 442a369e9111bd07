package ingest

import (
	"slices"
	"testing"

	"straum/e2e/pgtest"
	"straum/ingest/catalog"
	"straum/tables"
)

func TestTrailFindsOnlyAStateThatEqualsTheSnapshot(t *testing.T) {
	t.Parallel()
	tx, err := pgtest.Connect(t, pgtest.Database(t)).Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	snapshot, _, err := catalog.ReadSnapshot(t.Context(), tx)
	if err != nil {
		t.Fatal(err)
	}
	const seen, unseen = 3, 1 << 30
	for name, c := range map[string]struct {
		before, after []uint32
		// want counts the commits in the state, or is -1 for none.
		want int
	}{
		"no commit":      {nil, nil, 0},
		"behind":         {[]uint32{seen}, []uint32{seen, unseen}, 2},
		"ahead":          {[]uint32{seen, unseen}, []uint32{unseen}, 1},
		"out of order":   {[]uint32{unseen}, []uint32{seen}, -1},
		"too far ahead":  {append([]uint32{seen}, slices.Repeat([]uint32{unseen}, trailStates)...), nil, -1},
		"after too many": {append(slices.Repeat([]uint32{seen}, 2*trailStates), unseen), nil, 2 * trailStates},
	} {
		trail, position := newTrail(), tables.LSN(0)
		commit := func(xids []uint32) {
			for _, xid := range xids {
				position++
				trail.note(candidate{position: position, xids: []uint32{xid}})
			}
		}
		trail.note(candidate{})
		commit(c.before)
		trail.seek(snapshot)
		commit(c.after)
		if got := trail.state(); (got == nil) != (c.want < 0) || got != nil && int(got.LSN) != c.want {
			t.Errorf("%s: found %+v, want %d commits", name, got, c.want)
		}
	}
}
