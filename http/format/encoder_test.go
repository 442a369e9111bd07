package format

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"straum/http/api"
	"straum/sqlengine"
	"straum/tables"
	"straum/tables/expr"
)

const asOfText = "2027-01-02T07:52:57.000050Z"

var formats = []api.Format{api.JSON, api.Table, api.CSV}

func column(name string, kind expr.Kind) sqlengine.Column {
	return sqlengine.Column{Name: name, Type: expr.Type{Kind: kind}}
}

func answerOf(columns []sqlengine.Column, rows ...[]expr.Value) *sqlengine.Answer {
	asOf := time.Date(2027, 1, 2, 8, 52, 57, 50_999, time.FixedZone("Oslo", 3600))
	return &sqlengine.Answer{Columns: columns, Rows: rows, State: &tables.State{AsOf: asOf}}
}

func encode(t *testing.T, answer *sqlengine.Answer, o Options) string {
	t.Helper()
	var text strings.Builder
	if err := new(Encoder).Encode(&text, answer, o); err != nil {
		t.Fatal(err)
	}
	return strings.Replace(text.String(), asOfText, "T", 1)
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestLayouts(t *testing.T) {
	answer := answerOf(
		[]sqlengine.Column{column("borough", expr.Text), column("fare", expr.Numeric), column("n", expr.Int8), column("note", expr.Text)},
		[]expr.Value{expr.NewString("Staten Island"), expr.NewScaled(150206348, 2), expr.NewInt(220), expr.NewString("longest")},
		[]expr.Value{expr.NewString("東京"), {}, expr.NewInt(-3), {}},
	)
	answer.Notices = []string{"read from noon"}
	expect(t, encode(t, answer, Options{Format: api.Table}), `borough       | fare       | n   | note
--------------+------------+-----+--------
Staten Island | 1502063.48 | 220 | longest
東京          |       null |  -3 | null
2 rows, as of T
notice: read from noon
`)
	expect(t, encode(t, answer, Options{Format: api.CSV}), "borough,fare,n,note\nStaten Island,1502063.48,220,longest\n東京,,-3,\n")
	expect(t, encode(t, answer, Options{Format: api.JSON}), `{"as_of": "T", "rows": [`+
		`{"borough": "Staten Island", "fare": 1502063.48, "n": 220, "note": "longest"}, `+
		`{"borough": "東京", "fare": null, "n": -3, "note": null}], "notices": ["read from noon"]}`+"\n")
}

func TestARepeatedFirstFieldIsWrittenAlike(t *testing.T) {
	row := func(first expr.Value, n int64) []expr.Value { return []expr.Value{first, expr.NewInt(n)} }
	quoted := expr.NewString("a,b")
	answer := answerOf([]sqlengine.Column{column("k", expr.Text), column("n", expr.Int4)}, row(expr.Value{}, 1), row(expr.Value{}, 2), row(quoted, 2), row(quoted, 30))
	expect(t, encode(t, answer, Options{Format: api.Table}), "k    | n\n-----+---\nnull |  1\nnull |  2\na,b  |  2\na,b  | 30\n4 rows, as of T\n")
	expect(t, encode(t, answer, Options{Format: api.CSV}), "k,n\n,1\n,2\n\"a,b\",2\n\"a,b\",30\n")
	expect(t, encode(t, answer, Options{Format: api.JSON}),
		`{"as_of": "T", "rows": [{"k": null, "n": 1}, {"k": null, "n": 2}, {"k": "a,b", "n": 2}, {"k": "a,b", "n": 30}]}`+"\n")
}

func TestFewRows(t *testing.T) {
	columns := []sqlengine.Column{column("n", expr.Int4)}
	none, one := answerOf(columns), answerOf(columns, []expr.Value{expr.NewInt(10)})
	expect(t, encode(t, none, Options{Format: api.Table}), "n\n-\n0 rows, as of T\n")
	expect(t, encode(t, one, Options{Format: api.Table}), "n\n--\n10\n1 row, as of T\n")
	expect(t, encode(t, one, Options{Format: api.Table, Paged: true, Total: 7}), "n\n--\n10\n1 of 7 rows, as of T\n")
	expect(t, encode(t, none, Options{Format: api.JSON, Columns: true, Paged: true, Total: 7}),
		`{"as_of": "T", "columns": [{"name": "n", "type": "integer"}], "total": 7, "rows": []}`+"\n")
	expect(t, encode(t, answerOf(nil, nil), Options{Format: api.JSON}), `{"as_of": "T", "rows": [{}]}`+"\n")
}

func TestValues(t *testing.T) {
	checkValue := func(typ expr.Type, value expr.Value, wantJSON, wantTable, wantCSV string) {
		t.Helper()
		answer := answerOf([]sqlengine.Column{{Name: "v", Type: typ}}, []expr.Value{value})
		expect(t, encode(t, answer, Options{Format: api.JSON}), `{"as_of": "T", "rows": [{"v": `+wantJSON+"}]}\n")
		expect(t, strings.Split(encode(t, answer, Options{Format: api.Table}), "\n")[2], wantTable)
		expect(t, encode(t, answer, Options{Format: api.CSV}), "v\n"+wantCSV+"\n")
	}
	check := func(kind expr.Kind, input, wantJSON, wantTable, wantCSV string) {
		t.Helper()
		value, err := expr.Type{Kind: kind}.Parse(input, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		checkValue(expr.Type{Kind: kind}, value, wantJSON, wantTable, wantCSV)
	}
	bare := func(kind expr.Kind, input, want string) { t.Helper(); check(kind, input, want, want, want) }
	quoted := func(kind expr.Kind, input, want string) { t.Helper(); check(kind, input, `"`+want+`"`, want, want) }

	bare(expr.Bool, "t", "true")
	bare(expr.Int8, "-9223372036854775808", "-9223372036854775808")
	bare(expr.Numeric, "-0.050", "-0.050")
	bare(expr.Numeric, "123456789012345678901234567890.10", "123456789012345678901234567890.10")
	bare(expr.Float8, "1e20", "1e+20")
	bare(expr.Float4, "0.1", "0.1")
	for _, kind := range []expr.Kind{expr.Numeric, expr.Float4, expr.Float8} {
		for _, text := range []string{"NaN", "Infinity", "-Infinity"} {
			quoted(kind, text, text)
		}
	}
	quoted(expr.TimestampTZ, "2024-01-17 06:00+01", "2024-01-17T05:00:00Z")
	quoted(expr.Timestamp, "1969-12-31 23:59:59.25", "1969-12-31T23:59:59.25Z")
	quoted(expr.TimestampTZ, "infinity", "infinity")
	quoted(expr.Date, "2024-02-29", "2024-02-29")
	quoted(expr.Interval, "26 hours", "26:00:00")
	quoted(expr.UUID, "A0EEBC999C0B4EF8BB6D6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")
	quoted(expr.Text, "<script>", "<script>")
	check(expr.Text, "", `""`, "", `""`)
	check(expr.Text, `a,"b"`, `"a,\"b\""`, `a,"b"`, `"a,""b"""`)
	check(expr.Text, "a\nb", `"a\nb"`, `a\nb`, "\"a\nb\"")
	check(expr.Text, "\x1b[2J\u009bé\u202e", `"\u001b[2J\u009bé\u202e"`, `\x1b[2J\u009bé\u202e`, `\x1b[2J\u009bé\u202e`)
	check(expr.Text, "a;=b", `"a;=b"`, "a;=b", `"a;=b"`)
	for _, formula := range []string{"=SUM(1)", "+1", "-1", "@a", " =1"} {
		check(expr.Text, formula, `"`+formula+`"`, formula, "'"+formula)
	}
	check(expr.JSONB, `{"a":1.50}`, `{"a": 1.50}`, `{"a": 1.50}`, `"{""a"": 1.50}"`)
	checkValue(expr.Type{Kind: expr.Text, Array: true}, expr.NewArray([]expr.Value{expr.NewString("a"), {}}),
		`["a", null]`, `["a", null]`, `"[""a"", null]"`)
}

func TestRepeatedNames(t *testing.T) {
	for given, want := range map[string]string{"a b": "a b", "a b a a": "a b a_2 a_3", "a a a_2 a_2": "a a_3 a_2 a_2_2"} {
		var columns []sqlengine.Column
		for name := range strings.FieldsSeq(given) {
			columns = append(columns, column(name, expr.Int4))
		}
		shared := slices.Clone(columns)
		expect(t, encode(t, answerOf(columns), Options{Format: api.CSV}), strings.ReplaceAll(want, " ", ",")+"\n")
		if !slices.Equal(columns, shared) {
			t.Errorf("the columns of %s were changed", given)
		}
	}
}

func trips(count int) *sqlengine.Answer {
	answer := answerOf([]sqlengine.Column{
		column("bucket", expr.TimestampTZ), column("borough", expr.Text), column("trips", expr.Int8), column("fare", expr.Numeric),
	})
	for i := range int64(count) {
		answer.Rows = append(answer.Rows, []expr.Value{
			expr.NewInt(i * time.Hour.Microseconds()), expr.NewString("Bjørvika " + strconv.FormatInt(i%7, 10)), expr.NewInt(i), expr.NewScaled(i*1733, 2),
		})
	}
	return answer
}

type pieces []int

func (p *pieces) Write(piece []byte) (int, error) {
	*p = append(*p, len(piece))
	return len(piece), nil
}

func TestLargeAnswersComeInPiecesWithoutAllocating(t *testing.T) {
	answer := trips(10_000)
	for _, f := range formats {
		var e Encoder
		var sizes pieces
		if err := e.Encode(&sizes, answer, Options{Format: f}); err != nil {
			t.Fatal(err)
		}
		if len(sizes) < 2 || slices.Min(sizes[:len(sizes)-1]) < PieceSize || e.Size() > 2*PieceSize {
			t.Errorf("%s: pieces of %v from buffers of %d", f, sizes, e.Size())
		}
		if n := testing.AllocsPerRun(2, func() { _ = e.Encode(io.Discard, answer, Options{Format: f}) }); n > 0 {
			t.Errorf("%s: %v allocations", f, n)
		}
	}
}

func BenchmarkEncode100000Rows(b *testing.B) {
	answer := trips(100_000)
	for _, f := range formats {
		b.Run(string(f), func(b *testing.B) {
			b.ReportAllocs()
			var e Encoder
			for b.Loop() {
				if err := e.Encode(io.Discard, answer, Options{Format: f}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// FuzzTextStaysText reads any text back with the standard library's decoders.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"", "plain", "=1,\"2\"\r\n", "\x1b]0;x\a\u009b\u202e", "東京👩‍🚀", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		answer := answerOf([]sqlengine.Column{column(text, expr.Text)}, []expr.Value{expr.NewString(text)})
		bodies := map[api.Format]string{}
		for _, format := range formats {
			var body bytes.Buffer
			if err := new(Encoder).Encode(&body, answer, Options{Format: format}); err != nil {
				t.Fatal(err)
			}
			bodies[format] = body.String()
			if !utf8.Valid(body.Bytes()) || bytes.ContainsFunc(body.Bytes(), func(r rune) bool { return api.IsControl(r) && !strings.ContainsRune("\t\r\n", r) }) {
				t.Errorf("%s is not safe to print: %q", format, &body)
			}
		}
		var decoded struct{ Rows []map[string]string }
		if err := json.Unmarshal([]byte(bodies[api.JSON]), &decoded); err != nil || utf8.ValidString(text) && decoded.Rows[0][text] != text {
			t.Errorf("JSON %q: %v", bodies[api.JSON], err)
		}
		records, err := csv.NewReader(strings.NewReader(bodies[api.CSV])).ReadAll()
		if err != nil || len(records) != 2 || len(records[1]) != 1 || strings.IndexAny(records[1][0], "=+-@\t\r") == 0 {
			t.Errorf("CSV %q: %v", bodies[api.CSV], err)
		}
		if strings.Count(bodies[api.Table], "\n") != 4 || strings.ContainsAny(bodies[api.Table], "\t\r") {
			t.Errorf("table %q", bodies[api.Table])
		}
	})
}
