package browser

import (
	"context"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

// maxInFlight bounds the unfinished requests that a tab follows.
const maxInFlight = 10_000

// abandoned is the failure of a request whose document has gone.
const abandoned = "abandoned"

// request is one entry of a tab's network log.
type request struct {
	session           *chromium.Session
	frame             proto.PageFrameID
	loader            string
	method, url, kind string
	began             time.Time
	// body is a hash of what a script sent, and prompted says that an action made it do so.
	body                  uint32
	bodyUnknown, prompted bool

	over    bool
	status  int
	failure string
	took    time.Duration
	size    int64
	// response is kept only while bodies are being captured.
	response *response
}

// traffic is what a tab has asked the network for.
type traffic struct {
	inFlight    map[string]*request
	lastTraffic time.Time
	sends       sends
}

type response struct {
	Status   int
	MimeType string
	Headers  map[string]string
}

type networkEvent struct {
	RequestID, LoaderID, Type, ErrorText string
	FrameID                              proto.PageFrameID
	Request                              struct {
		Method, URL, PostData string
		HasPostData           bool
	}
	DocumentURL                string
	Response, RedirectResponse *response
	EncodedDataLength          float64
}

func (t *tab) followNetwork(session *chromium.Session) {
	on(t, session, "Network.requestWillBeSent", func(event *networkEvent) { t.onRequest(session, event) })
	on(t, session, "Network.responseReceived", func(event *networkEvent) {
		if n := t.navigationOf(event.RequestID); n != nil {
			n.status = event.Response.Status
		}
		if r := t.inFlight[event.RequestID]; r != nil {
			r.status = event.Response.Status
			if t.logs.capture.wants(r.url) {
				r.response = event.Response
			}
		}
	})
	on(t, session, "Network.loadingFinished", func(event *networkEvent) {
		if r := t.inFlight[event.RequestID]; r != nil {
			r.size = int64(event.EncodedDataLength)
			t.captureBody(session, event.RequestID, r)
			t.finishRequest(event.RequestID, "")
		}
	})
	on(t, session, "Network.loadingFailed", func(event *networkEvent) {
		if n := t.navigationOf(event.RequestID); n != nil {
			t.failNavigation(n, event.ErrorText)
		}
		t.finishRequest(event.RequestID, event.ErrorText)
	})
	session.Send(t.logs.capture.enableNetwork())
}

func (t *tab) onRequest(session *chromium.Session, event *networkEvent) {
	id, address := event.RequestID, event.Request.URL
	if id == event.LoaderID && event.FrameID == t.frameID() && id != t.document.loader {
		t.beginNavigation(id, address)
		t.next.requested = true
	}
	previous := t.inFlight[id]
	if previous != nil && event.RedirectResponse != nil {
		previous.status = event.RedirectResponse.Status
		t.finishRequest(id, "")
	}
	if strings.HasPrefix(address, "data:") || len(t.inFlight) >= maxInFlight {
		return
	}
	t.lastTraffic = time.Now()
	r := &request{
		session: session, frame: event.FrameID, loader: event.LoaderID,
		method: clip(event.Request.Method), url: clip(address), kind: event.Type, began: t.lastTraffic,
	}
	t.inFlight[id] = r
	t.logs.network.add(r)
	if r.kind == "XHR" || r.kind == "Fetch" {
		r.body = crc32.ChecksumIEEE([]byte(event.Request.PostData))
		r.bodyUnknown = event.Request.HasPostData && event.Request.PostData == ""
		t.sortFetch(r, previous, event.DocumentURL)
		for turn := range t.turns {
			turn.noteFetch(r)
		}
	}
}

func (t *tab) finishRequest(id, failure string) {
	r := t.inFlight[id]
	if r == nil {
		return
	}
	delete(t.inFlight, id)
	t.lastTraffic = time.Now()
	r.over, r.failure, r.took, r.session, r.response = true, failure, t.lastTraffic.Sub(r.began), nil, nil
	t.notify(wire.Notice{Type: wire.NetworkLine, Title: r.String()})
}

// dropRequests ends the requests of a document that has gone, about which
// Chromium says no more.
func (t *tab) dropRequests(gone func(*request) bool) {
	for id, r := range t.inFlight {
		if gone(r) {
			t.finishRequest(id, abandoned)
		}
	}
}

// quiet reports whether nothing is loading but streams, which never end.
func (t *traffic) quiet() bool {
	for _, r := range t.inFlight {
		if r.kind != "EventSource" && r.kind != "Media" {
			return false
		}
	}
	return true
}

func (r *request) String() string {
	line := r.method + " " + showURL(r.url) + " → "
	switch {
	case r.status == 0 && r.failure != "":
		return line + "failed (" + r.failure + ")"
	case r.status == 0 && !r.over:
		return line + "pending"
	case !r.over:
		return line + fmt.Sprintf("%d (loading)", r.status)
	}
	return line + fmt.Sprintf("%d (%dms, %dB)", r.status, r.took.Milliseconds(), r.size)
}

func (t *turn) listNetwork(ctx context.Context) (wire.Outcome, error) {
	args := t.job.Args
	switch {
	case args.Has("capture"):
		return t.switchCapture(ctx)
	case args.Has("stop") || args.Has("filter"):
		return wire.Outcome{}, wire.Usage("stop and --filter go with --capture", "Run `help network`.")
	case args.Has("export") || args.Has("bodies"):
		return t.showCaptured(ctx)
	case args.Has("clear"):
		t.update(t.logs.network.clear)
		return said("Network buffer cleared.")
	}
	var requests []request
	t.update(func() {
		for _, r := range t.logs.network.all() {
			requests = append(requests, *r)
		}
	})
	lines := make([]string, len(requests))
	for i := range requests {
		lines[i] = requests[i].String()
	}
	return listing(lines, "(no network requests)")
}
