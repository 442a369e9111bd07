package asks

import (
	"flag"
	"math/rand/v2"
	"testing"

	"straum/e2e/pgtest"
	"straum/ingest/localpg"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the first random ask; the next has the next")
	count = flag.Uint64("asks", 600, "how many random asks to compare")
)

func TestRandomAsks(t *testing.T) {
	pgtest.EachVersion(t, func(t *testing.T, server *localpg.Server) {
		_, s := startSales(t, server)
		var failed, withRows uint64
		for i := *seed; i < *seed+*count && failed < 8; i++ {
			random := rand.New(rand.NewPCG(i, 0))
			ask, zone := twin(generate(random, "<ask>")), generate(random, "<zone>")
			answer, err := ask.check(s, zone)
			if err != nil {
				failed++
				t.Errorf("-seed %d -asks 1, in %s:\n%s\n%v", i, zone, ask.ask(), err)
			} else if len(answer.Rows) > 0 {
				withRows++
			}
		}
		if failed == 0 && withRows < *count/2 {
			t.Errorf("only %d of %d asks gave rows", withRows, *count)
		}
	})
}
