package grammar

import (
	"strings"
	"unicode"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Position returns where n starts, as problem.Error.Position; 0 if unknown.
func Position(n *pg.Node) int {
	switch node := n.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return int(node.ColumnRef.Location) + 1
	case *pg.Node_AConst:
		return int(node.AConst.Location) + 1
	case *pg.Node_AExpr:
		return leftmost(node.AExpr.Location, node.AExpr.Lexpr)
	case *pg.Node_TypeCast:
		if node.TypeCast.Location < 0 {
			return leftmost(node.TypeCast.TypeName.GetLocation(), node.TypeCast.Arg)
		}
		return leftmost(node.TypeCast.Location, node.TypeCast.Arg)
	case *pg.Node_BoolExpr:
		return leftmost(node.BoolExpr.Location, node.BoolExpr.Args...)
	case *pg.Node_FuncCall:
		return leftmost(node.FuncCall.Location, node.FuncCall.Args...)
	case *pg.Node_NullTest:
		return leftmost(node.NullTest.Location, node.NullTest.Arg)
	case *pg.Node_BooleanTest:
		return leftmost(node.BooleanTest.Location, node.BooleanTest.Arg)
	case *pg.Node_CollateClause:
		return leftmost(node.CollateClause.Location, node.CollateClause.Arg)
	case *pg.Node_SubLink:
		return leftmost(node.SubLink.Location, node.SubLink.Testexpr)
	case *pg.Node_SortBy:
		return Position(node.SortBy.Node)
	case *pg.Node_AIndirection:
		return Position(node.AIndirection.Arg)
	case *pg.Node_JoinExpr:
		return Position(node.JoinExpr.Larg)
	case *pg.Node_RangeSubselect:
		return Position(node.RangeSubselect.Subquery)
	case *pg.Node_RangeFunction:
		return leftmost(-1, node.RangeFunction.Functions...)
	case *pg.Node_SelectStmt:
		return leftmost(-1, node.SelectStmt.TargetList...)
	case *pg.Node_List:
		return leftmost(-1, node.List.Items...)
	}
	if located, ok := content(n).(interface{ GetLocation() int32 }); ok {
		return int(located.GetLocation()) + 1
	}
	return 0
}

// leftmost returns the earlier of a location and the first and last operands.
// Syntax such as AT TIME ZONE puts its first operand last.
func leftmost(location int32, operands ...*pg.Node) int {
	least := int(location) + 1
	for i, operand := range operands {
		if i != 0 && i != len(operands)-1 {
			continue
		}
		if p := Position(operand); p > 0 && (least == 0 || p < least) {
			least = p
		}
	}
	return least
}

// content returns the message that n wraps, or nil.
func content(n *pg.Node) protoreflect.ProtoMessage {
	if n.GetNode() == nil {
		return nil
	}
	m := n.ProtoReflect()
	return m.Get(m.WhichOneof(m.Descriptor().Oneofs().Get(0))).Message().Interface()
}

// Name returns the String nodes of a qualified name.
func Name(parts []*pg.Node) []string {
	names := make([]string, 0, len(parts))
	for _, part := range parts {
		if s := part.GetString_(); s != nil {
			names = append(names, s.Sval)
		}
	}
	return names
}

// ColumnName returns the name that PostgreSQL gives a select item with no alias.
func ColumnName(n *pg.Node) string {
	if name, _ := columnName(n); name != "" {
		return name
	}
	return "?column?"
}

