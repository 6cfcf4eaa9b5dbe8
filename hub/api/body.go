package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"pairhub/hub/wire"
)

// How long a client may take to receive a reply, and to move a file.
const (
	replyTimeout    = 2 * time.Minute
	transferTimeout = 15 * time.Minute
)

const maxConnectBytes = 16 << 10

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	tooLarge := func() error {
		return wire.Fail(wire.CodeTooLarge, fmt.Sprintf("Request body too large (max %d KB)", limit>>10),
			"Send large content with PUT /files/<name>.")
	}
	if r.ContentLength > limit {
		return nil, tooLarge()
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge()
	}
	if err != nil {
		return nil, invalidBody("It did not arrive whole.")
	}
	return data, nil
}

// readJSON decodes a request's body. An empty one leaves value as it is.
func readJSON(w http.ResponseWriter, r *http.Request, value any) error {
	data, err := readBody(w, r, wire.MaxRequestBytes)
	if err != nil {
		return err
	}
	return decode(data, value)
}

// decode refuses unknown fields: a misspelt "domains" or "tabId" would
// otherwise grant more, or act elsewhere, than its sender meant.
func decode(data []byte, value any) error {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if len(data) == 0 {
		return nil
	}
	// The decoder would change such bytes in an argument, and pass them on in an id.
	if !utf8.Valid(data) {
		return invalidBody("It is not UTF-8. Convert it, or write other characters as \\u escapes.")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(value)
	if err == nil && decoder.InputOffset() == int64(len(data)) {
		return nil
	}
	if known, ok := errors.AsType[*wire.Error](err); ok {
		return invalidBody(known.Message + ". " + known.Hint)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return invalidBody(fmt.Sprintf("The field %q has the wrong type.", wire.OneLine(mismatch.Field, 60)))
	}
	if _, field, found := strings.Cut(fmt.Sprint(err), "unknown field "); found {
		return invalidBody("There is no field " + wire.OneLine(field, 60) + ".")
	}
	return invalidBody("Send one JSON object.")
}

func invalidBody(hint string) error { return wire.Usage("Invalid request body", hint) }

// encode keeps <, > and & as they are: the reply is never HTML, and agents pay by the byte.
func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

func setHeaders(w http.ResponseWriter, contentType string, timeout time.Duration) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(timeout))
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	setHeaders(w, contentType, replyTimeout)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has left cannot be told.
}

func writeStatus(w http.ResponseWriter, status int, value any) error {
	body, err := encode(value)
	if err == nil {
		write(w, status, "application/json", body)
	}
	return err
}

func writeJSON(w http.ResponseWriter, value any) error { return writeStatus(w, http.StatusOK, value) }

func writeError(w http.ResponseWriter, err error) {
	failure := wire.AsError(err)
	if failure.Code == wire.CodeRateLimited {
		w.Header().Set("Retry-After", strconv.Itoa(max(1, int(math.Ceil(failure.RetryAfter.Seconds())))))
	}
	_ = writeStatus(w, failure.Code.Status(), failure)
}
