package page

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func get(path, etag string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	Handler().ServeHTTP(response, request)
	return response
}

func TestFilesComeWithTheirTypeAndThePolicy(t *testing.T) {
	for path, mediaType := range map[string]string{
		"/": "text/html", "/page/main.js": "javascript", "/page/page.css": "text/css",
		"/page/icon.svg": "image/svg+xml", "/page/uplot/LICENSE": "text/plain",
	} {
		response := get(path, "")
		header := response.Header()
		if response.Code != http.StatusOK || !strings.Contains(header.Get("Content-Type"), mediaType) ||
			!strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';") {
			t.Errorf("%s gave %d with %v", path, response.Code, header)
		}
		if code := get(path, header.Get("ETag")).Code; code != http.StatusNotModified {
			t.Errorf("%s with its own ETag gave %d", path, code)
		}
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, path := range []string{"/page/", "/page/uplot", "/page/package.json", "/page/%2e%2e/page.go", "/main.js"} {
		if code := get(path, "").Code; code != http.StatusNotFound {
			t.Errorf("%s gave %d", path, code)
		}
	}
}
