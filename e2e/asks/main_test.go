// Package asks tests the language of asks through the built binary, with
// PostgreSQL's rows from the raw tables as the truth.
package asks

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"straum/e2e/harness"
	"straum/e2e/oracle"
	"straum/e2e/pgtest"
	"straum/http/api"
	"straum/ingest/localpg"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func read(t *testing.T, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// startSales serves the views of testdata/spec.sql over the rows of testdata/schema.sql.
func startSales(t *testing.T, server *localpg.Server, flags ...string) (*harness.Site, *harness.Straum) {
	site := harness.New(t, server)
	site.Exec(read(t, "schema.sql"))
	return site, site.Start(read(t, "spec.sql"), append(flags, harness.WireFlag)...)
}

// aggregates gives each measure as PostgreSQL computes it from the raw rows.
var aggregates = map[string]string{
	"orders": "count(*)", "revenue": "sum(amount)", "units": "sum(quantity)", "mean": "avg(amount)",
	"cheapest": "min(amount)", "latest": "max(at)", "buyers": "count(DISTINCT buyer)",
	"median": "percentile_disc(0.5) WITHIN GROUP (ORDER BY amount)", "spread": "stddev_samp(amount)",
	"per_unit": "(sum(amount) / nullif(sum(quantity), 0))",
}

var (
	measureMark = regexp.MustCompile(`@(\w+)`)
	choiceMark  = regexp.MustCompile(`\{\{(.*?)\|\|(.*?)\}\}`)
)

// A twin is the text of an ask and of its meaning on the raw rows. @name is a
// measure, and {{a||b}} is a in the ask and b on PostgreSQL. There, sales is the raw
// rows with the view's keys, and sales_rows is the view itself.
type twin string

func (t twin) ask() string {
	return measureMark.ReplaceAllString(choiceMark.ReplaceAllString(string(t), "$1"), "$1")
}

func (t twin) truth() string {
	return measureMark.ReplaceAllStringFunc(choiceMark.ReplaceAllString(string(t), "$2"), func(mark string) string { return aggregates[mark[1:]] })
}

// check compares in order if the twin ends with a comment that says so.
func (t twin) check(s *harness.Straum, zone string) (*oracle.Answer, error) {
	rules := oracle.Rules{Ordered: strings.HasSuffix(string(t), "-- ordered"), AnyScale: strings.HasSuffix(string(t), "-- any scale")}
	return s.Check(api.Ask{Query: t.ask(), TimeZone: zone}, t.truth(), rules)
}

func TestLanguage(t *testing.T) {
	pgtest.EachVersion(t, func(t *testing.T, server *localpg.Server) {
		_, s := startSales(t, server)
		for text := range strings.SplitSeq(strings.TrimSpace(read(t, "language.sql")), "\n\n") {
			if _, err := twin(text).check(s, "Europe/Oslo"); err != nil {
				t.Errorf("%s\n%v", text, err)
			}
		}
	})
}
