package logical

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"straum/ingest/catalog"
	"straum/ingest/change"
	"straum/tables/expr"
	"straum/tables/pgvalue"
	"straum/tables/spec"
)

// relation is a published table, ready to decode. It has no targets if the spec
// does not read it, and two if it reads both a partition and its parent.
type relation struct {
	name          spec.TableName
	targets       []*target
	before, after []field
}

// target turns a relation's tuples into the rows of one of the spec's tables.
type target struct {
	rows          change.Rows
	columns       []column
	before, after *expr.Block
}

type column struct {
	name string
	// place is an index into a tuple.
	place  int
	decode pgvalue.Decoder
	opaque bool
	// labels is nil unless the column is an enum.
	labels map[string]bool
}

// bindRelation matches a layout with the catalog, read anew if it is in doubt.
func bindRelation(ctx context.Context, l layout, sink change.Sink) (*relation, error) {
	c := sink.Catalog()
	if !l.knownTo(c) {
		var err error
		if c, err = sink.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	r := &relation{before: make([]field, len(l.names)), after: make([]field, len(l.names))}
	for i, table := range c.Tables {
		leaf := table.Leaf(l.oid)
		if leaf == nil || !leaf.Published() {
			continue
		}
		// Columns are found by name, which is unsafe if names were swapped and put back.
		if table.Altered && !l.agrees(leaf) {
			return nil, fmt.Errorf("columns of %s were renamed or dropped while its rows changed", leaf.Name)
		}
		t, err := bindTarget(l, table)
		if err != nil {
			return nil, err
		}
		t.rows = change.Rows{Table: i, Leaf: l.oid, Len: 1}
		r.name, r.targets = leaf.Name, append(r.targets, t)
	}
	return r, nil
}

func (l layout) knownTo(c *catalog.Catalog) bool {
	return slices.ContainsFunc(c.Tables, func(t *catalog.Table) bool {
		leaf := t.Leaf(l.oid)
		return leaf != nil && leaf.Published() && l.agrees(leaf)
	})
}

// agrees reports whether the columns are the leaf's, but for some added at the end.
func (l layout) agrees(leaf *catalog.Relation) bool {
	n := min(len(l.names), len(leaf.Streamed))
	return slices.Equal(l.names[:n], leaf.Streamed[:n])
}

func bindTarget(l layout, table *catalog.Table) (*target, error) {
	width := len(table.Read)
	t := &target{before: expr.BlockOf(make([]expr.Value, width)), after: expr.BlockOf(make([]expr.Value, width))}
	for _, read := range table.Read {
		place := slices.Index(l.names, read.Name)
		if place < 0 || l.types[place] != (columnType{read.TypeOID, read.TypeMod}) {
			return nil, fmt.Errorf("column %s of %s was dropped, renamed or changed its type", read.Name, table.Name)
		}
		t.columns = append(t.columns, column{
			name: read.Name, place: place, decode: pgvalue.For(read.Type.Kind), opaque: read.Opaque, labels: labelSet(read.Type),
		})
	}
	return t, nil
}

func labelSet(t expr.Type) map[string]bool {
	if t.Enum == nil {
		return nil
	}
	set := make(map[string]bool, len(t.Enum.Labels))
	for _, label := range t.Enum.Labels {
		set[label] = true
	}
	return set
}

// give decodes the tuples that the relation holds, and gives them to the sink.
func (t *target) give(ctx context.Context, message byte, r *relation, sink change.Sink) (err error) {
	t.rows.Old, t.rows.New = nil, nil
	if message == updateMessage && !t.differs(r.before, r.after) {
		return sink.Change(&t.rows)
	}
	if message != insertMessage {
		t.rows.Old, err = t.before, t.decode(ctx, t.before.Row(0), r.before, sink)
	}
	if message != deleteMessage && err == nil {
		t.rows.New, err = t.after, t.decode(ctx, t.after.Row(0), r.after, sink)
	}
	if err != nil {
		return err
	}
	return sink.Change(&t.rows)
}

func (t *target) differs(before, after []field) bool {
	for i := range t.columns {
		was, now := &before[t.columns[i].place], &after[t.columns[i].place]
		if was.kind != now.kind || !bytes.Equal(was.data, now.data) {
			return true
		}
	}
	return false
}

func (t *target) decode(ctx context.Context, dst []expr.Value, tuple []field, sink change.Sink) error {
	for i := range t.columns {
		c := &t.columns[i]
		f := &tuple[c.place]
		if f.kind == nullField {
			dst[i] = expr.Value{}
			continue
		}
		value, ok := c.decode(f.data)
		if !ok || f.kind != binaryField && !c.opaque {
			return fmt.Errorf("PostgreSQL sent no readable value for column %s of %s", c.name, sink.Catalog().Tables[t.rows.Table].Name)
		}
		if c.labels != nil && !c.labels[value.Str()] {
			if err := t.learnLabel(ctx, i, value.Str(), sink); err != nil {
				return err
			}
		}
		dst[i] = value
	}
	return nil
}

// learnLabel has the sink learn an enum's new label before any row holds it.
func (t *target) learnLabel(ctx context.Context, column int, label string, sink change.Sink) error {
	c, err := sink.Refresh(ctx)
	if err != nil {
		return err
	}
	enum := c.Tables[t.rows.Table].Read[column].Type
	if t.columns[column].labels = labelSet(enum); !t.columns[column].labels[label] {
		return fmt.Errorf("a label of enum %s was renamed", enum.Enum.Name)
	}
	return nil
}
