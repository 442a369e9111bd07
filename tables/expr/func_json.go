package expr

import "straum/tables/expr/jsontext"

func jsonOperators() []signature {
	typeOf := total1(func(doc Value) Value { return NewString(jsontext.KindOf(doc.s).String()) })
	all := []signature{
		define("json_typeof", Text, typeOf, JSON),
		define("jsonb_typeof", Text, typeOf, JSONB),
	}
	member := func(doc string, key Value) string { return jsontext.Member(doc, key.s) }
	for k, element := range map[Kind]selector{JSON: jsonElement, JSONB: jsonbElement} {
		all = append(all,
			define("->", k, selectJSON(member), k, Text),
			define("->", k, selectJSON(element), k, Int4),
			define("#>", k, selectJSON(jsonPath), k, textArray),
			define("->>", Text, selectText(member), k, Text),
			define("->>", Text, selectText(element), k, Int4),
			define("#>>", Text, selectText(jsonPath), k, textArray))
	}
	return all
}

// selector returns a part of doc, or "" if it has none such.
type selector func(doc string, which Value) string

func jsonElement(doc string, index Value) string { return jsontext.Element(doc, int(index.n)) }

// jsonbElement sees a scalar as an array of one, which is how a jsonb stores it.
func jsonbElement(doc string, index Value) string {
	if jsontext.KindOf(doc) < jsontext.Array && (index.n == 0 || index.n == -1) {
		return doc
	}
	return jsonElement(doc, index)
}

func jsonPath(doc string, path Value) string {
	for step := range path.each() {
		if step.IsNull() || doc == "" {
			return ""
		}
		doc = jsontext.Step(doc, step.s)
	}
	return jsontext.Whole(doc)
}

func selectJSON(find selector) Func {
	return pure2(func(doc, which Value) (Value, error) {
		if part := find(doc.s, which); part != "" {
			return NewString(part), nil
		}
		return Value{}, nil
	})
}

func selectText(find selector) Func {
	return pure2(func(doc, which Value) (Value, error) {
		part := find(doc.s, which)
		if jsontext.KindOf(part) == jsontext.Null {
			return Value{}, nil
		}
		text, err := jsontext.Text(part)
		return NewString(text), err
	})
}
