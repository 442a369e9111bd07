package expr

import (
	"slices"
	"strings"
	"unicode/utf8"

	"straum/tables/problem"
)

func textFunctions() []signature {
	return []signature{
		define("lower", Text, changeCase(lowerCase), Text),
		define("upper", Text, changeCase(upperCase), Text),
		define("initcap", Text, strict1(capitalize), Text).reading(findsWords),
		define("length", Int4, total1(func(v Value) Value { return NewInt(runeCount(v.s)) }), Text),
		define("octet_length", Int4, total1(octetLength), Text),
		define("octet_length", Int4, total1(octetLength), Char),
		define("left", Text, pure2(left), Text, Int4),
		define("right", Text, pure2(right), Text, Int4),
		define("substring", Text, pureN(substring), Text, Int4),
		define("substring", Text, pureN(substring), Text, Int4, Int4),
		define("substring", Text, nil, Text, Text).prepared(refuseRegexp),
		define("substring", Text, nil, Text, Text, Text).prepared(refuseRegexp),
		define("btrim", Text, trim(strings.Trim), Text),
		define("btrim", Text, trim(strings.Trim), Text, Text),
		define("ltrim", Text, trim(strings.TrimLeft), Text),
		define("ltrim", Text, trim(strings.TrimLeft), Text, Text),
		define("rtrim", Text, trim(strings.TrimRight), Text),
		define("rtrim", Text, trim(strings.TrimRight), Text, Text),
		define("split_part", Text, pureN(splitPart), Text, Text, Int4).reading(matchesText),
		define("replace", Text, pureN(replace), Text, Text, Text).reading(matchesText),
		define("strpos", Int4, pure2(position), Text, Text).reading(matchesText),
		define("starts_with", Bool, pure2(startsWith), Text, Text).reading(matchesText),
		define("||", Text, pure2(join), Text, Text),
	}
}

func refuseRegexp(*Expr) error {
	return unsupported("substring with a pattern").WithHint("give it integers, or use split_part")
}

func runeCount(s string) int64 { return int64(utf8.RuneCountInString(s)) }

func octetLength(v Value) Value { return NewInt(int64(len(v.s))) }

func left(text, count Value) (Value, error) {
	if count.n < 0 {
		count.n += runeCount(text.s)
	}
	return NewString(text.s[:runeOffset(text.s, count.n)]), nil
}

func right(text, count Value) (Value, error) {
	skipped := -count.n
	if count.n >= 0 {
		skipped += runeCount(text.s)
	}
	return NewString(text.s[runeOffset(text.s, skipped):]), nil
}

func substring(args operands) (Value, error) {
	text, start, count := args[0].s, args[1].n, args[2]
	if count.n < 0 {
		return Value{}, problem.New(problem.InvalidSubstring, "negative substring length not allowed")
	}
	if text = text[runeOffset(text, start-1):]; !count.IsNull() {
		text = text[:runeOffset(text, count.n+min(start-1, 0))]
	}
	return NewString(text), nil
}

// maxTextSteps bounds the comparisons of characters in one call.
const maxTextSteps = 1 << 26

var errTextSteps = problem.New(problem.LimitExceeded, "the text and the pattern are too long to match")

func trim(cut func(text, characters string) string) Func {
	return pureN(func(args operands) (Value, error) {
		characters := args[1].s
		if args[1].IsNull() {
			characters = " "
		}
		if len(characters) > 64 && len(characters)*len(args[0].s) > maxTextSteps {
			return Value{}, errTextSteps
		}
		return NewString(cut(args[0].s, characters)), nil
	})
}

func splitPart(args operands) (Value, error) {
	text, separator, n := args[0].s, args[1].s, args[2].n
	switch {
	case n == 0:
		return Value{}, problem.New(problem.InvalidArgument, "the field position of split_part must not be zero")
	case separator == "" && (n == 1 || n == -1):
		return args[0], nil
	case separator == "":
		return NewString(""), nil
	case n < 0:
		n += int64(strings.Count(text, separator)) + 2
	}
	for more := true; more && n > 0; n-- {
		var field string
		if field, text, more = strings.Cut(text, separator); n == 1 {
			return NewString(field), nil
		}
	}
	return NewString(""), nil
}

func replace(args operands) (Value, error) {
	text, from, to := args[0].s, args[1].s, args[2].s
	if from == "" {
		return args[0], nil
	}
	if growth := len(to) - len(from); growth > 0 && len(text)+growth*strings.Count(text, from) > maxTextBytes {
		return Value{}, errTextTooLong
	}
	return NewString(strings.ReplaceAll(text, from, to)), nil
}

func position(text, part Value) (Value, error) {
	before, _, found := strings.Cut(text.s, part.s)
	if !found {
		return NewInt(0), nil
	}
	return NewInt(runeCount(before) + 1), nil
}

func startsWith(text, prefix Value) (Value, error) {
	return NewBool(strings.HasPrefix(text.s, prefix.s)), nil
}

func join(a, b Value) (Value, error) {
	if len(a.s)+len(b.s) > maxTextBytes {
		return Value{}, errTextTooLong
	}
	return NewString(a.s + b.s), nil
}

// joinsOtherType reports whether || joins text with what must first be printed.
// Beside an array or a jsonb it would mean something else.
func joinsOtherType(args []*Expr) bool {
	isText := func(e *Expr) bool { return e.Type.promotesTo(Type{Kind: Text}) }
	text, other := args[0], args[1]
	if !isText(text) {
		text, other = other, text
	}
	return isText(text) && !isText(other) && !other.Type.Array && (other.Type.Kind != JSONB || text.Type.Kind != Unknown)
}

func (b *Binder) concatenation(name string, args []*Expr) (_ *Expr, err error) {
	text := Type{Kind: Text}
	if name == "||" {
		if args, err = b.castAll(args, text); err != nil {
			return nil, err
		}
		return b.call(name, args...)
	}
	args = slices.Clone(args)
	e := NewCall(name, text, concat, args...)
	for i, arg := range args {
		if args[i] = Settle(arg); arg.Type.Kind == TimestampTZ {
			e.reads = readsZone
		}
	}
	if name == "concat_ws" {
		if args[0], err = b.require(args[0], text); err != nil {
			return nil, err
		}
	}
	return b.finish(e)
}

// concat prints the arguments that are not null. The first of concat_ws separates them.
func concat(e *Expr, env *Env) (_ Value, err error) {
	parts, separator := e.Args, NewString("")
	if e.Name == "concat_ws" {
		if separator, err = parts[0].Eval(env); err != nil {
			return Value{}, err
		}
		parts = parts[1:]
	}
	var text []byte
	before := ""
	for _, part := range parts {
		v, err := part.Eval(env)
		if err != nil {
			return Value{}, err
		}
		if !v.IsNull() {
			text, before = part.Type.AppendText(append(text, before...), v, env.Zone), separator.s
		}
		if len(text) > maxTextBytes {
			return Value{}, errTextTooLong
		}
	}
	if separator.IsNull() {
		return Value{}, nil
	}
	return NewString(string(text)), nil
}
