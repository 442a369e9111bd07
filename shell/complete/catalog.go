// Package complete owns what Tab offers and what the hint says. Both are pure
// functions of the line, the cursor and the views.
package complete

import (
	"slices"

	"straum/http/api"
	"straum/shell/syntax"
)

// Command is a backslash command, as far as completion needs to know it.
type Command struct {
	Name, Summary string
	// Choices are the words that may follow it, unless it TakesView.
	Choices   []string
	TakesView bool
}

// Catalog is the names that a line may hold. It is immutable.
type Catalog struct {
	commands []Command
	views    []*view
}

type view struct {
	name, spelled string
	// from and to are the bounds that read every bucket.
	from, to string
	// columns has the keys first.
	columns []column
}

type role uint8

const (
	timeKey role = iota
	key
	measure
)

type column struct {
	name, spelled, typeName string
	role                    role
}

// NewCatalog indexes the views of a server.
func NewCatalog(commands []Command, views []api.View) *Catalog {
	c := &Catalog{commands: commands}
	for _, v := range views {
		indexed := &view{name: v.Name, spelled: syntax.Spell(v.Name), from: api.Printable(v.From), to: api.Printable(v.To)}
		for i, col := range slices.Concat(v.Keys, v.Measures) {
			role := key
			if i >= len(v.Keys) {
				role = measure
			} else if col.Name == v.Time {
				role = timeKey
			}
			indexed.columns = append(indexed.columns, column{col.Name, syntax.Spell(col.Name), api.Printable(col.Type), role})
		}
		c.views = append(c.views, indexed)
	}
	return c
}

// named returns the views that tokens name.
func (c *Catalog) named(tokens []syntax.Token) []*view {
	names := namesIn(tokens)
	return slices.DeleteFunc(slices.Clone(c.views), func(v *view) bool { return !names[v.name] })
}

// likeliest returns the views that have the most of the names in tokens.
func (c *Catalog) likeliest(tokens []syntax.Token) []*view {
	names := namesIn(tokens)
	var best []*view
	most := 0
	for _, v := range c.views {
		held := 0
		for _, col := range v.columns {
			if names[col.name] {
				held++
			}
		}
		if held > most {
			best, most = best[:0], held
		}
		if held == most {
			best = append(best, v)
		}
	}
	return best
}

func namesIn(tokens []syntax.Token) map[string]bool {
	names := make(map[string]bool)
	for _, t := range tokens {
		if name := t.Name(); name != "" {
			names[name] = true
		}
	}
	return names
}

// find returns the first column that a token names, and its view.
func find(views []*view, t syntax.Token) (*view, column) {
	if name := t.Name(); name != "" {
		for _, v := range views {
			for _, col := range v.columns {
				if col.name == name {
					return v, col
				}
			}
		}
	}
	return nil, column{}
}

func (c column) note() string {
	if c.role == measure {
		return "measure, " + c.typeName
	}
	return "key, " + c.typeName
}
