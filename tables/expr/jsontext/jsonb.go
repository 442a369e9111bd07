package jsontext

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"straum/tables/problem"
)

// Each level rereads what it holds, and a number such as 1e100000 prints in full.
const (
	maxDepth = 200
	maxBytes = 16 << 20
)

// Check returns an error unless text is JSON.
func Check(text string) error {
	if !json.Valid([]byte(text)) {
		return problem.New(problem.InvalidText, "%.80q is not valid JSON", text)
	}
	return nil
}

// Normalize returns text as PostgreSQL prints a jsonb: keys once each, shortest
// first, and each number as appendNumber writes it.
func Normalize(text string, appendNumber func(dst []byte, number string) ([]byte, error)) (string, error) {
	if err := Check(text); err != nil {
		return "", err
	}
	w := normalizer{appendNumber: appendNumber, limit: maxBytes + 2*len(text)}

	err := w.value(Whole(skipSpace(text)), 0)
	return string(w.out), err
}

type normalizer struct {
	out          []byte
	limit        int
	appendNumber func(dst []byte, number string) ([]byte, error)
}

func (w *normalizer) value(value string, depth int) (err error) {
	if depth > maxDepth || len(w.out) > w.limit {
		return problem.New(problem.LimitExceeded, "a jsonb may nest %d levels and grow by %d bytes", maxDepth, maxBytes)
	}
	switch KindOf(value) {
	case Object:
		return w.object(value, depth)
	case Array:
		return w.array(value, depth)
	case Number:
		w.out, err = w.appendNumber(w.out, value)
	case String:
		value, err = Text(value)
		w.out = AppendQuoted(w.out, value)
	default:
		w.out = append(w.out, value...)
	}
	return err
}

func (w *normalizer) separate(i int) {
	if i > 0 {
		w.out = append(w.out, ", "...)
	}
}

func (w *normalizer) array(doc string, depth int) error {
	w.out = append(w.out, '[')
	elements := open(doc, '[')
	for i, value := 0, elements.next(); value != ""; i, value = i+1, elements.next() {
		w.separate(i)
		if err := w.value(value, depth+1); err != nil {
			return err
		}
	}
	w.out = append(w.out, ']')
	return nil
}

func (w *normalizer) object(doc string, depth int) error {
	values := map[string]string{}
	members := open(doc, '{')
	for quoted := members.next(); quoted != ""; quoted = members.next() {
		key, err := Text(quoted)
		if err != nil {
			return err
		}
		values[key] = members.next()
	}
	w.out = append(w.out, '{')
	shortestFirst := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	for i, key := range slices.SortedFunc(maps.Keys(values), shortestFirst) {
		w.separate(i)
		w.out = append(AppendQuoted(w.out, key), ": "...)
		if err := w.value(values[key], depth+1); err != nil {
			return err
		}
	}
	w.out = append(w.out, '}')
	return nil
}

// AppendQuoted appends a string as PostgreSQL prints it in a jsonb.
func AppendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for _, c := range []byte(text) {
		if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else if c < ' ' {
			dst = fmt.Appendf(dst, `\u%04x`, c)
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

// TrimNumbers drops the zeros that end the fractions of a jsonb, after which
// equal documents have equal text.
func TrimNumbers(doc string) string {
	if !strings.Contains(doc, ".") {
		return doc
	}
	var out strings.Builder
	for doc != "" {
		token := doc[:1]
		if !strings.ContainsAny(token, "{}[],: ") {
			token, _ = cut(doc)
		}
		doc = doc[len(token):]
		if token[0] != '"' && strings.Contains(token, ".") {
			token = strings.TrimSuffix(strings.TrimRight(token, "0"), ".")
		}
		out.WriteString(token)
	}
	return out.String()
}

// Compare orders two jsonb values as PostgreSQL does, with strings bytewise.
func Compare(a, b string, compareNumbers func(a, b string) int) int {
	// At the top level alone, an empty array sorts before every scalar.
	switch {
	case a == b:
		return 0
	case a == "[]":
		return -1
	case b == "[]":
		return 1
	}
	return compare(a, b, compareNumbers)
}

func compare(a, b string, compareNumbers func(a, b string) int) int {
	kind := KindOf(a)
	if order := cmp.Compare(kind, KindOf(b)); order != 0 || a == b {
		return order
	}
	switch kind {
	case Number:
		return compareNumbers(a, b)
	case Array, Object:
		left, right := open(a, a[0]), open(b, b[0])
		order := cmp.Compare(left.count(), right.count())
		for value := left.next(); order == 0 && value != ""; value = left.next() {
			order = compare(value, right.next(), compareNumbers)
		}
		return order
	}
	a, _ = Text(a) // The strings of a jsonb always decode.
	b, _ = Text(b)
	return strings.Compare(a, b)
}
