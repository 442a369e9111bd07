package differential

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
)

// TestExamples compares each example's asks with its queries on the raw tables,
// after the load and after a change.
func TestExamples(t *testing.T) {
	for name, change := range map[string]string{
		"shop":     "UPDATE orders SET status = 'cancelled' WHERE id % 7 = 0; UPDATE products SET category_id = 1 WHERE id < 9; DELETE FROM refunds WHERE order_id % 2 = 0",
		"metering": "UPDATE tenants SET plan = 'free' WHERE name = 'tenant 1'; UPDATE usage_events SET tenant_id = md5('1')::uuid WHERE user_id = 7",
		"latency":  "DELETE FROM requests WHERE duration_ms > 900; UPDATE services SET team = 'discovery' WHERE name = 'billing'",
	} {
		t.Run(name, func(t *testing.T) {
			read := func(file string) string {
				text, err := os.ReadFile(filepath.Join("../../examples", name, file))
				if err != nil {
					t.Fatal(err)
				}
				return string(text)
			}
			asks, queries := strings.Split(read("asks.sql"), "\n\n"), strings.Split(read("postgres.sql"), "\n\n")
			if len(asks) != len(queries) {
				t.Fatalf("%d asks for %d queries", len(asks), len(queries))
			}
			site := harness.New(t, pgtest.Shared(t))
			site.Exec(read("schema.sql"))
			straum := site.Start(read("spec.sql"))
			compareAll := func() {
				for i, ask := range asks {
					if answer, err := (comparison{ask: ask, truth: queries[i]}).check(straum); err != nil {
						t.Error(err)
					} else if len(answer.Rows) == 0 {
						t.Errorf("no rows for %s", ask)
					}
				}
			}
			compareAll()
			site.Exec(change)
			compareAll()
		})
	}
}
