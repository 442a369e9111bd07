package http

import (
	"errors"
	"io"
	"time"

	"github.com/valyala/fasthttp"

	"straum/http/format"
	"straum/sqlengine"
	"straum/tables/problem"
)

// longAnswer is a body that is encoded while it is sent, after its exchange has ended. If
// that fails the connection is closed, and the client sees that the body is short.
type longAnswer struct {
	answer  *sqlengine.Answer
	options format.Options
	to      *client
}

var _ fasthttp.BodyWriterTo = (*longAnswer)(nil)

// stream makes an answer the response's body.
func (x *exchange) stream(answer *sqlengine.Answer, o format.Options) {
	body, length := &longAnswer{answer: answer, options: o, to: x.client}, int64(chunked)
	// HTTP/1.0, which many proxies speak, has no chunks, so the answer is measured first.
	if !x.http.Request.Header.IsHTTP11() {
		length, _ = body.WriteTo(io.Discard) // A failure comes again when it is sent.
	}
	x.http.SetBodyStream(body, int(length))
}

func (a *longAnswer) WriteTo(w io.Writer) (n int64, err error) {
	defer problem.Contain(a.to.of.log, "request", &err)
	patient := patientWriter{Writer: w, to: a.to}
	err = new(format.Encoder).Encode(&patient, a.answer, a.options)
	return patient.written, err
}

// SupportsBodyWriteTo has the server call WriteTo, and never Read.
func (*longAnswer) SupportsBodyWriteTo() bool { return true }

func (*longAnswer) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

// patientWriter gives a client writeTimeout for each piece.
type patientWriter struct {
	io.Writer
	to      *client
	written int64
}

func (w *patientWriter) Write(piece []byte) (int, error) {
	if err := w.to.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return 0, err
	}
	n, err := w.Writer.Write(piece)
	w.written += int64(n)
	return n, err
}
