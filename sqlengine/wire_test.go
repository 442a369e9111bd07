package sqlengine_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"straum/e2e/process"
	"straum/pgwire"
	"straum/sqlengine"
	"straum/tables/expr"
	"straum/tables/problem"
)

// serveWire answers PostgreSQL's protocol until the test ends.
func (d *database) serveWire() {
	server, err := pgwire.Listen(d.t.Context(), pgwire.Options{Address: "127.0.0.1:0", Log: slog.Default()})
	d.must(err)
	ended := make(chan error)
	go func() { ended <- server.Serve(d.t.Context(), context.Background(), d.engine) }()
	d.t.Cleanup(func() { d.must(<-ended) })
	d.wireURL = server.URL()
}

// compareOverWire returns how the protocol's reply to an ask differs from the engine's, if it does.
func (d *database) compareOverWire(a sqlengine.Ask, parameters string) error {
	var raws []json.RawMessage
	d.must(json.Unmarshal([]byte(cmp.Or(parameters, "[]")), &raws))
	got, wireErr := d.overWire(a, process.Literals(raws))
	answer, err := d.engine.Ask(d.t.Context(), a)
	if failure, failed := errors.AsType[*pgconn.PgError](wireErr); failed && err != nil {
		// The protocol finds a wrong query, at Parse, before its wrong parameters.
		for _, p := range problem.All(err) {
			if failure.Code == string(p.Code) && failure.Message == p.Message && failure.Hint == p.Hint && int(failure.Position) == p.Position {
				return nil
			}
		}
	}
	zone, _ := expr.LoadZone(cmp.Or(a.TimeZone, "UTC")) // a wrong one has given no rows
	want := renderIn(zone, answer, err)
	if _, rows, _ := strings.Cut(want, "\n"); err != nil || wireErr != nil || got != rows {
		return fmt.Errorf("over the wire, the ask gives (%w)\n%sand not\n%s", wireErr, got, want)
	}
	return nil
}

// overWire prints the rows and the notices as render does.
func (d *database) overWire(a sqlengine.Ask, literals []any) (text string, err error) {
	config, err := pgx.ParseConfig(d.wireURL + "?timezone=" + cmp.Or(a.TimeZone, "UTC"))
	d.must(err)
	var notices string
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { notices += "notice: " + n.Message + "\n" }
	conn, err := pgx.ConnectConfig(d.t.Context(), config)
	if err != nil {
		return "", err
	}
	defer conn.Close(d.t.Context())
	rows, err := conn.Query(d.t.Context(), a.Query, append([]any{pgx.QueryExecModeExec}, literals...)...)
	if err != nil {
		return "", err
	}
	for rows.Next() {
		var cells []string
		for _, value := range rows.RawValues() {
			if value == nil {
				value = []byte("null")
			}
			cells = append(cells, string(value))
		}
		text += strings.Join(cells, " | ") + "\n"
	}
	return text + notices, rows.Err()
}
