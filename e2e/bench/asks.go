package main

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"straum/e2e/oracle"
	"straum/e2e/process"
)

// timeChecked times an ask, checks the last of its answers, and counts its rows.
func (l *lab) timeChecked(ctx context.Context, s *subject, q *question) (t timing, rows int, err error) {
	if t, err = l.timeAsk(ctx, s.Server, q.ask); err != nil {
		return t, 0, err
	}
	answer, err := oracle.ParseAnswer(t.reply)
	if err == nil {
		err = l.check(ctx, s.db, q, answer, oracle.Rules{})
	}
	if err != nil {
		return t, 0, fmt.Errorf("%s: %w", q.name, err)
	}
	return t, len(answer.Rows), nil
}

// tenAsks sets each of the original's asks against PostgreSQL on the raw tables.
func (l *lab) tenAsks(ctx context.Context) error {
	s, err := l.follow(ctx, l.taxi, false)
	if err != nil {
		return err
	}
	for _, q := range l.taxi.published(true) {
		postgres, err := l.timePostgres(ctx, s.db, q.postgres)
		if err != nil {
			return err
		}
		t, _, err := l.timeChecked(ctx, s, q)
		if err != nil {
			return err
		}
		faster := ratio(postgres, t.ask)
		l.report.add(figure{
			Name: q.name, Measured: fmt.Sprintf("%s, PostgreSQL %s", t, show(postgres)),
			Ratio:    fmt.Sprintf("%.0fx faster, %.2fx floor", faster, t.floors()),
			FirstBar: atLeast(faster, q.publishedRatio, "x").or(atMost(t.floors(), 2.5, "x floor")),
			Target:   atLeast(faster, 2*q.publishedRatio, "x").or(atMost(t.floors(), 1.5, "x floor")),
			Times:    map[string]time.Duration{"straum": t.ask, "floor": t.floor, "postgres": postgres},
		})
		if q.has("percentile") {
			l.report.add(figure{Name: "  as a percentile of all trips", Ratio: fmt.Sprintf("%.2fx floor", t.floors()), Target: atMost(t.floors(), 5, "x floor")})
		}
	}
	return nil
}

// dashboard times the asks that need the engine above the merge.
func (l *lab) dashboard(ctx context.Context) error {
	s, err := l.follow(ctx, l.taxi, false)
	if err != nil {
		return err
	}
	for _, q := range l.taxi.published(false) {
		t, rows, err := l.timeChecked(ctx, s, q)
		if err != nil {
			return err
		}
		l.report.add(figure{
			Name: q.name, Measured: fmt.Sprintf("%s, %d rows", t, rows), Ratio: fmt.Sprintf("%.2fx floor", t.floors()),
			FirstBar: t.allowing(3, time.Microsecond, rows), Times: map[string]time.Duration{"straum": t.ask, "floor": t.floor},
		})
	}
	return nil
}

// mix asks the questions in turn on one connection, starting with the given
// one, for as long as more, which is told each time, says so.
func mix(ctx context.Context, server *process.Server, asks []*question, first int, more func(took time.Duration) bool) (err error) {
	bodies := make([][]byte, len(asks))
	for i, q := range asks {
		if bodies[i], err = json.Marshal(q.ask); err != nil {
			return err
		}
	}
	c := newCaller(server)
	defer c.close()
	for i := first; ; i++ {
		took, err := c.call(ctx, bodies[i%len(bodies)])
		if err != nil || !more(took) {
			return err
		}
	}
}

// throughput counts the ten asks a second, taking turns with the empty handler.
func (l *lab) throughput(ctx context.Context) error {
	s, err := l.follow(ctx, l.taxi, false)
	if err != nil {
		return err
	}
	var rates [2][]float64
	for range 3 {
		for i, server := range []*process.Server{s.Server, l.floor} {
			rate, err := l.asksPerSecond(ctx, server)
			if err != nil {
				return err
			}
			rates[i] = append(rates[i], rate)
		}
	}
	asks, empty := median(rates[0]), median(rates[1])
	l.report.add(figure{
		Name: "Asks a second, 16 connections", Measured: fmt.Sprintf("%.0f, empty handler %.0f", asks, empty),
		Ratio: fmt.Sprintf("%.2fx", asks/empty), Target: bar{">= 1/3", 3*asks >= empty},
	})
	return nil
}

func (l *lab) asksPerSecond(ctx context.Context, server *process.Server) (float64, error) {
	var calls atomic.Int64
	var group errgroup.Group
	began := time.Now()
	end := began.Add(l.spend(1500 * time.Millisecond))
	for i := range 16 {
		group.Go(func() error {
			return mix(ctx, server, l.taxi.published(true), i, func(time.Duration) bool {
				calls.Add(1)
				return time.Now().Before(end)
			})
		})
	}
	err := group.Wait()
	return float64(calls.Load()) / time.Since(began).Seconds(), err
}
