package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// backlogSQL commits transactions of five inserts and five updates, of recent
// trips. Its arguments are the number of transactions and of trips.
const backlogSQL = `DO $$ BEGIN
	FOR n IN 1 .. %d LOOP
		SET LOCAL synchronous_commit = off;
		INSERT INTO yellow_trips
		SELECT id + 1e12, vendor_id, pickup_at, passenger_count, trip_distance, pu_location_id, do_location_id, payment_type, fare_amount, tip_amount
		FROM yellow_trips WHERE id BETWEEN %[2]d - 5 * n AND %[2]d - 5 * n + 4;
		UPDATE yellow_trips SET tip_amount = tip_amount + 1, fare_amount = fare_amount + 1 WHERE id BETWEEN %[2]d - 5 * n AND %[2]d - 5 * n + 4;
		COMMIT;
	END LOOP;
END $$`

// backlog lets changes pile up before a frozen Straum and before a reader that
// discards them, and then times each as it catches up alone. Both have the head
// start of a full socket.
func (l *lab) backlog(ctx context.Context) error {
	w, err := l.watchTrips(ctx)
	if err != nil {
		return err
	}
	defer w.close()
	s := w.subject
	reader, err := openStream(ctx, l.postgres.DSN(s.db.name))
	if err != nil {
		return err
	}
	defer reader.Close(ctx)
	transactions := s.db.rows / 400
	if err := s.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	end, err := pileUp(ctx, w, transactions)
	if err := errors.Join(err, s.Signal(syscall.SIGCONT)); err != nil {
		return err
	}
	following, err := stopwatch(func() error { return w.await(ctx, 5*time.Millisecond) })
	if err != nil {
		return err
	}
	discarding, err := stopwatch(func() error {
		return discard(ctx, reader, func(m pglogrepl.XLogData) bool {
			return m.WALStart > end && pglogrepl.MessageType(m.WALData[0]) == pglogrepl.MessageTypeCommit
		})
	})
	if err != nil {
		return err
	}
	rows, speed := float64(10*transactions), ratio(discarding, following)
	l.report.add(figure{
		Name:     fmt.Sprintf("Following %.0f rows, ten a commit", rows),
		Measured: fmt.Sprintf("%.0f rows/s, discarding %.0f", rows/following.Seconds(), rows/discarding.Seconds()),
		Ratio:    fmt.Sprintf("%.2fx", speed), FirstBar: atLeast(speed, 0.8, "x"), Target: atLeast(speed, 0.95, "x"),
	})
	return nil
}

// pileUp writes the backlog and then the probe, and returns a position between the two.
func pileUp(ctx context.Context, w *watcher, transactions int64) (end pglogrepl.LSN, err error) {
	db := w.subject.db
	if _, err := db.conn.Exec(ctx, fmt.Sprintf(backlogSQL, transactions, db.rows)); err != nil {
		return 0, err
	}
	if err := db.conn.QueryRow(ctx, "SELECT pg_current_wal_insert_lsn()::text").Scan(&end); err != nil {
		return 0, err
	}
	return end, w.commit(ctx)
}

// openStream starts replication of Straum's publication on a slot of its own, and reads nothing yet.
func openStream(ctx context.Context, dsn string) (*pgconn.PgConn, error) {
	const slot = "bench_reader"
	conn, err := pgconn.Connect(ctx, dsn+"&replication=database&wal_sender_timeout=0")
	if err != nil {
		return nil, err
	}
	_, err = pglogrepl.CreateReplicationSlot(ctx, conn, slot, "pgoutput", pglogrepl.CreateReplicationSlotOptions{Temporary: true})
	if err == nil {
		err = pglogrepl.StartReplication(ctx, conn, slot, 0, pglogrepl.StartReplicationOptions{
			PluginArgs: []string{"proto_version '1'", "publication_names 'straum'", "binary 'true'"},
		})
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

// discard reads the stream up to its last message. It goes round
// pgconn, which would watch the context anew for each message.
func discard(ctx context.Context, conn *pgconn.PgConn, last func(pglogrepl.XLogData) bool) error {
	defer context.AfterFunc(ctx, func() { _ = conn.Conn().Close() })()
	for {
		message, err := conn.Frontend().Receive()
		if err != nil {
			return err
		}
		data, ok := message.(*pgproto3.CopyData)
		if !ok {
			return fmt.Errorf("the stream ended with %+v", message)
		}
		if data.Data[0] != pglogrepl.XLogDataByteID {
			continue
		}
		record, err := pglogrepl.ParseXLogData(data.Data[1:])
		if err != nil || last(record) {
			return err
		}
	}
}
