package ingest_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"straum/e2e/pgtest"
	"straum/ingest"
	"straum/ingest/change"
	"straum/ingest/localpg"
	"straum/ingest/logical"
)

// stalledSink stands still at its first row.
type stalledSink struct {
	*recorder
	stall func()
}

func (s stalledSink) Change(rows *change.Rows) error {
	s.stall()
	return s.recorder.Change(rows)
}

func TestSinkThatStallsPastTheSendersTimeout(t *testing.T) {
	const timeout, rows = 2 * time.Second, 100
	onSharedServers(t, func(t *testing.T, s *localpg.Server) {
		// The rows are more than the sockets hold, so the sender is stalled too.
		r := newRig(t, s, plain+`ALTER TABLE t ADD body text, ALTER body SET STORAGE EXTERNAL`, byKind)
		r.plan()
		rec := r.record(ingest.Logical)
		conn := rec.reader.(*logical.Reader).Conn.PgConn()
		if err := conn.Exec(t.Context(), `SET wal_sender_timeout = '`+timeout.String()+`'`).Close(); err != nil {
			t.Fatal(err)
		}
		pgtest.Exec(t, r.admin, `INSERT INTO t (id, body) SELECT 100 + i, repeat('x', 200000) FROM generate_series(1, $1) i`, rows)
		rec.until = r.position()
		sink := stalledSink{rec, sync.OnceFunc(func() { time.Sleep(2 * timeout) })}
		if err := rec.reader.Follow(rec.ctx, sink, rec.loaded); !errors.Is(err, errArrived) {
			t.Fatal(err)
		}
		if len(rec.commits) != 1 || strings.Count(rec.commits[0], "\n") != rows {
			t.Fatalf("the stream gave %q", rec.commits)
		}
	})
}
