package spec_test

import (
	"fmt"
	"strings"

	"straum/tables/expr"
	"straum/tables/spec"
)

func catalog(zone string) spec.Catalog {
	typed := func(name string, t expr.Type) spec.CatalogColumn {
		return spec.CatalogColumn{Column: spec.Column{Name: name, Type: t}}
	}
	plain := func(name string, kind expr.Kind) spec.CatalogColumn { return typed(name, expr.Type{Kind: kind}) }
	primary := func(c spec.CatalogColumn) spec.CatalogColumn { c.PrimaryKey = true; return c }
	english := expr.Type{Kind: expr.Text, Collation: &expr.Collation{Name: "en_US"}}
	caseless := expr.Type{Kind: expr.Text, Collation: &expr.Collation{Name: "caseless", Nondeterministic: true}}
	return spec.Catalog{UTC: zone == "UTC", Zone: zone, Tables: map[spec.TableName][]spec.CatalogColumn{
		{Schema: "public", Name: "orders"}: {
			plain("id", expr.Int8), plain("at", expr.TimestampTZ), plain("local_at", expr.Timestamp), plain("day", expr.Date),
			plain("customer_id", expr.Int4), plain("payer_id", expr.Int4), plain("country", expr.Varchar),
			typed("status", expr.Type{Kind: expr.Enum, Enum: &expr.EnumType{Name: "status", Labels: []string{"new", "paid"}}}),
			typed("total", expr.Type{Kind: expr.Numeric, Precision: 10, Scale: 2}), plain("weight", expr.Float4),
			plain("gift", expr.Bool), plain("took", expr.Interval), plain("details", expr.JSONB),
			typed("note", english), typed("email", caseless),
			{Column: spec.Column{Name: "receipt"}, Unsupported: "its type is bytea", Opaque: true},
			{Column: spec.Column{Name: "tax"}, Unsupported: "it is generated"},
		},
		{Schema: "public", Name: "customers"}: {
			primary(plain("customer_id", expr.Int8)), plain("name", expr.Text), plain("region", expr.Text),
			plain("active", expr.Bool), plain("joined_at", expr.TimestampTZ),
			typed("credit", expr.Type{Kind: expr.Numeric, Precision: 6}),
		},
		{Schema: "public", Name: "regions"}:  {plain("region", expr.Text), plain("country", expr.Text), plain("manager", expr.Text)},
		{Schema: "Audit", Name: "Bad Debts"}: {plain("Customer", expr.Int4)},
	}}
}

// describe prints a model. It names each column by following its index, so that
// a wrong index shows.
func describe(m *spec.Model) string {
	var b strings.Builder
	rows := make([][]string, len(m.Tables))
	for i, table := range m.Tables {
		for _, column := range table.Columns {
			rows[i] = append(rows[i], column.Name)
		}
		fmt.Fprintf(&b, "table %s %v\n", table.Name, rows[i])
	}
	dimColumns := make([][]string, len(m.Dims))
	for i, dim := range m.Dims {
		row := rows[dim.Table]
		for _, column := range dim.Columns {
			dimColumns[i] = append(dimColumns[i], row[column])
		}
		fmt.Fprintf(&b, "dim%d %s by %s%s gives %v\n", i, m.Tables[dim.Table].Name, over(row, dim.Key...), clause(" where ", row, dim.Where), dimColumns[i])
	}
	for _, view := range m.Views {
		fmt.Fprintf(&b, "view %s of %s\n", view.Name, m.Tables[view.Fact].Name)
		describeView(&b, view, rows[view.Fact], dimColumns)
	}
	return b.String()
}

func describeView(b *strings.Builder, v *spec.View, row []string, dimColumns [][]string) {
	line := func(text string) {
		if text != "" {
			b.WriteString("  " + text + "\n")
		}
	}
	fields := fieldNames(v, dimColumns)
	if v.Time != nil {
		line(fmt.Sprintf("time %s %v keep %v", row[v.Time.Column], v.Time.Widths, v.Time.Keep))
	}
	line(clause("where ", row, v.Where))
	for i, axis := range v.Axes {
		line(fmt.Sprintf("axis%d %s", i, over(row, axis)))
	}
	for i, join := range v.Joins {
		line(fmt.Sprintf("join%d %s dim%d on %s", i, [...]string{"inner", "left", "semi", "anti"}[join.Kind], join.Dim, over(fields, join.Key...)))
	}
	line(clause("joined where ", fields, v.JoinedWhere))
	for i, input := range v.Inputs {
		line(fmt.Sprintf("input%d %s%s", i, over(row, input.Value), clause(" if ", row, input.Filter)))
	}
	aggregateRow := fields
	for i, a := range v.Aggregates {
		aggregateRow = append(aggregateRow, fmt.Sprint("agg", i))
		line(fmt.Sprintf("agg%d %s(input%d)%s%s", i, a.Function, a.Input, modifiers(a), clause(" if ", fields, a.JoinedFilter)))
	}
	for _, column := range v.Columns {
		line(fmt.Sprintf("%s %s %s = %s", [...]string{"bucket", "key", "measure"}[column.Role], column.Name, column.Expr.Type, over(aggregateRow, column.Expr)))
	}
}

func fieldNames(v *spec.View, dimColumns [][]string) (names []string) {
	for _, field := range v.Fields {
		switch field.Origin {
		case spec.FromTime:
			names = append(names, "time")
		case spec.FromAxis:
			names = append(names, fmt.Sprint("axis", field.Index))
		case spec.FromJoin:
			names = append(names, fmt.Sprintf("join%d.%s", field.Join, dimColumns[v.Joins[field.Join].Dim][field.Index]))
		}
	}
	return names
}

func modifiers(a spec.Aggregate) (text string) {
	if a.Distinct {
		text += " distinct"
	}
	if a.Fraction != 0 {
		text += fmt.Sprint(" at ", a.Fraction)
	}
	if a.Descending {
		text += " descending"
	}
	return text
}

func clause(prefix string, row []string, e *expr.Expr) string {
	if e == nil {
		return ""
	}
	return prefix + over(row, e)
}

func over(row []string, list ...*expr.Expr) string {
	texts := make([]string, len(list))
	for i, e := range list {
		texts[i] = e.Rewrite(func(part *expr.Expr) *expr.Expr {
			if part.Op != expr.OpColumn {
				return nil
			}
			return expr.NewColumn(part.Index, row[part.Index], part.Type)
		}).String()
	}
	return strings.Join(texts, ", ")
}
