package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"straum/e2e/harness"
	"straum/e2e/oracle"
	"straum/e2e/pgtest"
	"straum/examples/taxi"
	"straum/ingest/localpg"
)

const day = 24 * time.Hour

// automaticIntervals are those to which Grafana rounds $__interval, from a second on.
var automaticIntervals = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 15 * time.Second, 20 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 20 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 7 * day, 30 * day, 365 * day,
}

var macro = regexp.MustCompile(`\$__(\w+)\((\w*)[^)]*\)`)

// expand writes Grafana's macros as its PostgreSQL data source does, for a range that starts and ends inside buckets.
func expand(query string, width time.Duration) string {
	from, to := time.Date(2024, 1, 3, 10, 2, 7, 123e6, time.UTC), time.Date(2024, 11, 4, 11, 0, 0, 0, time.UTC)
	first, last := "'"+from.Format(time.RFC3339Nano)+"'", "'"+to.Format(time.RFC3339Nano)+"'"
	group := fmt.Sprintf("floor(extract(epoch from @)/%[1]v)*%[1]v", width.Seconds())
	expansions := map[string]string{
		"time": `@ AS "time"`, "timeEpoch": `extract(epoch from @) as "time"`,
		"timeGroup": group, "timeGroupAlias": group + ` AS "time"`, "timescaleGroup": fmt.Sprintf("time_bucket('%.3fs',@)", width.Seconds()),
		"timeFilter": "@ BETWEEN " + first + " AND " + last, "timeFrom": first, "timeTo": last,
		"unixEpochFilter": fmt.Sprintf("@ >= %d AND @ <= %d", from.Unix(), to.Unix()),
		"unixEpochFrom":   fmt.Sprint(from.Unix()), "unixEpochTo": fmt.Sprint(to.Unix()),
		"unixEpochGroup": fmt.Sprintf("floor((@)/%[1]v)*%[1]v", width.Seconds()),
	}
	return macro.ReplaceAllStringFunc(query, func(call string) string {
		match := macro.FindStringSubmatch(call)
		return strings.ReplaceAll(expansions[match[1]], "@", match[2])
	})
}

var inOrder = oracle.Rules{Ordered: true}

func (p *pair) same(query string) {
	p.t.Helper()
	p.agree(query, query, inOrder)
}

// cuts fails the test unless a query is refused for cutting a bucket.
func (p *pair) cuts(query string) {
	p.t.Helper()
	_, err := oracle.Query(p.t.Context(), p.wire, query)
	if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != "22023" || !strings.Contains(e.Message, "cut") || e.Hint == "" {
		p.t.Errorf("%s\ngives %v", query, err)
	}
}

func TestGrafanaMacros(t *testing.T) {
	p := newPair(t, pgtest.Shared(t))
	p.Exec(`CREATE FUNCTION time_bucket(interval, timestamptz) RETURNS timestamptz RETURN date_bin($1, $2, '2000-01-03 00:00Z')`)
	for view, narrowest := range map[string]time.Duration{"hours": time.Hour, "seconds": time.Second} {
		for _, width := range append([]time.Duration{200 * time.Millisecond, 90 * time.Minute, 31 * day}, automaticIntervals...) {
			for _, query := range []string{
				`SELECT $__timeGroupAlias(bucket, w), sum(trips) AS "Trips" FROM %s WHERE $__timeFilter(bucket) GROUP BY 1 ORDER BY 1`,
				`SELECT $__timeGroup(bucket, w, 0) AS "time", borough, sum(fare) FROM %s WHERE $__timeFilter(bucket) AND borough IN ('Bronx') GROUP BY 1, 2 ORDER BY 1, 2`,
				`SELECT $__timescaleGroup(bucket, w) AS "time", sum(fare) FROM %s WHERE bucket > $__timeFrom() AND bucket < $__timeTo() GROUP BY 1 ORDER BY 1`,
			} {
				if query = expand(fmt.Sprintf(query, view), width); width%narrowest == 0 {
					p.same(query)
				} else {
					p.cuts(query)
				}
			}
		}
	}
	for _, query := range []string{
		`SELECT $__time(bucket), sum(trips) FROM hours WHERE $__timeFilter(bucket) GROUP BY 1 ORDER BY 1`,
		`SELECT $__timeEpoch(bucket), sum(trips) FROM hours WHERE borough IN ('Bronx','Queens') GROUP BY 1 ORDER BY 1`,
		`SELECT $__unixEpochGroup(unix, w) AS "time", sum(trips) FROM seconds WHERE $__unixEpochFilter(unix) GROUP BY 1 ORDER BY 1`,
		`SELECT sum(trips) FROM seconds WHERE unix > $__unixEpochFrom() AND unix < $__unixEpochTo()`,
		`SELECT sum(trips) FROM hours WHERE bucket >= to_timestamp($__unixEpochFrom())`,
		`SELECT * FROM hours ORDER BY bucket LIMIT 50`,
	} {
		p.same(expand(query, 5*time.Minute))
		p.same(expand(query, 30*day))
	}
}

