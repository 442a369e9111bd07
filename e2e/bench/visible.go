package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"straum/e2e/oracle"
	"straum/http/api"
)

// probe is a one-row write, and an ask for a count that it raises by one.
type probe struct {
	write string // $1 is the count so far
	ask   api.Ask
}

// tripProbe adds a trip with a payment type that no other has.
func tripProbe() probe {
	return probe{
		write: `INSERT INTO yellow_trips VALUES (-1 - $1::bigint, 1, '2024-01-01 12:00Z', 1, 2.5, 1, 1, 99, 12.50, 0)`,
		ask:   api.Ask{Query: "SELECT trips FROM trips WHERE payment_type = 99"},
	}
}

// watcher follows a probe's count over one connection.
type watcher struct {
	*caller
	probe
	subject *subject
	count   int64 // what PostgreSQL has committed
}

func newWatcher(ctx context.Context, s *subject, p probe) (w *watcher, err error) {
	w = &watcher{caller: newCaller(s.Server), probe: p, subject: s}
	w.count, _, err = w.read(ctx, true)
	return w, err
}

// watchTrips returns a watcher of tripProbe, on a copy of the trips that may be written to.
func (l *lab) watchTrips(ctx context.Context) (*watcher, error) {
	s, err := l.follow(ctx, l.taxi, true)
	if err != nil {
		return nil, err
	}
	return newWatcher(ctx, s, tripProbe())
}

func (w *watcher) read(ctx context.Context, fresh bool) (count int64, took time.Duration, err error) {
	ask := w.ask
	ask.Fresh = fresh
	body, err := json.Marshal(ask)
	if err != nil {
		return 0, 0, err
	}
	if took, err = w.call(ctx, body); err != nil {
		return 0, 0, err
	}
	answer, err := oracle.ParseAnswer(w.reply.Bytes())
	if err != nil {
		return 0, 0, err
	}
	_, err = fmt.Sscan(answer.String(), &count)
	return count, took, err
}

func (w *watcher) commit(ctx context.Context) error {
	_, err := w.subject.db.conn.Exec(ctx, w.write, w.count)
	w.count++
	return err
}

// await asks, with the given pause in between, until an answer holds the last commit.
func (w *watcher) await(ctx context.Context, pause time.Duration) error {
	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(pause) {
		count, _, err := w.read(ctx, false)
		if err != nil || count == w.count {
			return err
		}
		if count > w.count || time.Now().After(deadline) {
			return fmt.Errorf("%s gives %d, and PostgreSQL has %d", w.ask.Query, count, w.count)
		}
	}
}

// sample commits and then calls measure, again and again, at moments that do not
// keep step with any timer of the server's.
func (l *lab) sample(ctx context.Context, s *subject, p probe, measure func(*watcher) (time.Duration, error)) ([]time.Duration, error) {
	w, err := newWatcher(ctx, s, p)
	if err != nil {
		return nil, err
	}
	defer w.close()
	var samples []time.Duration
	for end := time.Now().Add(l.spend(5 * time.Second)); len(samples) < 10 || time.Now().Before(end); {
		time.Sleep(10*time.Millisecond + rand.N(20*time.Millisecond))
		if err := w.commit(ctx); err != nil {
			return nil, err
		}
		took, err := measure(w)
		if err != nil {
			return nil, err
		}
		samples = append(samples, took)
	}
	return samples, nil
}

// commitToVisible times from a commit's acknowledgement to having read an answer that holds it.
func (l *lab) commitToVisible(ctx context.Context, s *subject, p probe) ([]time.Duration, error) {
	return l.sample(ctx, s, p, func(w *watcher) (time.Duration, error) {
		return stopwatch(func() error { return w.await(ctx, 0) })
	})
}

func spread(samples []time.Duration) string {
	return fmt.Sprintf("p50 %s, p99 %s of %d", show(median(samples)), show(quantile(samples, 0.99)), len(samples))
}

func (l *lab) visible(ctx context.Context) error {
	s, err := l.follow(ctx, l.taxi, true)
	if err != nil {
		return err
	}
	measure := func(name string, firstBar, target time.Duration) error {
		samples, err := l.commitToVisible(ctx, s, tripProbe())
		if err == nil {
			l.report.add(figure{Name: name, Measured: spread(samples), FirstBar: within(median(samples), firstBar), Target: within(median(samples), target)})
		}
		return err
	}
	if err := measure("Commit to visible, idle", 5*time.Millisecond, 2*time.Millisecond); err != nil {
		return err
	}
	return l.underWrites(ctx, s, func() error {
		return measure("Commit to visible, under writes", 50*time.Millisecond, 20*time.Millisecond)
	})
}

// fresh gives how much longer an ask takes that must hold the commit just before it.
func (l *lab) fresh(ctx context.Context) error {
	s, err := l.follow(ctx, l.taxi, true)
	if err != nil {
		return err
	}
	samples, err := l.sample(ctx, s, tripProbe(), func(w *watcher) (time.Duration, error) {
		count, waiting, err := w.read(ctx, true)
		if err != nil {
			return 0, err
		}
		if count != w.count {
			return 0, fmt.Errorf("a fresh ask gives %d, and PostgreSQL has %d", count, w.count)
		}
		_, plain, err := w.read(ctx, false)
		return waiting - plain, err
	})
	if err == nil {
		l.report.add(figure{Name: "Wait added by fresh", Measured: spread(samples), Target: within(median(samples), 3*time.Millisecond)})
	}
	return err
}

// dimChange moves customers, each with one order, to a country of their own.
func (l *lab) dimChange(ctx context.Context) error {
	chain, err := readShape("chain")
	if err != nil {
		return err
	}
	move := probe{
		write: "UPDATE customers SET city_id = 0 WHERE id = -1 - $1::integer",
		ask:   api.Ask{Query: "SELECT orders FROM sales WHERE country = 'Elsewhere'"},
	}
	for _, rows := range []int64{l.baseRows(), 10 * l.baseRows()} {
		s, err := l.follow(ctx, dataset{chain, rows}, true)
		if err != nil {
			return err
		}
		samples, err := l.commitToVisible(ctx, s, move)
		if err != nil {
			return err
		}
		l.report.add(figure{
			Name:     fmt.Sprintf("Change to a dim of %d rows visible, %d facts", l.baseRows()*10/3, rows),
			Measured: spread(samples), FirstBar: within(median(samples), 10*time.Millisecond),
		})
	}
	return nil
}
