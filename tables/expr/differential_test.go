package expr_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"straum/e2e/pgtest"
	"straum/ingest/localpg"
	"straum/tables/expr"
	"straum/tables/problem"
)

var (
	seed        = flag.Uint64("seed", 1, "seed of the random expressions")
	expressions = flag.Int("expressions", 2500, "how many random expressions to compare with each PostgreSQL")
)

const (
	tableRows         = 400
	rowsPerExpression = 4
	newestVersion     = 18
)

// oracle is a PostgreSQL that holds the test table, and a copy of its rows.
type oracle struct {
	t      *testing.T
	conn   *pgx.Conn
	newest bool
	rows   [][]expr.Value
	types  map[uint32]string
	env    expr.Env
}

func newOracle(t *testing.T, s *localpg.Server, random *rand.Rand) *oracle {
	o := &oracle{t: t, conn: pgtest.Connect(t, pgtest.DatabaseOn(t, s)), types: map[uint32]string{}}
	script := "CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy'); CREATE TABLE t (id int PRIMARY KEY"
	for _, c := range columns {
		script += fmt.Sprintf(", %s %s", c.name, c.t)
	}
	script += ");"
	for id := range tableRows {
		script += fmt.Sprintf("INSERT INTO t VALUES (%d", id)
		row := make([]expr.Value, len(columns))
		for i, c := range columns {
			literal := "NULL"
			if text := pick(random, c.values); random.IntN(16) > 0 {
				literal, row[i] = "'"+text+"'", mustParse(t, c.t, text)
			}
			script += ", " + literal
		}
		script, o.rows = script+");", append(o.rows, row)
	}
	pgtest.Exec(t, o.conn, script)
	if err := o.conn.QueryRow(t.Context(), "SELECT current_setting('server_version_num')::int / 10000 >= $1", newestVersion).Scan(&o.newest); err != nil {
		t.Fatal(err)
	}
	return o
}

var shortTypeNames = strings.NewReplacer("character varying", "varchar", "character", "char", "mood", "enum",
	"timestamp with time zone", "timestamptz", " without time zone", "")

func (o *oracle) typeName(oid uint32) string {
	if o.types[oid] == "" {
		var name string
		if err := o.conn.QueryRow(o.t.Context(), "SELECT format_type($1, NULL)", oid).Scan(&name); err != nil {
			o.t.Fatal(err)
		}
		o.types[oid] = shortTypeNames.Replace(name)
	}
	return o.types[oid]
}

func (o *oracle) outcome(text string, id int) string {
	query := fmt.Sprintf("SELECT %s FROM t WHERE id = %d", text, id)
	result := o.conn.PgConn().ExecParams(o.t.Context(), query, nil, nil, nil, nil).Read()
	if failure, ok := errors.AsType[*pgconn.PgError](result.Err); ok {
		return failed(problem.Code(failure.Code))
	} else if result.Err != nil {
		o.t.Fatal(result.Err)
	}
	name := o.typeName(result.FieldDescriptions[0].DataTypeOID)
	if result.Rows[0][0] == nil {
		return name + " NULL"
	}
	return fmt.Sprintf("%s %q", name, result.Rows[0][0])
}

func (o *oracle) setZone(name string) {
	pgtest.Exec(o.t, o.conn, "SET TIME ZONE '"+name+"'")
	o.env.Zone = mustZone(o.t, name)
}

// check compares one expression on some rows, and returns how many gave a value.
// With sameCode false, any two errors agree: an expression may hold several.
func (o *oracle) check(text string, sameCode bool, ids ...int) (values int) {
	e, err := bindWith(expr.Binder{}, text)
	for _, id := range ids {
		o.env.Row = o.rows[id]
		got, want := outcome(e, err, &o.env), o.outcome(text, id)
		fails := strings.HasPrefix(want, "error")
		if got != want && (sameCode || !fails || !strings.HasPrefix(got, "error")) {
			o.t.Errorf("%s\n  in %s, where%s\n  got  %.200s (%v)\n  want %.200s", text, o.env.Zone, o.describe(e), got, err, want)
			break
		}
		if !fails {
			values++
		}
	}
	return values
}

func (o *oracle) describe(e *expr.Expr) (values string) {
	if e != nil {
		e.Walk(func(e *expr.Expr) bool {
			if e.Op == expr.OpColumn {
				values += fmt.Sprintf(" %s = %s", e, outcome(e, nil, &o.env))
			}
			return true
		})
	}
	return values
}

func TestRandomExpressionsAgreeWithPostgreSQL(t *testing.T) {
	pgtest.EachVersion(t, func(t *testing.T, s *localpg.Server) {
		random := rand.New(rand.NewPCG(*seed, 0))
		o := newOracle(t, s, random)
		g, values := generator{random, o.newest}, 0
		for i := range *expressions {
			if i%100 == 0 {
				o.setZone(zones[i/100%len(zones)])
			}
			ids := make([]int, rowsPerExpression)
			for j := range ids {
				ids[j] = random.IntN(tableRows)
			}
			depth := 1 + random.IntN(3)
			values += o.check(g.expand("any", depth), false, ids...)
		}
		t.Logf("seed %d: %d expressions, %d of %d evaluations gave a value", *seed, *expressions, values, *expressions*rowsPerExpression)
		if values < *expressions*rowsPerExpression/2 {
			t.Error("most evaluations fail, so few values were compared")
		}
	})
}
