package catalog

import (
	"context"
	_ "embed" // for the queries
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"straum/tables/pgvalue"
	"straum/tables/spec"
)

var (
	//go:embed relations.sql
	relationsSQL string
	//go:embed columns.sql
	columnsSQL string
	//go:embed setting.sql
	settingSQL string

	// HoldersSQL is a query of the publications that hold the row of pg_class
	// named c: their rows, and whether each lists columns of it.
	//
	//go:embed holders.sql
	HoldersSQL string
	//go:embed hazard.sql
	hazardSQL string
)

// HazardSQL returns an expression over the row of pg_class named c: why its
// UPDATEs fail under REPLICA IDENTITY FULL and the fix, or null if they do not.
func HazardSQL() string { return strings.Replace(hazardSQL, "{holders}", HoldersSQL, 1) }

// Read reads the tables that exist among names, in the snapshot of tx.
func Read(ctx context.Context, tx pgx.Tx, names []spec.TableName, publication string) (*Catalog, error) {
	c := &Catalog{Publication: Publication{Name: publication}}
	if err := c.readSession(ctx, tx); err != nil {
		return nil, fmt.Errorf("reading the publication: %w", err)
	}
	if err := c.readSettings(ctx, tx); err != nil {
		return nil, fmt.Errorf("reading the database's settings: %w", err)
	}
	if err := c.readRelations(ctx, tx, names); err != nil {
		return nil, fmt.Errorf("reading the tables: %w", err)
	}
	for _, t := range c.Tables {
		if err := t.readColumns(ctx, tx, c.locale, publication == NoPublication); err != nil {
			return nil, fmt.Errorf("reading the columns of %s: %w", t.Name, err)
		}
	}
	if publication == NoPublication {
		if err := c.readStorage(ctx, tx); err != nil {
			return nil, fmt.Errorf("reading the tables' storage: %w", err)
		}
	}
	return c, nil
}

// InSnapshot calls f in a transaction in which the catalog stands still.
func InSnapshot(ctx context.Context, conn *pgx.Conn, f func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, f)
}

func (c *Catalog) readSession(ctx context.Context, tx pgx.Tx) error {
	p, l := &c.Publication, &c.locale
	// The column that holds an ICU or built-in locale is named differently by version.
	return tx.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::int,
		       current_setting('wal_block_size')::int, pg_size_bytes(current_setting('wal_segment_size')),
		       current_user, pg_encoding_to_char(encoding),
		       coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale', datcollate),
		       datlocprovider::text, datcollate, coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale', datctype),
		       p.oid IS NOT NULL, concat(p.oid, '/', p.xmin),
		       (pubinsert AND pubupdate AND pubdelete AND pubtruncate AND NOT pubviaroot) IS TRUE, puballtables IS TRUE
		FROM pg_database d LEFT JOIN pg_publication p ON pubname = $1 WHERE datname = current_database()`, p.Name,
	).Scan(&c.Release, &c.Geometry.Page, &c.Geometry.Segment,
		&c.Role, &l.Encoding, &l.Name, &l.Provider, &l.Order, &l.CType, &p.Exists, &p.version, &p.Complete, &p.AllTables)
}

// readSettings takes a setting that it cannot tell for one that no spec may depend on.
func (c *Catalog) readSettings(ctx context.Context, tx pgx.Tx) error {
	if err := tx.QueryRow(ctx, settingSQL, "TimeZone", "").Scan(&c.zone); err != nil {
		return err
	}
	return tx.QueryRow(ctx, settingSQL, "DateStyle", "German, DMY").Scan(&c.dateStyle)
}

func (c *Catalog) readRelations(ctx context.Context, tx pgx.Tx, names []spec.TableName) error {
	schemas, tables := make([]string, len(names)), make([]string, len(names))
	for i, name := range names {
		schemas[i], tables[i] = name.Schema, name.Name
	}
	rows, err := tx.Query(ctx, strings.Replace(relationsSQL, "{hazard}", HazardSQL(), 1), schemas, tables, c.Publication.Name)
	if err != nil {
		return err
	}
	relations, err := pgx.CollectRows(rows, scanRelation)
	if err != nil {
		return err
	}
	for _, r := range relations {
		if r.lineage == "" {
			c.Tables = append(c.Tables, &Table{Relation: r})
		}
		switch t := c.Tables[len(c.Tables)-1]; {
		case r != t.Relation && t.Kind != Partitioned:
			t.Inherited = true
		case r.Kind == Partitioned:
			t.branches = append(t.branches, r.OID)
		default:
			t.Leaves = append(t.Leaves, r)
		}
	}
	return nil
}

func scanRelation(row pgx.CollectableRow) (*Relation, error) {
	r := &Relation{versions: map[string]uint32{}}
	var columns []string
	var versions []uint32
	err := row.Scan(&r.OID, &r.namespace, &r.Name.Schema, &r.Name.Name, &r.Kind, &r.file, &r.lineage,
		&r.Logged, &r.FullIdentity, &r.RowSecurity, &r.RowsHidden, &r.membership, &r.Filtered, &r.Hazard,
		&r.SchemaUsable, &r.Readable, &r.Streamed, &columns, &versions)
	for i, version := range versions {
		r.versions[columns[i]] = version
	}
	return r, err
}

func (t *Table) readColumns(ctx context.Context, tx pgx.Tx, database pgvalue.Locale, physical bool) error {
	rows, err := tx.Query(ctx, columnsSQL, t.OID, physical)
	if err != nil {
		return err
	}
	t.Columns, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (Column, error) {
		var c Column
		base := baseType{locale: database}
		err := row.Scan(&c.Name, &c.number, &c.TypeOID, &c.TypeMod, &c.collation, &c.generated, &base.streamed, &c.PrimaryKey,
			&base.oid, &base.modifier, &base.class, &base.name, &base.textual, &base.labels, &c.labels, &c.labelOIDs,
			&base.locale.Name, &base.locale.Provider, &base.locale.Order, &base.locale.CType, &base.locale.Nondeterministic)
		if base.locale.Provider == pgvalue.DefaultProvider {
			base.locale = database
		}
		base.describe(&c)
		return c, err
	})
	return err
}
