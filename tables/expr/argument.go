package expr

// Argument is a parameter's value as a caller wrote it, before it has a Type.
type Argument struct {
	Form ArgumentForm
	// Text is a string's content, a number exactly as written, "true" or "false".
	Text string
	// Elements belong to an ArrayArgument.
	Elements []Argument
}

// ArgumentForm is how an Argument was written: the types of JSON.
type ArgumentForm uint8

// The forms of an Argument.
const (
	NullArgument ArgumentForm = iota
	BoolArgument
	NumberArgument
	StringArgument
	ArrayArgument
)
