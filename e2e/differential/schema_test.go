package differential

import (
	"fmt"
	"strings"
)

// family is a set of types that compare with each other.
type family int

const (
	integers family = iota
	decimals
	floats
	booleans
	texts
	chars
	times
	uuids
	moods
	intervals
	documents
	blobs
)

// columnType is a type, and SQL for a value of it. In that SQL, pick(N) is a
// number below N that follows from the row's id.
type columnType struct {
	name   string
	family family
	value  string
}

func oneOf(literals ...string) string {
	return fmt.Sprintf("(ARRAY['%s'])[1 + pick(%d)]", strings.Join(literals, "', '"), len(literals))
}

// rarely gives one of the literals in place of a few values.
func rarely(usual string, literals ...string) string {
	return fmt.Sprintf("CASE WHEN pick(40) = 0 THEN %s ELSE (%s)::text END", oneOf(literals...), usual)
}

const prelude = `CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');
CREATE DOMAIN price AS numeric(12, 4);
CREATE DOMAIN code AS varchar(8);
CREATE FUNCTION pick(id bigint, salt bigint, n bigint) RETURNS int IMMUTABLE LANGUAGE sql
  RETURN (hashint8extended(id, salt) & 2147483647) % n;`

var columnTypes = []columnType{
	{"smallint", integers, rarely("pick(7) - 2", "-32768", "32767")},
	{"integer", integers, rarely("pick(2000) - 100", "-2147483648", "2147483647")},
	{"bigint", integers, rarely("pick(20)", "9223372036854775807", "-9223372036854775808", "4611686018427387904")},
	{"integer", integers, "pick(1000000)"},
	{"numeric(10, 2)", decimals, "(pick(9000) - 500) / 100.0"},
	{"numeric(38, 6)", decimals, rarely("pick(50) / 8.0", "NaN", "12345678901234567890123456789012.123456", "-9223372036854.775808")},
	{"price", decimals, "pick(12) * 0.0625"},
	{"numeric", decimals, rarely("round(pick(40) / 4.0, pick(4))", "NaN", "Infinity", "-Infinity", "1e30", "-0.000000000000000000000123")},
	{"real", floats, rarely("pick(100) / 10.0", "NaN", "-0", "Infinity")},
	{"double precision", floats, rarely("(pick(5000) - 900) / 7.0", "NaN", "Infinity", "-Infinity", "-0", "1e-30")},
	{"double precision", floats, "pick(30) / 3.0"},
	{"boolean", booleans, "pick(3) > 0"},
	{"text", texts, oneOf("", " ", "a", "A", "ab", "b", "null", "é", "日本", "it''s", "a,b")},
	{"varchar(12)", texts, "'n' || pick(300)"},
	{"code", texts, oneOf("a", "b", "ab", "")},
	{"text", texts, "CASE WHEN pick(60) = 0 THEN repeat(md5(pick(3)::text), 200) ELSE 'b' END"}, // stored out of line
	{"char(3)", chars, oneOf("", "a", "a ", " a", "abc")},
	{"date", times, rarely("date '2024-02-27' + pick(9)", "infinity", "-infinity", "1969-12-31")},
	{"timestamp", times, rarely("timestamp '2024-02-27' + pick(40) * interval '7:00:00.5'", "infinity", "1900-01-01")},
	{"timestamptz", times, rarely("timestamptz '2024-02-27Z' + pick(40) * interval '5 hours'", "-infinity")},
	{"uuid", uuids, "md5(pick(9)::text)"},
	{"mood", moods, "(enum_range(NULL::mood))[1 + pick(cardinality(enum_range(NULL::mood)))]"},
	{"interval", intervals, "pick(50) * interval '1.5 s' + pick(3) * interval '1 day' - pick(2) * interval '1 month'"},
	{"json", documents, oneOf(`{"kind": "a", "n": 1}`, `{"kind":"b","n":2.50}`, `{"kind": null, "in": {"x": "y"}}`, `[1]`, `null`)},
	{"jsonb", documents, "jsonb_build_object('kind', 'k' || pick(3), 'n', pick(9), 'in', jsonb_build_object('x', pick(2)))"},
	{"bytea", blobs, "md5(pick(5)::text)"},
}