// inSearchPath has the form of the condition in Grafana's catalog queries.
const inSearchPath = `quote_ident(table_schema) IN (
	SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END
	FROM generate_series(array_lower(string_to_array(current_setting('search_path'),','),1),
	                     array_upper(string_to_array(current_setting('search_path'),','),1)) as i,
	     string_to_array(current_setting('search_path'),',') s)`

// hidden are schemas that Grafana leaves out, and raw, which only PostgreSQL has.
const hidden = `('information_schema', 'pg_catalog', 'pg_toast', '_timescaledb_catalog', 'raw')`

func TestCatalog(t *testing.T) {
	pgtest.EachVersion(t, func(t *testing.T, server *localpg.Server) {
		p := newPair(t, server)
		p.agree(`SELECT current_setting('server_version_num')::int/100 as version`, `SELECT 1500`, inOrder)
		p.same(`SELECT count(*) FROM (SELECT extversion FROM pg_extension WHERE extname = 'timescaledb') found`)
		p.same(`SELECT schema_name AS "name" FROM information_schema.schemata WHERE schema_name NOT IN ` + hidden + ` ORDER BY schema_name`)
		p.same(`SELECT quote_ident(table_name) AS "table" FROM information_schema.tables WHERE quote_ident(table_schema) = 'public' ORDER BY 1`)
		p.same(`SELECT CASE WHEN ` + inSearchPath + ` THEN quote_ident(table_name) ELSE quote_ident(table_schema) || '.' || quote_ident(table_name) END AS "table"
			FROM information_schema.tables WHERE quote_ident(table_schema) NOT IN ` + hidden + ` ORDER BY CASE WHEN ` + inSearchPath + ` THEN 0 ELSE 1 END, 1`)
		for _, table := range []string{"things", "public.hours", `"Order"`} {
			query := fmt.Sprintf(`SELECT quote_ident(column_name) AS "column", data_type AS "type" FROM information_schema.columns
				WHERE CASE WHEN array_length(parse_ident('%[1]s'),1) = 2
					THEN quote_ident(table_schema) = (parse_ident('%[1]s'))[1] AND quote_ident(table_name) = (parse_ident('%[1]s'))[2]
					ELSE quote_ident(table_name) = '%[1]s' AND %s END`, table, inSearchPath)
			p.agree(query, query, oracle.Rules{})
		}

		p.same(`SELECT table_name, table_type, column_name, ordinal_position, column_default, is_nullable, data_type,
			       character_maximum_length, numeric_precision, numeric_scale, udt_name
			FROM information_schema.tables JOIN information_schema.columns USING (table_catalog, table_schema, table_name)
			WHERE table_schema = 'public' AND table_catalog = current_database() ORDER BY 1, 4`)
		p.same(`SELECT table_name, count(*) FROM information_schema.views NATURAL JOIN (SELECT table_name FROM information_schema.columns WHERE table_schema = 'public') c GROUP BY 1 ORDER BY 1`)
		p.same(`SELECT DISTINCT typname, typinput::text, typtype, format_type(t.oid, -1), format_type(t.oid, NULL) FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
			WHERE relname = 'things' AND relkind = 'v' ORDER BY 1`)
		p.same(`SELECT t, quote_ident(t), string_to_array(t, ','), string_to_array(t, ''), string_to_array(t, NULL), (string_to_array(t, ','))[2],
			       array_lower(string_to_array(t, ','), 1), array_length(string_to_array(t, ','), 2), t ~ '^(a.*|[U-Z]ser)$', t !~ 'b$'
			FROM (VALUES (''), (NULL), ('a,,b'), (E'a\nb\n'), ('user'), ('User'), ('name'), ('between'), ('a$'), ('ø"')) v(t)`)
		p.same(`SELECT parse_ident(' Ab . "C.""d" .Øy$'), current_schemas(true), current_schemas(false)`)
	})
}

