package sqlengine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"straum/sqlengine"
	"straum/sqlengine/access"
	"straum/tables"
	"straum/tables/cube"
	"straum/tables/expr"
	"straum/tables/problem"
	"straum/tables/spec"
)

const taxiSpec = `
CREATE VIEW trips AS
SELECT buckets(t.at, '1 hour', '1 day') AS bucket, t.payment_type, z.borough,
       count(*) AS trips, sum(t.fare) AS fare, avg(t.fare) AS avg_fare, min(t.fare) AS min_fare,
       percentile_disc(0.5) WITHIN GROUP (ORDER BY t.fare) AS median_fare,
       count(DISTINCT t.zone) AS zones, sum(t.fare) / nullif(count(*), 0) AS per_trip
FROM rides t LEFT JOIN zones z ON z.id = t.zone
GROUP BY 1, 2, 3;
CREATE VIEW payments AS SELECT payment_type, count(*) AS payments FROM rides GROUP BY 1;`

// database stands in for PostgreSQL and ingest: a cube.Store behind a tables.Feed.
type database struct {
	t      testing.TB
	model  *spec.Model
	store  *cube.Store
	state  atomic.Pointer[tables.State]
	engine *sqlengine.Engine
	// await is what Fresh and After do before they give the current state.
	await func(context.Context) error
	// wireURL is set by serveWire.
	wireURL string
	// rules and caller are set by a script's steps.
	rules  *access.Rules
	caller *access.Caller
}

var columnsOf = map[string][]spec.Column{
	"rides": {
		{Name: "at", Type: expr.Type{Kind: expr.TimestampTZ}},
		{Name: "payment_type", Type: expr.Type{Kind: expr.Int4}},
		{Name: "zone", Type: expr.Type{Kind: expr.Int4}},
		{Name: "fare", Type: expr.Type{Kind: expr.Numeric, Precision: 10, Scale: 2}},
	},
	"zones":    {{Name: "id", Type: expr.Type{Kind: expr.Int4}}, {Name: "borough", Type: expr.Type{Kind: expr.Text}}},
	"readings": {{Name: "at", Type: expr.Type{Kind: expr.Timestamp}}, {Name: "value", Type: expr.Type{Kind: expr.Float8}}},
}

func newDatabase(t testing.TB, text string, o sqlengine.Options) *database {
	d := &database{t: t}
	d.engine = sqlengine.New(d, o)
	d.load(text)
	return d
}

func (d *database) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// load starts again from a spec and empty tables.
func (d *database) load(text string) {
	catalog := spec.Catalog{UTC: true, Zone: "UTC", Collation: &expr.Collation{Name: "en_US"}, Tables: map[spec.TableName][]spec.CatalogColumn{}}
	for table, columns := range columnsOf {
		name := spec.TableName{Schema: "public", Name: table}
		for _, c := range columns {
			catalog.Tables[name] = append(catalog.Tables[name], spec.CatalogColumn{Column: c})
		}
	}
	parsed, err := spec.Parse("spec.sql", []byte(text))
	d.must(err)
	d.model, err = parsed.Bind(catalog)
	d.must(err)
	d.store = cube.NewStore(d.model)
	d.publish(d.store.NewDelta())
}

func (d *database) publish(delta *cube.Delta) {
	snapshot, err := d.store.Apply(delta)
	d.must(err)
	d.state.Store(&tables.State{Snapshot: snapshot})
}

// insert commits rows, whose values are separated by bars.
func (d *database) insert(table string, lines ...string) {
	index := slices.IndexFunc(d.model.Tables, func(t *spec.Table) bool { return t.Name.Name == table })
	delta := d.store.NewDelta()
	for _, line := range lines {
		fields := strings.Split(line, "|")
		var row []expr.Value
		for _, c := range d.model.Tables[index].Columns {
			var v expr.Value
			if text := strings.TrimSpace(fields[slices.Index(columnsOf[table], c)]); text != "null" {
				var err error
				v, err = c.Type.Parse(text, time.UTC)
				d.must(err)
			}
			row = append(row, v)
		}
		delta.Insert(index, expr.BlockOf(row))
	}
	d.publish(delta)
}

// newTaxis returns the views of taxiSpec, with a few trips in each of some hours from 2024 on.
func newTaxis(t testing.TB, hours int, o sqlengine.Options) *database {
	d := newDatabase(t, taxiSpec, o)
	d.insert("zones", "0|Bronx", "1|Queens", "2|Manhattan")
	lines := make([]string, 4*hours)
	for i := range lines {
		at := time.Date(2024, 1, 1, 0, 15*i, 0, 0, time.UTC)
		lines[i] = fmt.Sprintf("%s|%d|%d|%d.25", at.Format(time.RFC3339), i%4, i%3, i*7919%1000)
	}
	d.insert("rides", lines...)
	return d
}

func (d *database) Current() (*tables.State, error) { return d.state.Load(), nil }
func (d *database) Status() tables.Status           { return tables.Status{} }

func (d *database) Fresh(ctx context.Context) (*tables.State, error) {
	if err := d.await(ctx); err != nil {
		return nil, err
	}
	return d.Current()
}

func (d *database) After(ctx context.Context, _ tables.LSN) (*tables.State, error) {
	return d.Fresh(ctx)
}

// text asks, and prints the answer or the problems.
func (d *database) text(a sqlengine.Ask) string { return render(d.engine.Ask(d.t.Context(), a)) }

func render(answer *sqlengine.Answer, err error) string { return renderIn(time.UTC, answer, err) }

func renderIn(zone *time.Location, answer *sqlengine.Answer, err error) string {
	var out strings.Builder
	if err != nil {
		for _, p := range problem.All(err) {
			fmt.Fprintf(&out, "%s at %d: %s\n", p.Code, p.Position, p)
		}
		return out.String()
	}
	cells := make([]string, len(answer.Columns))
	for i, c := range answer.Columns {
		cells[i] = c.Name + " " + c.Type.String()
	}
	fmt.Fprintln(&out, strings.Join(cells, " | "))
	for _, row := range answer.Rows {
		for i, v := range row {
			if cells[i] = "null"; !v.IsNull() {
				cells[i] = string(answer.Columns[i].Type.AppendText(nil, v, zone))
			}
		}
		fmt.Fprintln(&out, strings.Join(cells, " | "))
	}
	for _, notice := range answer.Notices {
		fmt.Fprintln(&out, "notice:", notice)
	}
	return out.String()
}

// parameters reads a JSON array.
func parameters(t testing.TB, text string) []sqlengine.Parameter {
	var raws []json.RawMessage
	if err := json.Unmarshal([]byte(text), &raws); err != nil {
		t.Fatal(err)
	}
	all := make([]sqlengine.Parameter, len(raws))
	for i, raw := range raws {
		switch p := &all[i]; raw[0] {
		case 'n':
		case '[':
			p.Form, p.Elements = expr.ArrayArgument, parameters(t, string(raw))
		case '"':
			p.Form, p.Text = expr.StringArgument, strings.Trim(string(raw), `"`)
		case 't', 'f':
			p.Form, p.Text = expr.BoolArgument, string(raw)
		default:
			p.Form, p.Text = expr.NumberArgument, string(raw)
		}
	}
	return all
}
