package spec

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"straum/tables/grammar"
)

// walk calls visit on n and, wherever it returns true, on the nodes below.
func walk(n *pg.Node, visit func(*pg.Node) bool) {
	if n != nil {
		walkMessage(n.ProtoReflect(), visit)
	}
}

func walkMessage(m protoreflect.Message, visit func(*pg.Node) bool) {
	if n, ok := m.Interface().(*pg.Node); ok && !visit(n) {
		return
	}
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				walkMessage(value.List().Get(i).Message(), visit)
			}
		default:
			walkMessage(value.Message(), visit)
		}
		return true
	})
}

// andTerms splits a condition at its ANDs.
func andTerms(n *pg.Node) []*pg.Node {
	if n == nil {
		return nil
	}
	if n.GetBoolExpr().GetBoolop() != pg.BoolExprType_AND_EXPR {
		return []*pg.Node{n}
	}
	var terms []*pg.Node
	for _, arg := range n.GetBoolExpr().GetArgs() {
		terms = append(terms, andTerms(arg)...)
	}
	return terms
}

// builtinName returns a function's or a type's name, without pg_catalog.
func builtinName(parts []*pg.Node) string {
	return strings.TrimPrefix(strings.Join(grammar.Name(parts), "."), "pg_catalog.")
}

// stringLiteral returns the text of a quoted literal, which may be cast.
func stringLiteral(n *pg.Node) string {
	if cast := n.GetTypeCast(); cast != nil {
		n = cast.GetArg()
	}
	return n.GetAConst().GetSval().GetSval()
}

// sqlOf writes an expression back as SQL, for messages.
func sqlOf(n *pg.Node) string {
	tree, err := pg.Parse("SELECT")
	if err != nil {
		return "..."
	}
	tree.GetStmts()[0].GetStmt().GetSelectStmt().TargetList = []*pg.Node{pg.MakeResTargetNodeWithVal(n, 0)}
	text, err := pg.Deparse(tree)
	if err != nil {
		return "..."
	}
	return strings.TrimPrefix(text, "SELECT ")
}

// operandOf is sqlOf, in parentheses where a cast or COLLATE after it needs them.
func operandOf(n *pg.Node) string {
	if n.GetColumnRef() != nil {
		return sqlOf(n)
	}
	return "(" + sqlOf(n) + ")"
}

func tableName(table *pg.RangeVar) TableName {
	if table.GetSchemaname() == "" {
		return TableName{Schema: "public", Name: table.GetRelname()}
	}
	return TableName{Schema: table.GetSchemaname(), Name: table.GetRelname()}
}

func positionOf(table *pg.RangeVar) int { return int(table.GetLocation()) + 1 }

// aliasOf returns the name by which a query knows a table.
func aliasOf(table *pg.RangeVar) string {
	if table.GetAlias() != nil {
		return table.GetAlias().GetAliasname()
	}
	return table.GetRelname()
}

// semiJoinOf recognises EXISTS, NOT EXISTS and IN over a subquery.
func semiJoinOf(term *pg.Node) (link *pg.SubLink, kind JoinKind, ok bool) {
	kind = SemiJoin
	if not := term.GetBoolExpr(); not.GetBoolop() == pg.BoolExprType_NOT_EXPR {
		term, kind = not.GetArgs()[0], AntiJoin
	}
	link = term.GetSubLink()
	operator := builtinName(link.GetOperName())
	isIn := link.GetSubLinkType() == pg.SubLinkType_ANY_SUBLINK && (operator == "" || operator == "=")
	// NOT IN is no anti-join: one null in the subquery makes it drop every row.
	return link, kind, link.GetSubLinkType() == pg.SubLinkType_EXISTS_SUBLINK || isIn && kind == SemiJoin
}
