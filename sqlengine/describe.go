package sqlengine

import (
	"context"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/sqlengine/front"
	"straum/tables/expr"
	"straum/tables/problem"
)

// Description is what can be known of an ask without running it.
type Description struct {
	Parameters []expr.Type
	// Columns are shared with answers: do not change them.
	Columns []Column
}

// Describe binds an ask, and looks at none of its Parameters.
func (e *Engine) Describe(a Ask) (d Description, err error) {
	defer problem.Contain(e.options.Log, "ask", &err)
	if d, err = e.describe(a); err != nil && e.options.Sources != nil {
		err = e.mend(context.Background(), &a, time.Now(), err, func() (err error) {
			d, err = e.describe(a)
			return err
		})
	}
	return d, err
}

func (e *Engine) describe(a Ask) (d Description, err error) {
	state, err := e.stateFor(&a)
	if err != nil {
		return d, err
	}
	c := e.catalogOf(state, a.Session.State == nil, a.Caller)
	a.Parameters = nil
	if s, _ := c.fromTemplate(a, time.UTC); s != nil && len(a.Types) == 0 {
		return Description{Columns: s.columns}, nil
	}
	s, err := c.bindTyped(a.Query, a.Types)
	if err != nil {
		return d, err
	}
	for _, param := range s.Params {
		d.Parameters = append(d.Parameters, param.Type)
	}
	d.Columns = s.columns
	return d, nil
}

// Parse returns the statements of a text, within the limits of an ask.
func Parse(text string) ([]*pg.RawStmt, error) { return front.Parse(text) }

// bindTyped is bind for parameters of which some may have declared types.
func (c granted) bindTyped(text string, declared []expr.Type) (*statement, error) {
	if !slices.ContainsFunc(declared, func(t expr.Type) bool { return t.Kind != expr.Unknown }) {
		return c.bind(text)
	}
	key := typedKey(text, declared)
	if s, cached := c.typed.get(c.policy, key); cached {
		return s, nil
	}
	// Even if it fails, a pass with no types finds what the parameters meet.
	open, _ := c.bind(text)
	types := slices.Clone(declared)
	for i := range min(len(types), len(open.Params)) {
		if param := &open.Params[i]; yields(types[i], param.Type, param.Edge) {
			types[i] = expr.Type{}
		}
	}
	tree, err := front.BindTyped(text, types, c.provider())
	s := c.newStatement(tree)
	if err == nil {
		c.typed.put(c.policy, key, s)
	}
	return s, err
}

// yields reports whether a declared type gives way to that of what the parameter
// meets. A bucket bound may be any time or Unix seconds, and an enum is sent as text.
func yields(declared, met expr.Type, isBound bool) bool {
	return declared.Array == met.Array &&
		(isBound && (declared.Kind.IsTime() || declared.Kind.IsInteger()) || met.Kind == expr.Enum && declared.Kind.IsText())
}

// typedKey ends with the text, after a byte that no type has.
func typedKey(text string, types []expr.Type) string {
	const arrayMark, end = 0x80, 0xFF
	key := make([]byte, 0, 32)
	for _, t := range types {
		if key = append(key, byte(t.Kind)); t.Array {
			key = append(key, arrayMark)
		}
	}
	return string(append(key, end)) + text
}
