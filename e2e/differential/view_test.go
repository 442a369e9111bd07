package differential

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// view is a view in parts, from which follow its statement, its asks, and the
// queries that answer those from the raw tables.
type view struct {
	name string
	// from is the FROM clause, and where the AND terms of WHERE.
	from  string
	where []string
	// time is nil in a view with no time.
	time     *viewTime
	keys     []term
	measures []measure
}

type viewTime struct {
	// item is for the select list, and options for WITH.
	item, options string
	// column is the fact's time, as a timestamp or a timestamptz.
	column string
	width  time.Duration
}

// measure is written one way in the spec, and for PostgreSQL perhaps another.
type measure struct {
	term
	truth string
}

func (t *viewTime) bucket(width time.Duration) string {
	return fmt.Sprintf("date_bin(%s, %s, 'epoch')", literal(width), t.column)
}

func literal(width time.Duration) string { return fmt.Sprintf("'%d seconds'", width/time.Second) }

// statement writes the view, with each way to write GROUP BY.
func (v *view) statement(d dice) string {
	var items, groups []string
	addKey := func(sql, name string) {
		items = append(items, sql+" AS "+name)
		groups = append(groups, pick(d, fmt.Sprint(len(items)), name, sql))
	}
	options := ""
	if v.time != nil {
		addKey(v.time.item, "bucket")
		options = v.time.options
	}
	for i, key := range v.keys {
		addKey(key.sql, keyName(i))
	}
	for i, m := range v.measures {
		items = append(items, m.sql+" AS "+measureName(i))
	}
	return fmt.Sprintf("CREATE VIEW %s%s AS %s;", v.name, options, selectText(items, v.from, v.where, groups))
}

func keyName(i int) string     { return fmt.Sprint("key", i) }
func measureName(i int) string { return fmt.Sprint("measure", i) }

func selectText(items []string, from string, where, groups []string) string {
	text := "SELECT " + strings.Join(items, ", ") + " FROM " + from
	if len(where) > 0 {
		text += " WHERE " + strings.Join(where, " AND ")
	}
	if len(groups) > 0 {
		text += " GROUP BY " + strings.Join(groups, ", ")
	}
	return text
}

func newView(d dice, s *schema, name string) *view {
	fact := source{pick(d, s.tables[0], s.tables[0], pick(d, s.tables...)), "f"}
	v := &view{name: name, from: fact.name + " f"}
	sources := []source{fact}
	for i := range pick(d, 0, 0, 1, 1, 2, 3) {
		sources = v.addJoin(d, s, sources, fmt.Sprint("d", i))
	}
	if d.oneIn(3) {
		v.where = append(v.where, newCondition(d, sources))
	}
	if !d.oneIn(4) {
		v.time = newTime(d, fact)
	}
	for range d.IntN(4) {
		key := pick(d, sources...).value(d)
		if d.oneIn(10) {
			key = term{sql: "(" + newCondition(d, sources) + ")", family: booleans}
		}
		v.keys = append(v.keys, key)
	}
	for range 1 + d.IntN(5) {
		v.measures = append(v.measures, newMeasure(d, sources))
	}
	return v
}

// addJoin returns the sources that the rest of the view can read.
func (v *view) addJoin(d dice, s *schema, sources []source, alias string) []source {
	dim := source{pick(d, s.tables[1:]...), alias}
	kind, link := pick(d, "JOIN", "LEFT JOIN"), d.IntN(len(linkTypes))
	on := pick(d, sources...).equals(dim, link)
	if d.oneIn(5) {
		// The large table, by its id, is a dim in which each key is held once.
		dim.table = s.tables[0]
		on = fmt.Sprintf("%s.id = %s.%s", alias, pick(d, sources...).alias, pick(d, "link0", "link0 + 1", "id"))
	}
	on += extraTerms(d, sources, dim)
	switch roll := d.IntN(12); {
	case roll < 2:
		v.where = append(v.where, fmt.Sprintf("%sEXISTS (SELECT FROM %s %s WHERE %s)", pick(d, "", "NOT "), dim.name, alias, on))
		return sources
	case roll < 3:
		v.where = append(v.where, fmt.Sprintf("f.link%d IN (SELECT link%[1]d FROM %s %s WHERE %s)", link, dim.name, alias, newCondition(d, []source{dim})))
		return sources
	case roll < 5 && len(sources) == 1 && dim.table != s.tables[0]:
		v.from += fmt.Sprintf(" %s %s %s USING (link%d)", kind, dim.name, alias, link)
	default:
		v.from += fmt.Sprintf(" %s %s %s ON %s", kind, dim.name, alias, on)
	}
	return append(sources, dim)
}

