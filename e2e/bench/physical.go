package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"straum/http/api"
	"straum/ingest/localpg"
	"straum/limits"
)

const (
	mixedClients, mixedRows = 2, 1000
	pageSize                = 8192
)

// mixedSQL commits transactions of 500 inserts, 400 updates and 100 deletes. Its
// arguments are the table, the number of commits, the first and the number of the trips
// that the client updates, and the first id that it may use.
const mixedSQL = `DO $$ DECLARE old bigint; new bigint; BEGIN
	FOR n IN 0 .. %[2]d - 1 LOOP
		SET LOCAL synchronous_commit = off;
		old := %[3]d + 500 * n %% (%[4]d - 500);
		new := %[5]d + 500 * n;
		INSERT INTO %[1]s
		SELECT new + id - old, vendor_id, pickup_at, passenger_count, trip_distance, pu_location_id, do_location_id, payment_type, fare_amount, tip_amount
		FROM %[1]s WHERE id BETWEEN old AND old + 499;
		UPDATE %[1]s SET tip_amount = tip_amount + 1, fare_amount = fare_amount + 1 WHERE id BETWEEN old AND old + 399;
		DELETE FROM %[1]s WHERE id BETWEEN new AND new + 99;
		COMMIT;
	END LOOP;
END $$`

// writing is what a run of mixedSQL took.
type writing struct {
	rows, walBytes int64
	took           time.Duration
	end            pglogrepl.LSN
}

func (w writing) rate() float64 { return float64(w.rows) / w.took.Seconds() }

// physical measures the physical reader, and what each mode costs the primary. Each
// figure comes from a new server, and from writes that follow a checkpoint.
func (l *lab) physical(ctx context.Context) error {
	if err := l.retire(ctx); err != nil {
		return err
	}
	var alone writing
	err := l.inMode(ctx, "physical", func(m *lab) (err error) {
		if alone, err = m.physicalBacklog(ctx); err != nil {
			return err
		}
		return m.physicalSkipping(ctx)
	})
	for _, wal := range []string{"physical", "logical"} {
		if err != nil {
			break
		}
		err = l.inMode(ctx, wal, func(m *lab) error { return m.costToPrimary(ctx, alone) })
	}
	return err
}

// costToPrimary sets writes that Straum follows against those with no reader. The rate suffers
// from Straum's own CPU too, so the WAL sender's is given apart: only that is spent on the primary.
func (l *lab) costToPrimary(ctx context.Context, alone writing) error {
	before, err := l.senderTime(ctx)
	if err != nil {
		return err
	}
	w, err := l.writeMixed(ctx, "yellow_trips")
	if err != nil {
		return err
	}
	after, err := l.senderTime(ctx)
	l.report.add(figure{
		Name:     "Writes while Straum follows, " + l.wal,
		Measured: fmt.Sprintf("%.0f rows/s, %d bytes of WAL a row", w.rate(), w.walBytes/w.rows),
		Ratio:    fmt.Sprintf("%.2fx the rate, %.2fx the WAL", w.rate()/alone.rate(), float64(w.walBytes)/float64(alone.walBytes)),
	})
	l.report.add(figure{
		Name: "  the CPU of its WAL sender", Measured: fmt.Sprintf("%s a row", (after-before)/time.Duration(w.rows)),
		Ratio: fmt.Sprintf("%.2fx the writers' time", ratio(after-before, mixedClients*alone.took)),
	})
	return err
}

// senderTime returns the CPU that Straum's WAL sender has used by the time it has caught up.
func (l *lab) senderTime(ctx context.Context) (used time.Duration, err error) {
	var pid int
	if err := errors.Join(l.catchUp(ctx), l.admin.QueryRow(ctx, "SELECT pid FROM pg_stat_replication").Scan(&pid)); err != nil {
		return 0, err
	}
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid))
	if err == nil {
		_, err = fmt.Sscan(string(text), &used)
	}
	return used, err
}

