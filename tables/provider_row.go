package tables

import (
	"context"
	"reflect"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"straum/tables/expr"
)

// NewRow returns an engine row that points at values, which must not change
// afterwards. Every cell of every row is an *expr.Value, a NULL too: a pointer
// fits an interface without an allocation, and the engine leaves it alone.
func NewRow(slab *Slab[any], values []expr.Value) sql.Row {
	return pointAt(slab.Take(len(values)), values)
}

func pointAt(row sql.Row, values []expr.Value) sql.Row {
	for i := range values {
		row[i] = &values[i]
	}
	return row
}

// Cell returns the value in a cell of an engine row.
func Cell(cell any) expr.Value { return *cell.(*expr.Value) }

// Slab cuts small slices from chunks that grow with use. The zero Slab is ready.
type Slab[T any] struct {
	free  []T
	chunk int
}

const (
	smallestChunk = 16
	largestChunk  = 1024
)

// Expect sizes the next chunk for n elements.
func (s *Slab[T]) Expect(n int) { s.chunk = min(n, largestChunk) }

// Take returns n zero elements, with no spare capacity to append into.
func (s *Slab[T]) Take(n int) []T {
	if n > len(s.free) {
		s.free = make([]T, max(n, s.chunk-s.chunk%n))
		s.Expect(max(smallestChunk, 2*len(s.free)))
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

// Type is an expr.Type as the engine sees it. It only compares: the engine never
// converts or prints a value.
type Type struct {
	Of expr.Type
	// NullsLow sorts NULL before every value, and not after.
	NullsLow bool
}

// Order compares two values, either of which may be NULL.
func (t *Type) Order(a, b expr.Value) int {
	switch {
	case !a.IsNull() && !b.IsNull():
		return t.Of.Compare(a, b)
	case a.IsNull() && b.IsNull():
		return 0
	case a.IsNull() == t.NullsLow:
		return -1
	default:
		return 1
	}
}

// Compare implements sql.Type.
func (t *Type) Compare(_ context.Context, a, b any) (int, error) {
	return t.Order(Cell(a), Cell(b)), nil
}

// Convert implements sql.Type.
func (t *Type) Convert(_ context.Context, v any) (any, sql.ConvertInRange, error) {
	return v, sql.InRange, nil
}

// Equals implements sql.Type.
func (t *Type) Equals(other sql.Type) bool {
	same, ok := other.(*Type)
	return ok && same.Of == t.Of
}

// SQL implements sql.Type.
func (t *Type) SQL(_ *sql.Context, dst []byte, cell any) (sqltypes.Value, error) {
	if Cell(cell).IsNull() {
		return sqltypes.NULL, nil
	}
	return sqltypes.MakeTrusted(t.Type(), t.Of.AppendText(dst, Cell(cell), nil)[len(dst):]), nil
}

// CollationCoercibility implements sql.Type.
func (t *Type) CollationCoercibility(*sql.Context) (sql.CollationID, byte) {
	return sql.Collation_binary, 0
}

// MaxTextResponseByteLength implements sql.Type. The length is not known.
func (t *Type) MaxTextResponseByteLength(*sql.Context) uint32 { return 0 }

// Promote implements sql.Type.
func (t *Type) Promote() sql.Type { return t }

// Type implements sql.Type.
func (t *Type) Type() query.Type { return query.Type_EXPRESSION }

// ValueType implements sql.Type.
func (t *Type) ValueType() reflect.Type { return reflect.TypeFor[*expr.Value]() }

// Zero implements sql.Type.
func (t *Type) Zero() any { return new(expr.Value) }

func (t *Type) String() string { return t.Of.String() }