// columnName also says whether the name is firm: one that a cast or a CASE
// around it keeps.
func columnName(n *pg.Node) (name string, firm bool) {
	switch node := n.GetNode().(type) {
	case *pg.Node_ColumnRef:
		name = lastName(node.ColumnRef.Fields)
	case *pg.Node_FuncCall:
		name = lastName(node.FuncCall.Funcname)
	case *pg.Node_AIndirection:
		if name = lastName(node.AIndirection.Indirection); name == "" {
			return columnName(node.AIndirection.Arg)
		}
	case *pg.Node_CollateClause:
		return columnName(node.CollateClause.Arg)
	case *pg.Node_TypeCast:
		if name, firm = columnName(node.TypeCast.Arg); !firm {
			return lastName(node.TypeCast.TypeName.GetNames()), false
		}
	case *pg.Node_CaseExpr:
		if name, firm = columnName(node.CaseExpr.Defresult); !firm {
			return "case", false
		}
	case *pg.Node_AExpr:
		if node.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			name = "nullif"
		}
	case *pg.Node_SubLink:
		name = subqueryName(node.SubLink)
	case *pg.Node_CoalesceExpr:
		name = "coalesce"
	case *pg.Node_MinMaxExpr:
		name = strings.ToLower(strings.TrimPrefix(node.MinMaxExpr.Op.String(), "IS_"))
	case *pg.Node_SqlvalueFunction:
		name = strings.TrimPrefix(node.SqlvalueFunction.Op.String(), "SVFOP_")
		name = strings.ToLower(strings.TrimSuffix(name, "_N"))
	case *pg.Node_AArrayExpr:
		name = "array"
	case *pg.Node_RowExpr:
		name = "row"
	case *pg.Node_GroupingFunc:
		name = "grouping"
	}
	return name, name != ""
}

func subqueryName(link *pg.SubLink) string {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists"
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array"
	case pg.SubLinkType_EXPR_SUBLINK:
		query := link.Subselect.GetSelectStmt()
		for query.GetLarg() != nil {
			query = query.Larg
		}
		if items := query.GetTargetList(); len(items) > 0 {
			item := items[0].GetResTarget()
			if item.GetName() != "" {
				return item.Name
			}
			return ColumnName(item.GetVal())
		}
	}
	return ""
}

func lastName(parts []*pg.Node) string {
	if names := Name(parts); len(names) > 0 {
		return names[len(names)-1]
	}
	return ""
}

// descriptions names the nodes whose own name would tell a user little.
var descriptions = map[protoreflect.Name]string{
	"SubLink": "a subquery", "RangeSubselect": "a subquery", "RangeFunction": "a function in FROM",
	"RangeTableSample": "TABLESAMPLE", "RangeVar": "a table", "JoinExpr": "a join",
	"ColumnRef": "a column", "ParamRef": "a parameter", "A_Const": "a constant", "A_Expr": "an operator",
	"A_Indirection": "a subscript or a field selection", "A_ArrayExpr": "an array", "A_Star": "*",
	"RowExpr": "a row constructor", "TypeCast": "a cast", "BoolExpr": "a condition",
	"NamedArgExpr": "a named argument", "GroupingFunc": "GROUPING", "GroupingSet": "a grouping set",
	"SetToDefault": "DEFAULT", "CreateStmt": "CREATE TABLE", "ViewStmt": "CREATE VIEW",
	"IndexStmt": "CREATE INDEX", "VariableSetStmt": "SET", "VariableShowStmt": "SHOW",
	"TransactionStmt": "transaction control", "CreateSeqStmt": "CREATE SEQUENCE", "CreatedbStmt": "CREATE DATABASE",
	"DropdbStmt": "DROP DATABASE", "RenameStmt": "ALTER", "DefineStmt": "CREATE",
}

// Describe names what n is, for a refusal: "a subquery", "INSERT".
func Describe(n *pg.Node) string {
	switch {
	case n.GetNode() == nil:
		return "nothing"
	case n.GetFuncCall().GetOver() != nil:
		return "the window function " + ColumnName(n)
	case n.GetFuncCall() != nil:
		return "the function " + ColumnName(n)
	case n.GetSqlvalueFunction() != nil:
		return ColumnName(n)
	case n.GetCreateTableAsStmt().GetObjtype() == pg.ObjectType_OBJECT_MATVIEW:
		return "CREATE MATERIALIZED VIEW"
	}
	name := content(n).ProtoReflect().Descriptor().Name()
	if description, ok := descriptions[name]; ok {
		return description
	}
	var words strings.Builder
	for i, r := range strings.TrimSuffix(strings.TrimSuffix(string(name), "Stmt"), "Expr") {
		if i > 0 && unicode.IsUpper(r) {
			words.WriteByte(' ')
		}
		words.WriteRune(unicode.ToUpper(r))
	}
	return words.String()
}
