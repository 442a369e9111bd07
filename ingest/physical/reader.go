// Package physical rebuilds old and new rows from the WAL that a server writes at
// wal_level = replica.
//
// That WAL names a row by its page and slot, and holds an update as a difference from
// the old row. But the first change to a page after a checkpoint carries the whole page.
// So the reader starts at the last checkpoint, keeps each page of the followed tables
// that goes by, and replays every change on it, whether or not it commits. The columns
// read are set aside by transaction, and given to the sink after the commit: under a
// backlog from a second goroutine, but never from two at once.
//
// What is needed and missing is always an error, and never a change that is skipped.
package physical

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/jackc/pglogrepl"

	"straum/ingest/catalog"
	"straum/ingest/change"
	"straum/ingest/sender"
	"straum/ingest/wire"
	"straum/tables"
	"straum/tables/connect"
)

// Reader is a change.Reader of the physical WAL.
type Reader struct {
	*sender.Sender
	dsn    *connect.DSN
	origin origin

	maxBytes     int64
	pages, bytes atomic.Int64
	// kept is the first position that may yet have to be read again.
	kept atomic.Uint64
}

// Connect opens a replication connection. The Reader will hold at most maxBytes of
// pages, open transactions and large values.
func Connect(ctx context.Context, dsn *connect.DSN, maxBytes int64) (*Reader, error) {
	s, err := sender.Connect(ctx, dsn)
	if err != nil {
		return nil, err
	}
	r := &Reader{Sender: s, dsn: dsn, maxBytes: maxBytes}
	r.kept.Store(math.MaxUint64)
	return r, nil
}

// Acknowledge implements change.Reader.
func (r *Reader) Acknowledge(position tables.LSN) {
	r.Sender.Acknowledge(min(position, tables.LSN(r.kept.Load())))
}

// Held implements change.Reader.
func (r *Reader) Held() *tables.Held {
	return &tables.Held{Pages: r.pages.Load(), Bytes: r.bytes.Load(), MaxBytes: r.maxBytes}
}

// Follow implements change.Reader.
func (r *Reader) Follow(ctx context.Context, sink change.Sink, loaded *catalog.Catalog) error {
	if err := r.Conn.PgConn().Exec(ctx, "COMMIT").Close(); err != nil {
		return fmt.Errorf("releasing the load's snapshot: %w", err)
	}
	return r.Stream(ctx, r.origin.streamFrom(r.origin.redo), func(ctx context.Context, stream *wire.Reader) error {
		p := r.newReplay(ctx, sink)
		defer p.close()
		_, err := p.relations.bind(loaded, nil)
		for err == nil {
			err = receive(stream, p)
			r.pages.Store(int64(p.pages.Len()))
			r.bytes.Store(p.held())
		}
		return err
	})
}

func receive(stream *wire.Reader, p *replay) error {
	m, err := nextMessage(stream)
	if err == nil && len(m.wal) > 0 {
		p.behind, err = m.more, p.scanner.Feed(m.position, m.wal)
	}
	if err != nil {
		return err
	}
	return p.settle(p.behind || stream.Buffered())
}

// message is one from a WAL sender. Not all have WAL.
type message struct {
	position tables.LSN
	wal      []byte
	// more is set if the server has flushed further WAL.
	more bool
}

func nextMessage(stream *wire.Reader) (message, error) {
	const walHeader = 25 // a type, the position, that up to which the server has flushed, and a time
	kind, body, err := sender.Next(stream)
	switch {
	case err != nil || kind != wire.CopyData || len(body) > 0 && body[0] == pglogrepl.PrimaryKeepaliveMessageByteID:
		return message{}, err
	case len(body) < walHeader || body[0] != pglogrepl.XLogDataByteID:
		return message{}, errors.New("PostgreSQL sent a malformed message in the WAL stream")
	}
	position, flushed, wal := binary.BigEndian.Uint64(body[1:]), binary.BigEndian.Uint64(body[9:]), body[walHeader:]
	return message{tables.LSN(position), wal, position+uint64(len(wal)) < flushed}, nil
}
