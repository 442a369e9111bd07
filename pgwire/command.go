package pgwire

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/sqlengine"
	"straum/sqlengine/system"
	"straum/tables/expr"
	"straum/tables/grammar"
	"straum/tables/problem"
)

// runCommand runs a statement that is not an ask.
func (s *session) runCommand(n *pg.Node) (r result, err error) {
	switch node := n.Node.(type) {
	case *pg.Node_TransactionStmt:
		r.tag, err = s.control(node.TransactionStmt)
	case *pg.Node_VariableSetStmt:
		r.tag, err = s.runSet(node.VariableSetStmt)
	case *pg.Node_VariableShowStmt:
		return s.show(node.VariableShowStmt.Name)
	case *pg.Node_DeallocateStmt:
		r.tag, err = s.deallocate(node.DeallocateStmt)
	case *pg.Node_DiscardStmt:
		r.tag, err = s.discard(node.DiscardStmt.Target)
	default:
		err = refuse(n)
	}
	return r, err
}

// describeCommand returns no columns for a command that gives no rows.
func describeCommand(n *pg.Node) ([]sqlengine.Column, error) {
	if show := n.GetVariableShowStmt(); show != nil {
		return showColumns(show.Name)
	}
	return nil, nil
}

// refuse tells the statements that only read, and that Straum lacks, from writes.
func refuse(n *pg.Node) error {
	switch n.Node.(type) {
	case *pg.Node_DeclareCursorStmt, *pg.Node_FetchStmt, *pg.Node_ClosePortalStmt:
		return problem.New(problem.NotSupported, "cursors are not supported").WithHint("use the driver's fetch size, or LIMIT")
	case *pg.Node_PrepareStmt, *pg.Node_ExecuteStmt:
		return problem.New(problem.NotSupported, "PREPARE and EXECUTE are not supported").WithHint("use the driver's prepared statements")
	case *pg.Node_ListenStmt, *pg.Node_UnlistenStmt, *pg.Node_DoStmt, *pg.Node_CallStmt:
		return problem.New(problem.NotSupported, "%s is not supported", grammar.Describe(n))
	}
	if stmt := n.GetCopyStmt(); stmt != nil && !stmt.IsFrom {
		return problem.New(problem.NotSupported, "COPY is not supported").WithHint("for CSV, use psql --csv or straum ask --format csv")
	}
	return problem.New(problem.ReadOnly, "cannot execute %s in a read-only transaction", grammar.Describe(n)).
		WithHint("write to PostgreSQL, which Straum follows")
}

func (s *session) deallocate(stmt *pg.DeallocateStmt) (tag string, err error) {
	if stmt.Isall {
		s.dropNamedStatements()
		return "DEALLOCATE ALL", nil
	}
	_, err = s.findStatement(stmt.Name)
	s.dropStatement(stmt.Name)
	return "DEALLOCATE", err
}

// discard has nothing to do for plans, sequences or temporary tables.
func (s *session) discard(target pg.DiscardMode) (tag string, err error) {
	if target == pg.DiscardMode_DISCARD_ALL {
		if s.tx.block {
			return "", problem.New(problem.ActiveTransaction, "DISCARD ALL cannot run inside a transaction block")
		}
		s.dropNamedStatements()
		s.resetAll()
		s.endTransaction(true)
	}
	return strings.ReplaceAll(target.String(), "_", " "), nil
}

func (s *session) runSet(stmt *pg.VariableSetStmt) (tag string, err error) {
	if (stmt.IsLocal || stmt.Name == "TRANSACTION") && !s.tx.block && !s.tx.several {
		s.warn(outsideBlock("SET LOCAL or SET TRANSACTION"))
	}
	switch stmt.Kind {
	case pg.VariableSetKind_VAR_SET_VALUE:
		value, err := joinArguments(stmt)
		if err != nil {
			return "", err
		}
		return "SET", s.set(stmt.Name, value, stmt.IsLocal)
	case pg.VariableSetKind_VAR_SET_DEFAULT:
		return "SET", s.reset(stmt.Name, stmt.IsLocal)
	case pg.VariableSetKind_VAR_RESET:
		return "RESET", s.reset(stmt.Name, false)
	case pg.VariableSetKind_VAR_RESET_ALL:
		s.resetAll()
		return "RESET", nil
	}
	switch stmt.Name {
	case "TRANSACTION":
		return "SET", s.setModes(stmt.Args, "", true)
	case "SESSION CHARACTERISTICS":
		return "SET", s.setModes(stmt.Args, "default_", stmt.IsLocal)
	}
	return "", problem.New(problem.NotSupported, "this form of SET is not supported")
}

// setModes takes the modes of BEGIN. READ WRITE is among those that change nothing,
// since drivers send it unasked.
func (s *session) setModes(modes []*pg.Node, prefix string, local bool) error {
	for _, n := range modes {
		if mode := n.GetDefElem(); mode.GetDefname() == isolationSetting {
			if err := s.set(prefix+isolationSetting, constantText(mode.Arg.GetAConst()), local); err != nil {
				return err
			}
		}
	}
	return nil
}

// joinArguments gives the value of a SET as the start-up message would.
func joinArguments(stmt *pg.VariableSetStmt) (string, error) {
	texts := make([]string, len(stmt.Args))
	for i, n := range stmt.Args {
		if cast := n.GetTypeCast(); cast != nil {
			return intervalAsHours(cast)
		}
		if texts[i] = constantText(n.GetAConst()); n.GetAConst() == nil {
			return "", problem.New(problem.Syntax, "SET takes no parameters").WithHint("write the value into the statement")
		}
		if strings.EqualFold(stmt.Name, searchPathSetting) {
			texts[i] = system.QuoteIdentifier(texts[i])
		}
	}
	return strings.Join(texts, ", "), nil
}

func constantText(c *pg.A_Const) string {
	if c.GetIval() != nil {
		return strconv.Itoa(int(c.GetIval().Ival))
	}
	return c.GetSval().GetSval() + c.GetFval().GetFval()
}

func showColumns(name string) ([]sqlengine.Column, error) {
	text := expr.Type{Kind: expr.Text}
	if name == "all" {
		return []sqlengine.Column{{Name: "name", Type: text}, {Name: "setting", Type: text}}, nil
	}
	d, err := findDefinition(name)
	if err != nil {
		return nil, err
	}
	return []sqlengine.Column{{Name: d.name, Type: text}}, nil
}

func (s *session) show(name string) (r result, err error) {
	r.hasRows, r.tag = true, "SHOW"
	if r.columns, err = showColumns(name); err != nil {
		return r, err
	}
	for i := range definitions {
		d := &definitions[i]
		if name == "all" {
			r.rows = append(r.rows, []expr.Value{expr.NewString(d.name), expr.NewString(s.valueOf(d))})
		} else if d.name == r.columns[0].Name {
			r.rows = append(r.rows, []expr.Value{expr.NewString(s.valueOf(d))})
		}
	}
	return r, nil
}