func (l *lab) catchUp(ctx context.Context) error {
	_, err := l.current.Ask(ctx, api.Ask{Query: "SELECT 1", Fresh: true})
	return err
}

// inMode calls measure with a lab whose Straum follows a server at the least wal_level
// that a mode needs, and then checks its answers.
func (l *lab) inMode(ctx context.Context, wal string, measure func(*lab) error) (err error) {
	m, settings := *l, l.tuning()
	m.wal, m.taxi.rows = wal, max(l.taxi.rows/18, 4*mixedRows)
	settings["wal_level"] = map[string]string{"physical": "replica", "logical": "logical"}[wal]
	settings["shared_buffers"] = fmt.Sprintf("%.0fMB", 128+128*l.Months)
	settings["bgwriter_lru_maxpages"] = "0" // A page stays dirty until the next checkpoint.
	if m.postgres, err = localpg.Start(ctx, localpg.Options{Durable: l.Fsync, Settings: settings}); err != nil {
		return err
	}
	defer func() { l.report, err = m.report, errors.Join(err, m.stop(ctx), m.postgres.Stop()) }()
	if m.admin, err = pgx.Connect(ctx, m.postgres.DSN("postgres")); err != nil {
		return err
	}
	if _, err := m.follow(ctx, m.taxi, true); err != nil {
		return err
	}
	if err := measure(&m); err != nil {
		return err
	}
	return m.retire(ctx)
}

// writeMixed has the clients write as fast as they can.
func (l *lab) writeMixed(ctx context.Context, table string) (w writing, err error) {
	db := l.current.db
	share, commits := db.rows/mixedClients, max(db.rows/mixedRows, 20)
	var start pglogrepl.LSN
	if _, err := db.conn.Exec(ctx, "CHECKPOINT"); err != nil {
		return w, err
	}
	if err := db.conn.QueryRow(ctx, "SELECT pg_current_wal_insert_lsn()::text").Scan(&start); err != nil {
		return w, err
	}
	var clients errgroup.Group
	began := time.Now()
	for c := range int64(mixedClients) {
		clients.Go(func() error {
			return l.psql(ctx, db.name, fmt.Sprintf(mixedSQL, table, commits, 1+c*share, share, (c+1)*1e12))
		})
	}
	err = clients.Wait()
	w.rows, w.took = mixedClients*commits*mixedRows, time.Since(began)
	// This commit is flushed, and with it all the others.
	err = errors.Join(err, db.conn.QueryRow(ctx, "SELECT pg_logical_emit_message(true, 'bench', '')::text").Scan(&w.end))
	w.walBytes = int64(w.end - start)
	return w, err
}

// writeBehind writes while Straum is frozen, and then times it as it catches up alone.
func (l *lab) writeBehind(ctx context.Context, table string) (w writing, following time.Duration, err error) {
	s := l.current
	if err := errors.Join(l.catchUp(ctx), s.Signal(syscall.SIGSTOP)); err != nil {
		return w, 0, err
	}
	w, err = l.writeMixed(ctx, table)
	if err := errors.Join(err, s.Signal(syscall.SIGCONT)); err != nil {
		return w, 0, err
	}
	following, err = stopwatch(func() error { return l.catchUp(ctx) })
	return w, following, err
}

func (l *lab) physicalBacklog(ctx context.Context) (writing, error) {
	w, following, err := l.writeBehind(ctx, "yellow_trips")
	if err != nil {
		return w, err
	}
	speed := ratio(w.took, following)
	l.report.add(figure{
		Name:     "Writes with no reader, at wal_level = replica",
		Measured: fmt.Sprintf("%.0f rows/s, %d bytes of WAL a row", w.rate(), w.walBytes/w.rows),
	})
	l.report.add(figure{
		Name: fmt.Sprintf("Following those %d rows", w.rows), Measured: fmt.Sprintf("%.0f rows/s", float64(w.rows)/following.Seconds()),
		Ratio: fmt.Sprintf("%.1fx the writers", speed), Target: atLeast(speed, 7, "x"),
	})
	return w, l.pagesHeld(ctx)
}

