//go:build ship

package ship

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"straum/e2e/harness"
	"straum/e2e/oracle"
	"straum/e2e/pgtest"
	"straum/e2e/process"
	"straum/http/api"
	"straum/ingest/localpg"
)

// root is the top of the source tree.
const root = "../.."

const (
	salesSpec = "CREATE VIEW sales AS SELECT date_trunc('hour', at, 'UTC') AS bucket, shop, sum(total) AS revenue FROM orders GROUP BY 1, 2;\n"
	salesAsk  = "SELECT shop, revenue FROM sales GROUP BY shop"
	salesSQL  = "SELECT shop, sum(total) FROM orders GROUP BY shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// output runs a command that must succeed, and returns its stdout.
func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &complaint)
	}
	return string(out)
}

// refused runs a command that must fail, and say why.
func refused(t testing.TB, cmd *exec.Cmd, why string) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), why) {
		t.Errorf("%s: want a failure that names %q, got %v\n%s", cmd, why, err, out)
	}
}

// newShop makes the table that salesSpec reads, and applies the spec's plan.
func newShop(t *testing.T, server *localpg.Server, planFlags ...string) *harness.Site {
	t.Helper()
	site := harness.New(t, server)
	site.Exec(`CREATE TABLE orders (at timestamptz, shop integer, total numeric(8, 2));
		INSERT INTO orders SELECT timestamptz '2024-01-01Z' + n * interval '7 minutes', n % 3, n / 7.0 FROM generate_series(1, 1000) AS n`)
	site.WriteFile(harness.SpecFile, salesSpec)
	site.Plan(append(planFlags, harness.SpecFile)...)
	return site
}

// launch starts a Straum that the harness cannot start for us, and stops it when the test ends.
func launch(t *testing.T, cmd *exec.Cmd) *process.Server {
	t.Helper()
	server, err := process.Start(t.Context(), cmd)
	must(t, err)
	t.Cleanup(func() {
		if err := server.Stop(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return server
}

// checkFollows makes a change to the shop, and compares the answer with PostgreSQL's.
func checkFollows(t *testing.T, site *harness.Site, server *process.Server) {
	t.Helper()
	must(t, server.AwaitReady(site.Context()))
	site.Exec("UPDATE orders SET shop = shop + 1 WHERE total > 100")
	truth, err := oracle.Query(site.Context(), site.Conn, salesSQL)
	must(t, err)
	answer, err := server.Ask(site.Context(), api.Ask{Query: salesAsk, Fresh: true})
	must(t, err)
	must(t, oracle.Compare(answer, truth, oracle.Rules{}))
}
