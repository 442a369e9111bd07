package load

import (
	"bytes"
	"encoding/binary"
	"errors"

	"straum/ingest/wire"
	"straum/tables/expr"
	"straum/tables/pgvalue"
)

// Binary COPY starts with a signature, no flags and no extension, and ends with a
// row of -1 fields. PostgreSQL sends each row as one message.
var (
	copyHeader  = []byte("PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00")
	copyTrailer = []byte{0xff, 0xff}

	errMalformed = errors.New("PostgreSQL sent a malformed row")
)

// Sink takes one worker's rows, each lent for the call. A *cube.Delta is one.
type Sink interface {
	Insert(table int, row []expr.Value)
}

// receive gives sink the rows of one COPY, up to its ReadyForQuery. They count only
// if it returns no error, for which it needs both the trailer and the command's tag.
func receive(r *wire.Reader, table int, decoders []pgvalue.Decoder, sink Sink) (rows int64, err error) {
	row := make([]expr.Value, len(decoders))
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
			if body, started = bytes.CutPrefix(body, copyHeader); !started {
				return 0, errMalformed
			}
			r.Gather = true
		}
		switch {
		case !ended && decodeRow(row, decoders, body):
			sink.Insert(table, row)
			rows++
		case bytes.Equal(body, copyTrailer):
			ended, r.Gather = true, false
		default:
			return 0, errMalformed
		}
	}
}

func decodeRow(dst []expr.Value, decoders []pgvalue.Decoder, src []byte) bool {
	if len(src) < 2 || int(binary.BigEndian.Uint16(src)) != len(decoders) {
		return false
	}
	src, dst = src[2:], dst[:len(decoders)]
	for i, decode := range decoders {
		if len(src) < 4 {
			return false
		}
		size := int(int32(binary.BigEndian.Uint32(src)))
		src = src[4:]
		if size < 0 {
			dst[i] = expr.Value{}
			continue
		}
		if size > len(src) {
			return false
		}
		var ok bool
		if dst[i], ok = decode(src[:size]); !ok {
			return false
		}
		src = src[size:]
	}
	return len(src) == 0
}
