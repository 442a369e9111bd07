// Package verify owns the comparison of the cubes with the rows that PostgreSQL
// computes from a view's own statement. It holds a slice of a view at a time.
package verify

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"straum/ingest/catalog"
	"straum/limits"
	"straum/tables"
	"straum/tables/cube"
	"straum/tables/problem"
	"straum/tables/spec"
)

// settings make values read back exactly, and the planner free to choose.
const settings = `SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
	SET LOCAL enable_seqscan = on`

// Compare compares each view of a snapshot with PostgreSQL's in tx, which shows the
// same commits and the Catalog c. It holds at most room bytes.
func Compare(ctx context.Context, tx pgx.Tx, c *catalog.Catalog, s *cube.Snapshot, room int64) ([]tables.Comparison, error) {
	if _, err := tx.Exec(ctx, settings); err != nil {
		return nil, err
	}
	standIns, with := leafUnions(c)
	enums, err := enumSchemas(ctx, tx, c)
	if err != nil {
		return nil, err
	}
	var all []tables.Comparison
	for i, view := range s.Model().Views {
		query, err := view.Recompute(spec.Names{StandIns: standIns, EnumSchemas: enums}, s.View(i).Horizon())
		if err != nil {
			return nil, fmt.Errorf("view %s: %w", view.Name, err)
		}
		v := newComparer(view, s.View(i), query, func(held int) error {
			if int64(held) > room {
				return problem.New(problem.LimitExceeded, "a slice of it needs more than the %s that the views leave", limits.Size(room)).
					WithHint("raise --max-memory")
			}
			return ctx.Err()
		})
		// In a savepoint, so that a row on which one view fails spares the others.
		err = pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error { return v.run(ctx, tx, with+query.SQL) })
		if v.result.Failure = failureOf(err); err != nil && (v.result.Failure == "" || tx.Conn().IsClosed()) {
			return nil, fmt.Errorf("view %s: %w", view.Name, err)
		}
		all = append(all, v.result)
	}
	return all, nil
}

// failureOf describes an error that belongs to one view.
func failureOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return "PostgreSQL cannot compute it: " + refusal.Message
	}
	if own, ok := errors.AsType[*problem.Error](err); ok {
		return "Straum cannot compute it: " + own.Error()
	}
	return ""
}

// leafUnions returns a WITH clause that has a query for each partitioned table. The
// role may read only the leaves, and the table itself would give those that it has
// now, whatever the snapshot.
func leafUnions(c *catalog.Catalog) (standIns map[spec.TableName]string, with string) {
	standIns = map[spec.TableName]string{}
	var queries []string
	for i, t := range c.Tables {
		if t.Kind != catalog.Partitioned {
			continue
		}
		var columns []string
		for _, column := range t.Columns {
			columns = append(columns, pgx.Identifier{column.Name}.Sanitize())
		}
		selectFrom := "SELECT " + strings.Join(columns, ", ") + " FROM "
		// This gives the columns their types where there is no leaf.
		parts := []string{selectFrom + "unnest('{}'::" + t.Name.Quoted() + "[])"}
		for _, leaf := range t.Leaves {
			if leaf.Published() {
				parts = append(parts, selectFrom+"ONLY "+leaf.Name.Quoted())
			}
		}
		standIns[t.Name] = fmt.Sprintf("leaves_%d", i)
		queries = append(queries, fmt.Sprintf("%s AS NOT MATERIALIZED (%s)", standIns[t.Name], unionAll(parts[min(1, len(parts)-1):])))
	}
	if len(queries) == 0 {
		return standIns, ""
	}
	return standIns, "WITH " + strings.Join(queries, ", ") + " "
}

// unionAll is balanced, since PostgreSQL recurses into a union.
func unionAll(parts []string) string {
	if len(parts) == 1 {
		return parts[0]
	}
	return "(" + unionAll(parts[:len(parts)/2]) + ") UNION ALL (" + unionAll(parts[len(parts)/2:]) + ")"
}

func enumSchemas(ctx context.Context, tx pgx.Tx, c *catalog.Catalog) (schemas map[string]string, err error) {
	var enums []uint32
	for _, t := range c.Tables {
		for _, column := range t.Columns {
			enums = append(enums, column.Enum())
		}
	}
	err = tx.QueryRow(ctx, `SELECT jsonb_object_agg(typname, nspname) FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
		WHERE t.oid = ANY ($1::oid[])`, enums).Scan(&schemas)
	return schemas, err
}
