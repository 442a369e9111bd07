package format

import (
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"straum/http/api"
	"straum/sqlengine"
	"straum/tables/expr"
)

// terminal measures text alike whatever the server's own locale is.
var terminal = runewidth.Condition{StrictEmojiNeutral: true}

// table formats each value twice, first for its width, in place of holding the
// text of them all.
func (e *Encoder) table(w io.Writer, columns []sqlengine.Column, answer *sqlengine.Answer, o Options) error {
	e.measure(columns, answer.Rows)
	e.addHeading(columns)
	for n, row := range answer.Rows {
		for i := range columns {
			if t, start := &columns[i].Type, len(e.piece); i == 0 && repeatsFirst(answer.Rows, n) {
				e.piece = append(e.piece, e.firstField...)
			} else {
				e.addCell(i, e.valueCell(t, row[i]), isNumber(t))
				e.noteField(i, e.piece[start:])
			}
		}
		e.piece = append(e.piece, '\n')
		if err := e.flushIfFull(w); err != nil {
			return err
		}
	}
	e.piece = appendFooter(e.piece, answer, o)
	return nil
}

func (e *Encoder) measure(columns []sqlengine.Column, rows [][]expr.Value) {
	for i := range columns {
		e.sizes = append(e.sizes, e.nameCell(columns[i].Name).width)
	}
	for n, row := range rows {
		for i := range columns {
			if n == 0 || !row[i].Is(rows[n-1][i]) {
				e.sizes[i] = max(e.sizes[i], e.valueCell(&columns[i].Type, row[i]).width)
			}
		}
	}
}

func (e *Encoder) addHeading(columns []sqlengine.Column) {
	for i := range columns {
		e.addCell(i, e.nameCell(columns[i].Name), false)
	}
	e.piece = append(e.piece, '\n')
	for i, width := range e.sizes {
		if i > 0 {
			e.piece = append(e.piece, "-+-"...)
		}
		e.piece = appendRepeated(e.piece, '-', width)
	}
	e.piece = append(e.piece, '\n')
}

func (e *Encoder) addCell(column int, c cell, alignRight bool) {
	if column > 0 {
		e.piece = append(e.piece, " | "...)
	}
	padding := e.sizes[column] - c.width
	switch {
	case alignRight:
		e.piece = append(appendRepeated(e.piece, ' ', padding), c.text...)
	case column == len(e.sizes)-1:
		e.piece = append(e.piece, c.text...)
	default:
		e.piece = appendRepeated(append(e.piece, c.text...), ' ', padding)
	}
}

// cell is printable text, valid until the next cell is made, and the number of a
// terminal's columns that it fills.
type cell struct {
	text  []byte
	width int
}

func (e *Encoder) valueCell(t *expr.Type, v expr.Value) cell {
	e.text = appendValue(e.text[:0], t, v)
	if isNumber(t) {
		return cell{e.text, len(e.text)}
	}
	e.escaped = api.AppendPrintable(e.escaped[:0], e.text)
	return newCell(e.escaped, v.Str())
}

func (e *Encoder) nameCell(name string) cell {
	e.escaped = api.AppendPrintable(e.escaped[:0], name)
	return newCell(e.escaped, name)
}

// newCell measures the source of the text where they are the same, as they mostly
// are, since making a string to measure would allocate.
func newCell(text []byte, source string) cell {
	if !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf }) {
		return cell{text, len(text)}
	}
	if source != string(text) {
		source = string(text)
	}
	return cell{text, terminal.StringWidth(source)}
}

func appendFooter(dst []byte, answer *sqlengine.Answer, o Options) []byte {
	rows := int64(len(answer.Rows))
	if o.Paged {
		dst = append(strconv.AppendInt(dst, rows, 10), " of "...)
		rows = int64(o.Total)
	}
	dst = append(appendCount(dst, rows, "row"), ", as of "...)
	if dst = appendAsOf(dst, answer.State.AsOf); !answer.CachedAt.IsZero() {
		dst = appendAsOf(append(dst, ", cached at "...), answer.CachedAt)
	}
	dst = append(dst, '\n')
	for _, notice := range answer.Notices {
		dst = append(api.AppendPrintable(append(dst, "notice: "...), notice), '\n')
	}
	return dst
}

func appendRepeated(dst []byte, c byte, count int) []byte {
	for range count {
		dst = append(dst, c)
	}
	return dst
}
