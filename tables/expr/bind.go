package expr

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/tables/grammar"
	"straum/tables/problem"
)

// Binder turns parse trees into expressions. It belongs to one goroutine.
//
// A comparison becomes a call named "=", "<>", "<", "<=", ">" or ">=" of two
// arguments of one Kind, or of any two integers. BETWEEN becomes "and" of two,
// x IN (list) is "in" of x and the list, and x = ANY(a) is "= any". Calls of
// constants that read neither the zone nor the clock are folded.
type Binder struct {
	// Resolve sees each node first, and returns nil, nil for those that it leaves
	// to the Binder. It supplies columns, aggregates, windows and subqueries.
	Resolve func(n *pg.Node) (*Expr, error)
	// Params is nil where $n is forbidden.
	Params *Params
	// Stored is set for specs.
	Stored *Stored
	// Collation is the database's own: that of text that comes from no column.
	Collation *Collation
	// Enums are those that a cast may name. Any that Resolve yields is added.
	Enums []*EnumType
	// Folded counts about the bytes of the constants made, of which there is a limit.
	// The Binders of one statement share it; with nil, this one keeps its own.
	Folded *int
}

// Bind returns the expression of n. A quoted literal, a NULL or a parameter that
// has met nothing has the Unknown type, which Settle makes text.
func (b *Binder) Bind(n *pg.Node) (*Expr, error) { return surface(b.bind(n)) }

// BindAs returns the expression of n as a t, which it must become with no cast
// written. One kind of number may become any other.
func (b *Binder) BindAs(n *pg.Node, t Type) (*Expr, error) {
	e, err := b.bind(n)
	if err != nil {
		return nil, err
	}
	return surface(b.require(e, t))
}

// Condition returns the expression of n, which must be a boolean.
func (b *Binder) Condition(n *pg.Node) (*Expr, error) { return b.BindAs(n, Type{Kind: Bool}) }

func (b *Binder) require(e *Expr, t Type) (*Expr, error) {
	numbers := e.Type.Kind.IsNumber() && t.Kind.IsNumber() && e.Type.Array == t.Array
	if !numbers && !e.Type.promotesTo(t) {
		return nil, problem.New(problem.TypeMismatch, "%.200s is of type %s, where %s is needed", e, e.Type, t).At(e.Position)
	}
	return b.cast(e, t)
}

// Settle returns e as text if its type is Unknown.
func Settle(e *Expr) *Expr {
	switch {
	case e.Type.Kind != Unknown:
		return e
	case e.params != nil:
		return e.params.settle(e, Type{Kind: Text})
	}
	settled := *e
	settled.Type.Kind = Text
	return &settled
}

func (b *Binder) bind(n *pg.Node) (*Expr, error) {
	if b.Resolve != nil {
		e, err := b.Resolve(n)
		if err != nil {
			return nil, err
		}
		if e != nil {
			if enum := e.Type.Enum; enum != nil && !slices.Contains(b.Enums, enum) {
				b.Enums = append(slices.Clip(b.Enums), enum)
			}
			return e, nil
		}
	}
	e, err := b.node(n)
	if err != nil {
		return nil, placed(err, grammar.Position(n))
	}
	// A cast that changes nothing returns its operand, which may be shared.
	located := *e
	located.Position = grammar.Position(n)
	return &located, nil
}

// bindAll reports the problems of every node.
func (b *Binder) bindAll(nodes ...*pg.Node) ([]*Expr, error) {
	exprs := make([]*Expr, len(nodes))
	var problems problem.List
	for i, n := range nodes {
		if *b.folded() > maxFoldedBytes && len(problems) > 0 {
			break
		}
		var err error
		exprs[i], err = b.bind(n)
		problems.Add(err)
	}
	if len(problems) == 1 {
		return nil, problems[0]
	}
	return exprs, problems.Err()
}

func (b *Binder) apply(name string, nodes ...*pg.Node) (*Expr, error) {
	args, err := b.bindAll(nodes...)
	if err != nil {
		return nil, err
	}
	return b.call(name, args...)
}

// keyword turns the name of a parser's constant into SQL: IS_NOT_NULL into "is not null".
func keyword(constant string) string { return strings.ToLower(strings.ReplaceAll(constant, "_", " ")) }

