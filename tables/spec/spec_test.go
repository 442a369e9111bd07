package spec_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"golang.org/x/text/encoding/unicode"

	"straum/tables/problem"
	"straum/tables/spec"
)

// TestScripts runs the files in testdata. Each case gives a spec to a command:
//
//	parse            prints the tables that it reads, or what is wrong without a database
//	bind [zone=Z]    prints its model, or what is wrong; it must parse. style=(ISO, DMY) is the DateStyle
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata/scripts", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			s, err := spec.Parse("f.sql", []byte(d.Input))
			switch {
			case d.Cmd == "parse" && err == nil:
				return fmt.Sprint(s.Tables())
			case d.Cmd == "parse":
				return err.Error()
			case err != nil:
				d.Fatalf(t, "%v", err)
			}
			zone := "UTC"
			d.MaybeScanArgs(t, "zone", &zone)
			c := catalog(zone)
			var style []string
			d.MaybeScanArgs(t, "style", &style)
			c.DateStyle = strings.Join(style, ", ")
			model, err := s.Bind(c)
			if err != nil {
				return err.Error()
			}
			return describe(model)
		})
	})
}

func mustBind(t *testing.T, text string) *spec.Model {
	t.Helper()
	s, err := spec.Parse("f.sql", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	model, err := s.Bind(catalog("UTC"))
	if err != nil {
		t.Fatal(err)
	}
	return model
}

const cleanSpec = `CREATE VIEW sales WITH (buckets = '1 hour, 1 day') AS
SELECT date_bin('1 hour', orders.at, timestamptz 'epoch') AS bucket, customers.region AS region, sum(orders.total) AS total
FROM public.orders JOIN public.customers ON orders.customer_id = customers.customer_id
GROUP BY 1, 2;
`

func TestSpellingsMeanTheSame(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanSpec)
	if err != nil {
		t.Fatal(err)
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanSpec) }
	const dateBin = "date_bin('1 hour', orders.at, timestamptz 'epoch')"
	want := describe(mustBind(t, cleanSpec))
	for name, text := range map[string]string{
		"CRLF":            replace("\n", "\r\n"),
		"CR":              "-- sales\r" + replace("\n", "\r"),
		"byte-order mark": "\uFEFF" + cleanSpec,
		"UTF-16":          utf16,
		"upper case":      strings.ToUpper(cleanSpec),
		"no semicolon":    replace(";", ""),
		"comments":        "/* a; b */ -- c\n" + replace("\n", " -- é;\n") + ";;",
		"quoted":          replace("orders", `"orders"`, "sales", `"sales"`),
		"no schema":       replace("public.", ""),
		"full names":      replace("(orders.total", "(public.orders.total"),
		"replaced":        "CREATE VIEW sales AS SELECT count(*) FROM regions;" + replace("CREATE", "CREATE OR REPLACE"),
		"column list":     replace("sales", "sales (bucket, region, total)", " AS bucket", "", " AS total", ""),
		"bare names":      replace("customers.region AS region", "region", "orders.at", "at", "orders.total", "total"),
		"USING":           replace("ON orders.customer_id = customers.customer_id", "USING (customer_id)"),
		"comma join":      replace(" JOIN", ",", " ON", " WHERE"),
		"GROUP BY names":  replace("1, 2", "region, bucket"),
		"GROUP BY values": replace("1, 2", "(date_bin('60 min', at, timestamptz 'epoch'), customers.region)"),
		"ORDER BY":        replace("SELECT", "SELECT DISTINCT", ";", " ORDER BY 3 DESC;"),
		"date_trunc":      replace(dateBin, "date_trunc('HOUR', at)"),
		"zone named":      replace(dateBin, "pg_catalog.date_trunc('hour', at, 'UTC')"),
		"other origin":    replace("timestamptz 'epoch'", "'2024-03-01 07:00+02'"),
		"wider only":      replace("'1 hour, 1 day'", "'1 day', security_barrier"),
		"buckets":         replace("WITH (buckets = '1 hour, 1 day')", "", dateBin, "buckets(at, '1 hour', interval '24 hours')"),
		"pg_get_viewdef": `CREATE VIEW sales WITH (buckets='1 hour, 1 day') AS  SELECT date_bin('01:00:00'::interval, o.at, '1970-01-01 00:00:00+00'::timestamp with time zone) AS bucket,
    c.region,
    sum(o.total) AS total
   FROM (orders o
     JOIN customers c ON ((o.customer_id = c.customer_id)))
  GROUP BY (date_bin('01:00:00'::interval, o.at, '1970-01-01 00:00:00+00'::timestamp with time zone)), c.region;`,
	} {
		t.Run(name, func(t *testing.T) {
			if got := describe(mustBind(t, text)); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestStatementIsAsWritten(t *testing.T) {
	const first, second = "create  view a as /* é */ select count(*)\nfrom orders ;", "CREATE VIEW b AS SELECT count(*) FROM orders"
	model := mustBind(t, "-- één\n"+first+" -- a\n\n/* b */ "+second+" -- end\n")
	for i, want := range []string{first, second} {
		if got := model.Views[i].Statement; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLimitsAndBadBytes(t *testing.T) {
	numbered := func(format string, count int) string {
		var b strings.Builder
		for i := range count {
			fmt.Fprintf(&b, format, i)
		}
		return b.String()
	}
	for want, text := range map[string]string{
		"f.sql:1:1: a spec may hold 1048576 bytes": strings.Repeat(" ", spec.MaxBytes+1),
		"f.sql:501:1: a spec may hold 500 views":   numbered("CREATE VIEW v%d AS SELECT count(*) FROM orders;\n", 501),
		"a view may have 250 columns":              "CREATE VIEW v AS SELECT " + numbered("count(*) AS n%d, ", 250) + "count(*) FROM orders",
		"a view may have 16 joins":                 "CREATE VIEW v AS SELECT count(*) FROM orders" + numbered(" JOIN customers c%d USING (customer_id)", 17),
		"a view may have 64 keys":                  "CREATE VIEW v AS SELECT " + numbered("id + %d AS k%[1]d, ", 64) + "id FROM orders GROUP BY id",
		"a view may have 1000 different inputs":    "CREATE VIEW v AS SELECT coalesce(" + numbered("sum(id + %d), ", 1001) + "0) FROM orders",
		"nested deeper than the limit of 200":      "CREATE VIEW v AS SELECT sum(1" + strings.Repeat("+1", 200_000) + ") FROM orders",
		"f.sql:1:29: max of":                       "CREATE VIEW v AS SELECT max(note" + strings.Repeat(" || 'x'", 190) + ") FROM orders",
		"expands to more than":                     "CREATE VIEW v AS SELECT bool_or(" + strings.Repeat("(", 60) + "gift" + strings.Repeat(" BETWEEN gift AND true)", 60) + ") FROM orders",
		"f.sql:201:1: 100 more problems follow":    strings.Repeat("SELECT 1;\n", 300),
		"f.sql:2:7: the text is not valid UTF-8":   "\n-- caf\xe9",
		"f.sql:1:2: the text holds a NUL byte":     "C\x00R\x00",
		"f.sql:1:1: the spec holds no view":        "-- nothing\n",
	} {
		s, err := spec.Parse("f.sql", []byte(text))
		if err == nil {
			_, err = s.Bind(catalog("UTC"))
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.300v, want %q", err, want)
		}
	}
}

var located = regexp.MustCompile(`^f\.sql:\d+:\d+: `)

// FuzzSpec checks that any text gives a model that is laid out right, or
// problems that have a place.
func FuzzSpec(f *testing.F) {
	scripts, err := filepath.Glob("testdata/scripts/*")
	if err != nil {
		f.Fatal(err)
	}
	statement := regexp.MustCompile(`(?s)CREATE [^;]*;`)
	for _, path := range scripts {
		script, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, seed := range statement.FindAll(script, -1) {
			f.Add(seed, len(seed)%2 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, text []byte, utc bool) {
		s, err := spec.Parse("f.sql", text)
		if err == nil {
			c := catalog("UTC")
			c.UTC = utc
			var model *spec.Model
			if model, err = s.Bind(c); err == nil {
				describe(model) // follows every index
			}
		}
		for _, p := range problem.All(err) {
			if !located.MatchString(p.Message) || p.Code == problem.Internal {
				t.Errorf("%s: %v", p.Code, p)
			}
		}
	})
}
