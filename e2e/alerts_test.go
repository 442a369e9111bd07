package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
)

func TestAlertsAndTheManualNameOnlyMetricsThatExist(t *testing.T) {
	t.Parallel()
	site := harness.New(t, pgtest.Shared(t))
	site.Exec(`CREATE TABLE t (n int) PARTITION BY LIST (n)`)
	straum := site.Start(`CREATE VIEW v AS SELECT count(*) AS n FROM t`)
	site.Exec(`CREATE TABLE unpublished PARTITION OF t DEFAULT`)
	must(t, straum.Sync(site.Context()))
	served := get(t, straum.URL+"/metrics")
	if want := `straum_unpublished_partition{partition="public.unpublished",sql="ALTER TABLE `; !strings.Contains(served, want) {
		t.Errorf("no %s in\n%s", want, served)
	}
	for _, file := range []string{"../examples/prometheus/alerts.yml", "../docs/metrics.md"} {
		text, err := os.ReadFile(file)
		must(t, err)
		for _, name := range regexp.MustCompile(`straum_\w+`).FindAllString(string(text), -1) {
			if !strings.Contains(served, "# TYPE "+name+" ") {
				t.Errorf("%s names %s, which is not served", file, name)
			}
		}
	}
}
