package main

import (
	"context"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"straum/examples/taxi"
	"straum/http/api"
)

// shapeNames are the files in shapes/ that the section of that name measures.
const shapeNames = "tenants,keys,minutes,distinct,chain,views,late,wide,requests"

//go:embed shapes/*.sql
var shapeFiles embed.FS

// shape is a kind of data with its spec and its asks. In its file, each part
// follows a line "--- PART"; CONTRIBUTING.md lists the parts.
type shape struct {
	name               string
	data               string
	spec, plainSpec    string
	copy, write        string
	rollups, duckSetup string
	typical            bool
	asks               []*question
	// generate replaces data.
	generate func(ctx context.Context, conn *pgx.Conn, rows int64) error
}

// question is an ask and its twins on the peers.
type question struct {
	name                     string
	ask                      api.Ask
	postgres, rollup, duckdb string
	publishedRatio           float64
	marks                    []string // the words in brackets after its name
}

func (q *question) has(mark string) bool { return slices.Contains(q.marks, mark) }

var partHeading = regexp.MustCompile(`(?m)^--- (\S+) *([^\[\n]*)(?:\[(.*)\])?$`)

func readShape(name string) (*shape, error) {
	s := &shape{name: name}
	if name == "taxi" {
		if err := s.addTaxi(); err != nil {
			return nil, err
		}
	}
	file, err := shapeFiles.ReadFile("shapes/" + name + ".sql")
	if err != nil {
		return nil, err
	}
	texts := partHeading.Split(string(file), -1)[1:]
	q := &question{}
	for i, heading := range partHeading.FindAllStringSubmatch(string(file), -1) {
		part, text := heading[1], strings.TrimSpace(texts[i])
		if part == "ask" {
			q = s.question(strings.TrimSpace(heading[2]))
			q.marks = strings.Fields(heading[3])
		}
		s.typical = s.typical || part == "data" && heading[3] == "typical"
		if times := 0; part == "spec" && heading[3] != "" {
			if _, err := fmt.Sscanf(heading[3], "times %d", &times); err != nil {
				return nil, fmt.Errorf("shapes/%s.sql: %s: %w", name, heading[0], err)
			}
			text = numbered(text, times)
		}
		field := map[string]*string{
			"data": &s.data, "spec": &s.spec, "plain-spec": &s.plainSpec, "copy": &s.copy, "write": &s.write,
			"rollups": &s.rollups, "duckdb-setup": &s.duckSetup,
			"ask": &q.ask.Query, "postgres": &q.postgres, "rollup": &q.rollup, "duckdb": &q.duckdb,
		}[part]
		if field == nil {
			return nil, fmt.Errorf("shapes/%s.sql: unknown part %q", name, part)
		}
		*field += text
	}
	return s, nil
}

// numbered repeats text, with :n replaced by 1, 2, and so on.
func numbered(text string, times int) string {
	var all strings.Builder
	for n := range times {
		all.WriteString(strings.ReplaceAll(text, ":n", strconv.Itoa(n+1)) + "\n")
	}
	return all.String()
}

// question returns the one of that name, which it adds if need be.
func (s *shape) question(name string) *question {
	at := slices.IndexFunc(s.asks, func(q *question) bool { return q.name == name })
	if at < 0 {
		at, s.asks = len(s.asks), append(s.asks, &question{name: name})
	}
	return s.asks[at]
}

// addTaxi takes in the data, the spec and the ten asks of examples/taxi.
func (s *shape) addTaxi() error {
	s.spec = taxi.Spec
	s.generate = func(ctx context.Context, conn *pgx.Conn, rows int64) error {
		if err := taxi.CreateTables(ctx, conn); err != nil {
			return err
		}
		if err := taxi.AddTrips(ctx, conn, taxi.Start(), 1, rows); err != nil {
			return err
		}
		return taxi.CreateIndexes(ctx, conn)
	}
	asks, err := taxi.Asks()
	for _, a := range asks {
		s.asks = append(s.asks, &question{
			name: a.Name, ask: api.Ask{Query: a.Query, Parameters: a.Parameters},
			postgres: a.Postgres, publishedRatio: a.PublishedRatio,
		})
	}
	return err
}

// published returns the asks that the original Straum gives figures for, or the others.
func (s *shape) published(want bool) []*question {
	return slices.DeleteFunc(slices.Clone(s.asks), func(q *question) bool { return (q.publishedRatio > 0) != want })
}

func (s *shape) marked(mark string) []*question {
	return slices.DeleteFunc(slices.Clone(s.asks), func(q *question) bool { return !q.has(mark) })
}
