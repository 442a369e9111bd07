package pgwire

import (
	"slices"
	"unsafe"

	"github.com/jackc/pgx/v5/pgproto3"

	"straum/limits"
	"straum/sqlengine"
	"straum/tables/expr"
	"straum/tables/pgvalue"
	"straum/tables/problem"
)

// portal is a prepared statement with its parameters. It lasts until its transaction ends.
type portal struct {
	name       string
	prepared   *prepared
	parameters []sqlengine.Parameter
	formats    formats
	// bytes is about what a named portal keeps alive, beside its rows.
	bytes int

	// Once it has run, result has the rows still to be sent.
	ran    bool
	result result
	// charge is its share of the session's unread bytes.
	charge int64
}

func (s *session) bind(m *pgproto3.Bind) error {
	prepared, err := s.findStatement(m.PreparedStatement)
	if err != nil {
		return err
	}
	if len(m.Parameters) != len(prepared.Parameters) {
		return problem.New(problem.Protocol, "the statement takes %d parameters, and %d are given", len(prepared.Parameters), len(m.Parameters))
	}
	if !formats(m.ParameterFormatCodes).suit(len(m.Parameters)) || prepared.hasRows && !formats(m.ResultFormatCodes).suit(len(prepared.Columns)) {
		return problem.New(problem.Protocol, "the format codes do not suit the statement's parameters and columns")
	}
	if err := s.tx.allows(&prepared.statement); err != nil {
		return err
	}
	p, err := s.openPortal(m.DestinationPortal)
	if err != nil {
		return err
	}
	p.prepared, p.formats = prepared, append(p.formats, m.ResultFormatCodes...)
	if p.parameters, err = s.readParameters(p.parameters, prepared, m); err == nil && p.name != "" {
		err = s.admitPortal(p)
	}
	if err != nil {
		s.closePortal(p.name)
		return err
	}
	s.sendBare(bindComplete)
	return nil
}

// admitPortal counts the portal's statement too, which it keeps after a Close.
func (s *session) admitPortal(p *portal) error {
	p.bytes = p.prepared.bytes(p.name) + len(p.formats)*int(unsafe.Sizeof(int16(0)))
	for _, parameter := range p.parameters {
		p.bytes += len(parameter.Text)
	}
	all := 0
	for i := range s.portals {
		all += s.portals[i].bytes
	}
	if all > mostPortalBytes {
		return tooManyPortals()
	}
	return nil
}

func tooManyPortals() error {
	return problem.New(problem.LimitExceeded, "a connection may hold %d portals, of %s in all", mostPortals, limits.Size(mostPortalBytes)).
		WithHint("close some, or commit")
}

// openPortal reuses the slices of a portal that was closed.
func (s *session) openPortal(name string) (*portal, error) {
	switch {
	case name == "":
		s.closePortal("")
	case s.portalIndex(name) >= 0:
		return nil, problem.New(problem.DuplicatePortal, "portal %.80q already exists", name)
	case len(s.portals) >= mostPortals:
		return nil, tooManyPortals()
	}
	s.portals = slices.Grow(s.portals, 1)[:len(s.portals)+1]
	p := &s.portals[len(s.portals)-1]
	p.name = name
	return p, nil
}

func (s *session) portalIndex(name string) int {
	for i := range s.portals {
		if s.portals[i].name == name {
			return i
		}
	}
	return -1
}

// findPortal's result is valid until a portal is opened or closed.
func (s *session) findPortal(name string) (*portal, error) {
	if i := s.portalIndex(name); i >= 0 {
		return &s.portals[i], nil
	}
	return nil, problem.New(problem.UndefinedPortal, "portal %.80q does not exist", name)
}

func (s *session) closePortal(name string) {
	if i, last := s.portalIndex(name), len(s.portals)-1; i >= 0 {
		s.portals[i], s.portals[last] = s.portals[last], s.portals[i]
		s.closeLastPortal()
	}
}

func (s *session) closePortals() {
	for len(s.portals) > 0 {
		s.closeLastPortal()
	}
}

func (s *session) closeLastPortal() {
	p := &s.portals[len(s.portals)-1]
	s.charge(p, 0)
	clear(p.parameters)
	*p = portal{parameters: p.parameters[:0], formats: p.formats[:0]}
	s.portals = s.portals[:len(s.portals)-1]
}

// charge sets the bytes that a portal holds.
func (s *session) charge(p *portal, bytes int64) {
	if change := bytes - p.charge; change != 0 {
		s.server.unread.Add(change)
		s.unread += change
		p.charge = bytes
		s.noteHold()
	}
}

func (s *session) execute(m *pgproto3.Execute) error {
	p, err := s.findPortal(m.Portal)
	if err != nil {
		return err
	}
	prepared := p.prepared
	switch {
	case prepared.text == "":
		s.sendBare(emptyQuery)
		return nil
	case !prepared.hasRows:
		// It may end the transaction, and p with it.
		r, err := s.run(&prepared.statement, nil, nil)
		if err == nil {
			s.sendTag(r.tag, 0)
		}
		return err
	case p.ran && len(p.result.rows) > 0 && p.result.caller != nil && p.result.caller.Fingerprint() != s.pass.Load().Caller().Fingerprint():
		s.closePortal(p.name)
		return problem.New(problem.Forbidden, "the access rules have changed since the portal's rows were read").WithHint("run the statement again")
	case p.ran:
		err = s.tx.allows(&prepared.statement)
	default:
		p.result, err = s.run(&prepared.statement, prepared.declared, p.parameters)
		if err == nil && !slices.EqualFunc(p.result.columns, prepared.Columns, sameOnTheWire) {
			err = problem.New(problem.NotSupported, "cached plan must not change result type").WithHint("the view's columns have changed: prepare the statement again")
		}
		p.ran = err == nil
	}
	if err != nil {
		return err
	}
	return s.fetch(p, int(int32(m.MaxRows)))
}

func sameOnTheWire(a, b sqlengine.Column) bool {
	return a.Name == b.Name && pgvalue.OID(a.Type) == pgvalue.OID(b.Type)
}

// fetch sends the portal's next rows: all of them, unless limit is positive.
func (s *session) fetch(p *portal, limit int) error {
	rows := p.result.rows
	suspends := limit > 0 && limit <= len(rows)
	if !suspends {
		limit = len(rows)
	} else if p.charge == 0 {
		if s.charge(p, weigh(rows)); s.server.unread.Load() > s.server.options.MaxUnread {
			s.closePortal(p.name)
			return problem.New(problem.LimitExceeded, "the rows that clients have yet to fetch would pass the limit of %s", limits.Size(s.server.options.MaxUnread)).
				WithHint("fetch all the rows at once, or ask for fewer")
		}
	}
	if err := s.sendRows(p.result.columns, rows[:limit], p.formats); err != nil {
		return err
	}
	if p.result.rows = rows[limit:]; suspends {
		s.sendBare(portalSuspended)
		return nil
	}
	p.result.rows = nil
	s.charge(p, 0)
	s.sendTag(p.result.tag, limit)
	return nil
}

func weigh(rows [][]expr.Value) (bytes int64) {
	for _, row := range rows {
		bytes += int64(unsafe.Sizeof(row)) + int64(expr.Weigh(row))
	}
	return bytes
}