func (b *Binder) node(n *pg.Node) (*Expr, error) {
	switch node := n.GetNode().(type) {
	case *pg.Node_AConst:
		return b.literal(node.AConst)
	case *pg.Node_ParamRef:
		return b.Params.reference(int(node.ParamRef.Number))
	case *pg.Node_ColumnRef:
		return nil, problem.New(problem.UndefinedColumn, "there is no column %s here", strings.Join(grammar.Name(node.ColumnRef.Fields), "."))
	case *pg.Node_AExpr:
		return b.operator(node.AExpr)
	case *pg.Node_FuncCall:
		return b.function(node.FuncCall)
	case *pg.Node_TypeCast:
		return b.typeCast(node.TypeCast)
	case *pg.Node_CaseExpr:
		return b.caseExpr(node.CaseExpr)
	case *pg.Node_CollateClause:
		return b.collate(node.CollateClause)
	case *pg.Node_BoolExpr:
		return b.apply(keyword(strings.TrimSuffix(node.BoolExpr.Boolop.String(), "_EXPR")), node.BoolExpr.Args...)
	case *pg.Node_NullTest:
		return b.apply(keyword(node.NullTest.Nulltesttype.String()), node.NullTest.Arg)
	case *pg.Node_BooleanTest:
		return b.apply(keyword(node.BooleanTest.Booltesttype.String()), node.BooleanTest.Arg)
	case *pg.Node_CoalesceExpr:
		return b.apply("coalesce", node.CoalesceExpr.Args...)
	case *pg.Node_MinMaxExpr:
		return b.apply(grammar.ColumnName(n), node.MinMaxExpr.Args...)
	case *pg.Node_AArrayExpr:
		return b.apply("array", node.AArrayExpr.Elements...)
	case *pg.Node_SqlvalueFunction:
		if node.SqlvalueFunction.Typmod < 0 {
			return b.call(grammar.ColumnName(n))
		}
		return nil, unsupported(grammar.Describe(n) + " with a precision")
	}
	return nil, unsupported(grammar.Describe(n))
}

func unsupported(what string) *problem.Error {
	return problem.New(problem.NotSupported, "%s is not supported here", what)
}

func (b *Binder) literal(c *pg.A_Const) (*Expr, error) {
	untyped := Type{Collation: b.Collation}
	switch value := c.Val.(type) {
	case nil:
		return NewConst(Value{}, untyped), nil
	case *pg.A_Const_Sval:
		return NewConst(NewString(value.Sval.Sval), untyped), nil
	case *pg.A_Const_Boolval:
		return NewConst(NewBool(value.Boolval.Boolval), Type{Kind: Bool}), nil
	case *pg.A_Const_Ival:
		return NewConst(NewInt(int64(value.Ival.Ival)), Type{Kind: Int4}), nil
	case *pg.A_Const_Fval:
		for _, k := range []Kind{Int4, Int8} {
			if v, err := parseInteger(value.Fval.Fval, k); err == nil {
				return NewConst(v, Type{Kind: k}), nil
			}
		}
		return b.cast(NewConst(NewString(value.Fval.Fval), untyped), Type{Kind: Numeric})
	}
	return nil, unsupported("a bit string")
}

// builtinName returns a name with no pg_catalog before it. Any other schema
// stays, so that the name matches nothing built in.
func builtinName(parts []*pg.Node) string {
	names := grammar.Name(parts)
	if len(names) == 2 && names[0] == "pg_catalog" {
		return names[1]
	}
	return strings.Join(names, ".")
}

func (b *Binder) function(f *pg.FuncCall) (*Expr, error) {
	name := builtinName(f.Funcname)
	switch {
	case f.Over != nil:
		return nil, unsupported("the window function " + name)
	case slices.Contains(aggregates, name):
		return nil, problem.New(problem.Grouping, "the aggregate %s cannot stand here", name)
	case strings.Contains(name, "."):
		return nil, problem.New(problem.UndefinedFunction, "the function %s is unknown or not supported", name)
	case !isWord(name):
		return nil, unknownFunction(strconv.Quote(name))
	case !IsFunction(name):
		return nil, unknownFunction(name)
	case f.AggStar || f.AggDistinct || f.AggFilter != nil || len(f.AggOrder) > 0 || f.FuncVariadic:
		return nil, problem.New(problem.Syntax, "%s takes plain arguments: no *, DISTINCT, FILTER, ORDER BY or VARIADIC", name)
	case name == "make_interval":
		args, err := intervalArguments(f.Args)
		if err != nil {
			return nil, err
		}
		return b.apply(name, args...)
	}
	return b.apply(name, f.Args...)
}