func (s source) equals(other source, link int) string {
	return fmt.Sprintf("%s.link%d = %s.link%[2]d", s.alias, link, other.alias)
}

// extraTerms may add to a join a second key, a condition on the dim, and one on the tables before it.
func extraTerms(d dice, before []source, dim source) (terms string) {
	for _, term := range some(d, 7, []string{
		pick(d, before...).equals(dim, d.IntN(len(linkTypes))), newCondition(d, []source{dim}), newCondition(d, before),
	}) {
		terms += " AND " + term
	}
	return terms
}

const day = 24 * time.Hour

func newTime(d dice, fact source) *viewTime {
	unit := pick(d, "second", "minute", "hour", "hour", "day")
	t := &viewTime{column: "f.at", width: map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": day}[unit]}
	if fact.columns[0].columnType.name == "date" {
		t.column = "f.at::timestamp"
	}
	switch d.IntN(3) {
	case 0:
		t.item = fmt.Sprintf("date_trunc('%s', f.at)", unit)
	case 1:
		t.width = pick(d, t.width, 15*time.Minute, 6*time.Hour)
		t.item = fmt.Sprintf("date_bin(%s, f.at, %s)", literal(t.width), pick(d, "timestamptz 'epoch'", "timestamp '2001-02-03'"))
	default:
		t.item = fmt.Sprintf("buckets(f.at, %s%s)", literal(t.width), pick(d, "", ", '2 days'", ", '7 days', '28 days'"))
		return t
	}
	t.options = pick(d, "", " WITH (buckets = '7 days')")
	return t
}

func newMeasure(d dice, sources []source) measure {
	m := newAggregate(d, sources)
	if m.family == integers && d.oneIn(4) {
		shape := pick(d, "%s * 2 + count(*)", "coalesce(%s, 0) / nullif(count(*), 0)", "round(100.0 * %s / greatest(count(*), 1), 2)")
		// The cast keeps the extremes of an integer from overflowing.
		m.sql = fmt.Sprintf(shape, "("+m.sql+")::numeric")
		m.truth = m.sql
	}
	return m
}

func newAggregate(d dice, sources []source) measure {
	fact, filter := sources[0], ""
	if d.oneIn(3) {
		filter = " FILTER (WHERE " + newCondition(d, sources) + ")"
	}
	distinct, descending := pick(d, "", "", "", "DISTINCT "), pick(d, "", "", " DESC")
	fraction := pick(d, "0", "0.25", "0.5", "0.9", "0.99", "1")
	input := fact.value(d)
	var call string
	switch d.IntN(12) {
	case 0:
		call, input = "count(*)", term{family: integers}
	case 1:
		call, input = "count(@)", term{sql: fact.column(d).sql, family: integers}
	case 2:
		call, input = "count(DISTINCT @)", term{sql: input.sql, family: integers}
	case 3, 4, 5:
		call, input = pick(d, "sum(", "sum(", "avg(")+distinct+"@)", fact.valueOf(d, integers, decimals, floats, intervals)
		input.anyScale = input.anyScale && distinct != ""
	case 6:
		call = pick(d, "stddev_samp(", "stddev_pop(", "var_samp(", "var_pop(") + distinct + "@)"
		input = fact.valueOf(d, integers, decimals, floats)
	case 7:
		call, input = pick(d, "min(@)", "max(@)"), fact.valueOf(d, integers, decimals, floats, texts, chars, times, moods, intervals)
	case 8:
		call = "percentile_disc(" + fraction + ") WITHIN GROUP (ORDER BY @" + descending + ")"
	case 9:
		call, input = "percentile_cont("+fraction+") WITHIN GROUP (ORDER BY @"+descending+")", fact.valueOf(d, floats, intervals, decimals)
		input.family = floats
	case 10:
		call = "mode() WITHIN GROUP (ORDER BY @" + descending + ")"
	default:
		call, input = pick(d, "bool_and(@)", "bool_or(@)"), term{sql: input.condition(d), family: booleans}
	}
	m := measure{term: input}
	m.sql = strings.ReplaceAll(call, "@", input.sql) + filter
	m.truth = m.sql
	switch spread := strings.HasPrefix(call, "stddev") || strings.HasPrefix(call, "var"); {
	case input.family == floats && strings.HasPrefix(call, "sum"):
		// PostgreSQL adds reals in single precision.
		m.truth = strings.ReplaceAll(call, "@", "("+input.sql+")::float8") + filter
	case input.family != floats && spread:
		// PostgreSQL gives a large deviation fewer places than Straum prints, unless its input has many.
		m.truth = strings.ReplaceAll(call, "@", "("+input.sql+")::numeric + round(0, 80)") + filter
	}
	return m
}

// comparison is an ask, and the query that PostgreSQL must answer alike.
type comparison struct {
	ask, truth string
	anyScale   bool
}

// askBuilder writes an ask and its truth side by side.
type askBuilder struct {
	names, items     []string
	where, rawWhere  []string
	groups, ordinals []string
	anyScale         bool
}

func (b *askBuilder) add(name, truth string, anyScale bool) {
	b.names, b.items, b.anyScale = append(b.names, name), append(b.items, truth), b.anyScale || anyScale
}

func (b *askBuilder) group(name, truth string, anyScale bool) {
	b.add(name, truth, anyScale)
	b.groups, b.ordinals = append(b.groups, name), append(b.ordinals, fmt.Sprint(len(b.items)))
}

func (b *askBuilder) filter(condition, name, truth string) {
	b.where = append(b.where, strings.ReplaceAll(condition, "@", name))
	b.rawWhere = append(b.rawWhere, strings.ReplaceAll(condition, "@", truth))
}

func (b *askBuilder) finish(v *view) comparison {
	return comparison{
		ask:      selectText(b.names, v.name, b.where, b.groups),
		truth:    selectText(b.items, v.from, slices.Concat(v.where, b.rawWhere), b.ordinals),
		anyScale: b.anyScale,
	}
}

// everyRow compares the view's own rows.
func (v *view) everyRow() comparison {
	var b askBuilder
	if v.time != nil {
		b.group("bucket", v.time.bucket(v.time.width), false)
	}
	for i, key := range v.keys {
		b.group(keyName(i), key.sql, key.anyScale)
	}
	for i, m := range v.measures {
		b.add(measureName(i), m.truth, m.anyScale)
	}
	c := b.finish(v)
	c.ask = "SELECT * FROM " + v.name
	return c
}

// newAsk merges cells by some of the keys, within the hours after the start of 2024.
func (v *view) newAsk(d dice, hours int) comparison {
	var b askBuilder
	if v.time != nil {
		v.time.addTo(&b, d, hours)
	}
	for i, key := range v.keys {
		if d.oneIn(3) {
			b.group(keyName(i), key.sql, key.anyScale)
		}
		if d.oneIn(4) {
			b.filter(term{sql: "@", family: key.family}.condition(d), keyName(i), key.sql)
		}
	}
	always := d.IntN(len(v.measures))
	for i, m := range v.measures {
		if i == always || d.oneIn(2) {
			b.add(measureName(i), m.truth, m.anyScale)
		}
	}
	return b.finish(v)
}

func (t *viewTime) addTo(b *askBuilder, d dice, hours int) {
	width, bucket := t.width, t.bucket(t.width)
	switch d.IntN(8) {
	case 0:
		b.group("bucket", bucket, false)
	case 1, 2:
		width = pick(d, day, 7*day)
		b.group("buckets(bucket, "+literal(width)+")", t.bucket(width), false)
	case 3:
		key := pick(d, "date_trunc('month', @)", "date_trunc('week', @)", "extract(isodow FROM @)", "@::date")
		b.group(strings.ReplaceAll(key, "@", "bucket"), strings.ReplaceAll(key, "@", bucket), false)
	}
	seconds := int64(width / time.Second)
	edge := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC).Unix() / seconds * seconds
	for _, operator := range []string{">=", "<"} {
		edge += seconds * d.Int64N(1+int64(hours)*3600*2/3/seconds)
		if d.oneIn(2) {
			b.filter(fmt.Sprintf("@ %s '%s'", operator, time.Unix(edge, 0).UTC().Format(time.RFC3339)), "bucket", bucket)
		}
		edge += seconds
	}
}