// linkTypes are the choices for the columns that every table has, to join on.
var linkTypes = [][]columnType{
	{{"smallint", integers, "pick(14)"}, {"integer", integers, "pick(14)"}, {"bigint", integers, "pick(14)"}},
	{{"text", texts, "'k' || pick(12)"}, {"varchar(5)", texts, "'k' || pick(12)"}, {"code", texts, "'k' || pick(12)"}},
	{{"numeric", decimals, "round(pick(12) / 2.0, 1 + pick(2))"}, {"numeric(6, 2)", decimals, "pick(12) / 2.0"},
		{"numeric(4, 0)", decimals, "pick(12)"}, {"integer", integers, "pick(12)"}},
	{{"char(2)", chars, "pick(12)"}, {"char(4)", chars, "pick(12)"}},
	{{"date", times, "date '2024-03-01' + pick(12)"}, {"timestamp", times, "date '2024-03-01' + pick(12)"}},
	{{"uuid", uuids, "md5(pick(12)::text)"}},
}

type column struct {
	columnType
	name string
	// nulls is how many of a hundred values are null.
	nulls int
}

type table struct {
	name string
	// columns start with the time and then the links. The id is apart from them.
	columns []column
	// rows is how many it starts with, and lastID the highest id so far.
	rows, lastID int
}

// schema is one large table, and some small ones that suit as dims.
type schema struct {
	tables []*table
	// hours is how far the times spread from the start of 2024.
	hours int
	ddl   []string
}

func newSchema(d dice, seed uint64) *schema {
	// The sizes take turns, so that a short round has one with rollups.
	rows := []int{0, 60, 20_000, 600, 3000, 200}[seed%6]
	s := &schema{hours: pick(d, 5, 500, 500, 30_000), ddl: []string{prelude}}
	for i, rows := range []int{rows, d.IntN(20), 5 + d.IntN(15), 14} {
		t := &table{name: fmt.Sprint("t", i), rows: rows, columns: s.newColumns(d)}
		s.tables = append(s.tables, t)
		s.create(d, t)
	}
	return s
}

func (s *schema) newColumns(d dice) []column {
	at := fmt.Sprintf("timestamptz '2024-01-01Z' + pick(%d) * interval '1 second'", s.hours*3600)
	if d.oneIn(2) {
		at = rarely(at, "infinity", "-infinity", "1969-12-31 23:59:59.999999Z", "2024-01-01 00:00Z", "2200-06-01 12:00Z")
	}
	timeType := columnType{pick(d, "timestamptz", "timestamptz", "timestamp", "date"), times, at}
	columns := []column{{timeType, "at", pick(d, 0, 3)}}
	for i, choices := range linkTypes {
		columns = append(columns, column{pick(d, choices...), fmt.Sprint("link", i), pick(d, 0, 10)})
	}
	for i, t := range some(d, 2, columnTypes) {
		columns = append(columns, column{t, fmt.Sprint("c", i), pick(d, 0, 5, 30, 95)})
	}
	return columns
}

func (s *schema) create(d dice, t *table) {
	definitions := []string{"id bigint"}
	for _, c := range t.columns {
		definitions = append(definitions, c.name+" "+c.columnType.name)
	}
	var partitioning string
	var bounds []string
	switch d.IntN(5) {
	case 0:
		partitioning = " PARTITION BY RANGE (at)"
		bounds = []string{"FOR VALUES FROM ('2024-01-01') TO ('2024-01-10')", "FOR VALUES FROM ('2024-01-10') TO ('2025-01-01')", "DEFAULT"}
	case 1:
		partitioning = " PARTITION BY LIST (link0)"
		bounds = []string{"FOR VALUES IN (1, 2, 3, NULL)", "DEFAULT"}
	case 2:
		definitions[0] += " PRIMARY KEY"
	}
	s.ddl = append(s.ddl, fmt.Sprintf("CREATE TABLE %s (%s)%s;", t.name, strings.Join(definitions, ", "), partitioning))
	for _, c := range t.columns {
		if c.columnType.name == "text" {
			s.ddl = append(s.ddl, fmt.Sprintf("ALTER TABLE %s ALTER %s SET STORAGE EXTERNAL;", t.name, c.name))
		}
	}
	for i, bound := range bounds {
		s.ddl = append(s.ddl, fmt.Sprintf("CREATE TABLE %s_%d PARTITION OF %[1]s %[3]s;", t.name, i, bound))
	}
	s.ddl = append(s.ddl, t.insert(d, t.rows), "ANALYZE "+t.name+";")
}