// pagesHeld sets what Straum counts against the table's pages that PostgreSQL has dirty.
func (l *lab) pagesHeld(ctx context.Context) error {
	s := l.current
	var changed int64
	if _, err := s.db.conn.Exec(ctx, "CREATE EXTENSION pg_buffercache"); err != nil {
		return err
	}
	err := s.db.conn.QueryRow(ctx, `
		SELECT count(*) FROM pg_buffercache JOIN pg_database d ON d.oid = reldatabase AND datname = current_database()
		WHERE isdirty AND relforknumber = 0 AND relfilenode = pg_relation_filenode('yellow_trips')`).Scan(&changed)
	if err != nil {
		return err
	}
	time.Sleep(time.Second) // The status is brought up to date a few times a second.
	status, err := s.Status(ctx)
	if err != nil {
		return err
	}
	share := float64(status.Held.Bytes) / float64(changed*pageSize)
	l.report.add(figure{
		Name: "Held for them", Measured: fmt.Sprintf("%s, for %d changed pages", limits.Size(status.Held.Bytes), changed),
		Ratio: fmt.Sprintf("%.2fx", share), Target: atMost(share, 1.2, "x"),
	})
	return nil
}

// physicalSkipping gives the median of three rounds, each of which takes under a second.
func (l *lab) physicalSkipping(ctx context.Context) error {
	if err := l.psql(ctx, l.current.db.name, "SELECT pg_create_physical_replication_slot('bench_reader', true)"); err != nil {
		return err
	}
	var w writing
	following, discarding, err := l.takeTurns(func() (following time.Duration, err error) {
		w, following, err = l.writeOtherBehind(ctx)
		return following, err
	}, func() (time.Duration, error) { return l.discardPhysical(ctx, w) })
	if err != nil {
		return err
	}
	megabytes, speed := float64(w.walBytes)/1e6, ratio(discarding, following)
	l.report.add(figure{
		Name:     fmt.Sprintf("Skipping %.0f MB of another table's WAL", megabytes),
		Measured: fmt.Sprintf("%.0f MB/s, discarding %.0f", megabytes/following.Seconds(), megabytes/discarding.Seconds()),
		Ratio:    fmt.Sprintf("%.2fx", speed), Target: atLeast(speed, 0.9, "x"),
	})
	return nil
}

func (l *lab) writeOtherBehind(ctx context.Context) (writing, time.Duration, error) {
	err := l.psql(ctx, l.current.db.name, `DROP TABLE IF EXISTS other; CREATE TABLE other (LIKE yellow_trips INCLUDING ALL);
		INSERT INTO other SELECT * FROM yellow_trips WHERE id < 1e12; VACUUM ANALYZE other`)
	if err != nil {
		return writing{}, 0, err
	}
	return l.writeBehind(ctx, "other")
}

// discardPhysical times a reader that drops the WAL of some writes.
func (l *lab) discardPhysical(ctx context.Context, w writing) (time.Duration, error) {
	reader, err := pgconn.Connect(ctx, l.postgres.DSN(l.current.db.name)+"&replication=database")
	if err != nil {
		return 0, err
	}
	defer reader.Close(ctx)
	return stopwatch(func() error {
		physical := pglogrepl.StartReplicationOptions{Mode: pglogrepl.PhysicalReplication}
		if err := pglogrepl.StartReplication(ctx, reader, "bench_reader", w.end-pglogrepl.LSN(w.walBytes), physical); err != nil {
			return err
		}
		return discard(ctx, reader, func(wal pglogrepl.XLogData) bool { return wal.WALStart+pglogrepl.LSN(len(wal.WALData)) >= w.end })
	})
}
