package http

import (
	"bytes"
	"context"
	"net/http"
	"net/netip"
	"slices"

	"straum/http/api"
	"straum/http/format"
	"straum/tables"
)

func (h *handler) verify(x *exchange) error {
	if h.guard == nil && !x.isLocal() {
		return refuse(http.StatusForbidden, "a verification scans the primary, so it is taken only from loopback; run `straum verify` beside this Straum")
	}
	if err := x.readNoOptions(); err != nil {
		return err
	}
	if !h.verifying.TryLock() {
		return refuse(http.StatusTooManyRequests, "a verification is running; wait for it to end")
	}
	defer h.verifying.Unlock()
	// It may take minutes, which a stop does not wait for.
	ctx, cancel := context.WithCancel(x.context())
	defer cancel()
	defer context.AfterFunc(h.serving, cancel)()
	result, err := h.feed.Verify(ctx)
	if err != nil {
		return err
	}
	return sendReport(x, describeVerification(result), format.Verification)
}

// isLocal reports whether a request comes from this machine, and not through a proxy on it.
func (x *exchange) isLocal() bool {
	peer, err := netip.ParseAddrPort(x.client.address)
	relayed := slices.ContainsFunc([]string{"Forwarded", "X-Forwarded-For", "X-Real-Ip"}, func(name string) bool { return len(x.http.Request.Header.PeekAll(name)) > 0 })
	return err == nil && peer.Addr().IsLoopback() && !relayed
}

func (x *exchange) readNoOptions() error {
	var body bytes.Buffer
	if err := x.readJSON("request", &body); err != nil {
		return err
	}
	if text := string(bytes.Join(bytes.Fields(body.Bytes()), nil)); text != "" && text != "{}" {
		return refuse(http.StatusBadRequest, "a verification has no options; send the body {}")
	}
	return nil
}

func describeVerification(v *tables.Verification) api.Verification {
	described := api.Verification{Equal: v.Equal(), LSN: v.LSN.String()}
	for _, c := range v.Views {
		view := api.Comparison{Name: c.View, Cells: c.Cells, Differing: c.Differing, Differences: []api.Difference{}, Failure: c.Failure}
		for _, d := range c.Differences {
			view.Differences = append(view.Differences, api.Difference{Keys: d.Keys, Straum: textOrNull(d.Straum), PostgreSQL: textOrNull(d.PostgreSQL)})
		}
		described.Views = append(described.Views, view)
	}
	return described
}
