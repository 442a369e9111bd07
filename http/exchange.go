package http

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"straum/http/api"
	"straum/http/format"
	"straum/sqlengine"
	"straum/sqlengine/access/guard"
	"straum/tables"
)

const (
	// writeTimeout is how long a client may take to accept a body, or each piece of a long one.
	writeTimeout = 30 * time.Second
	// An answer with more values or bytes than these is sent while it is encoded.
	mostGatheredValues = 16 << 10
	mostGatheredBytes  = 512 << 10
	// largestKept bounds the buffers that serve another request.
	largestKept = 4 * format.PieceSize
)

// lsnHeaderName is sent as it is spelled, for scripts that search for it.
var lsnHeaderName = []byte(api.LSNHeader)

// exchange is one request and its response. Exchanges are pooled for their buffers.
type exchange struct {
	http   *fasthttp.RequestCtx
	client *client
	// name is what stands for {name} in the route's pattern.
	name string
	// pass is nil without access rules, and on a route that is open.
	pass *guard.Pass
	// format is the one that the client prefers, of those that the endpoint offers.
	format api.Format

	// bodyRead is set once the request has been read to its end.
	bodyRead bool

	unread  io.LimitedReader
	decoder askDecoder
	encoder format.Encoder
	scratch []byte
	// lsnHeader is the text of lsn, which changes far less often than asks come.
	lsn       tables.LSN
	lsnHeader []byte
}

func (h *handler) begin(request *fasthttp.RequestCtx, offers []api.Format) *exchange {
	x, ok := h.exchanges.Get().(*exchange)
	if !ok {
		x = new(exchange)
	}
	x.http, x.client, x.bodyRead = request, clientOf(request.Conn()), false
	x.client.busy.Store(true)
	if h.stopping.Load() {
		request.SetConnectionClose()
	}
	x.format = negotiate(request.Request.Header.PeekAll("Accept"), offers)
	return x
}

func (h *handler) end(x *exchange) {
	x.client.busy.Store(false)
	x.http, x.client, x.pass, x.unread.R = nil, nil, nil, nil
	if x.decoder.size()+x.encoder.Size() <= largestKept {
		h.exchanges.Put(x)
	}
}

// context ends when the client goes away.
func (x *exchange) context() context.Context { return x.client.present }

// wantsDetail reports whether the request has api.Detail.
func (x *exchange) wantsDetail() bool { return string(x.http.QueryArgs().Peek("detail")) == "true" }

// send sets a whole response.
func (x *exchange) send(status int, f api.Format, body []byte) {
	x.describeBody(f)
	x.http.SetStatusCode(status)
	x.http.SetBody(body)
}

// sendReport sends a body as JSON if the client prefers that, and else as layout writes it.
func sendReport[Body api.Status | api.Views | api.Verification](x *exchange, body Body, layout func(Body) []byte) error {
	if x.format != api.JSON {
		x.send(http.StatusOK, api.Table, layout(body))
		return nil
	}
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	x.send(http.StatusOK, api.JSON, append(text, '\n'))
	return nil
}

// sendAnswer sends an answer that the engine took so long to make.
func (x *exchange) sendAnswer(answer *sqlengine.Answer, took time.Duration, o format.Options) {
	if x.lsnHeader == nil || x.lsn != answer.State.LSN {
		x.lsn, x.lsnHeader = answer.State.LSN, []byte(answer.State.LSN.String())
	}
	header := x.describeBody(x.format)
	x.scratch = appendServerTiming(x.scratch[:0], took)
	header.SetCanonical(lsnHeaderName, x.lsnHeader)
	header.AddBytesV("Server-Timing", x.scratch)
	if x.format == api.CSV {
		if !answer.CachedAt.IsZero() {
			header.Add(api.CachedAtHeader, api.Time{Time: answer.CachedAt}.String())
		}
		for _, notice := range answer.Notices {
			header.Add(api.NoticeHeader, api.Printable(notice))
		}
	}
	o.Format, o.Columns = x.format, x.wantsDetail()
	if len(answer.Rows)*len(answer.Columns) > mostGatheredValues || x.encoder.Encode(x, answer, o) != nil {
		x.stream(answer, o)
	}
}

var errTooLongToGather = errors.New("the answer is too long to send in one piece")

// Write gathers a piece of an answer.
func (x *exchange) Write(piece []byte) (int, error) {
	if len(x.http.Response.Body())+len(piece) > mostGatheredBytes {
		return 0, errTooLongToGather
	}
	return x.http.Write(piece)
}

func (x *exchange) describeBody(f api.Format) *fasthttp.ResponseHeader {
	header := &x.http.Response.Header
	header.Add("Cache-Control", "no-store")
	if f == api.JSON {
		header.SetContentType(f.MediaType())
	} else {
		header.SetContentType(f.MediaType() + "; charset=utf-8")
		header.Add("X-Content-Type-Options", "nosniff")
	}
	return header
}

// appendServerTiming gives milliseconds, to the microsecond.
func appendServerTiming(dst []byte, took time.Duration) []byte {
	micros := took.Microseconds()
	dst = strconv.AppendInt(append(dst, "ask;dur="...), micros/1000, 10)
	return append(dst, '.', '0'+byte(micros/100%10), '0'+byte(micros/10%10), '0'+byte(micros%10))
}
