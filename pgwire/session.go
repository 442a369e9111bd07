package pgwire

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"straum/limits"
	"straum/limits/sockets"
	"straum/sqlengine"
	"straum/tables/problem"
)

// session is one connection. Other goroutines use only its key, and call only
// interrupt, interruptIfDeserted, oustIfLapsed, wake and abandon.
type session struct {
	link
	admission
	engine   *sqlengine.Engine
	key      pgproto3.BackendKeyData
	admitted bool

	// asking ends at a cancel request. It serves one ask after another until then.
	// It is made from lasting, which ends when the server stops waiting.
	asking, lasting context.Context
	cancelMu        sync.Mutex
	cancel          context.CancelFunc
	// askBegan is the age of the connection when the ask in flight began, or 0.
	askBegan atomic.Int64
	opened   time.Time

	// The settings are those of the start-up, of the last commit, and that the client was last told.
	initial, committed, reported *settings
	// setting is the method value of lookUp, made once.
	setting func(name string) (string, error)
	tx      transaction
	// asOf and cachedAt are those of the last answer.
	asOf, cachedAt time.Time

	statements     map[string]*prepared
	statementBytes int
	portals        []portal
	// unread is the bytes of rows that the portals hold.
	unread int64
	// skipping holds from an error in the extended protocol until the next Sync.
	skipping bool
	// busy holds from a client's first message until the replies are sent.
	busy    bool
	scratch []byte
}

func newSession(ctx context.Context, server *Server, id uint32, conn net.Conn, engine *sqlengine.Engine) *session {
	s := &session{link: link{server: server, raw: conn}, lasting: ctx, opened: time.Now(), engine: engine, statements: map[string]*prepared{}}
	s.attach(conn)
	s.key = pgproto3.BackendKeyData{ProcessID: id}
	s.asking, s.cancel = context.WithCancel(ctx)
	s.setting = s.lookUp
	return s
}

// serve returns once the connection has ended, and all that it held is given back.
func (s *session) serve() {
	defer func() {
		s.closePortals()
		s.interrupt()
		s.server.forget(s)
		_ = s.conn.Close()
	}()
	defer problem.Contain(s.server.options.Log, "connection", new(error))
	err := s.start()
	for err == nil {
		var message pgproto3.FrontendMessage
		if message, err = s.in.Receive(); err == nil {
			err = s.handle(message)
		}
	}
	s.part(err)
}

// handle returns an error only if the connection must end.
func (s *session) handle(message pgproto3.FrontendMessage) (err error) {
	switch message.(type) {
	case *pgproto3.Terminate:
		return errDone
	case *pgproto3.Sync:
		s.skipping = false
		return s.ready()
	}
	if s.skipping {
		return nil
	}
	if !s.busy {
		s.busy = true
		s.forgetCancel()
	}
	if err := s.checkPass(); err != nil {
		return err
	}
	switch m := message.(type) {
	case *pgproto3.Bind:
		err = s.bind(m)
	case *pgproto3.Execute:
		err = s.execute(m)
	case *pgproto3.Describe:
		err = s.describe(m)
	case *pgproto3.Parse:
		err = s.parse(m)
	case *pgproto3.Close:
		err = s.close(m)
	case *pgproto3.Flush:
		s.busy = false
		return s.flush()
	case *pgproto3.Query:
		return s.conclude(s.query(m.String))
	case *pgproto3.FunctionCall:
		return s.conclude(problem.New(problem.NotSupported, "calling a function by its OID is not supported"))
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail:
		// The protocol has these ignored outside a COPY.
	default:
		return problem.New(problem.Protocol, "a password was not asked for")
	}
	if err == nil {
		return s.flushIfFull()
	}
	s.skipping = true
	s.fail(err)
	return s.flush()
}

// conclude ends a message that needs no Sync.
func (s *session) conclude(err error) error {
	if err != nil {
		s.fail(err)
	}
	return s.ready()
}

// fail reports the error of a statement, which fails its transaction.
func (s *session) fail(err error) {
	if s.ousted.Load() != nil {
		return // The client is told as the connection ends.
	}
	if code := problem.All(err)[0].Code; (code == problem.Internal || code == problem.Corrupt) && s.broken == nil {
		s.server.options.Log.Error(fmt.Sprintf("a statement failed: %v", err))
	}
	if counter := s.server.options.Counter; counter != nil {
		counter.Failed(err)
	}
	s.send(errorResponse("ERROR", s.pass.Load().Conceal(err)))
	s.abort()
}

// ready commits an implicit transaction, and hands the turn to the client.
func (s *session) ready() error {
	if reason := s.ousted.Load(); reason != nil {
		return reason
	}
	s.busy = false
	status := byte('T')
	if !s.tx.block {
		s.endTransaction(true)
		status = 'I'
	} else if s.tx.failed {
		status = 'E'
	}
	s.reportSettings()
	s.out, _ = (&pgproto3.ReadyForQuery{TxStatus: status}).Encode(s.out) // it has no field that can fail
	return s.flush()
}

// ask puts an ask to the engine, where the server can watch and count it.
func (s *session) ask(ask sqlengine.Ask) (*sqlengine.Answer, error) {
	began := time.Since(s.opened)
	s.askBegan.Store(int64(began))
	answer, err := s.engine.Ask(s.asking, ask)
	s.askBegan.Store(0)
	if counter := s.server.options.Counter; counter != nil && err == nil {
		counter.Answered(time.Since(s.opened) - began)
	}
	return answer, err
}

// forgetCancel forgets a cancel request that came too late, or while the session was idle.
func (s *session) forgetCancel() {
	if s.asking.Err() != nil && s.ousted.Load() == nil {
		s.cancelMu.Lock()
		defer s.cancelMu.Unlock()
		s.asking, s.cancel = context.WithCancel(s.lasting)
	}
}

// interruption returns the error of a statement that was cancelled outside the engine.
func (s *session) interruption() error {
	if err := s.asking.Err(); err != nil {
		return limits.Interrupted(err, 0)
	}
	return nil
}

// interrupt cancels the statement in flight, or else the next of those that the client has sent.
func (s *session) interrupt() {
	s.cancelMu.Lock()
	defer s.cancelMu.Unlock()
	s.cancel()
}

// interruptIfDeserted cancels a long ask whose client has hung up.
func (s *session) interruptIfDeserted() {
	if began := time.Duration(s.askBegan.Load()); began != 0 && time.Since(s.opened)-began >= sockets.WatchInterval && sockets.HungUp(s.raw) {
		s.interrupt()
	}
}

// abandon ends the connection at once.
func (s *session) abandon() { _ = s.raw.Close() }
