package expr_test

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"straum/e2e/pgtest"
	"straum/ingest/localpg"
)

// Each line of the file is an expression whose type and value, or SQLSTATE, must
// be PostgreSQL's. A line that starts with ! needs the newest version.
func TestListedExpressionsAgreeWithPostgreSQL(t *testing.T) {
	text, err := os.ReadFile("testdata/expressions.sql")
	if err != nil {
		t.Fatal(err)
	}
	pgtest.EachVersion(t, func(t *testing.T, s *localpg.Server) {
		o := newOracle(t, s, rand.New(rand.NewPCG(1, 0)))
		for _, zone := range zones[:2] {
			o.setZone(zone)
			for line := range strings.Lines(string(text)) {
				line, isNew := strings.CutPrefix(strings.TrimSpace(line), "!")
				if line != "" && !strings.HasPrefix(line, "--") && (o.newest || !isNew) {
					o.check(line, true, 0)
				}
			}
		}
	})
}
