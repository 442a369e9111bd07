package differential

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"straum/e2e/harness"
	"straum/e2e/oracle"
	"straum/e2e/pgtest"
	"straum/http/api"
	"straum/ingest/localpg"
)

const (
	viewsPerSchema       = 8
	roundsPerSchema      = 2
	transactionsPerRound = 25
	asksPerView          = 2
	// floatMagnitude is the size of the largest floats that the schemas hold.
	floatMagnitude = 1e3
)

// TestRandomViews compares random views over random tables with PostgreSQL's,
// after the load and after each round of writes.
func TestRandomViews(t *testing.T) {
	pgtest.EachMode(t, func(t *testing.T, server *localpg.Server) {
		var total tally
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
				r := &round{t: t, site: harness.New(t, server), tally: &total}
				t.Cleanup(func() { r.finish(seed) })
				r.play(seed)
			})
		}
		t.Logf("%+v", total)
	})
}

// tally counts what was covered.
type tally struct{ views, transactions, rowsWritten, asks, rowsCompared int }

// round runs the steps of one seed, and records them as a script.
type round struct {
	*tally
	t      *testing.T
	site   *harness.Site
	straum *harness.Straum
	script strings.Builder
}

func (r *round) play(seed uint64) {
	d := newDice(seed, 0)
	s := newSchema(d, seed)
	r.sql(strings.Join(s.ddl, "\n"))

	var views []*view
	var statements []string
	for i := range viewsPerSchema {
		views = append(views, newView(d, s, fmt.Sprint("v", i)))
		statement := views[i].statement(d)
		if d.oneIn(2) && !strings.Contains(statement, "buckets") {
			statement = r.asPostgreSQLWritesIt(views[i].name, statement)
		}
		statements = append(statements, statement)
	}
	spec := strings.Join(statements, "\n")
	r.record("start", spec, "")
	r.straum = r.site.Start(spec)
	r.views += len(views)

	r.compareAll(d, s, views)
	for range roundsPerSchema {
		for range transactionsPerRound {
			r.rowsWritten += r.sql(s.newTransaction(d))
			r.transactions++
			if d.oneIn(3) {
				r.compare(pick(d, views...).newAsk(d, s.hours))
			}
		}
		r.compareAll(d, s, views)
	}
}

// asPostgreSQLWritesIt returns a view's statement with the text of pg_get_viewdef.
func (r *round) asPostgreSQLWritesIt(name, statement string) string {
	r.site.Exec(statement)
	var query string
	if err := r.site.Conn.QueryRow(r.site.Context(), "SELECT pg_get_viewdef($1::text)", name).Scan(&query); err != nil {
		r.t.Fatal(err)
	}
	return "CREATE VIEW " + name + " AS" + query
}

func (r *round) record(directive, input, output string) {
	fmt.Fprintf(&r.script, "%s\n%s\n----\n%s\n", directive, input, output)
}

func (r *round) sql(statements string) (rows int) {
	r.record("sql", statements, "")
	results, err := r.site.Conn.PgConn().Exec(r.site.Context(), statements).ReadAll()
	if err != nil {
		r.t.Fatalf("%v\n%s", err, statements)
	}
	for _, result := range results {
		rows += int(result.CommandTag.RowsAffected())
	}
	return rows
}

func (r *round) compareAll(d dice, s *schema, views []*view) {
	for _, v := range views {
		r.compare(v.everyRow())
		for range asksPerView {
			r.compare(v.newAsk(d, s.hours))
		}
	}
}

func (r *round) compare(c comparison) {
	answer, err := c.check(r.straum)
	directive := "compare"
	if c.anyScale {
		directive += " any-scale"
	}
	if err != nil {
		r.record(directive, c.ask+"\n-- postgres\n"+c.truth, "")
		r.t.Fatal(err)
	}
	r.record(directive, c.ask+"\n-- postgres\n"+c.truth, fmt.Sprintf("equal, rows: %d\n", len(answer.Rows)))
	r.asks++
	r.rowsCompared += len(answer.Rows)
}

func (c comparison) check(straum *harness.Straum) (*oracle.Answer, error) {
	return straum.Check(api.Ask{Query: c.ask, Fresh: true}, c.truth, oracle.Rules{AnyScale: c.anyScale, Magnitude: floatMagnitude})
}

// finish saves the script of a round that failed.
func (r *round) finish(seed uint64) {
	if !r.t.Failed() {
		return
	}
	file, err := os.CreateTemp("", fmt.Sprintf("straum_seed_%d_", seed))
	if err != nil {
		r.t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteString(r.script.String()); err != nil {
		r.t.Fatal(err)
	}
	r.t.Logf("repeat this with -seed %d -seeds 1, or copy the script %s to e2e/testdata", seed, file.Name())
}
