package format

import (
	"bytes"
	"io"
	"strings"

	"straum/http/api"
	"straum/sqlengine"
	"straum/tables/expr"
)

// csv writes as PostgreSQL's COPY does: a null is an empty field, and empty text
// is a pair of quotes.
func (e *Encoder) csv(w io.Writer, columns []sqlengine.Column, rows [][]expr.Value) error {
	for i := range columns {
		e.addSeparator(i)
		e.text = append(e.text[:0], columns[i].Name...)
		e.addText(e.text)
	}
	e.piece = append(e.piece, '\n')
	for n, row := range rows {
		for i := range columns {
			e.addSeparator(i)
			if start := len(e.piece); i == 0 && repeatsFirst(rows, n) {
				e.piece = append(e.piece, e.firstField...)
			} else {
				e.addField(&columns[i].Type, row[i])
				e.noteField(i, e.piece[start:])
			}
		}
		e.piece = append(e.piece, '\n')
		if err := e.flushIfFull(w); err != nil {
			return err
		}
	}
	return nil
}

func (e *Encoder) addSeparator(column int) {
	if column > 0 {
		e.piece = append(e.piece, ',')
	}
}

func (e *Encoder) addField(t *expr.Type, v expr.Value) {
	switch {
	case v.IsNull():
	case isNumber(t):
		e.piece = appendValue(e.piece, t, v)
	default:
		e.text = appendValue(e.text[:0], t, v)
		e.addText(e.text)
	}
}

// addText quotes text that holds a semicolon or a tab as well as a comma, since
// in some locales a spreadsheet would start a new cell there.
func (e *Encoder) addText(text []byte) {
	e.escaped = e.escaped[:0]
	if isFormula(text) {
		e.escaped = append(e.escaped, '\'')
	}
	e.escaped = appendKeepingLines(e.escaped, text)
	if len(e.escaped) > 0 && !bytes.ContainsAny(e.escaped, ",;\"\t\r\n") {
		e.piece = append(e.piece, e.escaped...)
		return
	}
	e.piece = append(e.piece, '"')
	for _, c := range e.escaped {
		if c == '"' {
			e.piece = append(e.piece, '"')
		}
		e.piece = append(e.piece, c)
	}
	e.piece = append(e.piece, '"')
}

// isFormula reports whether a spreadsheet might run text, which it may do after
// dropping the white space in front.
func isFormula(text []byte) bool {
	if len(text) > 0 && (text[0] == '\t' || text[0] == '\r') {
		return true
	}
	text = bytes.TrimSpace(text)
	return len(text) > 0 && strings.IndexByte("=+-@", text[0]) >= 0
}

// appendKeepingLines escapes control characters but for the tabs and line
// breaks, which a quoted field can carry.
func appendKeepingLines(dst, text []byte) []byte {
	plain := 0
	for i, c := range text {
		if c == '\t' || c == '\r' || c == '\n' {
			dst = append(api.AppendPrintable(dst, text[plain:i]), c)
			plain = i + 1
		}
	}
	return api.AppendPrintable(dst, text[plain:])
}
