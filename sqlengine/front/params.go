package front

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"straum/sqlengine/bound"
	"straum/tables/expr"
	"straum/tables/problem"
)

// paramUse is one mention of a parameter.
type paramUse struct {
	index, position int
	// doubtful holds if it stands in an expression that has a problem.
	doubtful bool
}

func (b *binder) useParam(ref *pg.ParamRef) error {
	number := int(ref.Number)
	if number < 1 || number > maxTokens {
		return problem.New(problem.UndefinedParam, "there is no parameter $%d", number).
			WithHint("number the parameters from $1").At(place(ref.Location))
	}
	b.uses = append(b.uses, paramUse{index: number - 1, position: place(ref.Location)})
	return nil
}

// doubt marks the mentions of parameters since the first'th.
func (b *binder) doubt(first int) {
	for i := range b.uses[first:] {
		b.uses[first+i].doubtful = true
	}
}

// settleParams describes the parameters, and checks that each is used.
func (b *binder) settleParams() {
	complete := b.failures == 0
	params := make([]bound.Param, len(b.params.Types))
	for _, use := range b.uses {
		if use.doubtful || use.index >= len(params) || params[use.index].Position != 0 {
			continue
		}
		param := bound.Param{Type: b.params.Types[use.index], Met: b.params.Met[use.index], Position: use.position, Bound: b.bounds[use.index]}
		if param.Type.Kind == expr.Unknown {
			param.Type.Kind = expr.Text
		}
		if param.Met == "" {
			param.Met = fmt.Sprintf("$%d", use.index+1)
		}
		params[use.index] = param
	}
	for _, r := range b.statement.Ranges {
		for _, i := range slices.Concat(r.Starts, r.Ends) {
			params[i].Edge = true
		}
	}
	b.statement.Params = params
	for i, param := range params {
		if complete && param.Position == 0 {
			b.report(problem.New(problem.UndefinedParam, "$%d is never used", i+1).
				WithHint("number the parameters from $1, with no gaps"), params[len(params)-1].Position)
		}
	}
}