func (b *Binder) operator(x *pg.A_Expr) (*Expr, error) {
	name := builtinName(x.Name)
	switch x.Kind {
	case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE:
		if x.Lexpr == nil {
			return b.apply(name, x.Rexpr)
		}
		return b.apply(name, x.Lexpr, x.Rexpr)
	case pg.A_Expr_Kind_AEXPR_OP_ANY:
		return b.apply(name+" any", x.Lexpr, x.Rexpr)
	case pg.A_Expr_Kind_AEXPR_OP_ALL:
		return b.apply(name+" all", x.Lexpr, x.Rexpr)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return b.apply("nullif", x.Lexpr, x.Rexpr)
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return b.applyOrDeny(x.Kind == pg.A_Expr_Kind_AEXPR_NOT_DISTINCT, "is distinct from", x.Lexpr, x.Rexpr)
	case pg.A_Expr_Kind_AEXPR_IN:
		return b.applyOrDeny(name == "<>", "in", append([]*pg.Node{x.Lexpr}, x.Rexpr.GetList().GetItems()...)...)
	case pg.A_Expr_Kind_AEXPR_SIMILAR:
		return nil, unsupported("SIMILAR TO").WithHint("use LIKE")
	}
	return b.between(x, strings.HasPrefix(name, "NOT"), strings.HasSuffix(name, "SYMMETRIC"))
}

func (b *Binder) applyOrDeny(deny bool, name string, nodes ...*pg.Node) (*Expr, error) {
	e, err := b.apply(name, nodes...)
	if err != nil || !deny {
		return e, err
	}
	return b.call("not", e)
}

func (b *Binder) between(x *pg.A_Expr, deny, symmetric bool) (*Expr, error) {
	args, err := b.bindAll(append([]*pg.Node{x.Lexpr}, x.Rexpr.GetList().GetItems()...)...)
	if err != nil {
		return nil, err
	}
	above, below, both, either := ">=", "<=", "and", "or"
	if deny {
		above, below, both, either = "<", ">", "or", "and"
	}
	within := func(low, high *Expr) (*Expr, error) {
		first, err := b.call(above, args[0], low)
		if err != nil {
			return nil, err
		}
		second, err := b.call(below, args[0], high)
		if err != nil {
			return nil, err
		}
		return b.call(both, first, second)
	}
	forward, err := within(args[1], args[2])
	if err != nil || !symmetric {
		return forward, err
	}
	backward, err := within(args[2], args[1])
	if err != nil {
		return nil, err
	}
	return b.call(either, forward, backward)
}

func (b *Binder) caseExpr(c *pg.CaseExpr) (*Expr, error) {
	var nodes []*pg.Node
	for _, arm := range c.Args {
		nodes = append(nodes, arm.GetCaseWhen().GetExpr(), arm.GetCaseWhen().GetResult())
	}
	if c.Defresult != nil {
		nodes = append(nodes, c.Defresult)
	}
	args, err := b.bindAll(nodes...)
	if err != nil {
		return nil, err
	}
	if c.Defresult == nil {
		args = append(args, NewConst(Value{}, Type{}))
	}
	if c.Arg != nil {
		subject, err := b.bind(c.Arg)
		for i := 0; err == nil && i < len(args)-1; i += 2 {
			args[i], err = b.call("=", Settle(subject), args[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return b.call("case", args...)
}

func (b *Binder) collate(c *pg.CollateClause) (*Expr, error) {
	if name := builtinName(c.Collname); name != "C" && name != "POSIX" {
		return nil, problem.New(problem.NotSupported, "the collation %q is not supported", name).
			WithHint(`Straum compares text bytewise, as COLLATE "C"`)
	}
	arg, err := b.bind(c.Arg)
	if err != nil {
		return nil, err
	}
	if arg = Settle(arg); !arg.Type.Kind.IsText() {
		return nil, problem.New(problem.TypeMismatch, "the type %s has no collation", arg.Type)
	}
	e := NewCall("collate", arg.Type, identity, arg)
	e.strength = byClause
	return b.finish(e)
}
