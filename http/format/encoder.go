// Package format owns how answers, the status and the views are written: one
// encoder each for JSON, the table and CSV, which every front end shares.
package format

import (
	"io"
	"slices"
	"strconv"

	"straum/http/api"
	"straum/sqlengine"
	"straum/tables/expr"
)

// PieceSize is the least that an Encoder writes at once, until the last piece.
// So a shorter first piece is the whole body.
const PieceSize = 64 << 10

// Options say how to write an answer.
type Options struct {
	Format api.Format
	// Columns adds the columns' names and types to JSON.
	Columns bool
	// Paged says that the rows are some of Total.
	Paged bool
	Total int
}

// Encoder writes answers in pieces, so that its memory does not grow with the
// number of rows. It keeps its buffers from one answer to the next. The zero
// Encoder is ready; it is not safe for concurrent use.
type Encoder struct {
	piece []byte
	// text and escaped hold one value, before and after it is escaped.
	text, escaped []byte
	// keys holds what comes before each column's value in JSON, and sizes holds
	// the length of each. For a table, sizes holds the columns' widths.
	keys  []byte
	sizes []int
	// firstField is the last row's, as it was written.
	firstField []byte
}

// Encode writes answer to w.
func (e *Encoder) Encode(w io.Writer, answer *sqlengine.Answer, o Options) error {
	e.piece, e.keys, e.sizes = e.piece[:0], e.keys[:0], e.sizes[:0]
	columns := distinctNames(answer.Columns)
	var err error
	switch o.Format {
	case api.JSON:
		err = e.json(w, columns, answer, o)
	case api.CSV:
		err = e.csv(w, columns, answer.Rows)
	default:
		err = e.table(w, columns, answer, o)
	}
	if err != nil {
		return err
	}
	return e.flush(w)
}

// Size is the number of bytes that e keeps.
func (e *Encoder) Size() int {
	return cap(e.piece) + cap(e.text) + cap(e.escaped) + cap(e.keys) + cap(e.firstField)
}

// repeatsFirst reports whether the n'th row starts as the one before does, as most rows of a
// sorted answer do. Its first field is then not formatted again.
func repeatsFirst(rows [][]expr.Value, n int) bool {
	return n > 0 && len(rows[n]) > 0 && rows[n][0].Is(rows[n-1][0])
}

// noteField is told of each field that is formatted.
func (e *Encoder) noteField(column int, field []byte) {
	if column == 0 {
		e.firstField = append(e.firstField[:0], field...)
	}
}

func (e *Encoder) flushIfFull(w io.Writer) error {
	if len(e.piece) < PieceSize {
		return nil
	}
	return e.flush(w)
}

func (e *Encoder) flush(w io.Writer) error {
	_, err := w.Write(e.piece)
	e.piece = e.piece[:0]
	return err
}

// distinctNames adds _2, _3 and so on to repeated names, passing over those that
// another column has of its own.
func distinctNames(columns []sqlengine.Column) []sqlengine.Column {
	const fewColumns = 32 // comparing each pair then costs less than a map
	if len(columns) <= fewColumns && !repeatsName(columns) {
		return columns
	}
	own := make(map[string]bool, len(columns))
	for _, column := range columns {
		own[column.Name] = true
	}
	renamed := slices.Clone(columns)
	suffixes := map[string]int{}
	for i, column := range columns {
		suffixes[column.Name]++
		for suffixes[column.Name] > 1 {
			renamed[i].Name = column.Name + "_" + strconv.Itoa(suffixes[column.Name])
			if !own[renamed[i].Name] {
				break
			}
			suffixes[column.Name]++
		}
	}
	return renamed
}

func repeatsName(columns []sqlengine.Column) bool {
	for i := range columns {
		for j := range i {
			if columns[i].Name == columns[j].Name {
				return true
			}
		}
	}
	return false
}
