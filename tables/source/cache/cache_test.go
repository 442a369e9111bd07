package cache

import (
	"bytes"
	"log/slog"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"straum/e2e/servers"
	"straum/tables/expr"
)

// sample returns a row with a value of each type, and a row of NULLs.
func sample(t testing.TB) (rows Rows, types []expr.Type) {
	for _, cell := range []struct {
		expr.Type
		text string
	}{
		{expr.Type{Kind: expr.Bool}, "false"}, {expr.Type{Kind: expr.Int8}, "-9223372036854775808"},
		{expr.Type{Kind: expr.Numeric}, "123456789012345678901234567890.100"}, {expr.Type{Kind: expr.Numeric}, "NaN"},
		{expr.Type{Kind: expr.Float4}, "0.1"}, {expr.Type{Kind: expr.Float8}, "-0"}, {expr.Type{Kind: expr.Text}, ""},
		{expr.Type{Kind: expr.Char, Precision: 3}, "é"}, {expr.Type{Kind: expr.Date}, "0044-03-15 BC"},
		{expr.Type{Kind: expr.Timestamp}, "infinity"}, {expr.Type{Kind: expr.TimestampTZ}, "2024-03-31 02:30:00.000001+02"},
		{expr.Type{Kind: expr.Interval}, "-1 mon 2 days -00:00:03"}, {expr.Type{Kind: expr.UUID}, strings.Repeat("a", 32)},
		{expr.Type{Kind: expr.JSON}, `{"a":  1.0}`}, {expr.Type{Kind: expr.JSONB}, `{"b": [1e2], "a": null}`},
		{expr.Type{Kind: expr.Text, Array: true}, `{NULL,"NULL","a,b"}`},
	} {
		v, err := cell.Parse(cell.text, nil)
		if err != nil {
			t.Fatal(err)
		}
		rows.Values, types = append(rows.Values, v), append(types, cell.Type)
	}
	return Rows{At: time.Now().Truncate(time.Microsecond), Len: 2, Values: append(rows.Values, make([]expr.Value, len(types))...)}, types
}

func same(a, b Rows) bool {
	return a.At.Equal(b.At) && a.Len == b.Len && slices.Equal(a.Values, b.Values)
}

// holds reports whether a cache has just these rows.
func holds(t *testing.T, c Cache, key Key, types []expr.Type, want Rows) bool {
	got, found := c.Get(t.Context(), key, types)
	if found && !same(got, want) {
		t.Errorf("the cache gives %v, and not %v", got, want)
	}
	return found
}

func TestMemoryKeepsToItsTimeAndSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rows, types := sample(t)
		rows.Values = slices.Clip(rows.Values)
		m := NewMemory(time.Minute, 2*(entryBytes+expr.Weigh(rows.Values)))
		m.Put(t.Context(), Key{1}, types, rows)
		m.Put(t.Context(), Key{2}, types, rows)
		m.Put(t.Context(), Key{1}, types, Rows{At: rows.At.Add(-time.Second)})
		holds(t, m, Key{1}, types, rows)
		m.Put(t.Context(), Key{3}, types, rows)
		time.Sleep(time.Minute - time.Millisecond)
		if !holds(t, m, Key{1}, types, rows) || holds(t, m, Key{2}, types, rows) || !holds(t, m, Key{3}, types, rows) {
			t.Error("it is not the least recently used that has gone")
		}
		if time.Sleep(time.Millisecond); holds(t, m, Key{1}, types, rows) {
			t.Error("an entry outlives its time")
		}
	})
}

func TestRedisThatFailsIsAMiss(t *testing.T) {
	server, log := servers.NewRedis(t), new(bytes.Buffer)
	r, err := NewRedis(server.URL, time.Hour, slog.New(slog.NewTextHandler(log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	rows, types := sample(t)
	works := func() {
		t.Helper()
		for began := time.Now(); !holds(t, r, Key{1}, types, rows); time.Sleep(10 * time.Millisecond) {
			if r.Put(t.Context(), Key{1}, types, rows); time.Since(began) > time.Minute {
				t.Fatalf("Redis keeps nothing: %s", log)
			}
		}
	}
	works()
	if left := r.client.TTL(t.Context(), nameOf(Key{1})).Val(); left <= 0 || left > time.Hour {
		t.Errorf("the entry expires in %s", left)
	}
	if r.client.Append(t.Context(), nameOf(Key{1}), "x"); holds(t, r, Key{1}, types, rows) || !strings.Contains(log.String(), "damaged") {
		t.Errorf("a damaged entry passes: %s", log)
	}
	signal := func(s syscall.Signal) func() {
		return func() {
			if err := server.Signal(s); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, fault := range []struct{ start, end func() }{
		{signal(syscall.SIGSTOP), signal(syscall.SIGCONT)},
		{func() { server.Kill() }, func() { server.Start() }},
	} {
		works()
		log.Reset()
		fault.start()
		r.Put(t.Context(), Key{2}, types, rows)
		if holds(t, r, Key{1}, types, rows) || strings.Count(log.String(), "WARN") != 1 {
			t.Errorf("the failure is not a miss with one warning: %s", log)
		}
		fault.end()
	}
	works()
}

func FuzzDecode(f *testing.F) {
	rows, types := sample(f)
	for i := range types {
		f.Add(encode(Rows{At: rows.At, Len: 1, Values: rows.Values[i:]}, types[i:]), uint8(i))
	}
	f.Fuzz(func(t *testing.T, encoded []byte, first uint8) {
		if len(encoded) >= checksumBytes {
			seal(encoded)
		}
		types := types[min(int(first), len(types)):]
		rows, err := decode(string(encoded), types)
		if err != nil {
			return
		}
		if again, err := decode(string(encode(rows, types)), types); err != nil || !same(again, rows) {
			t.Errorf("%v comes back as %v, %v", rows, again, err)
		}
	})
}
