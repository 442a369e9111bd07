package load

import (
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"straum/ingest/catalog"
	"straum/tables/expr"
	"straum/tables/pgvalue"
)

// Horizon says which rows of a table no view needs: those whose column is null or before
// from. With a null from, all are needed.
type Horizon func(table int) (column int, from expr.Value)

// source is one leaf to copy.
type source struct {
	table   int
	leaf    *catalog.Relation
	decoder pgvalue.RowDecoder
	// columns and condition are SQL.
	columns, condition string
	// span is its place among the pages of all sources.
	span
}

func sourcesOf(c *catalog.Catalog, horizon Horizon) []source {
	var sources []source
	for i, t := range c.Tables {
		s := source{table: i, condition: "true"}
		names, kinds := make([]string, len(t.Read)), make([]expr.Kind, len(t.Read))
		for j, column := range t.Read {
			names[j], kinds[j] = pgx.Identifier{column.Name}.Sanitize(), column.Type.Kind
			if column.Opaque { // It may have no binary form.
				names[j] = "nullif(" + names[j] + " IS NOT NULL, false)"
			}
		}
		s.columns, s.decoder = strings.Join(names, ", "), pgvalue.ForRows(kinds)
		if column, from := horizon(i); !from.IsNull() {
			// IS TRUE keeps the planner from walking an index once for each range.
			s.condition = fmt.Sprintf("(%s >= '%s') IS TRUE", names[column], t.Read[column].Type.AppendText(nil, from, time.UTC))
		}
		for _, s.leaf = range t.Leaves {
			if s.leaf.Published() {
				sources = append(sources, s)
			}
		}
	}
	return sources
}

// statement returns the COPY of the source's part of a chunk.
func (s *source) statement(chunk span) string {
	condition := s.condition
	if chunk.from > s.from {
		condition += fmt.Sprintf(" AND ctid >= '(%d,0)'", chunk.from-s.from)
	}
	if chunk.to < s.to {
		condition += fmt.Sprintf(" AND ctid < '(%d,0)'", chunk.to-s.from)
	}
	return fmt.Sprintf("COPY (SELECT %s FROM ONLY %s WHERE %s) TO STDOUT (FORMAT binary)", s.columns, s.leaf.Name.Quoted(), condition)
}
