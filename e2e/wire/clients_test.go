package wire

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/lib/pq"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
	"straum/ingest/localpg"
)

// Each client reads every type with everyType, and sends back what it read of the first row with byEveryKey.
const (
	everyType = `SELECT flag, small, id, big, price, amount, single, double, name, code, padded, day, wall, instant, token, mood,
		interval '1 mon 2 days 03:00:00.5', '{"a": 1}'::json, '{"a": 1}'::jsonb, ARRAY[id, 7], ARRAY[name] FROM things, (SELECT) one ORDER BY id`
	byEveryKey = `SELECT sum(things) FROM things WHERE flag = $1 AND small = $2 AND id = $3 AND big = $4 AND price = $5 AND amount = $6 AND single = $7 AND double = $8
		AND name = $9 AND code = $10 AND padded = $11 AND day = $12 AND wall = $13 AND instant = $14 AND token = $15`
	keyCount  = 15
	byBorough = `SELECT borough, sum(trips), sum(fare) FROM hours WHERE bucket >= $1 AND bucket < $2 AND borough = ANY($3) GROUP BY 1 ORDER BY 1`
)

var boroughArguments = []any{time.Date(2024, 1, 17, 5, 0, 0, 0, time.UTC), time.Date(2024, 3, 1, 0, 0, 0, 0, time.FixedZone("", 3600)), []string{"Bronx", "Queens"}}

// alike fails the test unless a client reports the same of Straum as of PostgreSQL, with all that is wanted in it.
func (p *pair) alike(report func(dsn string) string, wanted ...string) {
	p.t.Helper()
	got, want := report(p.straum.WireURL), report(p.AdminDSN)
	if got != want {
		p.t.Errorf("of Straum, the client reports\n%s\nand of PostgreSQL\n%s", got, want)
	}
	for _, text := range wanted {
		if !strings.Contains(got, text) {
			p.t.Errorf("no %q in\n%s", text, got)
		}
	}
}

// ofEveryDriver is what each driver's report must hold.
var ofEveryDriver = []string{"Tromsø", "9007199254740993", "glad", "matched 1", "Queens", "42703"}

func TestPgx(t *testing.T) {
	p := newPair(t, pgtest.Shared(t))
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeDescribeExec} {
		p.alike(func(dsn string) string {
			ctx, conn := t.Context(), pgtest.Connect(t, dsn)
			values := func(query string, args ...any) [][]any {
				rows, err := conn.Query(ctx, query, append([]any{mode}, args...)...)
				must(t, err)
				all, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
				must(t, err)
				return all
			}
			must(t, conn.Ping(ctx))
			_, err := conn.Exec(ctx, "SELECT wrong FROM hours")
			things := values(everyType)
			report := fmt.Sprintln(failureOf(t, err).Code, things, values(byBorough, boroughArguments...))

			var matched, glad int
			var batch pgx.Batch
			batch.Queue(byEveryKey, things[0][:keyCount]...).QueryRow(func(row pgx.Row) error { return row.Scan(&matched) })
			batch.Queue("SELECT sum(things) FROM things WHERE mood = $1", "glad").QueryRow(func(row pgx.Row) error { return row.Scan(&glad) })
			must(t, pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error { return tx.SendBatch(ctx, &batch).Close() }))
			return report + fmt.Sprintln("matched", matched, glad)
		}, ofEveryDriver...)
	}
}

func TestLibPq(t *testing.T) {
	newPair(t, pgtest.Shared(t)).alike(func(dsn string) string {
		ctx := t.Context()
		db, err := sql.Open("postgres", strings.Split(dsn, "?")[0]+"?sslmode=disable")
		must(t, err)
		defer db.Close()
		must(t, db.PingContext(ctx))
		_, err = db.ExecContext(ctx, "SELECT wrong FROM hours")
		report := string(pq.As(err).Code)

		tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
		must(t, err)
		things := scanAll(t, tx, everyType)
		report += fmt.Sprintln(things, scanAll(t, tx, byBorough, boroughArguments[0], boroughArguments[1], pq.Array(boroughArguments[2])))
		report += fmt.Sprintln("matched", scanAll(t, tx, byEveryKey, things[0][:keyCount]...)[0][0])
		must(t, tx.Commit())
		return report
	}, ofEveryDriver...)
}

