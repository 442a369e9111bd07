package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

const (
	commitsPerSecond = 2000
	// writers is enough for commits to share flushes of a slow disk.
	writers = 8
)

// underWrites calls measure while the shape's write commits 2,000 times a second,
// and reports the rate reached. A lower one would make the figures too kind, so it
// counts as a miss; on a slow disk, --no-fsync helps.
func (l *lab) underWrites(ctx context.Context, s *subject, measure func() error) error {
	var issued, committed atomic.Int64
	var done atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	var conns []*pgx.Conn
	for range writers {
		conn, err := pgx.Connect(ctx, l.postgres.DSN(s.db.name))
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		conns = append(conns, conn)
	}
	began := time.Now()
	for _, conn := range conns {
		group.Go(func() error {
			for !done.Load() {
				time.Sleep(time.Until(began.Add(time.Duration(issued.Add(1)) * time.Second / commitsPerSecond)))
				tag, err := conn.Exec(ctx, s.db.write, s.writes.Add(1), s.db.rows)
				if err != nil {
					return err
				}
				committed.Add(min(tag.RowsAffected(), 1))
			}
			return nil
		})
	}
	time.Sleep(l.spend(time.Second))
	err := measure()
	done.Store(true)
	err = errors.Join(err, group.Wait())
	rate := float64(committed.Load()) / time.Since(began).Seconds()
	l.report.add(figure{Name: "  the writers reached", Measured: fmt.Sprintf("%.0f commits a second", rate), FirstBar: atLeast(rate, 0.95*commitsPerSecond, "")})
	return err
}

// busy sets the ten asks under writes against the same at rest.
func (l *lab) busy(ctx context.Context) error {
	s, err := l.follow(ctx, l.taxi, true)
	if err != nil {
		return err
	}
	return l.asksUnderWrites(ctx, s, l.taxi.published(true))
}

// asksUnderWrites cannot check answers that keep changing; retire does afterwards.
func (l *lab) asksUnderWrites(ctx context.Context, s *subject, asks []*question) error {
	var rest, busy []float64
	for _, q := range asks {
		t, err := l.timeAsk(ctx, s.Server, q.ask)
		if err != nil {
			return err
		}
		rest = append(rest, t.floors())
	}
	return l.underWrites(ctx, s, func() error {
		for i, q := range asks {
			t, err := l.timeAsk(ctx, s.Server, q.ask)
			if err != nil {
				return err
			}
			busy = append(busy, t.floors())
			l.report.add(figure{Name: q.name + ", under writes", Measured: t.String(), Ratio: fmt.Sprintf("%.2fx floor, at rest %.2fx", t.floors(), rest[i])})
		}
		slower := median(busy) / median(rest)
		l.report.add(figure{
			Name: "The median ask, under writes", Measured: fmt.Sprintf("%.2fx floor, at rest %.2fx", median(busy), median(rest)),
			Ratio: fmt.Sprintf("%.2fx", slower), Target: atMost(slower, 1.5, "x"),
		})
		return nil
	})
}