func TestMetabaseAndSupersetGroupings(t *testing.T) {
	p := newPair(t, pgtest.Shared(t))
	var fine, coarse []string
	for _, unit := range []string{"second", "minute"} {
		fine = append(fine, "DATE_TRUNC('"+unit+"', @)")
	}
	for _, minutes := range []int{5, 10, 15, 30} {
		fine = append(fine, fmt.Sprintf("DATE_TRUNC('hour', @) + INTERVAL '%[1]d minutes' * FLOOR(EXTRACT(MINUTE FROM @) / %[1]d)", minutes))
	}
	for _, unit := range []string{"hour", "day", "week", "month", "quarter", "year"} {
		coarse = append(coarse, "DATE_TRUNC('"+unit+"', @)")
	}
	for _, field := range []string{"hour", "dow", "isodow", "day", "doy", "week", "month", "quarter", "year"} {
		coarse = append(coarse, "CAST(extract("+field+" from @) AS integer)")
	}
	coarse = append(coarse, "CAST(@ AS date)", "CAST(CAST(@ AS date) AS timestamptz)", "(DATE_TRUNC('week', (@ + INTERVAL '1 day')) + INTERVAL '-1 day')")
	grouped := func(view, key, condition string) string {
		query := `-- Metabase:: userID: 1
			SELECT %[2]s AS "bucket", SUM("public"."%[1]s"."fare") AS "sum" FROM "public"."%[1]s" WHERE %[3]s GROUP BY %[2]s ORDER BY %[2]s ASC LIMIT 10000`
		return strings.ReplaceAll(fmt.Sprintf(query, view, key, condition), "@", `"public"."`+view+`"."bucket"`)
	}
	const superset = `@ >= TO_TIMESTAMP('2024-03-04 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US') AND @ < TO_DATE('2024-11-04', 'YYYY-MM-DD')`
	const metabase = `@ >= DATE_TRUNC('month', (NOW() + INTERVAL '-1200 month')) AND @ < CAST((NOW() + INTERVAL '1 day') AS date)`
	for _, zone := range []string{"UTC", "America/New_York"} {
		p.both("SET SESSION TIMEZONE TO '" + zone + "'")
		for _, key := range coarse {
			p.same(grouped("hours", key, superset))
			p.same(grouped("hours", key, metabase))
		}
		for _, key := range fine {
			p.same(grouped("seconds", key, superset))
			p.cuts(grouped("hours", key, superset))
		}
	}
	p.both("SET SESSION TIMEZONE TO 'Asia/Kolkata'")
	p.same(grouped("seconds", "CAST(@ AS date)", superset))
	p.cuts(grouped("hours", "CAST(@ AS date)", superset))
}

func TestExampleDashboard(t *testing.T) {
	site := harness.New(t, pgtest.Shared(t))
	must(t, taxi.CreateTables(t.Context(), site.Conn))
	must(t, taxi.AddTrips(t.Context(), site.Conn, taxi.Start(), 1, 3000))
	site.Exec("UPDATE yellow_trips SET pickup_at = pickup_at + id % 100 * interval '2 days 1 hour'")
	site.Exec(regexp.MustCompile(`WITH \(buckets.*\)`).ReplaceAllString(taxi.Spec, ""))
	site.Exec("CREATE VIEW raw_trips AS SELECT date_trunc('hour', pickup_at) AS bucket, fare_amount FROM yellow_trips")
	p := serve(t, site, taxi.Spec)
	// A median is the one measure here that PostgreSQL cannot take from the view's rows.
	onRawRows := strings.NewReplacer(`median_fare AS "Median" FROM trips`, `percentile_disc(0.5) WITHIN GROUP (ORDER BY fare_amount) FROM raw_trips`)

	var dashboard struct {
		Panels []struct {
			Title, Interval string
			Targets         []struct{ RawSQL string }
		}
	}
	must(t, json.Unmarshal([]byte(read(t, "../../examples/grafana/dashboard.json")), &dashboard))
	if len(dashboard.Panels) == 0 {
		t.Fatal("the dashboard has no panels")
	}
	for _, panel := range dashboard.Panels {
		least, err := time.ParseDuration(panel.Interval)
		if err != nil || len(panel.Targets) != 1 {
			t.Fatalf("%s needs a minimum interval and one query: %v", panel.Title, err)
		}
		for _, width := range automaticIntervals {
			if query := expand(panel.Targets[0].RawSQL, width); width >= least {
				p.agree(query, onRawRows.Replace(query), inOrder)
			}
		}
	}
}
