package http

import (
	"net/http"
	"strings"

	"straum/http/api"
	"straum/http/format"
	"straum/tables"
)

func (h *handler) live(x *exchange) error {
	x.send(http.StatusOK, api.Table, []byte("live\n"))
	return nil
}

// ready answers in text whatever the client accepts: probes only log it.
func (h *handler) ready(x *exchange) error {
	switch whyNot := h.currentStatus().WhyNot; {
	case whyNot == "":
		x.send(http.StatusOK, api.Table, []byte("ready\n"))
	case h.isAdmin(x):
		x.send(http.StatusServiceUnavailable, api.Table, format.Errors(strings.Split("not ready: "+whyNot, "\n"), api.Table))
	default:
		x.send(http.StatusServiceUnavailable, api.Table, []byte("not ready\n"))
	}
	return nil
}

func (h *handler) status(x *exchange) error {
	status := describeStatus(h.currentStatus())
	if x.format == api.JSON && !x.wantsDetail() {
		status.Load, status.Held, status.Warnings, status.SourcesOnly = nil, nil, nil, false
	}
	return sendReport(x, status, format.Status)
}

func (h *handler) currentStatus() tables.Status {
	status := h.feed.Status()
	if h.stopping.Load() {
		status.WhyNot, status.Phase = "stopping", tables.Stopping
	}
	return status
}

func describeStatus(s tables.Status) api.Status {
	status := api.Status{
		Ready:               s.WhyNot == "",
		WhyNot:              textOrNull(s.WhyNot),
		Applied:             positionOrNull(s.Applied),
		Committed:           api.Time{Time: s.Committed},
		AsOf:                api.Time{Time: s.AsOf},
		LagMillis:           s.Lag.Milliseconds(),
		MaxLagMillis:        s.MaxLag.Milliseconds(),
		WALWritten:          positionOrNull(s.Written),
		WALRetainedBytes:    s.Retained,
		MaxRetainedWALBytes: s.MaxRetainedWAL,
		Starts:              s.Starts,
		Failures:            s.Failures,
		LastFailure:         textOrNull(s.LastFailure),
		Held:                (*api.Held)(s.Held),
		Warnings:            s.Warnings,
		SourcesOnly:         s.IsIdle(),
	}
	if s.Load != nil {
		status.Load = &api.Load{Rows: s.Load.Rows, Fraction: s.Load.Fraction}
	}
	return status
}

func textOrNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func positionOrNull(position tables.LSN) *string {
	if position == 0 {
		return nil
	}
	return new(position.String())
}
