package cube

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"straum/e2e/pgtest"
	"straum/tables/expr"
	"straum/tables/spec"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// joinedSales are the rows that salesView aggregates.
const joinedSales = `(SELECT date_trunc('hour', s.at) AS bucket, s.*, p.city FROM sales s LEFT JOIN shops p ON p.id = s.shop) AS joined`

// postgres returns a connection to tables that hold the world's rows.
func (w *world) postgres() *pgx.Conn {
	if w.conn == nil {
		w.conn = pgtest.Connect(w, pgtest.Database(w))
		pgtest.Exec(w, w.conn, "SET TimeZone = 'UTC'")
	}
	if !w.copied {
		w.copied = true
		w.copyTable("sales", w.sales)
		w.copyTable("shops", w.shops)
	}
	return w.conn
}

func (w *world) copyTable(name string, rows []row) {
	columns := testCatalog.Tables[spec.TableName{Schema: "public", Name: name}]
	var definitions []string
	for _, c := range columns {
		definitions = append(definitions, c.Name+" "+c.Type.String())
	}
	pgtest.Exec(w, w.conn, fmt.Sprintf("DROP TABLE IF EXISTS %s; CREATE TEMP TABLE %[1]s (%s)", name, strings.Join(definitions, ", ")))
	var text []byte
	for _, r := range rows {
		for _, c := range columns {
			if v := r[c.Name]; v.IsNull() {
				text = append(text, "\\N\t"...)
			} else {
				text = append(c.Type.AppendText(text, v, nil), '\t')
			}
		}
		text[len(text)-1] = '\n'
	}
	if _, err := w.conn.PgConn().CopyFrom(w.Context(), bytes.NewReader(text), "COPY "+name+" FROM STDIN"); err != nil {
		w.Fatal(err)
	}
}

// answer has PostgreSQL compute an ask from the raw rows, and prints it as text does, sorted.
func (w *world) answer(a ask, measures string) []string {
	where := "(" + cmp.Or(a.where, "true") + ")"
	for operator, bound := range map[string]expr.Value{">=": a.scope.From, "<": a.scope.To} {
		if !bound.IsNull() {
			where += fmt.Sprintf(" AND at %s '%s'", operator, expr.Type{Kind: expr.TimestampTZ}.AppendText(nil, bound, nil))
		}
	}
	keys := strings.Join(a.keys, ", ")
	selected := strings.Join(append(slices.Clone(a.keys), measures), ", ")
	results, err := w.postgres().PgConn().Exec(w.Context(),
		fmt.Sprintf("SELECT %s FROM %s WHERE %s GROUP BY %s", selected, joinedSales, where, cmp.Or(keys, "()"))).ReadAll()
	if err != nil {
		w.Fatal(err)
	}
	var lines []string
	for _, values := range results[0].Rows {
		for i := range values {
			if values[i] == nil {
				values[i] = []byte("null")
			}
		}
		lines = append(lines, string(bytes.Join(values, []byte(" "))))
	}
	slices.Sort(lines)
	return lines
}

// cells counts the cells that the world's rows make.
func (w *world) cells() (n int) {
	const distinct = "SELECT count(*) FROM (SELECT DISTINCT date_trunc('hour', at), tenant, kind, shop FROM sales) AS cells"
	if err := w.postgres().QueryRow(w.Context(), distinct).Scan(&n); err != nil {
		w.Fatal(err)
	}
	return n
}
