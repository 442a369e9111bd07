package physical

import (
	"encoding/binary"
	"errors"

	"straum/ingest/physical/heap"
	"straum/tables/expr"
)

var errMisfit = errors.New("a tuple does not fit its table")

// decode fills a side's values from its tuples, a column at a time.
func (g *giver) decode(t *target, s *side, outOfLine bool) (err error) {
	n := g.rows.Len
	s.values.Resize(len(t.columns), n)
	if !g.walker.Start(&g.sheet, s.tuples[:n], len(t.attributes)) {
		return errMisfit
	}
	for i, a := range t.attributes {
		fields, ok := g.walker.Next(a)
		if !ok {
			return errMisfit
		}
		if a.Need == heap.NeedNothing {
			continue
		}
		index := t.readAs[i]
		decoder, values := t.columns[index].decoder, s.values.Column(index)
		for row := 0; row < n; row++ {
			if row = decoder.DecodePlain(values, &g.sheet, fields, row); row == n {
				break
			}
			if *values.At(row), err = g.decodeOne(t, index, fields[row], outOfLine); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *giver) decodeOne(t *target, index int, f heap.Field, outOfLine bool) (v expr.Value, err error) {
	c := &t.columns[index]
	if f == heap.Missing {
		return c.missing, nil
	} else if f.IsNull() {
		return expr.Value{}, nil
	}
	var ok bool
	stored := heap.Varlena(g.sheet.Value(f))
	switch {
	case c.labels != nil:
		return g.label(t, index, stored)
	case !c.variable:
		v, ok = c.decoder.Decode(stored, &g.spare)
	case stored.IsPointer() && outOfLine: // The courier, which may not look there, gets no such transaction.
		v, ok = g.large.values[valueKey{t.leaf, stored.Pointer().ID}]
	default:
		if stored, ok = stored.Contents(&g.spare); ok {
			v, ok = c.decoder.Decode(stored, &g.spare)
		}
	}
	if !ok {
		return v, t.unreadable(c)
	}
	return v, nil
}

// label decodes an enum. The sink learns a new label before any row holds it.
func (g *giver) label(t *target, index int, stored []byte) (expr.Value, error) {
	c, oid := &t.columns[index], binary.LittleEndian.Uint32(stored)
	label, known := c.labels[oid]
	if !known {
		current, err := g.sink.Refresh(g.ctx)
		if err != nil {
			return expr.Value{}, err
		}
		c.labels = current.Tables[t.table].Read[index].Labels()
		if label, known = c.labels[oid]; !known {
			return expr.Value{}, t.unreadable(c)
		}
	}
	return expr.NewString(label), nil
}
