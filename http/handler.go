// Package http owns Straum's HTTP endpoints, and the server around them.
package http

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/fasthttpadaptor"

	"straum/http/api"
	"straum/http/metrics"
	"straum/http/page"
	"straum/sqlengine"
	"straum/sqlengine/access"
	"straum/sqlengine/access/guard"
	"straum/tables"
	"straum/tables/problem"
	"straum/tables/spec"
)

// Engine answers asks, as *sqlengine.Engine does.
type Engine interface {
	Ask(ctx context.Context, ask sqlengine.Ask) (*sqlengine.Answer, error)
	List(ctx context.Context, caller *access.Caller) (*sqlengine.Listing, error)
	View(caller *access.Caller, name string) (*spec.View, error)
	Page(ctx context.Context, caller *access.Caller, view string, start, count int) (answer *sqlengine.Answer, total int, err error)
}

// Feed is a tables.Feed that can compare itself with PostgreSQL.
type Feed interface {
	tables.Feed
	Verify(ctx context.Context) (*tables.Verification, error)
}

// handler routes requests to the endpoints.
type handler struct {
	feed   Feed
	engine Engine
	hosts  hostCheck
	// guard is nil without access rules.
	guard *guard.Guard
	log   *slog.Logger
	asks  *metrics.Asks
	// serving ends when the server is told to stop.
	serving   context.Context
	verifying sync.Mutex

	// routes ends with one that takes every path.
	routes    []route
	exchanges sync.Pool
	stopping  atomic.Bool
}

// The formats that routes offer.
var (
	jsonFirst  = []api.Format{api.JSON, api.Table, api.CSV}
	tableFirst = []api.Format{api.Table, api.JSON, api.CSV}
	textOrJSON = []api.Format{api.Table, api.JSON}
)

func newHandler(feed Feed, engine Engine, hosts hostCheck, asks *metrics.Asks, log *slog.Logger) *handler {
	h := &handler{feed: feed, engine: engine, hosts: hosts, asks: asks, log: log, serving: context.Background()}
	figures := metrics.Handler(asks, h.currentStatus, func() (*tables.State, error) { return feed.Current() })
	get, post, files := []string{http.MethodGet, http.MethodHead}, []string{http.MethodPost}, delegate(page.Handler())
	h.routes = []route{
		{"/ask", callers, post, jsonFirst, h.ask},
		{"/verify", admins, post, textOrJSON, h.verify},
		{"/metrics", admins, get, textOrJSON, delegate(figures)},
		{"/livez", anyone, get, textOrJSON, h.live},
		{"/readyz", anyone, get, textOrJSON, h.ready},
		{"/status", admins, get, textOrJSON, h.status},
		{"/views", callers, get, textOrJSON, h.views},
		{"/views/{name}", callers, get, tableFirst, h.viewRows},
		{"/views/{name}/spec", callers, get, textOrJSON, h.viewSpec},
		{"/", anyone, get, textOrJSON, files},
		{"/page/...", anyone, get, textOrJSON, files},
		{"...", callers, nil, jsonFirst, h.notFound},
	}
	return h
}

// handle answers a request.
func (h *handler) handle(request *fasthttp.RequestCtx) {
	r, name := h.routeOf(request.URI().PathOriginal())
	x := h.begin(request, r.offers)
	x.name = name
	if err := h.serve(x, r); err != nil {
		h.fail(x, err)
	}
	if x.mayStillSend() {
		x.hangUp()
	}
	h.end(x)
}

// handleExpect spares a client that asks first from sending a body that would not be read.
func (h *handler) handleExpect(request *fasthttp.RequestCtx) (status int) {
	if request.Request.Header.ContentLength() <= largestBody {
		return http.StatusContinue
	}
	h.handle(request)
	return request.Response.StatusCode()
}

// handleUnread answers what could not be read as a request.
func (h *handler) handleUnread(request *fasthttp.RequestCtx, err error) {
	x := h.begin(request, jsonFirst)
	h.fail(x, unreadRequest(err))
	x.hangUp()
	h.end(x)
}

func (h *handler) serve(x *exchange, r *route) (err error) {
	defer problem.Contain(h.log, "request", &err)
	if err := h.hosts.check(x.http.Host()); err != nil {
		return err
	}
	if err := h.admit(x, r); err != nil {
		return err
	}
	if !r.takes(x.http.Method()) {
		x.http.Response.Header.Set("Allow", strings.Join(r.methods, ", "))
		return refuse(http.StatusMethodNotAllowed, "%s takes %s, not %.20s", x.http.Path(), r.methods[0], x.http.Method())
	}
	return r.serve(x)
}

// delegate leaves the response to a handler of net/http's kind, which is given no body.
func delegate(to http.Handler) func(*exchange) error {
	adapted := fasthttpadaptor.NewFastHTTPHandler(to)
	return func(x *exchange) error {
		if _, err := url.ParseRequestURI(string(x.http.RequestURI())); err != nil {
			return unreadRequest(errors.Unwrap(err))
		}
		x.http.Request.ResetBody()
		adapted(x.http)
		return nil
	}
}
