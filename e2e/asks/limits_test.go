package asks

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
	"straum/http/api"
)

// endless passes no limit but the timeout.
const endless = "SELECT sum(x::float8) OVER (ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) FROM generate_series(1, 200000) x"

func wantRefusal(t *testing.T, s *harness.Straum, ask api.Ask, status, cause string) {
	t.Helper()
	_, err := s.Ask(t.Context(), ask)
	if err == nil || !strings.Contains(err.Error(), "HTTP/1.1 "+status) || !strings.Contains(err.Error(), cause) {
		t.Errorf("%.200s\ngives %v\nwant a %s that says %q", ask.Query, err, status, cause)
	}
}

func TestBadAsks(t *testing.T) {
	_, s := startSales(t, pgtest.Shared(t), "--max-rows", "100000", "--query-timeout", "5m")
	for query, cause := range map[string]string{
		"UPDATE sales SET orders = 0":            "UPDATE",
		"CREATE TABLE copy (n int)":              "CREATE TABLE",
		"SELECT 1; SELECT 2":                     "one statement",
		"SELECT no_such(orders) FROM sales":      "no_such",
		"SELECT * FROM generate_series(1, 1e12)": "more than 100000 rows",
		"SELECT * FROM sales a, sales b":         "more than 100000 rows",
		"SELECT count(*) FROM generate_series(1, 1e5) a, generate_series(1, 1e5) b": "joins and series pass the limit",
		"SELECT " + strings.Repeat("1 + (", 300) + "1" + strings.Repeat(")", 300):   "200",
		"SELECT 1" + strings.Repeat(",1", 200_000):                                  "tokens",
	} {
		wantRefusal(t, s, api.Ask{Query: query}, "400", cause)
	}
	wantRefusal(t, s, api.Ask{Query: "SELECT 1", TimeZone: "Europe/Olso"}, "400", "Europe/Olso")
	wantRefusal(t, s, api.Ask{Query: "SELECT 1", After: "soon"}, "400", "not a WAL position")

	deep := "SELECT " + strings.Repeat("1 + (", 190) + "1" + strings.Repeat(")", 190)
	s.Compare(deep, deep)
}

func TestTimeouts(t *testing.T) {
	_, s := startSales(t, pgtest.Shared(t), "--query-timeout", "300ms")
	wantRefusal(t, s, api.Ask{Query: endless}, "504", "timeout of 300ms")
}

// While heavy asks outnumber the processors, writes are still followed and light
// asks answered. Once their clients have gone, they do not hold up the stop.
func TestHeavyAsksLeaveRoom(t *testing.T) {
	site, s := startSales(t, pgtest.Shared(t), "--query-timeout", "1h")
	ctx, leave := context.WithCancel(t.Context())
	var heavy sync.WaitGroup
	var ended atomic.Int32
	for range 12 {
		heavy.Go(func() {
			_, _ = s.Ask(ctx, api.Ask{Query: endless})
			ended.Add(1)
		})
	}
	for range 50 {
		site.Exec("INSERT INTO purchases (at, shop) VALUES (now(), 1)")
		s.Compare("SELECT orders FROM sales", "SELECT count(*) FROM purchases")
	}
	if n := ended.Load(); n > 0 {
		t.Errorf("%d heavy asks ended early", n)
	}
	leave()
	heavy.Wait()
	s.Close()
}
