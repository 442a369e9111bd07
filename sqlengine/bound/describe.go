package bound

import (
	"fmt"
	"strings"
)

// List joins what its items print as, with commas.
func List[T fmt.Stringer](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, ", ")
}

func (c *Call) String() string {
	args := List(c.Args)
	if c.Distinct {
		args = "DISTINCT " + args
	}
	if c.CountsRows() {
		args = "*"
	}
	if c.Filter != nil {
		return fmt.Sprintf("%s(%s) FILTER (WHERE %s)", c.Name, args, c.Filter)
	}
	return c.Name + "(" + args + ")"
}

// CountsRows reports whether c is count(*), or means the same.
func (c *Call) CountsRows() bool {
	return c.Name == "count" && !c.Distinct && !c.Args[0].Value.IsNull()
}

func (k SortKey) String() string {
	text := k.Expr.String()
	if k.Descending {
		text += " DESC"
	}
	switch {
	case k.NullsFirst == k.Descending:
		return text
	case k.NullsFirst:
		return text + " NULLS FIRST"
	default:
		return text + " NULLS LAST"
	}
}
