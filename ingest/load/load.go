// Package load copies the followed tables under an exported snapshot: only the
// columns read, in binary, over several connections that share out the pages.
package load

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"straum/ingest/catalog"
	"straum/ingest/wire"
	"straum/tables"
	"straum/tables/connect"
)

// Load is one load. Progress and PIDs may be called from any goroutine.
type Load struct {
	conns []*pgx.Conn
	pids  []uint32
	// leader is the transaction of the first connection, which holds the locks.
	leader  pgx.Tx
	sources []source

	rows, pagesDone, pages atomic.Int64
}

// Open makes the connections. The caller must Close the Load.
func Open(ctx context.Context, dsn *connect.DSN, connections int) (*Load, error) {
	l := &Load{}
	for range connections {
		// Left to itself, the planner may scan the whole table once for each range.
		conn, err := dsn.Open(ctx, connect.Settings{"enable_seqscan": "off", "max_parallel_workers_per_gather": "0"})
		if err != nil {
			l.Close()
			return nil, err
		}
		l.conns, l.pids = append(l.conns, conn), append(l.pids, connect.PID(conn))
	}
	return l, nil
}

// PIDs returns the server processes of the Load.
func (l *Load) PIDs() []uint32 { return slices.Clone(l.pids) }

// Import puts each connection in a snapshot, and returns one of them, from which to
// read the catalog.
func (l *Load) Import(ctx context.Context, snapshot string) (pgx.Tx, error) {
	for _, conn := range slices.Backward(l.conns) {
		tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
		if err == nil {
			_, err = tx.Exec(ctx, "SET TRANSACTION SNAPSHOT '"+strings.ReplaceAll(snapshot, "'", "''")+"'")
		}
		if err != nil {
			return nil, fmt.Errorf("importing the slot's snapshot: %w", err)
		}
		l.leader = tx
	}
	return l.leader, nil
}

// Lock keeps DDL off the leaves until Close, and measures them. DDL between the
// snapshot and the lock is for the caller to rule out, with Catalog.SameStorage.
func (l *Load) Lock(ctx context.Context, c *catalog.Catalog, horizon Horizon) error {
	l.sources = sourcesOf(c, horizon)
	if len(l.sources) == 0 {
		return nil
	}
	names, oids := make([]string, len(l.sources)), make([]uint32, len(l.sources))
	for i, s := range l.sources {
		names[i], oids[i] = "ONLY "+s.leaf.Name.Quoted(), s.leaf.OID
	}
	var sizes []int64
	_, err := l.leader.Exec(ctx, "LOCK TABLE "+strings.Join(names, ", ")+" IN ACCESS SHARE MODE")
	if err == nil {
		err = l.leader.QueryRow(ctx, `
			SELECT array_agg(coalesce(pg_relation_size(leaf), 0) / current_setting('block_size')::int ORDER BY place)
			FROM unnest($1::oid[]) WITH ORDINALITY AS source(leaf, place)`, oids).Scan(&sizes)
	}
	if err != nil {
		return fmt.Errorf("locking the tables to load: %w", err)
	}
	for i, size := range sizes {
		end := l.pages.Add(size)
		l.sources[i].span = span{end - size, end}
	}
	l.sources = slices.DeleteFunc(l.sources, func(s source) bool { return s.pages() == 0 })
	return nil
}

// Copy gives each row to one of the sinks, of which there is one for each connection.
func (l *Load) Copy(ctx context.Context, sinks []Sink) error {
	work := newShares(l.pages.Load(), len(l.conns))
	group, ctx := errgroup.WithContext(ctx)
	for worker, conn := range l.conns {
		group.Go(func() error {
			stream, err := wire.TakeOver(ctx, conn.PgConn())
			for err == nil {
				chunk := work.take(worker)
				if chunk.pages() == 0 {
					return nil
				}
				err = l.copyChunk(stream, chunk, sinks[worker])
			}
			// A server that waits for a lock does not notice a closed socket.
			connect.Cancel(conn)
			return err
		})
	}
	return group.Wait()
}

func (l *Load) copyChunk(stream *wire.Conn, chunk span, sink Sink) error {
	first := sort.Search(len(l.sources), func(i int) bool { return l.sources[i].to > chunk.from })
	for _, s := range l.sources[first:] {
		if s.from >= chunk.to {
			break
		}
		var rows int64
		err := stream.Query(s.statement(chunk))
		if err == nil {
			rows, err = receive(stream.Reader, s.table, s.decoder, sink)
		}
		if err != nil {
			return fmt.Errorf("loading %s: %w", s.leaf.Name, err)
		}
		l.rows.Add(rows)
	}
	l.pagesDone.Add(chunk.pages())
	return nil
}

// Progress returns how far the Load has come.
func (l *Load) Progress() tables.LoadProgress {
	return tables.LoadProgress{Rows: l.rows.Load(), Fraction: float64(l.pagesDone.Load()) / float64(max(l.pages.Load(), 1))}
}

// Close ends the transactions, and so frees their locks and their snapshot.
func (l *Load) Close() {
	for _, conn := range l.conns {
		connect.Close(conn)
	}
}
