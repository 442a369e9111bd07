// Package problem owns the one error type that users see. Every layer reports
// with it, and each front end maps its Code once: to an HTTP status, a SQLSTATE
// or an exit code.
package problem

import (
	"errors"
	"fmt"
	"strings"
)

// Error is one thing that is wrong, and how to put it right.
type Error struct {
	Code    Code
	Message string
	// Hint is the fix, where Message does not already hold it.
	Hint string
	// Position is one more than the byte offset in the SQL text; 0 is nowhere.
	Position int
}

// New returns an Error with no hint and no position.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// At returns a copy of e that points at position.
func (e *Error) At(position int) *Error {
	placed := *e
	placed.Position = position
	return &placed
}

// WithHint returns a copy of e that names its fix.
func (e *Error) WithHint(format string, args ...any) *Error {
	hinted := *e
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + "; " + e.Hint
}

// List gathers every problem that one pass found.
type List []*Error

// Add appends the problems in err, if there are any.
func (l *List) Add(err error) { *l = append(*l, All(err)...) }

// Err returns l as an error, or nil if it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

// Error gives a line for each problem.
func (l List) Error() string {
	lines := make([]string, len(l))
	for i, e := range l {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// All returns the problems in err. An error of any other type is Internal.
func All(err error) List {
	if err == nil {
		return nil
	}
	if list, ok := errors.AsType[List](err); ok {
		return list
	}
	if one, ok := errors.AsType[*Error](err); ok {
		return List{one}
	}
	return List{{Code: Internal, Message: err.Error()}}
}
