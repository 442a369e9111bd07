package exec

import (
	"github.com/dolthub/go-mysql-server/sql"

	"straum/tables/expr"
)

// operator is a plan node of our own.
type operator struct {
	describe func() string
	children []sql.Node
	open     func() (sql.RowIter, error)
}

// blocking returns an operator that makes all its rows before it yields the first.
func blocking(describe func() string, compute func() ([][]expr.Value, error), children ...sql.Node) *operator {
	return &operator{describe: describe, children: children, open: func() (sql.RowIter, error) {
		rows, err := compute()
		return &storedRows{rows: rows}, err
	}}
}

func (o *operator) RowIter(*sql.Context, sql.Row) (sql.RowIter, error) { return o.open() }

func (o *operator) String() string       { return o.describe() }
func (o *operator) Children() []sql.Node { return o.children }
func (o *operator) Resolved() bool       { return true }
func (o *operator) IsReadOnly() bool     { return true }

// Schema and WithChildren serve the engine's analyzer, which never sees these plans.
func (o *operator) Schema(*sql.Context) sql.Schema { return nil }

func (o *operator) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	return nil, sql.ErrInvalidChildrenNumber.New(o, len(children), 0)
}

// leaf is what the expressions given to the engine have in common: it can only evaluate them.
type leaf struct{}

func (leaf) Resolved() bool               { return true }
func (leaf) IsNullable(*sql.Context) bool { return true }
func (leaf) Children() []sql.Expression   { return nil }

func (l leaf) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return nil, sql.ErrInvalidChildrenNumber.New(l, len(children), 0)
}

// control is an expression whose result steers an operator of the engine, and so
// is the Go value that the operator wants.
type control struct {
	leaf
	typ      sql.Type
	describe func() string
	eval     func(sql.Row) (any, error)
}

func (c *control) String() string                                { return c.describe() }
func (c *control) Type(*sql.Context) sql.Type                    { return c.typ }
func (c *control) Eval(_ *sql.Context, row sql.Row) (any, error) { return c.eval(row) }