// newValue returns SQL that gives each row a value. It does not depend on the
// order of the rows, so a script repeats it exactly.
func (c column) newValue(d dice) string {
	parts := strings.Split(fmt.Sprintf("CASE WHEN pick(100) >= %d THEN (%s)::%s END", c.nulls, c.value, c.columnType.name), "pick(")
	for i := 1; i < len(parts); i++ {
		parts[i] = fmt.Sprintf("pick(id, %d, %s", d.IntN(1_000_000), parts[i])
	}
	return strings.Join(parts, "")
}

func (t *table) insert(d dice, rows int) string {
	values := []string{"id"}
	for _, c := range t.columns {
		values = append(values, c.newValue(d))
	}
	t.lastID += rows
	return fmt.Sprintf("INSERT INTO %s SELECT %s FROM generate_series(%d, %d) id;", t.name, strings.Join(values, ", "), t.lastID-rows+1, t.lastID)
}

// newWrite returns a statement that changes one row or many.
func (s *schema) newWrite(d dice) string {
	t := pick(d, s.tables[0], pick(d, s.tables...))
	where := pick(d,
		fmt.Sprintf("id = %d", 1+d.IntN(t.lastID+1)),
		fmt.Sprintf("id = %d", t.lastID),
		fmt.Sprintf("link0 = %d", d.IntN(14)),
		fmt.Sprintf("id %% %d = %d", 3+d.IntN(30), d.IntN(3)),
		fmt.Sprintf("at::date = date '2024-01-01' + %d", d.IntN(1+s.hours/24)))
	switch roll := d.IntN(100); {
	case roll < 1:
		return "TRUNCATE " + t.name + ";\n" + t.insert(d, pick(d, 0, t.rows/2))
	case roll < 30:
		return t.insert(d, pick(d, 1, 2, 1+t.rows/10))
	case roll < 50:
		return fmt.Sprintf("DELETE FROM %s WHERE %s;", t.name, where)
	}
	// A change to the time or the first link may move a row to another partition.
	first := pick(d, t.columns[d.IntN(2)], pick(d, t.columns...))
	changes := []string{first.name + " = " + first.newValue(d)}
	for _, c := range some(d, pick(d, 3, 20), t.columns) {
		if c.name != first.name {
			changes = append(changes, c.name+" = "+c.newValue(d))
		}
	}
	return fmt.Sprintf("UPDATE %s SET %s WHERE %s;", t.name, strings.Join(changes, ", "), where)
}

// newTransaction returns statements that run as one transaction.
func (s *schema) newTransaction(d dice) string {
	switch d.IntN(15) {
	case 0:
		return "BEGIN;\n" + s.newWrite(d) + "\nROLLBACK;"
	case 1:
		return "BEGIN;\n" + s.newWrite(d) + "\nSAVEPOINT s;\n" + s.newWrite(d) + "\nROLLBACK TO s;\nCOMMIT;"
	case 2:
		return fmt.Sprintf("ALTER TYPE mood ADD VALUE IF NOT EXISTS 'm%d' %s 'ok';", d.IntN(100), pick(d, "BEFORE", "AFTER"))
	case 3, 4, 5:
		return s.newWrite(d) + "\n" + s.newWrite(d) + "\n" + s.newWrite(d)
	default:
		return s.newWrite(d)
	}
}
