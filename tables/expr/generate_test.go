package expr_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// productions is a grammar of expressions. <name> expands to one of its forms.
// A form that starts with ! is one that older versions of PostgreSQL answer otherwise.
var productions = map[string][]string{
	"any": {"<int>", "<num>", "<float>", "<text>", "<bool>", "<time>", "<span>", "<json>", "<mixed>"},
	"int": {"<int> <arith> <int>", "-<int>", "abs(<int>)", "mod(<int>, <int>)", "<number>::<inttype>", "length(<text>)", "octet_length(<text>)",
		"strpos(<text>, <text>)", "<date> - <date>", "coalesce(<int>, <int>)", "<bool>::int", "!width_bucket(<number>, <number>, <number>, <small>)",
		"width_bucket(<int>, ARRAY[0, 2, 100])", "position(<text> IN <text>)"},
	"num": {"<num> <arith> <num>", "<num> <arith> <int>", "<int> / <num>", "<rounder>(<num>)", "round(<num>, <small>)", "trunc(<num>, <small>)",
		"sqrt(<num>)", "!power(<num>, <small>)", "!<num> ^ <num>", "<number>::numeric", "<number>::numeric(8,3)", "<number>::numeric(3,-2)", "-<num>",
		"extract(<datefield> FROM <time>)", "extract(<field> FROM <time> + <span>)", "extract(<zonefield> FROM <time>::timestamptz)",
		"!extract(<spanfield> FROM <span>)", "div(<num>, <num>)", "trim_scale(<num>)"},
	"float": {"<float> + <number>", "<number> - <float>", "<float> * <number>", "<number> / <float>", "<rounder>(<float>)", "<rounder>(<int>)",
		"sqrt(<float>)", "power(<float>, <number>)", "<int> ^ <small>", "<number>::float8", "<number>::real", "date_part('<field>', <time>)",
		"!date_part('<spanfield>', <span>)"},
	"number": {"<int>", "<num>", "<float>"},
	"text": {"<text> || <text>", "<text> || <leaf>", "<number> || <text>", "lower(<text>)", "upper(<text>)", "initcap(<text>)", "left(<text>, <small>)", "right(<text>, <small>)",
		"substring(<text> FROM <small> FOR <small>)", "substr(<text>, <small>)", "trim(<text>)", "trim(LEADING <text> FROM <text>)",
		"rtrim(<text>, <text>)", "split_part(<text>, <text>, <small>)", "replace(<text>, <text>, <text>)", "<any>::text", "<any>::varchar(3)",
		"<any>::char(3)", "concat(<any>, <any>)", "concat_ws(<text>, <any>, <any>)", "to_char(<time>, '<pattern><pattern> <pattern>')",
		"<json> ->> <key>", "<json> #>> <path>", `<text> COLLATE "C"`, "jsonb_typeof(jb -> <key>)", "e::text"},
	"bool": {"<number> <compare> <number>", "<text> <compare> <text>", "<time> <compare> <time>", "<span> <compare> <span>", "<bool> <compare> <bool>",
		"e <compare> 'ok'", "jb <compare> <json>::jsonb", "u <compare> '{a0eebc999c0b4ef8bb6d6bb9bd380a11}'", "<bool> AND <bool>", "<bool> OR <bool>", "NOT <bool>",
		"<any> IS NULL", "<any> IS NOT NULL", "<bool> IS <truth>", "<number> IS DISTINCT FROM <number>", "<text> IS NOT DISTINCT FROM <text>",
		"<number> <not> IN (<number>, <number>, 1, 2.5)", "<text> <not> IN ('ab', <text>, 'a')", "<int> IN (<int>)", "<time> IN (<time>, '2021-01-01')",
		"<number> <not> BETWEEN <number> AND <number>", "<int> <not> BETWEEN SYMMETRIC <int> AND <int>", "<text> <not> LIKE <text>", "<text> <not> ILIKE <like>",
		"<text> LIKE <like> ESCAPE 'l'", "<number> <compare> <quantifier> (ARRAY[<number>, <number>])", "<text> = ANY ('{ab,\"ab \",NULL}')",
		"<int> <> ALL ('{}')", "e = ANY (ARRAY['sad'::mood, 'ok'::mood])", "<text> ~~ ANY (ARRAY[<like>, <like>])", "starts_with(<text>, <text>)",
		"v::text = ANY ((ARRAY['ab'::character varying, 'é'::character varying])::text[])", "isfinite(<time>)"},
	"date": {"<time>::date", "<date> + <small>", "<date> - <small>", "make_date(<int>, <small>, <small>)",
		"to_date(to_char(<time>, 'DD Mon YYYY'), 'DD Mon YYYY')"},
	"time": {"<date>", "<time> + <span>", "<span> + <time>", "<time> - <span>", "date_trunc('<unit>', <time>)", "date_trunc('<unit>', <time>, <zone>)",
		"<time> AT TIME ZONE <zone>", "<time>::timestamp", "<time>::timestamptz", "<time>::timestamp(0)", "<time>::text::timestamptz",
		"date_bin(<span>, <time>, <time>)", "to_timestamp(<number>)", "greatest(<time>, <time>)",
		"to_timestamp(to_char(<time>, 'YYYYMMDD HH12:MI:SS.MS am'), 'YYYYMMDD HH12:MI:SS.MS am')"},
	"span": {"!<time> - <time>", "<span> + <span>", "<span> - <span>", "-<span>", "!<span> * <number>", "!<span> / <number>", "<span> * <small>",
		"<span> / 7", "!date_trunc('<spanunit>', <span>)", "<span>::text::interval"},
	"json": {"<json> -> <key>", "<json> #> <path>", "<json>::jsonb", "<json>::json"},
	"mixed": {"CASE WHEN <bool> THEN <number> ELSE <number> END", "CASE <int> WHEN <int> THEN <text> WHEN 1 THEN <text> END", "coalesce(<any>, <any>)",
		"nullif(<number>, <number>)", "nullif(<text>, <text>)", "nullif(<time>, <time>)", "least(<number>, <number>, <number>)", "greatest(<text>, <text>)",
		"ARRAY[<text>, <text>]", "ARRAY[<number>, NULL]::text", "<leaf> <arith> <leaf>", "<leaf> <compare> <leaf>", "!<leaf>::<type>", "floor(<leaf>)", "abs(<leaf>)"},
}

