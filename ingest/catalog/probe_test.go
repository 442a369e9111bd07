package catalog

import "testing"

func TestSnapshotAcrossWraparound(t *testing.T) {
	const wrap = 1 << 32
	s, err := ParseSnapshot("4294967290:4294967301:4294967290,4294967299")
	if err != nil {
		t.Fatal(err)
	}
	for xid, want := range map[uint32]bool{wrap - 7: true, wrap - 6: false, wrap - 1: true, 3: false, 4: true, 5: false, 900: false} {
		if s.Sees(xid) != want {
			t.Errorf("sees %d: want %t", xid, want)
		}
	}
}
