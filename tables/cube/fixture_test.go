package cube

import (
	"slices"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/spec"
)

const (
	hour = 3600 * microsPerSecond
	day  = 24 * hour
)

// row is a row of any test table, by column name. Missing columns are null.
type row map[string]expr.Value

var testCatalog = spec.Catalog{UTC: true, Tables: map[spec.TableName][]spec.CatalogColumn{
	{Schema: "public", Name: "sales"}: {
		column("at", expr.Type{Kind: expr.TimestampTZ}),
		column("tenant", expr.Type{Kind: expr.Int4}),
		column("shop", expr.Type{Kind: expr.Int4}),
		column("kind", expr.Type{Kind: expr.Text}),
		column("buyer", expr.Type{Kind: expr.Text}),
		column("qty", expr.Type{Kind: expr.Int8}),
		column("price", expr.Type{Kind: expr.Numeric, Precision: 10, Scale: 2}),
		column("free", expr.Type{Kind: expr.Numeric}),
		column("ms", expr.Type{Kind: expr.Float8}),
		column("due", expr.Type{Kind: expr.Date}),
		column("took", expr.Type{Kind: expr.Interval}),
	},
	{Schema: "public", Name: "shops"}: {
		column("id", expr.Type{Kind: expr.Int4}),
		column("city", expr.Type{Kind: expr.Text}),
	},
}}

func column(name string, t expr.Type) spec.CatalogColumn {
	return spec.CatalogColumn{Column: spec.Column{Name: name, Type: t}}
}

// fixture is a store of one view over the test tables.
type fixture struct {
	testing.TB
	store *Store
	delta *Delta
	model *spec.Model
	def   *spec.View
}

func newFixture(t testing.TB, view string) *fixture {
	t.Helper()
	parsed, err := spec.Parse("test.sql", []byte(view))
	if err != nil {
		t.Fatal(err)
	}
	model, err := parsed.Bind(testCatalog)
	if err != nil {
		t.Fatal(err)
	}
	store := NewStore(model)
	return &fixture{t, store, store.NewDelta(), model, model.Views[0]}
}

func (f *fixture) table(name string) int {
	return slices.IndexFunc(f.model.Tables, func(t *spec.Table) bool { return t.Name.Name == name })
}

func (f *fixture) values(table int, r row) []expr.Value {
	var values []expr.Value
	for _, c := range f.model.Tables[table].Columns {
		values = append(values, r[c.Name])
	}
	return values
}

func (f *fixture) insert(name string, r row) {
	f.delta.Insert(f.table(name), expr.BlockOf(f.values(f.table(name), r)))
}
func (f *fixture) delete(name string, r row) {
	f.delta.Delete(f.table(name), expr.BlockOf(f.values(f.table(name), r)))
}

func (f *fixture) apply() *View {
	f.Helper()
	snapshot, err := f.store.Apply(f.delta)
	if err != nil {
		f.Fatal(err)
	}
	return snapshot.View(0)
}

// expr binds an expression over the view's columns.
func (f *fixture) expr(text string) *expr.Expr {
	f.Helper()
	statements, err := grammar.Parse("SELECT "+text, grammar.Limits{Bytes: 1 << 20, Tokens: 1000, Depth: 100})
	if err != nil {
		f.Fatal(err)
	}
	binder := expr.Binder{Resolve: func(n *pg.Node) (*expr.Expr, error) {
		for _, c := range f.def.Columns {
			if ref := n.GetColumnRef(); ref != nil && grammar.Name(ref.Fields)[0] == c.Name {
				return c.Expr, nil
			}
		}
		return nil, nil
	}}
	bound, err := binder.Bind(statements[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Val)
	if err != nil {
		f.Fatal(err)
	}
	return bound
}

// query prepares a query of the named measures.
func (f *fixture) query(where string, keys []string, measures ...string) *Query {
	f.Helper()
	var q Query
	if where != "" {
		q.Where = expr.Terms(f.expr(where))
	}
	for _, key := range keys {
		q.Keys = append(q.Keys, f.expr(key))
	}
	for _, name := range measures {
		q.Measures = append(q.Measures, Measure{Aggregate: f.expr(name).Index - len(f.def.Fields), Printed: true})
	}
	return Prepare(f.def, q)
}

// text prints groups, a string for each.
func (f *fixture) text(q *Query, groups Groups) []string {
	var lines []string
	for i := range groups.Len {
		var line []byte
		for j, v := range groups.Row(i) {
			switch line = append(line, ' '); {
			case v.IsNull():
				line = append(line, "null"...)
			case j < len(q.Keys):
				line = q.Keys[j].Type.AppendText(line, v, nil)
			default:
				line = f.def.Aggregates[q.Measures[j-len(q.Keys)].Aggregate].Type.AppendText(line, v, nil)
			}
		}
		lines = append(lines, string(line[1:]))
	}
	return lines
}

// expect applies the changes so far, and checks a query's groups.
func (f *fixture) expect(q *Query, want ...string) {
	f.Helper()
	groups, err := f.apply().Scan(q, Scope{})
	if got := f.text(q, groups); err != nil || !slices.Equal(got, want) {
		f.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func (f *fixture) parse(kind expr.Kind, text string) expr.Value {
	f.Helper()
	v, err := expr.Type{Kind: kind}.Parse(text, nil)
	if err != nil {
		f.Fatal(err)
	}
	return v
}

func integer(n int) expr.Value { return expr.NewInt(int64(n)) }

// nextDay is the NextStep of a query by UTC day.
func nextDay(start int64) (int64, error) { return (floorDiv(start, day) + 1) * day, nil }
