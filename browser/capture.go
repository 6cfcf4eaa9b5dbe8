package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

// A tab keeps the newest maxLogLines bodies that fit in maxCapturedBytes.
const (
	maxBodyBytes     = 5 << 20
	maxCapturedBytes = 20 << 20
)

// capture keeps the bodies of a tab's responses, once `network --capture` has asked.
type capture struct {
	filter  *regexp.Regexp // nil while it is off
	kept    []captured
	size    int
	reading int
}

// captured is one line of an export.
type captured struct {
	Method      string            `json:"method"`
	URL         string            `json:"url"`
	Status      int               `json:"status"`
	ContentType string            `json:"contentType"`
	Headers     map[string]string `json:"headers"`
	Body        string            `json:"body"`
	Base64      bool              `json:"base64,omitempty"`
	// Missing says that the body was too large, or gone before it could be read.
	Missing bool  `json:"bodyMissing,omitempty"`
	Size    int64 `json:"size"`
}

func (c *capture) wants(address string) bool { return c.filter != nil && c.filter.MatchString(address) }

// enableNetwork has Chromium hold on to bodies only while they are wanted.
func (c *capture) enableNetwork() chromium.Request {
	total, each := 0, 0
	if c.filter != nil {
		total, each = maxCapturedBytes, maxBodyBytes
	}
	return proto.NetworkEnable{MaxTotalBufferSize: &total, MaxResourceBufferSize: &each, MaxPostDataSize: new(comparedBodyBytes)}
}

func (c *capture) keep(entry captured) {
	c.kept, c.size = append(c.kept, entry), c.size+len(entry.Body)
	for c.size > maxCapturedBytes || len(c.kept) > maxLogLines {
		c.size -= len(c.kept[0].Body)
		c.kept[0] = captured{}
		c.kept = c.kept[1:]
	}
}

// captureBody needs the lock.
func (t *tab) captureBody(session *chromium.Session, id string, r *request) {
	if r.response == nil {
		return
	}
	entry := captured{
		Method: r.method, URL: showURL(r.url), Status: r.status, Size: r.size,
		ContentType: r.response.MimeType, Headers: r.response.Headers,
	}
	call := session.Send(proto.NetworkGetResponseBody{RequestID: proto.NetworkRequestID(id)})
	c := &t.logs.capture
	c.reading++
	go func() {
		var reply proto.NetworkGetResponseBodyResult
		entry.Missing = call.Wait(context.Background(), &reply) != nil
		if entry.Body, entry.Base64 = reply.Body, reply.Base64Encoded; !entry.Base64 {
			entry.Body = scrubBody(entry.ContentType, entry.Body)
		}
		for name, value := range entry.Headers {
			if entry.Headers[name] = wire.Redact(clip(value)); wire.IsSecretName(name) {
				entry.Headers[name] = wire.Redacted
			}
		}
		t.browser.update(func() {
			c.reading--
			c.keep(entry)
			t.signal()
		})
	}()
}

func (t *turn) switchCapture(ctx context.Context) (wire.Outcome, error) {
	stop := t.job.Args.Has("stop")
	filter, err := regexp.Compile(t.job.Args.Text("filter"))
	if err != nil {
		return wire.Outcome{}, wire.Usage("--filter is not a regular expression", `Write it as /api/ or \.json$.`)
	}
	if stop {
		filter = nil
	}
	kept := t.capturedSoFar(ctx)
	var calls []*chromium.Call
	t.update(func() {
		t.logs.capture.filter = filter
		for _, session := range t.sessions() {
			calls = append(calls, session.Send(t.logs.capture.enableNetwork()))
		}
	})
	answers(ctx, startLimit, calls...)
	if stop {
		return said(fmt.Sprintf("Network capture stopped. %d responses captured.", len(kept)))
	}
	return said("Network capture started. Use `network --capture stop` to stop.")
}

func (t *turn) capturedSoFar(ctx context.Context) []captured {
	t.awaitBriefly(ctx, fetchLimit, func() bool { return t.logs.capture.reading == 0 })
	return locked(t.browser, func() []captured { return slices.Clone(t.logs.capture.kept) })
}

func (t *turn) showCaptured(ctx context.Context) (wire.Outcome, error) {
	kept := t.capturedSoFar(ctx)
	name := t.job.Args.Text("export")
	if name == "" || len(kept) == 0 {
		lines := make([]string, len(kept))
		for i, entry := range kept {
			lines[i] = fmt.Sprintf("%s %s → %d (%s, %dB)",
				entry.Method, entry.URL, entry.Status, wire.OneLine(entry.ContentType, 100), entry.Size)
		}
		return listing(lines, "(no captured responses: start with `network --capture`)")
	}
	var lines bytes.Buffer
	for _, entry := range kept {
		if err := json.NewEncoder(&lines).Encode(entry); err != nil {
			return wire.Outcome{}, err
		}
	}
	return wire.Outcome{
		Text:  fmt.Sprintf("Exported %d responses to %s", len(kept), name),
		Files: []wire.File{{Name: name, Data: lines.Bytes()}},
	}, nil
}
