package http

import (
	"errors"
	"mime"
	"net/http"
	"os"
	"time"

	"straum/http/api"
	"straum/http/format"
	"straum/sqlengine"
)

// largestBody bounds the body of an ask.
const largestBody = 1 << 20

var errTooLarge = refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of 1 MiB; shorten the query or its parameters")

func (h *handler) ask(x *exchange) error {
	ask, err := x.readAsk()
	if err != nil {
		return err
	}
	start := time.Now()
	answer, err := h.engine.Ask(x.request.Context(), ask)
	if err != nil {
		return err
	}
	x.sendAnswer(answer, time.Since(start), format.Options{})
	return nil
}

func (x *exchange) readAsk() (sqlengine.Ask, error) {
	// A web page cannot send JSON to another origin unasked, as it can a form.
	if contentType := x.request.Header.Get("Content-Type"); !isJSON(contentType) {
		return sqlengine.Ask{}, refuse(http.StatusUnsupportedMediaType, "the Content-Type is %.100q; send the ask with Content-Type: application/json", contentType)
	}
	if x.request.ContentLength > largestBody {
		return sqlengine.Ask{}, errTooLarge
	}
	if err := x.decoder.fill(http.MaxBytesReader(x.response, x.request.Body, largestBody)); err != nil {
		return sqlengine.Ask{}, unreadBody(err)
	}
	return x.decoder.decode()
}

func isJSON(contentType string) bool {
	if contentType == api.JSON.MediaType() {
		return true
	}
	mediaType, _, err := mime.ParseMediaType(contentType)
	return err == nil && mediaType == api.JSON.MediaType()
}

func unreadBody(err error) error {
	if errors.As(err, new(*http.MaxBytesError)) {
		return errTooLarge
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refuse(http.StatusRequestTimeout, "the body came too slowly; send the whole request at once")
	}
	return refuse(http.StatusBadRequest, "cannot read the body: %v", err)
}
