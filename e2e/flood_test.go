package e2e

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
	"straum/http/api"
)

func TestSlowConnectionsAndHeavyAsksLeaveTheRestWorking(t *testing.T) {
	const heavyAsks = 32
	site := harness.New(t, pgtest.Shared(t))
	site.Exec(`CREATE TABLE t AS SELECT i AS id FROM generate_series(1, 5000) i`)
	straum := site.Start(`CREATE VIEW v AS SELECT id, count(*) AS n FROM t GROUP BY 1`, "--max-memory", "128Mi", "--query-timeout", "80s")

	const head = "POST /ask HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
	openings := []string{"", "GET /livez HTTP/1.1\r\nHost: localhost\r\n\r\n", head, head + "Content-Length: 1000000\r\n\r\n{"}
	for i := range 1000 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(straum.URL, "http://"))
		must(t, err)
		defer conn.Close()
		_, err = io.WriteString(conn, openings[i%len(openings)])
		must(t, err)
	}

	ctx, stop := context.WithCancel(t.Context())
	var flood, begun sync.WaitGroup
	defer flood.Wait()
	defer stop()
	for i := range heavyAsks {
		query := []string{
			`SELECT count(*) FROM v a, v b WHERE a.id + b.id < 0`,               // for the processor
			`SELECT a.id, b.id FROM v a, v b ORDER BY a.id * b.id % 7919, 1, 2`, // for the memory
		}[i%2]
		begun.Add(1)
		flood.Go(func() {
			for begun.Done(); ctx.Err() == nil; {
				_, _ = straum.AskFor(ctx, api.Ask{Query: query}, api.JSON) // It may be refused.
			}
		})
	}
	begun.Wait()

	// Until the flood is seen to press on its limits, and for some rounds in any case.
	for round := 0; round < 10 || strings.Contains(get(t, straum.URL+"/metrics"), `straum_ask_errors_total{code="503"} 0`); round++ {
		if live := get(t, straum.URL+"/livez"); live != "live\n" || round == 5000 {
			t.Fatalf("in round %d, /livez gave %q", round, live)
		}
		site.Exec(`INSERT INTO t VALUES (1)`)
		straum.Compare(`SELECT n FROM v`, `SELECT count(*) FROM t`)
	}
}

func get(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return string(body)
}
