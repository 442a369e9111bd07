package dict

import (
	"strconv"
	"sync"
	"testing"
	"unsafe"

	"straum/tables/expr"
)

func name(i int) expr.Value { return expr.NewString("value " + strconv.Itoa(i)) }

func TestGoroutinesAgreeOnCodes(t *testing.T) {
	const values = 5000
	d := New()
	var codes [4][values]int64
	var group sync.WaitGroup
	for g := range codes {
		group.Go(func() {
			for i := range values {
				codes[g][i] = d.Code(name(i))
			}
		})
	}
	group.Wait()
	if d.Len() != values || codes[0] != codes[1] || codes[0] != codes[2] || codes[0] != codes[3] {
		t.Fatalf("%d values have %d codes, or differing ones", values, d.Len())
	}
	for i, code := range codes[0] {
		if got := d.Current().Value(code); got != name(i) {
			t.Fatalf("code %d is %q, want %q", code, got.Str(), name(i).Str())
		}
	}
}

func TestKeepsItsOwnCopy(t *testing.T) {
	d, buffer := New(), []byte("kept")
	code := d.Code(expr.NewString(unsafe.String(&buffer[0], len(buffer))))
	copy(buffer, "lost")
	if got := d.Current().Value(code).Str(); got != "kept" {
		t.Errorf("got %q", got)
	}
}

func TestSweepFreesCodesAndLeavesOldVersionsAlone(t *testing.T) {
	d := New()
	gone, kept := d.Code(name(1)), d.Code(name(2))
	before := d.Current()
	used := make([]bool, before.Limit())
	used[kept] = true
	d.Sweep(used)

	if _, found := d.Current().Find(name(1)); found || d.Len() != 1 {
		t.Errorf("an unused value is still held, among %d", d.Len())
	}
	if d.Code(name(2)) != kept || d.Code(name(3)) != gone {
		t.Error("the kept code changed, or the free one was not used again")
	}
	if got := before.Value(gone); got != name(1) {
		t.Errorf("the earlier version now has %q", got.Str())
	}
}
