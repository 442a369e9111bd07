package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"straum/http/api"
)

func TestParameters(t *testing.T) {
	for word, want := range map[string]string{
		"7": `7`, "-7": `-7`, "20.50": `20.50`, "-0.05": `-0.05`, "true": `true`, "false": `false`,
		"123456789012345678901234567890.1": `123456789012345678901234567890.1`,
		"'7'":                              `"7"`, "'true'": `"true"`, "''": `""`, "'": `"'"`, "'a' 'b'": `"a' 'b"`,
		"": `""`, "card": `"card"`, "null": `"null"`, "TRUE": `"TRUE"`, "00501": `"00501"`, "7e21": `"7e21"`,
		"1.": `"1."`, "-": `"-"`, "7\n": `"7\n"`, `"x"`: `"\"x\""`, "2024-01-17T05:00:00Z": `"2024-01-17T05:00:00Z"`,
	} {
		if got, err := Parameters([]string{word}); err != nil || string(got[0]) != want {
			t.Errorf("%q gives %s, %v; want %s", word, got, err, want)
		}
	}
	if _, err := Parameters([]string{"1", "caf\xe9"}); err == nil || err.Error() != "parameter $2: the text is not UTF-8" {
		t.Errorf("Latin-1 gives %v", err)
	}
}

func clientOf(t *testing.T, token string, serve http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	c, err := New(server.URL+"/", token)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestRequests(t *testing.T) {
	c := clientOf(t, "secret\n", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(api.NoticeHeader, "read from noon")
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s, %s, %s\n%s", r.Method, r.RequestURI, r.Header.Get("Accept"), r.Header.Get("Authorization"), body)
	})
	var out, notices strings.Builder
	c.Notices = &notices
	err := errors.Join(
		c.Ask(t.Context(), &out, api.Ask{Query: "a < b", Fresh: true}, api.CSV),
		c.WriteSpec(t.Context(), &out, "../a b?"),
	)
	const want = `POST /ask, text/csv, Bearer secret
{"query":"a < b","fresh":true}
GET /views/%2E%2E%2Fa%20b%3F/spec, text/plain, Bearer secret
`
	if err != nil || out.String() != want || !strings.HasPrefix(notices.String(), "notice: read from noon\n") {
		t.Errorf("got %v\n%s%s", err, &out, &notices)
	}
}

func TestRefusals(t *testing.T) {
	check := func(status int, contentType, body, wantText string, want ...Problem) {
		t.Helper()
		c := clientOf(t, "", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			w.Header().Set("Location", "/elsewhere")
			w.Header().Set(api.PositionsHeader, "8, 0")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		})
		refusal, ok := errors.AsType[*Refusal](c.WriteViews(t.Context(), io.Discard))
		if !ok || !slices.Equal(refusal.Problems, want) || strings.ReplaceAll(refusal.Error(), c.URL(), "URL") != wantText {
			t.Errorf("status %d gives %#v", status, refusal)
		}
	}
	const badRequest = `URL answered "HTTP/1.1 400 Bad Request"`
	check(400, "application/json", `{"errors": ["one\u001b", "two"]}`, badRequest+"\none\\x1b\ntwo", Problem{`one\x1b`, 8}, Problem{"two", 0})
	check(400, "text/plain; charset=utf-8", "one\ntwo\n", badRequest+"\none\ntwo", Problem{"one", 8}, Problem{"two", 0})
	check(503, "text/plain", "not ready: loading\n", "not ready: loading", Problem{Message: "not ready: loading"})
	check(503, "text/html", "<h1>Oops</h1>", `URL answered "HTTP/1.1 503 Service Unavailable"`)
	check(302, "text/html", "", `URL answered "HTTP/1.1 302 Found"`)
}

func TestAnswerCutShortIsAnError(t *testing.T) {
	c := clientOf(t, "", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "a,b\n")
	})
	if err := c.Ask(t.Context(), io.Discard, api.Ask{}, api.CSV); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestCancelledCallGivesTheContextsError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := clientOf(t, "", func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := c.Status(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWrongAddressIsRefusedWithoutItsPassword(t *testing.T) {
	for _, address := range []string{"", "localhost:8080", "http://", "postgres://me:hunter2@db/shop", "http://me:hunter2@a b", "http://a/?x=1"} {
		if _, err := New(address, ""); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v", address, err)
		}
	}
}
