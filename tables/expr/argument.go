package expr

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"straum/tables/problem"
)

// Argument is a parameter's value as a caller wrote it, before it has a Type.
type Argument struct {
	Form ArgumentForm
	// Text is a string's content, a number exactly as written, "true" or "false".
	Text string
	// Elements belong to an ArrayArgument.
	Elements []Argument
}

// ArgumentForm is how an Argument was written: as a type of JSON, or as a literal.
type ArgumentForm uint8

// The forms of an Argument.
const (
	NullArgument ArgumentForm = iota
	BoolArgument
	NumberArgument
	StringArgument
	ArrayArgument
	// LiteralArgument is text with no type, which PostgreSQL's input function reads.
	LiteralArgument
)

// As returns the argument as a value of t. Nothing is converted: a number is no
// text, and a string no number. The message of an error reads on from the name
// of what the argument met: `can't be the text "card"`.
func (a Argument) As(t Type, zone *time.Location) (Value, error) {
	switch {
	case a.Form == NullArgument:
		return Value{}, nil
	case !a.suits(t):
		return Value{}, problem.New(problem.TypeMismatch, "can't be %s", a)
	case a.Form == ArrayArgument:
		return a.asArray(t.element(), zone)
	case !utf8.ValidString(a.Text) || strings.ContainsRune(a.Text, 0):
		return Value{}, problem.New(problem.InvalidText, "can't be %s: text is UTF-8 with no NUL", a)
	}
	// A value that is compared with a numeric(p, s) must not be rounded to it.
	v, err := t.unbounded().Parse(a.Text, zone)
	if err == nil {
		return v, nil
	}
	cause := problem.All(err)[0]
	refusal := problem.New(cause.Code, "can't be %s", a)
	if cause.Code == problem.OutOfRange || cause.Code == problem.DatetimeOverflow {
		refusal.Message += ", which is out of range"
	}
	refusal.Hint = cause.Hint
	return Value{}, refusal
}

func (a Argument) suits(t Type) bool {
	switch {
	case a.Form == LiteralArgument:
		return true
	case t.Array:
		return a.Form == ArrayArgument
	case t.Kind == Bool:
		return a.Form == BoolArgument
	case t.Kind.IsNumber() && !t.Kind.IsInteger() && a.Form == StringArgument:
		// JSON has no number for these, so answers give them as strings too.
		return a.Text == "NaN" || a.Text == "Infinity" || a.Text == "-Infinity"
	case t.Kind.IsNumber():
		return a.Form == NumberArgument
	}
	return a.Form == StringArgument
}

func (a Argument) asArray(element Type, zone *time.Location) (_ Value, err error) {
	values := make([]Value, len(a.Elements))
	size := 0
	for i, argument := range a.Elements {
		if values[i], err = argument.As(element, zone); err != nil {
			return Value{}, err
		}
		if size += len(values[i].s); size > maxTextBytes {
			return Value{}, problem.New(problem.LimitExceeded, "can't be an array of more than %d MiB", maxTextBytes>>20)
		}
	}
	return NewArray(values), nil
}

// String describes the argument for a message: `the text "card"`.
func (a Argument) String() string {
	switch a.Form {
	case BoolArgument:
		return "the boolean " + a.Text
	case NumberArgument:
		return fmt.Sprintf("the number %.80s", a.Text)
	case StringArgument, LiteralArgument:
		return fmt.Sprintf("the text %.80q", a.Text)
	case ArrayArgument:
		return "an array"
	}
	return "null"
}
