package load

import (
	"bytes"
	"errors"

	"straum/ingest/wire"
	"straum/tables/expr"
	"straum/tables/pgvalue"
)

// Binary COPY starts with a signature, no flags and no extension, and ends with a
// row of -1 fields. PostgreSQL sends each row as one message.
const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
)

var errMalformed = errors.New("PostgreSQL sent a malformed row")

// Sink takes one worker's rows, which are lent for the call. A *cube.Delta is one.
type Sink interface {
	Insert(table int, rows *expr.Block)
}

// receive gives sink the rows of one COPY, up to its ReadyForQuery. They count only
// if it returns no error, for which it needs both the trailer and the command's tag.
func receive(r *wire.Reader, table int, decoder pgvalue.RowDecoder, sink Sink) (rows int64, err error) {
	var block expr.Block
	bodies := make([][]byte, 0, expr.BlockRows)
	started, ended, complete := false, false, false
	defer func() { r.Gather = false }()
	for {
		kind, body, err := r.Next()
		if err != nil {
			return 0, err
		}
		if kind != wire.CopyData {
			complete = complete || kind == wire.CommandComplete && ended
			if kind != wire.ReadyForQuery {
				continue
			}
			if !complete {
				return 0, errMalformed
			}
			return rows, nil
		}
		if !started {
			if body, started = bytes.CutPrefix(body, []byte(copyHeader)); !started {
				return 0, errMalformed
			}
			r.Gather = true
		}
		if ended {
			return 0, errMalformed
		}
		bodies = r.AppendReceived(append(bodies[:0], body), wire.CopyData)
		if last := len(bodies) - 1; string(bodies[last]) == copyTrailer {
			bodies, ended, r.Gather = bodies[:last], true, false
		}
		if len(bodies) == 0 {
			continue
		}
		if !decoder.Decode(&block, bodies) {
			return 0, errMalformed
		}
		sink.Insert(table, &block)
		rows += int64(block.Len)
	}
}
