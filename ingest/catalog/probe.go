package catalog

import (
	"context"
	_ "embed" // for the query
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"straum/tables"
)

//go:embed probe.sql
var probeSQL string

// Probe is one cheap statement that tells whether a Catalog may have changed, and
// where the server stands.
type Probe struct {
	relations, parents, roots, schemas, enums, unpublished []uint32
	publication                                            string
}

// Reading is what a Probe saw.
type Reading struct {
	// Time is the server's clock just before Snapshot; Insert and Flush are its WAL
	// positions just after.
	Time          time.Time
	Snapshot      Snapshot
	Insert, Flush tables.LSN
	// Fingerprint differs after any DDL on the tables, even if it was undone, and
	// after much that is harmless.
	Fingerprint []uint32
	// Occupied are the unpublished leaves that have been written to.
	Occupied []uint32
	// Unsettled holds if the publication is being changed. The stream obeys such a
	// change once its commit is written, which under a slow synchronous standby is
	// long before any snapshot shows it.
	Unsettled bool
	// Cost is how long the server worked.
	Cost time.Duration
}

// Querier is a connection or a transaction.
type Querier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Probe returns the Probe of c.
func (c *Catalog) Probe() *Probe {
	p := &Probe{unpublished: c.Unpublished(), publication: c.Publication.Name}
	for _, t := range c.Tables {
		p.roots, p.schemas = append(p.roots, t.OID), append(p.schemas, t.namespace)
		p.parents = append(append(p.parents, t.OID), t.branches...)
		p.relations = append(p.relations, t.branches...)
		for _, leaf := range t.Leaves {
			p.relations = append(p.relations, leaf.OID)
		}
		for _, column := range t.Read {
			if column.enum != 0 {
				p.enums = append(p.enums, column.enum)
			}
		}
	}
	return p
}

// Read runs the Probe.
func (p *Probe) Read(ctx context.Context, q Querier) (r Reading, err error) {
	var snapshot string
	var ended time.Time
	err = q.QueryRow(ctx, probeSQL, p.relations, p.parents, p.roots, p.schemas, p.enums, p.unpublished, p.publication).
		Scan(&r.Time, &snapshot, (*uint64)(&r.Insert), (*uint64)(&r.Flush), &r.Fingerprint, &r.Occupied, &r.Unsettled, &ended)
	if err != nil {
		return r, fmt.Errorf("checking the catalog: %w", err)
	}
	r.Cost = ended.Sub(r.Time)
	r.Snapshot, err = ParseSnapshot(snapshot)
	return r, err
}

// Snapshot says which transactions had ended. It holds their IDs as the WAL does:
// 32 bits that wrap around.
type Snapshot struct {
	oldest, next uint32
	running      []uint32
}

// ParseSnapshot reads "xmin:xmax:running,running".
func ParseSnapshot(text string) (Snapshot, error) {
	var ids []uint32
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ':' || r == ',' }) {
		id, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return Snapshot{}, fmt.Errorf("reading a snapshot: %w", err)
		}
		ids = append(ids, uint32(id))
	}
	if len(ids) < 2 {
		return Snapshot{}, fmt.Errorf("%q is not a snapshot", text)
	}
	return Snapshot{oldest: ids[0], next: ids[1], running: ids[2:]}, nil
}

// ReadSnapshot returns the snapshot of a transaction, and the transactions that had
// begun to write and that it does not see.
func ReadSnapshot(ctx context.Context, tx pgx.Tx) (s Snapshot, unseen []uint32, err error) {
	// A snapshot lists none of those that began after the last to end.
	var text string
	var later uint32
	err = tx.QueryRow(ctx, `SELECT s::text, greatest(age(pg_snapshot_xmax(s)::xid), 0) FROM pg_current_snapshot() AS s`).Scan(&text, &later)
	if err != nil {
		return s, nil, fmt.Errorf("reading a snapshot: %w", err)
	}
	s, err = ParseSnapshot(text)
	unseen = slices.Clone(s.running)
	for i := range later {
		unseen = append(unseen, s.next+i)
	}
	return s, unseen, err
}

// Predates reports whether a transaction or a subtransaction is older than all that
// were running, and so had ended one way or the other.
func (s Snapshot) Predates(xid uint32) bool { return int32(xid-s.oldest) < 0 }

// Sees reports whether a transaction that is known to commit is visible.
func (s Snapshot) Sees(xid uint32) bool {
	return int32(xid-s.next) < 0 && !slices.Contains(s.running, xid)
}
