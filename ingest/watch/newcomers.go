package watch

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"straum/ingest/catalog"
	"straum/tables"
	"straum/tables/spec"
)

// mostCounted bounds the rows that are counted in a new partition. One with more
// has surely been attached full, and is loaded instead.
const mostCounted = 1_000_000

// Place is a leaf of one of Model.Tables.
type Place struct {
	Table int
	Leaf  uint32
}

// Newcomers proves that partitions were empty when they were published, so that the
// stream holds all their rows. By the time one is noticed it may have rows; those
// are counted in a snapshot, and must be just the rows that the stream brings from
// the transactions which that snapshot sees.
type Newcomers struct {
	// waiting spares Count the lock while there are none.
	waiting  atomic.Bool
	mu       sync.Mutex
	unproven map[Place]*newcomer
}

type newcomer struct {
	name     spec.TableName
	snapshot catalog.Snapshot
	// All that the snapshot sees was committed before position.
	position tables.LSN
	// missing is the rows counted, less those streamed.
	missing int64
}

func (n *Newcomers) admit(ctx context.Context, tx pgx.Tx, leaves map[Place]*catalog.Relation, r catalog.Reading) error {
	admitted := map[Place]*newcomer{}
	for place, leaf := range leaves {
		rows, err := countRows(ctx, tx, leaf)
		if err != nil {
			return err
		}
		admitted[place] = &newcomer{name: leaf.Name, snapshot: r.Snapshot, position: r.Insert, missing: rows}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	maps.Copy(admitted, n.unproven)
	n.unproven = admitted
	n.waiting.Store(len(admitted) > 0)
	return nil
}

func countRows(ctx context.Context, tx pgx.Tx, leaf *catalog.Relation) (rows int64, err error) {
	// The size needs no grant, which may come a moment after the publishing.
	var written bool
	err = tx.QueryRow(ctx, `SELECT pg_relation_size($1::oid) IS DISTINCT FROM 0`, leaf.OID).Scan(&written)
	if err == nil && written {
		count := fmt.Sprintf(`SELECT count(*) FROM (SELECT FROM ONLY %s LIMIT %d) AS head`, leaf.Name.Quoted(), mostCounted)
		err = tx.QueryRow(ctx, count, pgx.QueryExecModeExec).Scan(&rows)
	}
	if err != nil {
		return 0, fmt.Errorf("counting the rows of the new partition %s: %w", leaf.Name, err)
	}
	if rows == mostCounted {
		return 0, cameWithRows(leaf.Name)
	}
	return rows, nil
}

// Count notes that the stream brought a change in the number of rows of a leaf.
func (n *Newcomers) Count(place Place, xid uint32, rows int64) {
	if !n.waiting.Load() {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if leaf := n.unproven[place]; leaf != nil && leaf.snapshot.Sees(xid) {
		leaf.missing -= rows
	}
}

// Prove reports whether all are proven, now that the stream has been counted up to
// a position. It fails if one had rows.
func (n *Newcomers) Prove(position tables.LSN) (bool, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for place, leaf := range n.unproven {
		if position < leaf.position {
			continue
		}
		if leaf.missing != 0 {
			return false, cameWithRows(leaf.name)
		}
		delete(n.unproven, place)
	}
	n.waiting.Store(len(n.unproven) > 0)
	return len(n.unproven) == 0, nil
}

func cameWithRows(name spec.TableName) error {
	return fmt.Errorf("partition %s held rows before it was attached and published", name)
}
