// Package jsontext owns PostgreSQL's json and jsonb, both held as text. A jsonb
// is the text that PostgreSQL prints for it. Members are found by skipping over
// the text, with no allocation, so all but Check and Normalize take valid JSON.
package jsontext

import (
	"encoding/json"
	"strconv"
	"strings"

	"straum/tables/problem"
)

func skipSpace(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	return s
}

// cut splits s after the value that it starts with.
func cut(s string) (value, rest string) {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			for i++; i < len(s) && s[i] != '"'; i++ {
				if s[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
			continue
		case '}', ']':
			if depth--; depth < 0 {
				return s[:i], s[i:]
			}
		case ',', ' ', '\t', '\n', '\r':
			if depth == 0 {
				return s[:i], s[i:]
			}
		default:
			continue
		}
		if depth == 0 && i < len(s) {
			return s[:i+1], s[i+1:]
		}
	}
	return s, ""
}

// items walks the values of an array, or the keys and values of an object.
type items struct{ rest string }

// open starts a walk, which is empty unless doc starts with bracket.
func open(doc string, bracket byte) items {
	if doc = skipSpace(doc); doc != "" && doc[0] == bracket {
		return items{doc[1:]}
	}
	return items{}
}

// next returns "" at the end.
func (it *items) next() (value string) {
	value, it.rest = cut(skipSpace(it.rest))
	if it.rest = skipSpace(it.rest); it.rest != "" && (it.rest[0] == ',' || it.rest[0] == ':') {
		it.rest = it.rest[1:]
	}
	return value
}

func (it items) count() (n int) {
	for it.next() != "" {
		n++
	}
	return n
}

// Member returns the last value of key in an object, or "".
func Member(doc, key string) (value string) {
	members := open(doc, '{')
	for quoted := members.next(); quoted != ""; quoted = members.next() {
		candidate := members.next()
		if name, err := Text(quoted); err == nil && name == key {
			value = candidate
		}
	}
	return value
}

// Element returns an array's element, or "". A negative index counts from the end.
func Element(doc string, index int) string {
	elements := open(doc, '[')
	if index < 0 {
		index += elements.count()
	}
	for value := elements.next(); value != "" && index >= 0; value = elements.next() {
		if index--; index < 0 {
			return value
		}
	}
	return ""
}

// Step follows one step of a path, into an object or an array.
func Step(doc, step string) string {
	if !strings.HasPrefix(skipSpace(doc), "[") {
		return Member(doc, step)
	}
	index, err := strconv.ParseInt(skipSpace(step), 10, 32)
	if err != nil {
		return ""
	}
	return Element(doc, int(index))
}

// Text returns the content of a string, and any other value as it is.
func Text(value string) (string, error) {
	if KindOf(value) != String || len(skipSpace(value)) < len(`""`) {
		return value, nil
	}
	if value = skipSpace(value); strings.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1], nil
	}
	var text string
	if json.Unmarshal([]byte(value), &text) != nil || strings.IndexByte(text, 0) >= 0 || hasLoneSurrogate(value, text) {
		return "", problem.New(problem.InvalidText, "the JSON string %.80s holds an escape that text cannot hold", value)
	}
	return text, nil
}

// hasLoneSurrogate reports whether decoding put in a replacement character.
func hasLoneSurrogate(quoted, text string) bool {
	const replacement = "\uFFFD"
	n := strings.Count(text, replacement)
	return n > 0 && n > strings.Count(quoted, replacement)+strings.Count(strings.ToLower(quoted), `\ufffd`)
}

// Kind is the type of a JSON value. Kinds are in the order of jsonb.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	String
	Number
	Boolean
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "array", "object"}[k]
}

// KindOf returns the type of doc.
func KindOf(doc string) Kind {
	if doc = skipSpace(doc); doc == "" {
		return Null
	}
	switch doc[0] {
	case 'n':
		return Null
	case '"':
		return String
	case 't', 'f':
		return Boolean
	case '[':
		return Array
	case '{':
		return Object
	}
	return Number
}

// Whole returns what an empty path selects: doc without the space around it,
// except that PostgreSQL leaves the space before a scalar.
func Whole(doc string) string {
	if KindOf(doc) >= Array {
		doc = skipSpace(doc)
	}
	return strings.TrimRight(doc, " \t\r\n")
}
