package cube

import "straum/tables/expr"

// rowReader evaluates expressions on one row, and remembers the first failure.
type rowReader struct {
	env   *expr.Env
	fault error
}

// read returns e's value, or NULL if it fails.
func (r *rowReader) read(e *expr.Expr) expr.Value {
	v, _ := r.try(e)
	return v
}

func (r *rowReader) try(e *expr.Expr) (v expr.Value, ok bool) {
	v, err := e.Eval(r.env)
	if err == nil {
		return v, true
	}
	if r.fault == nil {
		r.fault = err
	}
	return expr.Value{}, false
}
