package ingest_test

import (
	"fmt"
	"testing"

	"straum/e2e/pgtest"
)

// BenchmarkFresh times one check of the catalog, which is all that a fresh ask
// waits for on a quiet database.
func BenchmarkFresh(b *testing.B) {
	for _, partitions := range []int{1, 1000} {
		b.Run(fmt.Sprint("partitions=", partitions), func(b *testing.B) {
			r := newRig(b, pgtest.Shared(b), fmt.Sprintf(`
				CREATE TABLE t (id int, kind text, n int) PARTITION BY LIST (id);
				DO $$ BEGIN FOR i IN 1..%d LOOP
					EXECUTE format('CREATE TABLE t%%s PARTITION OF t FOR VALUES IN (%%1$s)', i);
				END LOOP; END $$`, partitions), byKind).start()
			for b.Loop() {
				if _, err := r.Fresh(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
