package physical

import (
	"testing"

	"straum/ingest/physical/xlog"
)

func TestSavepointsThatStayOpenDoNotKeepTheRoomOfLargeCommits(t *testing.T) {
	ts := newTransactions()
	const savepoints = 1000
	for xid := range uint32(savepoints) {
		ts.of(savepoints + xid).reserve(largestArena)
		ts.release(ts.end(&xlog.Outcome{XID: savepoints + xid}))
		ts.of(xid).reserve(100)
	}
	room := 0
	for xid, open := range ts.open {
		room += cap(open.arena)
		ts.close(xid)
	}
	if room > mostLent+100*savepoints || ts.spares.lent != 0 {
		t.Fatalf("they held %d bytes, and %d are still lent", room, ts.spares.lent)
	}
}
