package differential

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"straum/e2e/harness"
	"straum/e2e/pgtest"
	"straum/http/api"
	"straum/ingest/localpg"
)

const (
	writers              = 4
	transactionsPerTurn  = 150
	asksPerTurn          = 12
	accounts             = 40
	ledgerHours          = 400
	transfersAtBeginning = 10_000
)

// A transfer is a row of its own and two entries that cancel out.
var ledgerTables = fmt.Sprintf(`
CREATE TABLE accounts (id int, region text);
CREATE TABLE transfers (id bigint PRIMARY KEY);
CREATE TABLE entries (transfer bigint, side int, at timestamptz, account int, kind text, amount numeric(12, 2));
CREATE INDEX ON entries (transfer);
INSERT INTO accounts SELECT id, 'r' || id %% 5 FROM generate_series(0, %[1]d - 1) id;
INSERT INTO transfers SELECT generate_series(0, %[3]d - 1);
INSERT INTO entries
SELECT id, side, timestamptz '2024-01-01Z' + id * 7919 %% (%[2]d * 60) * interval '1 minute', (id * 7 + side + 1) %% %[1]d, 'k' || id %% 3, side * (id %% 977) / 4.0
FROM transfers, unnest(ARRAY[1, -1]) side`, accounts, ledgerHours, transfersAtBeginning)

func ledgerViews() []*view {
	hourly := &viewTime{item: "buckets(e.at, '1 hour', '1 day')", column: "e.at", width: time.Hour}
	return []*view{
		{
			name: "ledger", from: "entries e JOIN accounts a ON a.id = e.account", time: hourly,
			keys: []term{{sql: "a.region", family: texts}, {sql: "e.kind", family: texts}, {sql: "e.account", family: integers}},
			measures: measures("count(*)", "sum(e.amount)", "avg(e.amount)", "min(e.amount)", "max(e.amount)",
				"percentile_disc(0.9) WITHIN GROUP (ORDER BY e.amount)"),
		},
		{
			name: "northern", from: "entries e LEFT JOIN accounts a ON a.id = e.account AND a.region < 'r3'", time: hourly,
			keys:     []term{{sql: "a.region", family: texts}},
			measures: measures("count(e.kind)", "sum(e.amount) FILTER (WHERE e.side = 1)", "count(DISTINCT e.account)"),
		},
		{name: "made", from: "transfers", measures: measures("count(*)")},
	}
}

func measures(calls ...string) (list []measure) {
	for _, call := range calls {
		list = append(list, measure{term: term{sql: call}, truth: call})
	}
	return list
}

func specOf(d dice, views []*view) (spec string) {
	for _, v := range views {
		spec += v.statement(d) + "\n"
	}
	return spec
}

// ledgerIsWhole holds after every transaction, and at no point inside one.
const ledgerIsWhole = `SELECT entries = 2 * transfers AND total = 0 AS whole, entries, transfers, total
FROM (SELECT measure0 AS entries, measure1 AS total FROM ledger) e, (SELECT measure0 AS transfers FROM made) t`

// TestConcurrentWriters has several connections write before, through and after
// the load, while a reader checks that it never sees part of a transaction.
func TestConcurrentWriters(t *testing.T) {
	pgtest.EachMode(t, func(t *testing.T, server *localpg.Server) {
		t.Logf("seed %d", *firstSeed)
		d, views := newDice(*firstSeed, 0), ledgerViews()
		site := harness.New(t, server)
		site.Exec(ledgerTables)
		var clerks []*clerk
		for i := range writers {
			clerks = append(clerks, &clerk{
				dice: newDice(*firstSeed, uint64(1+i)), conn: pgtest.Connect(t, site.AdminDSN), number: i, made: transfersAtBeginning / writers,
			})
		}
		site.WriteFile(harness.SpecFile, specOf(d, views))
		site.Plan(harness.SpecFile)

		loaded := make(chan struct{})
		finishWriting := startWriting(t, clerks, loaded)
		straum := site.Launch("run", harness.SpecFile)
		err := straum.AwaitReady(site.Context())
		close(loaded)
		if err != nil {
			t.Fatal(err)
		}
		defer keepChecking(t, straum, ledgerIsWhole)()
		finishWriting()

		for turn := range *seeds {
			if turn > 0 {
				startWriting(t, clerks, loaded)()
			}
			for range asksPerTurn {
				mustAgree(t, straum, pick(d, views...).newAsk(d, ledgerHours))
			}
		}
		for _, v := range views {
			mustAgree(t, straum, v.everyRow())
		}
	})
}

