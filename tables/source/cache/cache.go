// Package cache owns keeping what outside sources sent, for a time: in memory, or
// in Redis where several processes share it. A cache never fails: what it cannot
// give is a miss. Both kinds are safe for concurrent use.
package cache

import (
	"context"
	"crypto/sha256"
	"time"

	"straum/tables/expr"
)

// Key is the digest of all that decides some rows.
type Key [sha256.Size]byte

// Rows are the whole answer to one request. They never change once they are put.
type Rows struct {
	// At is when the source was asked.
	At time.Time
	// Values holds Len rows, one after another.
	Len    int
	Values []expr.Value
}

// Cache holds rows until they are older than its time to live. The types are those of a row.
type Cache interface {
	Get(ctx context.Context, key Key, types []expr.Type) (Rows, bool)
	Put(ctx context.Context, key Key, types []expr.Type, rows Rows)
	Close() error
}
