package format

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"straum/http/api"
	"straum/sqlengine"
	"straum/tables/expr"
)

func (e *Encoder) json(w io.Writer, columns []sqlengine.Column, answer *sqlengine.Answer, o Options) error {
	e.piece = append(appendAsOf(append(e.piece, `{"as_of": "`...), answer.State.AsOf), '"')
	if !answer.CachedAt.IsZero() {
		e.piece = append(appendAsOf(append(e.piece, `, "cached_at": "`...), answer.CachedAt), '"')
	}
	if o.Columns {
		e.piece = appendJSONColumns(append(e.piece, `, "columns": `...), columns)
	}
	if o.Paged {
		e.piece = strconv.AppendInt(append(e.piece, `, "total": `...), int64(o.Total), 10)
	}
	e.piece = append(e.piece, `, "rows": [`...)
	e.prepareKeys(columns)
	for n := range answer.Rows {
		e.piece = e.appendJSONRow(appendComma(e.piece, n), columns, answer.Rows[n], repeatsFirst(answer.Rows, n))
		if err := e.flushIfFull(w); err != nil {
			return err
		}
	}
	e.piece = append(e.piece, ']')
	if len(answer.Notices) > 0 {
		e.piece = appendJSONStrings(append(e.piece, `, "notices": `...), answer.Notices)
	}
	e.piece = append(e.piece, "}\n"...)
	return nil
}

func (e *Encoder) prepareKeys(columns []sqlengine.Column) {
	for i := range columns {
		start := len(e.keys)
		e.keys = append(appendJSONString(appendComma(e.keys, i), columns[i].Name), ": "...)
		e.sizes = append(e.sizes, len(e.keys)-start)
	}
}

func (e *Encoder) appendJSONRow(dst []byte, columns []sqlengine.Column, row []expr.Value, sameFirst bool) []byte {
	dst = append(dst, '{')
	keys := e.keys
	for i, size := range e.sizes {
		if start := len(dst); i == 0 && sameFirst {
			dst = append(dst, e.firstField...)
		} else {
			dst = appendJSONValue(append(dst, keys[:size]...), &e.text, &columns[i].Type, row[i])
			e.noteField(i, dst[start:])
		}
		keys = keys[size:]
	}
	return append(dst, '}')
}

// appendJSONValue uses scratch for the text of a value that needs quotes.
func appendJSONValue(dst []byte, scratch *[]byte, t *expr.Type, v expr.Value) []byte {
	switch coefficient, scale, small := v.Scaled(); {
	case small && t.Kind.IsNumber():
		return expr.AppendScaled(dst, coefficient, scale)
	case v.IsNull(), t.Array, t.Kind == expr.Bool, t.Kind.IsNumber() && isFinite(t, v):
		return appendValue(dst, t, v)
	case t.Kind == expr.JSON, t.Kind == expr.JSONB:
		return escapeControls(appendValue(dst, t, v), len(dst))
	case t.Kind.IsTime(), t.Kind == expr.UUID: // They hold nothing to escape.
		return append(appendValue(append(dst, '"'), t, v), '"')
	case t.Kind == expr.Text, t.Kind == expr.Varchar:
		return appendJSONString(dst, v.Str())
	default:
		*scratch = appendValue((*scratch)[:0], t, v)
		return appendJSONString(dst, *scratch)
	}
}

// isPlain reports whether text is printable ASCII that JSON need not escape.
func isPlain[Text string | []byte](text Text) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}

func appendJSONColumns(dst []byte, columns []sqlengine.Column) []byte {
	dst = append(dst, '[')
	for i, column := range columns {
		dst = appendJSONString(append(appendComma(dst, i), `{"name": `...), column.Name)
		dst = append(appendJSONString(append(dst, `, "type": `...), column.Type.String()), '}')
	}
	return append(dst, ']')
}

func appendJSONStrings(dst []byte, texts []string) []byte {
	dst = append(dst, '[')
	for i, text := range texts {
		dst = appendJSONString(appendComma(dst, i), text)
	}
	return append(dst, ']')
}

func appendJSONString[Text string | []byte](dst []byte, text Text) []byte {
	if isPlain(text) {
		return append(append(append(dst, '"'), text...), '"')
	}
	// The only error is invalid UTF-8, which AppendQuote has then replaced.
	quoted, _ := jsontext.AppendQuote(dst, text)
	return escapeControls(quoted, len(dst))
}

// escapeControls escapes, in the JSON at dst[start:], the control characters
// that JSON allows in a string but that a terminal would obey.
func escapeControls(dst []byte, start int) []byte {
	first := bytes.IndexFunc(dst[start:], isUnescapedControl)
	if first < 0 {
		return dst
	}
	rest := string(dst[start+first:])
	dst = dst[:start+first]
	for _, r := range rest {
		if isUnescapedControl(r) {
			dst = fmt.Appendf(dst, `\u%04x`, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

func isUnescapedControl(r rune) bool { return r > '~' && api.IsControl(r) }

func appendComma(dst []byte, index int) []byte {
	if index == 0 {
		return dst
	}
	return append(dst, ", "...)
}
