package sqlengine_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"straum/sqlengine"
	"straum/tables/problem"
)

var (
	mutations = flag.Int("mutations", 10_000, "how many asks TestMutatedAsks tries")

	scriptedAsk = regexp.MustCompile(`(?ms)^ask[^\n]*\n(.*?)\n(?:-- parameters:|----)`)
	token       = regexp.MustCompile(`'[^']*'|[\w$.]+|::|[<>=]+|\S`)
)

// scriptedAsks returns the asks of the scripts in testdata.
func scriptedAsks(t testing.TB) (asks []string) {
	paths, _ := filepath.Glob("testdata/*")
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return filepath.Base(path) == "fuzz" }) {
		script, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range scriptedAsk.FindAllStringSubmatch(string(script), -1) {
			asks = append(asks, match[1])
		}
	}
	return asks
}

// newSurvivor returns a check that any text gives an answer or a problem of its own
// making. The check reports whether there was an answer.
func newSurvivor(t testing.TB) func(t *testing.T, query string) bool {
	d := newTaxis(t, 30, sqlengine.Options{Timeout: 100 * time.Millisecond, MaxRows: 1000})
	given := parameters(t, `["2024-01-01T00:00:00Z", 1705554000, "Bronx", [1, 2], null]`)
	return func(t *testing.T, query string) bool {
		answer, err := d.engine.Ask(t.Context(), sqlengine.Ask{Query: query, Parameters: given[:min(strings.Count(query, "$"), len(given))]})
		output := render(answer, err)
		if output == "" || slices.ContainsFunc(problem.All(err), func(p *problem.Error) bool { return p.Code == problem.Internal }) {
			t.Errorf("%s\ngives %q", query, output)
		}
		return err == nil
	}
}

func FuzzAsk(f *testing.F) {
	for _, query := range scriptedAsks(f) {
		f.Add(query)
	}
	survives := newSurvivor(f)
	f.Fuzz(func(t *testing.T, query string) { survives(t, query) })
}

// Moving whole tokens and asks about gets past the parser far more often than changing bytes does.
func TestMutatedAsks(t *testing.T) {
	var asks [][]string
	for _, query := range scriptedAsks(t) {
		asks = append(asks, token.FindAllString(query, -1))
	}
	survives, answered := newSurvivor(t), 0
	random := rand.New(rand.NewPCG(1, 2))
	for range *mutations {
		tokens, other := slices.Clone(asks[random.IntN(len(asks))]), asks[random.IntN(len(asks))]
		at, from := random.IntN(len(tokens)), random.IntN(len(other))
		switch length := random.IntN(5); random.IntN(4) {
		case 0:
			tokens[at] = other[from]
		case 1:
			tokens[at] = "(" + strings.Join(other, " ") + ")"
		case 2:
			tokens = append(tokens[:at], other[from:]...)
		default:
			tokens = slices.Replace(tokens, at, min(at+random.IntN(5), len(tokens)), other[from:min(from+length, len(other))]...)
		}
		if survives(t, strings.Join(tokens, " ")) {
			answered++
		}
	}
	if answered < *mutations/100 {
		t.Errorf("only %d asks were answered", answered)
	}
}
