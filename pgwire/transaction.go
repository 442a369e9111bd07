package pgwire

import (
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables"
	"straum/tables/problem"
)

// transaction is the one in progress. Without BEGIN it lasts until the next ReadyForQuery.
type transaction struct {
	scopes
	// block holds after BEGIN, and began is then its time.
	block bool
	began time.Time
	// several holds in a simple query of several statements, which acts much as a block.
	several bool
	failed  bool
	// asked holds once an ask has run. Under REPEATABLE READ, snapshot is what it read.
	asked      bool
	snapshot   *tables.State
	savepoints []savepoint
}

// scopes are the settings in force, and those that will be after a commit. SET LOCAL makes them differ.
type scopes struct{ current, lasting *settings }

type savepoint struct {
	name string
	scopes
}

// allows refuses, in a failed transaction, all but the ways out of it.
func (tx *transaction) allows(st *statement) error {
	if !tx.failed {
		return nil
	}
	switch st.command.GetTransactionStmt().GetKind() {
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return nil
	default:
		return problem.New(problem.FailedTransaction, "current transaction is aborted, commands ignored until end of transaction block")
	}
}

// abort undoes all since the last savepoint. A block then waits for its ROLLBACK.
func (s *session) abort() {
	switch last := len(s.tx.savepoints) - 1; {
	case !s.tx.block:
		s.endTransaction(false)
	case last >= 0:
		s.tx.failed, s.tx.scopes = true, s.tx.savepoints[last].scopes
	default:
		s.tx.failed, s.tx.scopes = true, scopes{s.committed, s.committed}
	}
}

func (s *session) endTransaction(commit bool) {
	if commit {
		s.committed = s.tx.lasting
	}
	s.closePortals()
	s.tx = transaction{scopes: scopes{s.committed, s.committed}}
	s.noteHold()
}

func (s *session) noteHold() { s.hold(s.tx.snapshot != nil || s.unread > 0) }

func (s *session) isolation() string {
	if level := s.tx.current.isolation; level != "" {
		return level
	}
	return s.committed.defaultIsolation
}

// keepsSnapshot holds for SERIALIZABLE too, which among readers alone is the same.
func (s *session) keepsSnapshot() bool {
	level := s.isolation()
	return level == repeatableRead || level == serializable
}

func (s *session) control(stmt *pg.TransactionStmt) (tag string, err error) {
	switch stmt.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return "BEGIN", s.begin(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return "START TRANSACTION", s.begin(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
		if !s.tx.failed {
			return "COMMIT", s.end(true, stmt.Chain)
		}
		fallthrough
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return "ROLLBACK", s.end(false, stmt.Chain)
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		return "SAVEPOINT", s.tx.save(stmt.SavepointName)
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		return "RELEASE", s.tx.unwind(stmt.SavepointName, false)
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return "ROLLBACK", s.tx.unwind(stmt.SavepointName, true)
	default:
		return "", problem.New(problem.NotSupported, "two-phase commit is not supported")
	}
}

func (s *session) begin(modes []*pg.Node) error {
	if s.tx.block {
		s.warn(problem.New(problem.ActiveTransaction, "there is already a transaction in progress"))
	} else {
		s.tx.block, s.tx.began = true, time.Now()
	}
	return s.setModes(modes, "", true)
}

func (s *session) end(commit, chain bool) error {
	switch {
	case chain && !s.tx.block:
		return outsideBlock("AND CHAIN")
	case !s.tx.block:
		s.warn(problem.New(problem.NoTransaction, "there is no transaction in progress"))
	}
	level := s.isolation()
	if s.endTransaction(commit); !chain {
		return nil
	}
	if err := s.begin(nil); err != nil {
		return err
	}
	return s.set(isolationSetting, level, true)
}

func outsideBlock(what string) *problem.Error {
	return problem.New(problem.NoTransaction, "%s can only be used in transaction blocks", what)
}

func (tx *transaction) save(name string) error {
	switch {
	case !tx.block:
		return outsideBlock("SAVEPOINT")
	case len(tx.savepoints) == mostSavepoints:
		return problem.New(problem.LimitExceeded, "a transaction may hold %d savepoints", mostSavepoints).WithHint("release some")
	}
	tx.savepoints = append(tx.savepoints, savepoint{name, tx.scopes})
	return nil
}

// unwind drops the savepoints after the last of a name, and then restores that one or drops it too.
func (tx *transaction) unwind(name string, restore bool) error {
	if !tx.block {
		return outsideBlock("a savepoint")
	}
	for i, point := range slices.Backward(tx.savepoints) {
		if point.name != name {
			continue
		}
		if tx.savepoints = tx.savepoints[:i]; restore {
			tx.savepoints, tx.scopes, tx.failed = append(tx.savepoints, point), point.scopes, false
		}
		return nil
	}
	return problem.New(problem.UndefinedSavepoint, "savepoint %q does not exist", name)
}

func (s *session) warn(warning *problem.Error) {
	if !s.tx.current.hidesWarnings {
		s.notify("WARNING", warning)
	}
}