// leaves end the expansion. The grammar's other names draw on them at any depth.
var leaves = map[string][]string{
	"int":   {"i", "s", "l", "i", "<small>"},
	"num":   {"n", "m", "n", "1.10", "7.0"},
	"float": {"f", "r"},
	"text":  {"x", "v", "c", "x", "'l'::text", "','::text"},
	"bool":  {"b"},
	"date":  {"d"},
	"time":  {"tz", "ts", "d", "tz", "timestamptz '2024-03-10 02:30'"},
	"span":  {"iv", "iv", "interval '1 day'"},
	"json":  {"j", "jb"},
	"leaf":  {"i", "s", "l", "n", "f", "r", "x", "v", "c", "b", "ts", "tz", "iv", "u", "j", "e", "'1'"},
	"small": {"0", "1", "2", "3", "(-1)", "(-2)", "5", "20"},
	"arith": {"+", "-", "*", "/", "%"}, "compare": {"=", "<>", "<", "<=", ">", ">="},
	"not": {"", "NOT"}, "quantifier": {"ANY", "ALL"}, "truth": {"TRUE", "NOT TRUE", "FALSE", "NOT FALSE", "UNKNOWN"},
	"rounder": {"round", "floor", "ceil", "trunc", "abs", "sign"}, "inttype": {"smallint", "int", "bigint"},
	"type":      {"int", "bigint", "numeric", "real", "bool", "text", "date", "timestamptz", "interval", "uuid", "jsonb", "mood"},
	"spanunit":  {"microseconds", "milliseconds", "second", "minute", "hour", "day", "month", "quarter", "year", "decade", "century", "millennium"},
	"unit":      {"<spanunit>", "<spanunit>", "<spanunit>", "week", "day"},
	"datefield": {"day", "week", "month", "quarter", "year", "decade", "century", "millennium", "epoch", "dow", "isodow", "doy", "isoyear", "julian"},
	"field":     {"<unit>", "<datefield>"}, "spanfield": {"<unit>", "<unit>", "epoch"}, "zonefield": {"timezone", "timezone_hour", "timezone_minute"},
	"zone": {"'UTC'", "'America/New_York'", "'europe/berlin'", "'Asia/Kolkata'", "'America/Sao_Paulo'", "'Australia/Lord_Howe'", "'PST'", "'+03:30'", "'UTC-2'"},
	"pattern": {"YYYY", "YY", "-MM-", "DD", "FMDD", "DDth", "DDD", "D", "ID", "IW", "IYYY", "IDDD", "WW", "W", "Q", "CC", "J", "Mon", "MONTH", "FMMonth", "day",
		"Dy", "HH24:", "HH12", "FMHH", "MI", "SS", "SSSS", ".MS", "US", "FF2", "AM", "pm", "BC", " TZH:TZM", " OF", `"Week"`, "/"},
	"like": {"'%'", "'a%'", "'%L%'", "'_b%'", `'a\%'`, "'%_'", "'%l%o'", "'ab'", "'_'"},
	"key":  {"'a'", "'b'", "'aa'", "0", "2", "-1", "-9"}, "path": {"'{}'", "'{b,c,1}'", "'{3,a}'", "ARRAY['-1']", "'{a,NULL}'"},
}

var placeholder = regexp.MustCompile(`<[a-z]+>`)

type generator struct {
	*rand.Rand
	newest bool
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func (g generator) expand(name string, depth int) string {
	forms, open, shut := productions[name], "(", ")"
	if leaves[name] != nil && (forms == nil || depth <= 0 || g.IntN(4) == 0) {
		forms, open, shut = leaves[name], "", ""
	}
	form, isNew := strings.CutPrefix(pick(g.Rand, forms), "!")
	if isNew && !g.newest {
		return g.expand(name, depth)
	}
	if !placeholder.MatchString(form) || placeholder.FindString(form) != form {
		depth--
	}
	return open + placeholder.ReplaceAllStringFunc(form, func(p string) string { return g.expand(p[1:len(p)-1], depth) }) + shut
}
