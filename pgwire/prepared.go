package pgwire

import (
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"straum/limits"
	"straum/sqlengine"
	"straum/tables/expr"
	"straum/tables/pgvalue"
	"straum/tables/problem"
)

// prepared is a statement that Parse has described. It is immutable.
type prepared struct {
	statement
	// declared are the types that Parse gave, with Unknown for those left open.
	declared []expr.Type
	sqlengine.Description
	hasRows bool
}

// sentType returns the type in which the client sends a parameter.
func (p *prepared) sentType(i int) expr.Type {
	if i < len(p.declared) && p.declared[i].Kind != expr.Unknown {
		return p.declared[i]
	}
	return p.Parameters[i]
}

// bytes is about what the statement holds under a name.
func (p *prepared) bytes(name string) int {
	const perItem = 64
	items := len(p.declared) + len(p.Parameters) + len(p.Columns)
	if p.command != nil {
		items += len(p.text) // Its parse tree is kept.
	}
	return len(name) + len(p.before) + len(p.text) + perItem*items
}

func (s *session) parse(m *pgproto3.Parse) error {
	if m.Name == "" {
		s.dropStatement("")
	} else if s.statements[m.Name] != nil {
		return problem.New(problem.DuplicateStatement, "prepared statement %.80q already exists", m.Name)
	}
	p, err := s.prepare(m)
	if err != nil {
		return err
	}
	if m.Name != "" && (len(s.statements) >= mostStatements || s.statementBytes+p.bytes(m.Name) > mostStatementBytes) {
		return problem.New(problem.LimitExceeded, "a connection may hold %d prepared statements, of %s in all", mostStatements, limits.Size(mostStatementBytes)).
			WithHint("close some, or make the driver's statement cache smaller")
	}
	s.statements[m.Name] = p
	s.statementBytes += p.bytes(m.Name)
	s.sendBare(parseComplete)
	return nil
}

func (s *session) prepare(m *pgproto3.Parse) (*prepared, error) {
	statements, err := split(make([]statement, 0, 1), m.Query)
	switch {
	case err != nil:
		return nil, err
	case len(statements) > 1:
		return nil, problem.New(problem.Syntax, "cannot insert multiple commands into a prepared statement")
	case len(statements) == 0:
		return &prepared{}, nil
	}
	p := &prepared{statement: statements[0]}
	if err := s.tx.allows(&p.statement); err != nil {
		return nil, err
	}
	if p.command != nil {
		p.Columns, err = describeCommand(p.command)
		p.hasRows = p.Columns != nil
		return p, err
	}
	if p.declared, err = declaredTypes(m.ParameterOIDs); err != nil {
		return nil, err
	}
	if p.Description, err = s.engine.Describe(s.newAsk(&p.statement, p.declared)); err != nil {
		return nil, p.locate(err)
	}
	p.hasRows = true
	return p, nil
}

func declaredTypes(oids []uint32) ([]expr.Type, error) {
	types := make([]expr.Type, len(oids))
	for i, oid := range oids {
		var known bool
		if types[i], known = pgvalue.TypeOf(oid, pgvalue.NoModifier); !known && oid != 0 && oid != pgtype.UnknownOID {
			return nil, problem.New(problem.NotSupported, "$%d has the type with OID %d, which is not supported", i+1, oid).
				WithHint("send it as text, a number, a time, an interval, a uuid or JSON")
		}
	}
	return types, nil
}

func (s *session) findStatement(name string) (*prepared, error) {
	if p := s.statements[name]; p != nil {
		return p, nil
	}
	return nil, problem.New(problem.UndefinedStatement, "prepared statement %.80q does not exist", name)
}

func (s *session) dropStatement(name string) {
	if p := s.statements[name]; p != nil {
		s.statementBytes -= p.bytes(name)
		delete(s.statements, name)
	}
}

func (s *session) dropNamedStatements() {
	for name := range s.statements {
		if name != "" {
			s.dropStatement(name)
		}
	}
}

// What Describe and Close may be given.
const (
	aStatement = 'S'
	aPortal    = 'P'
)

func wrongObject(letter byte) error {
	return problem.New(problem.Protocol, "%q stands for neither a statement nor a portal", letter)
}

func (s *session) describe(m *pgproto3.Describe) error {
	switch m.ObjectType {
	case aPortal:
		p, err := s.findPortal(m.Name)
		if err == nil {
			s.describeRows(p.prepared, p.formats)
		}
		return err
	case aStatement:
		p, err := s.findStatement(m.Name)
		if err != nil {
			return err
		}
		oids := make([]uint32, len(p.Parameters))
		for i := range oids {
			oids[i] = pgvalue.OID(p.sentType(i))
		}
		s.send(&pgproto3.ParameterDescription{ParameterOIDs: oids})
		s.describeRows(p, nil)
		return nil
	}
	return wrongObject(m.ObjectType)
}

func (s *session) describeRows(p *prepared, f formats) {
	if p.hasRows {
		s.sendColumns(p.Columns, f)
	} else {
		s.sendBare(noData)
	}
}

func (s *session) close(m *pgproto3.Close) error {
	switch m.ObjectType {
	case aPortal:
		s.closePortal(m.Name)
	case aStatement:
		s.dropStatement(m.Name)
	default:
		return wrongObject(m.ObjectType)
	}
	s.sendBare(closeComplete)
	return nil
}
