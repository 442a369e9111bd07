// Package logical reads a publication through a temporary slot and pgoutput, in
// binary and in place. pglogrepl runs the commands; its row parser allocates for
// every value and trusts every length, so it serves only as the oracle in tests.
package logical

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/sync/errgroup"

	"straum/ingest/catalog"
	"straum/ingest/change"
	"straum/ingest/connect"
	"straum/ingest/wire"
	"straum/tables"
)

const (
	// statusInterval is short because PostgreSQL 18's WAL sender sometimes sleeps
	// on flushed WAL until it hears from its client.
	statusInterval = 50 * time.Millisecond
	// longTransaction is the number of messages after which many more are likely.
	longTransaction = 500
	farewellTimeout = 2 * time.Second
)

// Reader is a change.Reader of a publication. An error on its connection drops
// the slot, so nothing else runs there.
type Reader struct {
	conn         *pgx.Conn
	slot         string
	start        tables.LSN
	acknowledged atomic.Uint64
	hurry        chan struct{}
}

// Connect opens a replication connection.
func Connect(ctx context.Context, dsn *connect.DSN) (*Reader, error) {
	conn, err := dsn.Open(ctx, connect.Settings{
		"replication": "database", "wal_sender_timeout": "60s", "client_min_messages": "warning",
	})
	if err != nil {
		return nil, err
	}
	return &Reader{conn: conn, slot: "straum_" + strings.ToLower(rand.Text()), hurry: make(chan struct{}, 1)}, nil
}

// Slot implements change.Reader.
func (r *Reader) Slot() (name string, pid uint32) { return r.slot, r.conn.PgConn().PID() }

// Start implements change.Reader.
func (r *Reader) Start(ctx context.Context) (change.Start, error) {
	slot, err := pglogrepl.CreateReplicationSlot(ctx, r.conn.PgConn(), r.slot, "pgoutput",
		pglogrepl.CreateReplicationSlotOptions{Temporary: true, SnapshotAction: "EXPORT_SNAPSHOT"})
	if err != nil {
		return change.Start{}, fmt.Errorf("making a replication slot: %w", err)
	}
	r.start, err = tables.ParseLSN(slot.ConsistentPoint)
	return change.Start{Snapshot: slot.SnapshotName, Position: r.start}, err
}

// Follow implements change.Reader.
func (r *Reader) Follow(ctx context.Context, sink change.Sink, loaded *catalog.Catalog) error {
	group, ctx := errgroup.WithContext(ctx)
	stream, err := wire.TakeOver(ctx, r.conn.PgConn())
	if err != nil {
		return fmt.Errorf("starting the WAL stream: %w", err)
	}
	publication := strings.ReplaceAll(pgx.Identifier{loaded.Publication.Name}.Sanitize(), "'", "''")
	err = stream.Query(fmt.Sprintf(`START_REPLICATION SLOT %s LOGICAL %s (proto_version '1', binary 'true', publication_names '%s')`,
		r.slot, r.start, publication))
	if err == nil {
		_, _, err = stream.Next() // CopyBothResponse
	}
	if err != nil {
		return fmt.Errorf("starting the WAL stream: %w", err)
	}
	group.Go(func() error { return receive(ctx, stream.Reader, newDecoder(sink, loaded)) })
	group.Go(func() error { return r.report(ctx) })
	return group.Wait()
}

func receive(ctx context.Context, stream *wire.Reader, d *decoder) error {
	for {
		stream.Gather = d.messages > longTransaction
		kind, body, err := stream.Next()
		switch {
		case err != nil:
			return fmt.Errorf("reading the WAL stream: %w", err)
		case kind == wire.CopyData:
			err = unwrap(ctx, body, stream.Buffered(), d)
		case kind == wire.Notice:
			err = checkNotice(body)
		case kind == wire.CopyDone, kind == wire.CommandComplete:
			err = errors.New("PostgreSQL ended the WAL stream")
		}
		if err != nil {
			return err
		}
	}
}

// unwrap takes one message of the streaming protocol.
func unwrap(ctx context.Context, body []byte, more bool, d *decoder) error {
	c := cursor{rest: body}
	switch c.byte() {
	case pglogrepl.XLogDataByteID:
		position := c.uint64()
		c.take(16) // the end of the WAL, and a time
		// The sink may be gathering commits, and can post none while a transaction is open.
		if d.messages == 0 && beginsLarge(c.rest, position) {
			if err := d.sink.Reached(0, false); err != nil {
				return err
			}
		}
		return d.decode(ctx, c.rest, more)
	case pglogrepl.PrimaryKeepaliveMessageByteID:
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(c.rest)
		// Inside a transaction, the position runs ahead of what has been sent.
		if err != nil || d.messages > 0 {
			return err
		}
		return d.sink.Reached(tables.LSN(keepalive.ServerWALEnd), more)
	}
	return errMalformed
}

// beginsLarge reports whether a message begins a transaction whose commit is far from
// position, that of its first change.
func beginsLarge(message []byte, position uint64) bool {
	const largeTransaction = 256 << 10
	c := cursor{rest: message}
	return c.byte() == beginMessage && c.uint64() > position+largeTransaction
}

// checkNotice fails on the warning with which PostgreSQL 18 drops the changes of a
// publication that does not exist, and goes on. Older versions raise an error.
func checkNotice(body []byte) error {
	const notInPrerequisiteState = "55000"
	if notice, ok := errors.AsType[*pgconn.PgError](wire.Report(body)); ok && notice.Code == notInPrerequisiteState {
		return fmt.Errorf("reading the WAL stream: %w", notice)
	}
	return nil
}

// report sends status updates on a timer of its own, so that a slow sink does not
// look dead. Each asks for a keepalive, which brings the server's position.
func (r *Reader) report(ctx context.Context) error {
	for tick := time.Tick(statusInterval); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-tick:
		case <-r.hurry:
		}
		err := r.conn.PgConn().Conn().SetWriteDeadline(time.Now().Add(wire.Silence))
		if err == nil {
			err = pglogrepl.SendStandbyStatusUpdate(ctx, r.conn.PgConn(), pglogrepl.StandbyStatusUpdate{
				WALWritePosition: pglogrepl.LSN(r.acknowledged.Load()), ReplyRequested: true,
			})
		}
		if err != nil {
			return fmt.Errorf("writing to the WAL stream: %w", err)
		}
	}
}

// Acknowledge implements change.Reader.
func (r *Reader) Acknowledge(position tables.LSN) { r.acknowledged.Store(uint64(position)) }

// Hurry implements change.Reader.
func (r *Reader) Hurry() {
	select {
	case r.hurry <- struct{}{}:
	default:
	}
}

// Close implements change.Reader. The server drops the slot before it closes its
// end, so waiting for that leaves no slot behind. On any error the socket is
// closed, and the server drops the slot when it notices.
func (r *Reader) Close() {
	defer connect.Close(r.conn)
	pg := r.conn.PgConn()
	if pg.IsClosed() || pg.Conn().SetDeadline(time.Now().Add(farewellTimeout)) != nil {
		return
	}
	pg.Frontend().Send(&pgproto3.Terminate{})
	if pg.Frontend().Flush() == nil {
		_, _ = io.Copy(io.Discard, pg.Conn())
	}
}
