package differential

import (
	"flag"
	"math/rand/v2"
	"os"
	"testing"

	"straum/e2e/pgtest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 3, "how many random schemas to try, and how many rounds the other tests run")
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// dice makes the choices of one seed.
type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// some returns about one in n of the choices.
func some[T any](d dice, n int, choices []T) (chosen []T) {
	for _, choice := range choices {
		if d.oneIn(n) {
			chosen = append(chosen, choice)
		}
	}
	return chosen
}
