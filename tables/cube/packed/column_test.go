package packed

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func roundTrip(t *testing.T, values []int64) {
	t.Helper()
	const trailer = "end"
	data := slices.Grow(append(Append(nil, values), trailer...), Padding)
	var column Column
	if rest := column.Open(data, len(values)); string(rest) != trailer {
		t.Fatalf("%v: %q follows the column", values, rest)
	}
	places, slots := make([]int32, len(values)), make([]int32, len(values))
	var total int64
	for i, v := range values {
		if got := column.At(i); got != v {
			t.Fatalf("%v: value %d is %d", values, i, got)
		}
		places[i], total = int32(i), total+v
	}
	if got := column.Gather(nil, places); !slices.Equal(got, values) {
		t.Fatalf("%v: gathered %v", values, got)
	}
	sums := []int64{0}
	if column.AddTo(sums, places, slots); sums[0] != total {
		t.Fatalf("%v: sum %d, want %d", values, sums[0], total)
	}
	from, to := min(values[0], values[len(values)-1]), max(values[0], values[len(values)-1])
	want := slices.DeleteFunc(slices.Clone(places), func(i int32) bool { return values[i] < from || values[i] > to })
	if got := column.Keep(places, from, to); !slices.Equal(got, want) {
		t.Fatalf("%v: kept %v, want %v", values, got, want)
	}
}

func TestEveryWidthRoundTrips(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for width := range 65 {
		for _, n := range []int{1, 2, 7, 8, 9, 64, 131} {
			least, values := int64(random.Uint64()), make([]int64, n)
			for i := range values {
				values[i] = least + int64(random.Uint64()>>(64-width))
			}
			roundTrip(t, values)
		}
	}
	roundTrip(t, []int64{math.MaxInt64, 0, math.MinInt64})
}

func TestTakesOnlyTheBitsNeeded(t *testing.T) {
	values := slices.Repeat([]int64{1 << 40, 1<<40 + 7}, 400)
	if size := len(Append(nil, values)); size != 6+1+300 {
		t.Errorf("800 values of 3 bits take %d bytes", size)
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add([]byte("\x02\x01\xff\xff\x03\x80\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		values := []int64{0}
		for v, n := binary.Varint(data); n > 0; v, n = binary.Varint(data) {
			values, data = append(values, v), data[n:]
		}
		roundTrip(t, values)
	})
}
