package asks

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// zones has days of 23 and 25 hours, days with no midnight, clocks that change by
// 30 minutes, and offsets of 30 and 45 minutes.
var zones = []string{
	"UTC", "Europe/Oslo", "America/New_York", "America/Sao_Paulo", "America/Havana", "America/Santiago", "America/St_Johns",
	"Asia/Kolkata", "Asia/Kathmandu", "Asia/Beirut", "Australia/Lord_Howe", "Pacific/Chatham", "Pacific/Kiritimati", "Antarctica/Troll",
}

// grammar makes twins: <name> stands for one of that name's productions. Where the
// ask rounds the bucket, PostgreSQL rounds each row's own time.
var grammar = map[string][]string{
	"zone": zones,
	"time": {"{{bucket||at}}"},
	"unit": {"hour", "day", "day", "week", "month", "quarter", "year"},
	"part": {"hour", "isodow", "dow", "day", "doy", "week", "month", "quarter", "year", "isoyear"},
	"n":    {"0", "1", "2", "3", "5"},
	"op":   {"<", "<=", ">", ">=", "=", "<>"},
	"instant": {
		"'2024-03-31T01:00:00Z'", "'2024-03-10 02:20'", "'2024-10-27T00:07:31.5Z'", "'2024-04-07'", "'2019-02-17 00:00-03'", "'2024-11-03T05:45:00Z'",
		"timestamptz '2024-11-04' - interval '<n> days'", "date '2024-10-06'", "date_trunc('<unit>', timestamptz '2024-10-27 12:00Z', '<zone>')",
		"to_timestamp(1704067200)", "(SELECT max(bucket) FROM sales WHERE shop = <n>) - interval '300 hours'",
	},
	"timeKey": {
		"date_trunc('<unit>', <time>)", "date_trunc('<unit>', <time>, '<zone>')", "date_trunc('<unit>', <time> AT TIME ZONE '<zone>')",
		"<time>::date", "(<time> AT TIME ZONE '<zone>')::date", "extract(<part> FROM <time>)", "date_part('<part>', <time> AT TIME ZONE '<zone>')",
		"floor(extract(epoch FROM <time>) / 7200) * 7200", "floor(extract(epoch FROM <time>) / 2.592e+06) * 2.592e+06",
		"date_bin('45 minutes', <time>, timestamptz '2001-01-01 00:15Z')", "to_char(<time>, 'YYYY-MM')", "to_char(<time>, 'Dy HH24')",
		"date_trunc('week', <time> + interval '1 day') - interval '1 day'", "date_trunc('hour', <time>) + interval '30 minutes' * floor(extract(minute FROM <time>) / 30)",
		"CASE WHEN extract(hour FROM <time>) < 12 THEN product END", "bucket < <instant>",
		"{{buckets(bucket, '7 days')||date_bin('7 days', at, 'epoch')}}",
	},
	"textKey":   {"product", "region", "lower(product)", "coalesce(region, product)"},
	"numberKey": {"shop", "shop % 2", "length(product)"},
	"key":       {"<timeKey>", "<timeKey>", "<textKey>", "<numberKey>", "region IS NULL"},
	"test": {
		"bucket <op> <instant>", "bucket BETWEEN <instant> AND <instant>", "bucket >= <instant>", "<instant> > bucket", "bucket IS NOT NULL",
		"extract(<part> FROM <time>) <op> <n>", "<time>::date <op> '2024-03-31'", "<numberKey> <op> <n>", "shop IN (<n>, <n>)", "shop = ANY('{1,4}')",
		"<textKey> ILIKE 't%'", "<textKey> <op> 'north'", "region IS DISTINCT FROM 'south'", "(<test> OR <test>)", "NOT (<test>)",
		"shop IN (SELECT shop FROM shop_totals WHERE shop <> <n> GROUP BY 1)", "EXISTS (SELECT 1 FROM shop_totals t WHERE t.shop = sales.shop + <n>)",
	},
	"where":  {"", "WHERE <test>", "WHERE <test>", "WHERE <test> AND <test>"},
	"exact":  {"@orders", "@revenue", "@units", "@cheapest", "@buyers", "@median"},
	"number": {"<exact>", "<exact>", "@per_unit", "@mean * 1", "@spread + 0", "<exact> / nullif(<exact>, 0)", "coalesce(<exact>, 0) - <n>", "<rolledUp>"},
	"rolledUp": {
		"{{sum(orders)||count(*)}}", "{{sum(revenue)||sum(amount)}} FILTER (WHERE <test>)", "{{sum(orders)||count(*)}} FILTER (WHERE <test>)",
		"{{min(cheapest)||min(amount)}}", "count(DISTINCT <key>)", "max(<numberKey>) FILTER (WHERE <test>)",
	},
	"measure": {"<number>", "<number>", "@mean", "@spread", "@latest", "min(bucket)", "CASE WHEN <exact> > 9 THEN 'many' END"},
	"having":  {"", "", "HAVING <number> <op> <n>", "HAVING @orders > <n> AND @mean > 20"},
	"way":     {"", " DESC", " NULLS FIRST", " DESC NULLS LAST"},
	"limit":   {"", "LIMIT <n>", "LIMIT 7 OFFSET <n>", "OFFSET <n>", "LIMIT 150"},

	// Each of these gives the columns k, j and m, with k and j unique together.
	"groups":  {"SELECT <key> AS k, <numberKey> AS j, <exact> AS m FROM sales <where> GROUP BY 1, 2 <having>"},
	"numbers": {"SELECT <numberKey> AS k, extract(<part> FROM <time>)::int AS j, <exact> AS m FROM sales <where> GROUP BY 1, 2"},

	"rowEdges": {
		"<n> PRECEDING", "UNBOUNDED PRECEDING", "CURRENT ROW", "BETWEEN <n> PRECEDING AND <n> FOLLOWING", "BETWEEN <n> PRECEDING AND <n> PRECEDING",
		"BETWEEN <n> FOLLOWING AND <n> FOLLOWING", "BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "BETWEEN UNBOUNDED PRECEDING AND <n> PRECEDING",
	},
	"exclude":    {"", "", "", "EXCLUDE CURRENT ROW", "EXCLUDE GROUP", "EXCLUDE TIES"},
	"partition":  {"", "PARTITION BY j", "PARTITION BY k, m > 20"},
	"totalOrder": {"<partition> ORDER BY k<way>, j<way>", "<partition> ORDER BY m<way>, j, k"},
	"overPeers": {
		"OVER (<partition>)", "OVER (<partition> ORDER BY m<way>)", "OVER (<partition> ORDER BY j<way>, m<way>)",
		"OVER (<partition> ORDER BY m<way> RANGE <rowEdges> <exclude>)", "OVER (<partition> ORDER BY j<way> GROUPS <rowEdges> <exclude>)",
	},
	"overRows":  {"OVER (<totalOrder>)", "OVER (<totalOrder> ROWS <rowEdges> <exclude>)"},
	"aggregate": {"sum(m)", "count(*)", "count(m)", "avg(m)", "min(m)", "max(k::text)", "sum(m) FILTER (WHERE j > <n>)", "stddev_pop(m)", "var_samp(m)", "bool_or(m > 9)"},
	"ranking":   {"rank()", "dense_rank()", "percent_rank()", "cume_dist()"},
	"placed":    {"row_number()", "ntile(1 + <n>)", "lag(m)", "lead(k, <n>)", "lag(m, j - 2, -1)", "first_value(m)", "last_value(k)", "nth_value(m, 1 + <n>)"},
	"window":    {"<aggregate> <overPeers>", "<aggregate> <overRows>", "<ranking> <overPeers>", "<placed> <overRows>"},

	"join":    {"JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"},
	"alsoOn":  {"", "AND a.j = b.j", "AND a.m <op> b.m AND a.j = b.j + <n>", "AND a.j <op> <n> AND b.j < 3", "AND b.m > 20 AND a.j = <n>"},
	"after":   {"", "WHERE a.j <op> <n>", "WHERE b.m IS NULL", "WHERE coalesce(a.j, b.j) <op> <n>"},
	"setOp":   {"UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"},
	"sets":    {"ROLLUP (1, 2)", "CUBE (1, 2)", "GROUPING SETS (1, 2, ())", "1, ROLLUP (2)"},
	"subtest": {"a.k IN (SELECT j FROM b)", "a.k NOT IN (SELECT k FROM b WHERE b.j = a.j)", "a.m <op> ALL (SELECT m FROM b WHERE b.k = a.k)", "NOT EXISTS (SELECT FROM b WHERE b.j = a.j + <n>)", "a.m <op> ANY (SELECT m FROM b)"},

	"ask": {
		"SELECT <measure>, <measure> FROM sales <where> <having>",
		"SELECT <timeKey>, <measure>, <measure> FROM sales <where> GROUP BY 1 <having>",
		"SELECT <key>, <key>, <measure> FROM sales <where> GROUP BY 2, 1 <having>",
		"SELECT <key> AS k, <number> AS m FROM sales <where> GROUP BY k ORDER BY m<way>, k<way> <limit> -- ordered",
		"SELECT DISTINCT <key>, <key> FROM sales <where> ORDER BY 2<way>, 1<way> <limit> -- ordered",
		"SELECT <timeKey>, <textKey>, <measure> FROM sales <where> GROUP BY <sets> <having>",
		"SELECT region, shop, grouping(shop, region), <number> / nullif(sum(<exact>) OVER (PARTITION BY region), 0) FROM sales <where> GROUP BY <sets>",
		"SELECT k, j, <window>, <window> FROM (<groups>) g",
		"SELECT k, j, <window>, <window> FROM (<numbers>) g",
		"SELECT d, sum(m) OVER (ORDER BY d<way> RANGE interval '<n> days' PRECEDING) FROM (SELECT <time>::date AS d, <exact> AS m FROM sales <where> GROUP BY 1) g",
		"SELECT DISTINCT ON (j) * FROM (<groups>) g ORDER BY j<way>, m<way>, k -- ordered",
		"SELECT j, <aggregate>, percentile_cont(0.4) WITHIN GROUP (ORDER BY m), count(DISTINCT m) FROM (<groups>) g GROUP BY ROLLUP (j) HAVING count(*) > <n>",
		"SELECT * FROM (<numbers>) a <join> (<numbers>) b ON a.k = b.k <alsoOn> <after>",
		"SELECT * FROM (<numbers>) a <join> (<numbers>) b USING (k, j) <after>",
		"WITH a AS (<numbers>), b AS (<numbers>) SELECT k, j, <subtest>, (SELECT sum(m) FROM b WHERE b.j < a.j) FROM a",
		"(SELECT k, j % 3 FROM (<numbers>) a) <setOp> (SELECT j % 4, k FROM (<numbers>) b) ORDER BY 1<way>, 2<way> <limit> -- ordered",
		"SELECT t.shop, (SELECT <number> FROM sales WHERE shop = t.shop AND <test>), t.sold FROM shop_totals t, (VALUES (1)) one",
		"SELECT s.product, sum(s.revenue), max(s.latest), max(t.shop) FROM {{sales||sales_rows}} s <join> shop_totals t ON s.shop = t.shop + <n> AND s.bucket > <instant> GROUP BY 1",
		"SELECT d, coalesce(m, 0) FROM generate_series(date_trunc('day', timestamptz '2024-03-05'), '2024-04-10', '1 day') d " +
			"LEFT JOIN (SELECT date_trunc('day', <time>) AS k, <exact> AS m FROM sales <where> GROUP BY 1) g ON k = d",
	},
}

var nonterminal = regexp.MustCompile(`<[a-zA-Z]+>`)

// generate expands text by the grammar.
func generate(random *rand.Rand, text string) string {
	return nonterminal.ReplaceAllStringFunc(text, func(name string) string {
		productions := grammar[strings.Trim(name, "<>")]
		if len(productions) == 0 {
			panic(fmt.Sprint("the grammar lacks ", name))
		}
		return generate(random, productions[random.IntN(len(productions))])
	})
}
