package sqlengine_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"straum/sqlengine"
	"straum/tables/problem"
)

var scriptedAsk = regexp.MustCompile(`(?ms)^ask[^\n]*\n(.*?)\n(?:-- parameters:|----)`)

// FuzzAsk checks that the front pass, and the plan of whatever passes it, gives an
// answer or a problem of the ask's own making.
func FuzzAsk(f *testing.F) {
	scripts, _ := filepath.Glob("testdata/[^f]*")
	var pieces []string
	for _, path := range scripts {
		script, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, match := range scriptedAsk.FindAllStringSubmatch(string(script), -1) {
			pieces = append(pieces, match[1])
			f.Add(match[1], uint16(len(pieces)), uint8(strings.Count(match[1], "$")))
		}
	}
	d := newTaxis(f, 30, sqlengine.Options{Timeout: 100 * time.Millisecond, MaxRows: 1000})
	given := parameters(f, `["2024-01-01T00:00:00Z", 1705554000, "Bronx", [1, 2], null]`)
	f.Fuzz(func(t *testing.T, query string, piece uint16, count uint8) {
		// Splicing in another ask reaches shapes that changing bytes seldom finds.
		other := pieces[int(piece)%len(pieces)]
		for _, text := range []string{query, strings.Replace(query, "trips", "("+other+")", 1), strings.Replace(other, "FROM trips", "FROM ("+query+") trips", 1)} {
			answer, err := d.engine.Ask(t.Context(), sqlengine.Ask{Query: text, Parameters: given[:int(count)%len(given)]})
			if output := render(answer, err); err != nil && strings.Contains(output, string(problem.Internal)+" at") || output == "" {
				t.Fatalf("%s\ngives %q", text, output)
			}
		}
	})
}
