package http

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"straum/http/metrics"
	"straum/tables"
)

// endlessFeed verifies until it is told to stop.
type endlessFeed struct {
	Feed
	begun chan struct{}
}

func (f endlessFeed) Verify(ctx context.Context) (*tables.Verification, error) {
	close(f.begun)
	<-ctx.Done()
	return &tables.Verification{}, nil
}

func TestVerifyIsLocalAndOneAtATimeAndEndsAtAStop(t *testing.T) {
	feed := endlessFeed{begun: make(chan struct{})}
	h := newHandler(feed, nil, hostCheck{}, metrics.NewAsks(), quiet)
	serving, stop := context.WithCancel(t.Context())
	defer stop()
	h.serving = serving
	from := func(peer string) int {
		request := httptest.NewRequest(http.MethodPost, "/verify", nil)
		request.Header.Set("Content-Type", "application/json")
		request.RemoteAddr = peer
		return record(h, request).Code
	}
	first := make(chan int)
	go func() { first <- from("127.0.0.1:1") }()
	<-feed.begun
	for peer, want := range map[string]int{"[::1]:1": 429, "192.0.2.1:1": 403, "": 403} {
		if got := from(peer); got != want {
			t.Errorf("from %q: %d, want %d", peer, got, want)
		}
	}
	if stop(); <-first != http.StatusOK {
		t.Error("the first was refused")
	}
}
