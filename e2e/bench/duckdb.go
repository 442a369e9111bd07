package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"

	"straum/e2e/oracle"
	"straum/e2e/process"
)

// duck is DuckDB's command line, holding a copy of a database's tables in memory.
type duck struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

const (
	duckNull = "<null>"
	duckDone = "<done>"
	// duckPrelude keeps DuckDB off the network, and gives it PostgreSQL's date_bin.
	duckPrelude = `.mode csv
.headers off
.nullvalue ` + duckNull + `
SET autoinstall_known_extensions = false;
CREATE MACRO date_bin(width, t, origin) AS time_bucket(width::interval, t)`
)

// tablesSQL describes the tables for DuckDB, whose times are fastest without a zone.
const tablesSQL = `SELECT relname, string_agg(format('%I %s', attname, replace(format_type(atttypid, atttypmod), ' with time zone', '')), ', ' ORDER BY attnum)
	FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
	WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND relname NOT LIKE 'rollup%' GROUP BY 1`

func (l *lab) openDuck(ctx context.Context, db *database) (*duck, error) {
	root, err := process.Root()
	if err != nil {
		return nil, err
	}
	need := exec.CommandContext(ctx, filepath.Join(root, "scripts", "need"), "duckdb")
	need.Stderr = os.Stderr
	program, err := need.Output()
	if err != nil {
		return nil, err
	}
	d := &duck{cmd: exec.CommandContext(ctx, string(bytes.TrimSpace(program)), "-batch", "-bail", "-init", os.DevNull)}
	d.cmd.Dir, d.cmd.Stderr = l.dir, os.Stderr
	in, inErr := d.cmd.StdinPipe()
	out, outErr := d.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, d.cmd.Start()); err != nil {
		return nil, err
	}
	d.in, d.out = in, bufio.NewReader(out)
	if err := d.fill(ctx, db); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func (d *duck) close() error { return errors.Join(d.in.Close(), d.cmd.Wait()) }

func (d *duck) fill(ctx context.Context, db *database) error {
	rows, _ := db.conn.Query(ctx, tablesSQL) // CollectRows reports any error
	tables, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Name, Columns string }])
	if err != nil {
		return err
	}
	script := duckPrelude
	for _, table := range tables {
		file, err := os.Create(filepath.Join(d.cmd.Dir, table.Name+".csv"))
		if err != nil {
			return err
		}
		defer os.Remove(file.Name())
		buffer := bufio.NewWriter(file)
		_, err = db.conn.PgConn().CopyTo(ctx, buffer, "COPY "+table.Name+" TO STDOUT (FORMAT csv)")
		if err := errors.Join(err, buffer.Flush(), file.Close()); err != nil {
			return err
		}
		script += fmt.Sprintf(";\nCREATE TABLE %s (%s);\nCOPY %[1]s FROM '%[1]s.csv' (HEADER false)", table.Name, table.Columns)
	}
	_, err = d.run(script + ";\n" + db.duckSetup + ";\nANALYZE")
	return err
}

// run returns what DuckDB prints for some SQL.
func (d *duck) run(sql string) ([]byte, error) {
	if _, err := fmt.Fprintf(d.in, "%s;\n.print %s\n", sql, duckDone); err != nil {
		return nil, err
	}
	var output []byte
	for {
		line, err := d.out.ReadSlice('\n')
		if err != nil {
			return nil, fmt.Errorf("DuckDB ended at %s: %w", sql, err)
		}
		if bytes.HasPrefix(line, []byte(duckDone)) {
			return output, nil
		}
		output = append(output, line...)
	}
}

// ask returns a query's rows as if Straum had given them. No text in the shapes looks like a number or a time.
func (d *duck) ask(sql string) (*oracle.Answer, error) {
	output, err := d.run(sql)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
	answer := &oracle.Answer{}
	for _, record := range records {
		row := make([]json.RawMessage, len(record))
		for i, text := range record {
			row[i] = duckValue(text)
		}
		answer.Rows = append(answer.Rows, row)
	}
	return answer, err
}

func duckValue(text string) json.RawMessage {
	if text == duckNull {
		text = "null"
	}
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	if t, err := time.Parse(time.DateTime, text); err == nil {
		text = t.Format(time.RFC3339Nano)
	}
	return fmt.Appendf(nil, "%q", text)
}
