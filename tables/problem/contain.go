package problem

import (
	"log/slog"
	"runtime/debug"
)

// Contain is deferred. It fails one piece of work, such as an "ask", for a panic that would
// end the process, and with it the cubes. The work must change nothing that others see.
func Contain(log *slog.Logger, work string, err *error) {
	if cause := recover(); cause != nil {
		log.Error("one "+work+" panicked", "cause", cause, "stack", string(debug.Stack()))
		*err = New(Internal, "the %s failed inside Straum", work).WithHint("the log has the details; please report it")
	}
}
