package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// Silence is how long a server may send nothing before its connection counts as
// lost. A busy WAL sender answers within half of its wal_sender_timeout.
const Silence = 45 * time.Second

// Conn is a connection taken over from pgconn, which may have it back after a
// ReadyForQuery.
type Conn struct {
	*Reader
	pg *pgconn.PgConn
}

// TakeOver reads an idle connection from now on. Reads fail once ctx ends.
func TakeOver(ctx context.Context, pg *pgconn.PgConn) (*Conn, error) {
	if err := pg.SyncConn(ctx); err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = pg.Conn().SetReadDeadline(time.Now()) }) // It fails only if already closed.
	reader := NewReader(&patientReader{ctx, pg.Conn()})
	// TLS gives one record at a time, so gathering would pause for each row.
	_, reader.piecemeal = pg.Conn().(*tls.Conn)
	return &Conn{Reader: reader, pg: pg}, nil
}

// Query sends a statement, whose replies Next returns.
func (c *Conn) Query(sql string) error {
	c.pg.Frontend().SendQuery(&pgproto3.Query{String: sql})
	return c.pg.Frontend().Flush()
}

// patientReader gives each read Silence to return.
type patientReader struct {
	ctx  context.Context
	conn net.Conn
}

func (r *patientReader) Read(p []byte) (int, error) {
	// In this order, the deadline that the end of ctx sets cannot be overwritten unseen.
	if err := errors.Join(r.conn.SetReadDeadline(time.Now().Add(Silence)), r.ctx.Err()); err != nil {
		return 0, err
	}
	n, err := r.conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) && r.ctx.Err() == nil {
		err = fmt.Errorf("PostgreSQL has sent nothing for %.0f s", Silence.Seconds())
	}
	return n, err
}