func mustAgree(t *testing.T, straum *harness.Straum, c comparison) {
	t.Helper()
	if _, err := c.check(straum); err != nil {
		t.Fatal(err)
	}
}

// keepChecking asks query, whose first column must be true, over and over until
// stop is called.
func keepChecking(t *testing.T, straum *harness.Straum, query string) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var reader errgroup.Group
	states := map[string]bool{}
	reader.Go(func() error {
		for ; ; time.Sleep(time.Millisecond) {
			answer, err := straum.Ask(ctx, api.Ask{Query: query})
			switch {
			case ctx.Err() != nil:
				return nil
			case err != nil:
				return err
			case len(answer.Rows) != 1 || string(answer.Rows[0][0]) != "true":
				return fmt.Errorf("the reader saw part of a transaction: %q\n%s", answer.Columns, answer)
			}
			states[answer.String()] = true
		}
	})
	return func() {
		cancel()
		if err := reader.Wait(); err != nil {
			t.Error(err)
		} else if len(states) < 2 {
			t.Error("the reader never saw a change, so it checked nothing")
		}
		t.Logf("the reader saw %d states", len(states))
	}
}

// startWriting has each clerk write until loaded is closed, and then for a turn.
func startWriting(t *testing.T, clerks []*clerk, loaded <-chan struct{}) (finish func()) {
	group, ctx := errgroup.WithContext(t.Context())
	for _, c := range clerks {
		group.Go(func() error {
			for left := transactionsPerTurn; left > 0; {
				if err := c.transact(ctx); err != nil {
					return err
				}
				select {
				case <-loaded:
					left--
				default:
				}
			}
			return nil
		})
	}
	return func() {
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
	}
}

// clerk writes only the transfers and accounts that are its number modulo the
// writers, so that clerks cannot deadlock.
type clerk struct {
	dice
	conn         *pgx.Conn
	number, made int
}

func (c *clerk) transact(ctx context.Context) error {
	statements := append([]string{"BEGIN"}, c.change()...)
	if c.oneIn(5) {
		statements = append(statements, "SAVEPOINT s", c.change()[0], "ROLLBACK TO s")
	}
	if c.oneIn(8) {
		statements = append(statements, c.change()[0], "ROLLBACK")
	} else {
		statements = append(statements, "COMMIT")
	}
	for _, statement := range statements {
		if _, err := c.conn.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// change returns statements that keep the ledger whole only together.
func (c *clerk) change() []string {
	own := func(n int) int { return n*writers + c.number }
	first, amount := c.IntN(c.made), fmt.Sprintf("%d.%02d", 1+c.IntN(500), c.IntN(100))
	at := func() string {
		return fmt.Sprintf("timestamptz '2024-01-01Z' + interval '%d minutes'", c.IntN(ledgerHours*60))
	}
	chosen := fmt.Sprintf("= ANY (ARRAY(SELECT generate_series(%d, %d, %d)))", own(first), own(first+pick(c.dice, 0, 0, 0, 3, 40)), writers)
	switch roll := c.IntN(10); {
	case roll < 4:
		id := own(c.made)
		c.made++
		entry := func(side int) string {
			return fmt.Sprintf("INSERT INTO entries VALUES (%d, %d, %s, %d, %s, %[2]d * %[6]s)",
				id, side, at(), c.IntN(accounts), pick(c.dice, "'k0'", "'k1'", "''", "NULL"), amount)
		}
		return []string{entry(1), fmt.Sprintf("INSERT INTO transfers VALUES (%d)", id), entry(-1)}
	case roll < 7:
		update := func(side int) string {
			return fmt.Sprintf("UPDATE entries SET amount = side * %s, at = %s, account = %d WHERE side = %d AND transfer %s",
				amount, at(), c.IntN(accounts), side, chosen)
		}
		return []string{update(1), update(-1)}
	case roll < 8:
		return []string{"DELETE FROM entries WHERE transfer " + chosen, "DELETE FROM transfers WHERE id " + chosen}
	}
	account, region := own(c.IntN(accounts/writers)), pick(c.dice, "'r0'", "'r1'", "'r4'", "'r9'", "NULL")
	if c.oneIn(2) {
		return []string{fmt.Sprintf("UPDATE accounts SET region = %s WHERE id = %d", region, account)}
	}
	return []string{fmt.Sprintf("DELETE FROM accounts WHERE id = %d", account), fmt.Sprintf("INSERT INTO accounts VALUES (%d, %s)", account, region)}
}