func scanAll(t *testing.T, tx *sql.Tx, query string, args ...any) (all [][]any) {
	rows, err := tx.QueryContext(t.Context(), query, args...)
	must(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	must(t, err)
	for rows.Next() {
		row, places := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			places[i] = &row[i]
		}
		must(t, rows.Scan(places...))
		for i, value := range row {
			if bytes, ok := value.([]byte); ok {
				row[i] = string(bytes)
			}
		}
		all = append(all, row)
	}
	must(t, rows.Err())
	return all
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func TestPsql(t *testing.T) {
	pgtest.EachVersion(t, func(t *testing.T, server *localpg.Server) {
		p := newPair(t, server)
		script := []string{`\d`, `\dv`, `\dv h*`, `\dv public.?ours`, `\d things`, `\d public."Order"`, `\d public.*s`, `\dt`, everyType + ";",
			`\set borough Queens`, `SELECT sum(trips) FROM hours WHERE borough = :'borough';`, `\set VERBOSITY sqlstate`, `SELECT wrong FROM hours;`}
		if server.Version >= 16 {
			script = append(script, byBorough+` \bind 2024-01-17T05:00:00Z 2024-03-01 {Bronx,Queens} \g`)
		}
		p.alike(func(dsn string) string {
			psql := exec.CommandContext(p.Context(), server.Program("psql"), "--no-psqlrc", "--no-align", dsn)
			psql.Stdin = strings.NewReader(strings.Join(script, "\n"))
			return strings.ReplaceAll(output(t, psql), "|"+p.Conn.Config().User+"\n", "|straum\n")
		}, "public|hours|view|straum", "price|numeric(10,2)", "mood|mood", "Top fare|numeric", "Tromsø", "42703")
	})
}

func TestReadingOwnWrites(t *testing.T) {
	p := newPair(t, pgtest.Shared(t))
	pgtest.Exec(t, p.wire, "SET straum.fresh = on")
	for want := 4; want < 100; want++ {
		p.Exec("INSERT INTO raw.things (id) VALUES (4)")
		written := time.Now().Truncate(time.Microsecond)
		var got int
		var asOf string
		must(t, p.wire.QueryRow(t.Context(), "SELECT things FROM things").Scan(&got))
		must(t, p.wire.QueryRow(t.Context(), "SHOW straum.as_of").Scan(&asOf))
		if at, err := time.Parse(time.RFC3339Nano, asOf); got != want || err != nil || at.Before(written) {
			t.Fatalf("after write %d at %s, the answer is %d as of %s", want, written, got, asOf)
		}
	}
}

func TestMetricsCountAsks(t *testing.T) {
	site := harness.New(t, pgtest.Shared(t))
	site.Exec("CREATE TABLE orders (product text)")
	straum := site.Start("CREATE VIEW sales AS SELECT product, count(*) AS orders FROM orders GROUP BY 1", harness.WireFlag)
	conn := pgtest.Connect(t, straum.WireURL)
	pgtest.Exec(t, conn, "BEGIN; SELECT orders FROM sales; SELECT 1; COMMIT")
	if _, err := conn.Prepare(t.Context(), "", "SELECT nothing"); err == nil {
		t.Fatal("a wrong ask is prepared")
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, straum.URL+"/metrics", nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	body, err := io.ReadAll(response.Body)
	must(t, errors.Join(err, response.Body.Close()))
	for _, want := range []string{"straum_ask_duration_seconds_count 2\n", `straum_ask_errors_total{code="400"} 1` + "\n"} {
		if !strings.Contains(string(body), want) {
			t.Errorf("no %sin %s", want, body)
		}
	}
}

// writeCertificate makes a new key pair for loopback, which is its own authority.
func writeCertificate(t *testing.T, site *harness.Site) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "127.0.0.1"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	site.WriteFile("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	site.WriteFile("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

func TestTLS(t *testing.T) {
	site := harness.New(t, pgtest.Shared(t))
	site.WriteFile(harness.SpecFile, read(t, "testdata/spec.sql"))
	writeCertificate(t, site)
	straum := site.Launch("run", harness.SpecFile, harness.WireFlag, "--tls-cert=cert.pem", "--tls-key=key.pem")
	straum.WantStarts = harness.AnyStarts
	for range 2 {
		verified := straum.WireURL + "?sslmode=verify-full&sslrootcert=" + filepath.Join(site.Dir, "cert.pem")
		if out := output(t, exec.CommandContext(site.Context(), site.Server.Program("psql"), "-XAtc", "SHOW timezone", verified)); out != "UTC\n" {
			t.Errorf("psql prints %q", out)
		}
		must(t, pgtest.Connect(t, verified).Ping(t.Context()))
		writeCertificate(t, site)
	}
	_, err := pgx.Connect(context.Background(), straum.WireURL+"?sslmode=disable")
	if e := failureOf(t, err); e.Code != "28000" {
		t.Errorf("without TLS: %v", e)
	}
}
