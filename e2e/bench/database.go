package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"straum/e2e/oracle"
	"straum/e2e/process"
)

// dataset is a shape at a size.
type dataset struct {
	*shape
	rows int64
}

// database holds a dataset. The original is never written to, so that it can be
// kept, and PostgreSQL's answers remembered; writes go to a scratch copy.
type database struct {
	dataset
	name    string
	scratch bool
	conn    *pgx.Conn
}

// open connects to the dataset's database, after making it if need be.
func (l *lab) open(ctx context.Context, d dataset, scratch bool) (*database, error) {
	digest := sha256.Sum256(fmt.Append(nil, d.data, l.baseRows()))
	db := &database{dataset: d, name: fmt.Sprintf("%s_%d_%x", d.name, d.rows, digest[:3]), scratch: scratch}
	err := l.generate(ctx, db)
	if err == nil && scratch {
		err = l.recreate(ctx, "scratch", db.name)
		db.name = "scratch"
	}
	if err != nil {
		return nil, err
	}
	if db.conn, err = pgx.Connect(ctx, l.postgres.DSN(db.name)); err != nil {
		return nil, err
	}
	return db, db.warm(ctx)
}

func (l *lab) recreate(ctx context.Context, name, template string) error {
	return l.psql(ctx, "postgres", fmt.Sprintf("DROP DATABASE IF EXISTS %s (FORCE); CREATE DATABASE %[1]s TEMPLATE %s STRATEGY file_copy", name, template))
}

func (l *lab) psql(ctx context.Context, database, script string, flags ...string) error {
	return process.PSQL(ctx, l.postgres, database, script, flags...)
}

// generate works under another name, so that an interrupted run leaves nothing that looks finished.
func (l *lab) generate(ctx context.Context, db *database) error {
	const draft = "draft"
	var exists bool
	err := l.admin.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", db.name).Scan(&exists)
	if err != nil || exists {
		return err
	}
	progress("generating %d rows of %s", db.rows, db.shape.name)
	if err := l.recreate(ctx, draft, "template0"); err != nil {
		return err
	}
	if err := l.fill(ctx, draft, db.dataset); err != nil {
		return err
	}
	return l.psql(ctx, "postgres", fmt.Sprintf("ALTER DATABASE %s RENAME TO %s; CHECKPOINT", draft, db.name))
}

func (l *lab) fill(ctx context.Context, name string, d dataset) error {
	if d.generate == nil {
		return l.psql(ctx, name, "SELECT setseed(0.42);\n"+d.data+"\nVACUUM ANALYZE",
			"-v", fmt.Sprint("rows=", d.rows), "-v", fmt.Sprint("base=", l.baseRows()))
	}
	conn, err := pgx.Connect(ctx, l.postgres.DSN(name))
	if err != nil {
		return err
	}
	return errors.Join(d.generate(ctx, conn, d.rows), conn.Close(ctx))
}

// warm reads the tables and indexes into PostgreSQL's buffers, which a scan of a large table would not do.
func (db *database) warm(ctx context.Context) error {
	_, err := db.conn.Exec(ctx, `CREATE EXTENSION IF NOT EXISTS pg_prewarm;
		SELECT pg_prewarm(oid) FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')`)
	return err
}

// truth returns PostgreSQL's rows for a query.
func (l *lab) truth(ctx context.Context, db *database, sql string) (*oracle.Truth, error) {
	if known := l.truths[db.name+sql]; known != nil {
		return known, nil
	}
	truth, err := oracle.Query(ctx, db.conn, sql)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", sql, err)
	}
	if !db.scratch {
		l.truths[db.name+sql] = truth
	}
	return truth, nil
}

// timePostgres times a query as a prepared statement whose rows are read and dropped.
func (l *lab) timePostgres(ctx context.Context, db *database, sql string) (time.Duration, error) {
	if known, ok := l.postgresTimes[db.name+sql]; ok {
		return known, nil
	}
	warmUp := func() error {
		delete(l.truths, db.name+sql)
		_, err := l.truth(ctx, db, sql)
		return err
	}
	took, err := l.timePeer(warmUp, func() error {
		rows, err := db.conn.Query(ctx, sql)
		if err != nil {
			return err
		}
		rows.Close()
		return rows.Err()
	})
	l.postgresTimes[db.name+sql] = took
	return took, err
}

// timePeer returns the median of the runs that fit in a second, or the warm-up's
// time if that is better. A run of seconds is made once, and with --quick not at all.
func (l *lab) timePeer(warmUp, run func() error) (time.Duration, error) {
	first, err := stopwatch(warmUp)
	if err != nil || l.Quick && first > time.Second {
		return first, err
	}
	var samples []time.Duration
	for end := time.Now().Add(l.spend(time.Second)); len(samples) == 0 || time.Now().Before(end); {
		took, err := stopwatch(run)
		if err != nil {
			return 0, err
		}
		samples = append(samples, took)
	}
	return min(first, median(samples)), nil
}

func stopwatch(f func() error) (time.Duration, error) {
	began := time.Now()
	err := f()
	return time.Since(began), err
}
