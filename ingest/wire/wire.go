// Package wire reads PostgreSQL's messages in place, for the two bulk paths: COPY
// and the WAL stream. pgconn reads 8 kB at a time and makes a value of each
// message, which costs more than decoding the row in it.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// The types of message that the bulk paths tell apart.
const (
	CommandComplete = 'C'
	CopyData        = 'd'
	CopyDone        = 'c'
	Notice          = 'N'
	ReadyForQuery   = 'Z'
	errorResponse   = 'E'
)

const (
	headerSize = 5
	bufferSize = 256 << 10
	// maxMessage is the most that PostgreSQL can send in one message.
	maxMessage = 1 << 30

	longMessage = bufferSize / 4
	shortRead   = bufferSize / 8
	gatherTime  = 500 * time.Microsecond
)

// Reader splits a connection's bytes into messages.
type Reader struct {
	// Gather is set while much more is known to be on its way. The Reader then
	// pauses after a short read, since a server that must wake its client for every
	// packet spends much of its time on that.
	Gather bool

	source io.Reader
	buffer []byte
	unread []byte
	short  bool
	// piecemeal marks a source whose reads are short however much has arrived.
	piecemeal bool
}

// NewReader returns a Reader of source, which must be at the start of a message.
func NewReader(source io.Reader) *Reader {
	return &Reader{source: source, buffer: make([]byte, bufferSize)}
}

// Buffered reports whether bytes of a further message have been received.
func (r *Reader) Buffered() bool { return len(r.unread) > 0 }

// AppendReceived appends the bodies of the next messages, for as long as they are of one kind,
// have been received whole, and fit dst's capacity. Earlier bodies stay valid.
func (r *Reader) AppendReceived(dst [][]byte, kind byte) [][]byte {
	unread := r.unread
	for len(dst) < cap(dst) && len(unread) >= headerSize && unread[0] == kind {
		size := 1 + int(binary.BigEndian.Uint32(unread[1:]))
		if size < headerSize || size > len(unread) {
			break
		}
		dst, unread = append(dst, unread[headerSize:size]), unread[size:]
	}
	r.unread = unread
	return dst
}

// Next returns a message, whose body is valid until the next call. An
// ErrorResponse is returned as a *pgconn.PgError.
func (r *Reader) Next() (kind byte, body []byte, err error) {
	if len(r.unread) < headerSize {
		if err := r.fill(headerSize); err != nil {
			return 0, nil, err
		}
	}
	size := 1 + int(binary.BigEndian.Uint32(r.unread[1:]))
	if size < headerSize || size > maxMessage {
		return 0, nil, fmt.Errorf("PostgreSQL sent a message of %d bytes", size)
	}
	if len(r.unread) < size {
		if err := r.fill(size); err != nil {
			return 0, nil, err
		}
	}
	kind, body, r.unread = r.unread[0], r.unread[headerSize:size:size], r.unread[size:]
	if kind == errorResponse {
		return 0, nil, Report(body)
	}
	return kind, body, nil
}

// fill reads until size bytes are unread. The buffer grows with the bytes that
// arrive, not with the size claimed, and shrinks back after a large message.
func (r *Reader) fill(size int) error {
	if len(r.buffer) > bufferSize && max(size, len(r.unread)) <= bufferSize {
		r.buffer = make([]byte, bufferSize)
	}
	held := copy(r.buffer, r.unread)
	for held < size {
		if held == len(r.buffer) {
			r.buffer = append(r.buffer, make([]byte, min(held, size-held))...)
		}
		if r.Gather && r.short {
			time.Sleep(gatherTime)
		}
		room := r.buffer[held:]
		if size > longMessage { // Much of the next would come too, only to be moved to the front.
			room = room[:min(len(room), size+headerSize-held)]
		}
		n, err := r.source.Read(room)
		held, r.short = held+n, n < min(shortRead, len(room)) && !r.piecemeal
		if err != nil && held < size {
			if errors.Is(err, io.EOF) {
				return errors.New("PostgreSQL closed the connection")
			}
			return err
		}
	}
	r.unread = r.buffer[:held]
	return nil
}

// Report returns the body of an ErrorResponse or a notice as an error.
func Report(body []byte) error {
	var response pgproto3.ErrorResponse
	if err := response.Decode(body); err != nil {
		return fmt.Errorf("PostgreSQL sent a malformed error: %w", err)
	}
	return pgconn.ErrorResponseToPgError(&response)
}
