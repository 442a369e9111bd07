package tables

import (
	"io"

	"github.com/dolthub/go-mysql-server/sql"

	"straum/tables/cube"
	"straum/tables/expr"
	"straum/tables/problem"
	"straum/tables/spec"
)

// View is a view in the catalog. It has names and types, and Narrow gives it rows.
type View struct {
	Definition *spec.View
	index      int
	// ruleSteps says when the row filter changes with the time; nil if it does not read it.
	ruleSteps *expr.Steps
}

func newView(definition *spec.View, index int) *View {
	v := &View{Definition: definition, index: index}
	if rows := definition.Permitted(); v.readsTime(rows) {
		v.ruleSteps = expr.NewSteps(v.timeField(), rows)
	}
	return v
}

// Name implements sql.Table.
func (v *View) Name() string { return v.Definition.Name }

func (v *View) String() string { return v.Definition.Name }

// Collation implements sql.Table.
func (v *View) Collation() sql.CollationID { return sql.Collation_binary }

// Schema implements sql.Table.
func (v *View) Schema(*sql.Context) sql.Schema {
	columns := make(sql.Schema, len(v.Definition.Columns))
	for i, column := range v.Definition.Columns {
		columns[i] = v.column(column.Name, column.Expr.Type)
	}
	return columns
}

func (v *View) column(name string, t expr.Type) *sql.Column {
	return &sql.Column{Name: name, Type: &Type{Of: t}, Source: v.Name(), Nullable: true}
}

// Partitions implements sql.Table. It fails, since only Narrow says which commit to read.
func (v *View) Partitions(*sql.Context) (sql.PartitionIter, error) { return nil, v.notNarrowed() }

// PartitionRows implements sql.Table. It fails as Partitions does.
func (v *View) PartitionRows(*sql.Context, sql.Partition) (sql.RowIter, error) {
	return nil, v.notNarrowed()
}

func (v *View) notNarrowed() error {
	return problem.New(problem.Internal, "view %s was read without a snapshot", v.Name())
}

// Horizon returns the first bucket that the view keeps in a snapshot, or NULL.
func (v *View) Horizon(s *cube.Snapshot) expr.Value { return s.View(v.index).Horizon() }

// Rows returns the number of the view's own rows in a snapshot, if that is known without a scan.
func (v *View) Rows(s *cube.Snapshot) (rows int, known bool) {
	if v.Definition.Restriction != nil {
		return 0, false
	}
	return s.View(v.index).Rows()
}

// Stats returns what the view holds in a snapshot, unless that would count what the caller may not see.
func (v *View) Stats(s *cube.Snapshot) (stats cube.Stats, known bool) {
	if v.Definition.Restriction != nil {
		return cube.Stats{}, false
	}
	return s.View(v.index).Stats(), true
}

// Narrow returns the table of the groups that a prepared query finds in a snapshot.
func (v *View) Narrow(s *cube.Snapshot, query *cube.Query, scope cube.Scope) *Narrowed {
	return &Narrowed{View: v, snapshot: s, query: query, scope: scope}
}

// Narrowed is a table of finished groups: a query's keys, then its measures.
type Narrowed struct {
	*View
	snapshot *cube.Snapshot
	query    *cube.Query
	scope    cube.Scope
	sliced   bool
	// lent is nil unless Lend was called.
	lent *Lent
}

// Lent is the row that a Narrowed gave last. Its Values are the reader's, to keep or to change.
type Lent struct {
	Values []expr.Value
	row    sql.Row
}

// Lend has n use one engine row for all that it gives, for a reader that keeps only their
// values. That spares a long answer a copy, and the rows that would point at it.
func (n *Narrowed) Lend() *Lent {
	n.lent = &Lent{row: make(sql.Row, len(n.query.Keys)+len(n.query.Measures))}
	return n.lent
}

func (n *Narrowed) cells() *cube.View { return n.snapshot.View(n.index) }

// Schema implements sql.Table.
func (n *Narrowed) Schema(*sql.Context) sql.Schema {
	var columns sql.Schema
	for _, key := range n.query.Keys {
		columns = append(columns, n.column(key.String(), key.Type))
	}
	for _, measure := range n.query.Measures {
		columns = append(columns, n.column("", n.Definition.Aggregates[measure.Aggregate].Type))
	}
	return columns
}

// Query returns what the table was narrowed to.
func (n *Narrowed) Query() (*cube.Query, cube.Scope) { return n.query, n.scope }

// Explain says which rollups the scan would read. Their sizes and axes tell of every
// row and key, so for a restricted view it gives "".
func (n *Narrowed) Explain() (string, error) {
	if n.Definition.Restriction != nil {
		return "", nil
	}
	return n.cells().Explain(n.query, n.scope)
}

// Partitions implements sql.Table. The groups are one partition, unless InSlices was called.
func (n *Narrowed) Partitions(*sql.Context) (sql.PartitionIter, error) {
	if n.sliced {
		return n.slices()
	}
	return &whole{}, nil
}

// PartitionRows implements sql.Table. It scans the cube.
func (n *Narrowed) PartitionRows(_ *sql.Context, p sql.Partition) (sql.RowIter, error) {
	if part, ok := p.(*slice); ok {
		return part.scan(n)
	}
	rows := &p.(*whole).rows
	return rows, rows.scan(n, n.query, n.scope)
}

// whole is the partition of all the groups, and the iterator that yields it once.
type whole struct {
	rows  groupRows
	given bool
}

func (w *whole) Key() []byte { return nil }

func (w *whole) Next(*sql.Context) (sql.Partition, error) {
	if w.given {
		return nil, io.EOF
	}
	w.given = true
	return w, nil
}

func (w *whole) Close(*sql.Context) error { return nil }

type groupRows struct {
	groups cube.Groups
	next   int
	slab   Slab[any]
	lent   *Lent
}

func (r *groupRows) scan(n *Narrowed, query *cube.Query, scope cube.Scope) (err error) {
	r.groups, err = n.scan(query, scope)
	r.slab.Expect(len(r.groups.Values))
	r.lent = n.lent
	return err
}

func (r *groupRows) Next(*sql.Context) (sql.Row, error) {
	if r.next == r.groups.Len {
		return nil, io.EOF
	}
	values := r.groups.Row(r.next)
	if r.next++; r.lent == nil {
		return NewRow(&r.slab, values), nil
	}
	r.lent.Values = values
	return pointAt(r.lent.row, values), nil
}

func (r *groupRows) Close(*sql.Context) error { return nil }
