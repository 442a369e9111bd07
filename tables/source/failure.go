package source

import (
	"errors"
	"fmt"

	"straum/limits"
	"straum/tables/problem"
)

// Failure is why a source could not be read. Its Message holds no secret, but may quote the source's data.
type Failure struct {
	// Table is empty unless the failure is that of one table's discovery.
	Source, Table, Message string
}

func (f *Failure) Error() string { return f.Unwrap().Error() }

// Unwrap gives the problem that front ends report.
func (f *Failure) Unwrap() error {
	return problem.New(problem.SourceFailed, "the source %s failed: %s", f.Source, f.Message)
}

// FormulaError is a fault of the ask and not of the source, such as a division by zero.
type FormulaError struct{ Cause error }

func (e FormulaError) Error() string { return e.Cause.Error() }

// ErrOutdated says that an ask was bound to a Catalog that no longer holds, and should be bound again.
var ErrOutdated = problem.New(problem.NotReady, "the outside tables changed while the ask ran").WithHint("ask again")

// problem returns the error of the source as an ask reports it.
func (o *opened) problem(meter *limits.Meter, err error) error {
	if err == nil || errors.Is(err, ErrOutdated) {
		return err
	}
	if ended := meter.Ended(); ended != nil {
		ended.Message += " while it waited for the source " + o.name
		return ended
	}
	if formula, ok := errors.AsType[FormulaError](err); ok {
		return formula.Cause
	}
	if errors.Is(err, limits.ErrQueueFull) {
		return problem.New(problem.SourceBusy, "the source %s is busy: %d queries are running and %d are waiting", o.name, o.Running.Value, o.Waiting.Value).
			WithHint("ask again, or raise its max_concurrent_queries or max_queued_queries")
	}
	return &Failure{Source: o.name, Message: o.secrets.scrub(err.Error())}
}

var errPanicked = errors.New("its reader failed inside Straum")

// Survive returns a panic of read as its error. Sources read files that anyone may have written, on
// goroutines that no ask contains. The cause may quote a secret, so it is not logged before it is scrubbed.
func Survive(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errPanicked, cause)
		}
	}()
	return read()
}
