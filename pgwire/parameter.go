package pgwire

import (
	"github.com/jackc/pgx/v5/pgproto3"

	"straum/sqlengine"
	"straum/tables/expr"
	"straum/tables/pgvalue"
	"straum/tables/problem"
)

// formats are the format codes of a Bind: none for text throughout, one for all, or one each.
type formats []int16

func (f formats) suit(count int) bool {
	for _, code := range f {
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return false
		}
	}
	return len(f) <= 1 || len(f) == count
}

func (f formats) at(i int) int16 {
	if len(f) == 0 {
		return pgproto3.TextFormat
	}
	return f[min(i, len(f)-1)]
}

// mostParameterBytes bounds the parameters of a Bind as text, which can be far longer than their binary form.
const mostParameterBytes = 4 * largestMessage

// readParameters appends the parameters of a Bind as literals. A binary one is
// printed, so that the engine checks every value by the one rule.
func (s *session) readParameters(all []sqlengine.Parameter, p *prepared, m *pgproto3.Bind) (_ []sqlengine.Parameter, err error) {
	text, ends := s.scratch[:0], make([]int, 0, 16)
	for i, sent := range m.Parameters {
		if sent != nil {
			if text, err = s.appendLiteral(text, p, i, sent, formats(m.ParameterFormatCodes).at(i)); err != nil {
				return all, err
			}
		}
		if ends = append(ends, len(text)); len(text) > mostParameterBytes {
			return all, problem.New(problem.LimitExceeded, "the parameters are longer than the limit of %d bytes", mostParameterBytes)
		}
	}
	if cap(text) <= fullBuffer {
		s.scratch = text
	}
	literals, start := string(text), 0
	for i, end := range ends {
		all = append(all, sqlengine.Parameter{Form: expr.LiteralArgument, Text: literals[start:end]})
		if start = end; m.Parameters[i] == nil {
			all[i].Form = expr.NullArgument
		}
	}
	return all, nil
}

func (s *session) appendLiteral(dst []byte, p *prepared, i int, sent []byte, format int16) ([]byte, error) {
	t, zone := p.sentType(i), s.tx.current.zone
	if format == pgproto3.BinaryFormat {
		v, ok := pgvalue.Decode(t, sent)
		if !ok {
			return nil, problem.New(problem.InvalidBinary, "$%d is not in the binary format of %s", i+1, t)
		}
		return t.AppendText(dst, v, zone), nil
	}
	if t.Kind == p.Parameters[i].Kind {
		return append(dst, sent...), nil
	}
	// A bucket bound that is declared as another type is first read as that.
	v, err := sqlengine.Parameter{Form: expr.LiteralArgument, Text: string(sent)}.As(t, zone)
	if err != nil {
		cause := problem.All(err)[0]
		return nil, problem.New(cause.Code, "$%d is declared as %s, so it %s", i+1, t, cause.Message)
	}
	return t.AppendText(dst, v, zone), nil
}
