package browser

import (
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

// startLimit is how long a navigation that a page asked for may take to begin.
// No event says that one was refused, as by a content security policy.
const startLimit = time.Second

const errorAborted = "net::ERR_ABORTED"

// navigation is one attempt to show something in the top frame.
type navigation struct {
	loader string
	url    string // follows redirects
	// kind is Chromium's navigationType.
	kind         string
	sameDocument bool
	// requested says that it is sure to end in a commit or a failure.
	requested bool
	status    int
	// failure is Chromium's name for what went wrong.
	failure     string
	committedAt time.Time
	// ready is DOMContentLoaded.
	ready, loaded bool
}

// undecided reports whether no event has said yet what has come of a navigation.
func (n *navigation) undecided() bool {
	return n.loader != "" && !n.sameDocument && n.committedAt.IsZero() && n.failure == ""
}

// loading is where a tab is, and where it is going.
type loading struct {
	url string
	// document is what the tab shows, next is on its way, and latest is the last
	// to have begun, whatever came of it.
	document, next, latest *navigation
	expected               *expectation
	// begun holds the last few to have begun, since one can overtake another.
	begun []*navigation
	// opening is the address of a window that the page is about to open.
	opening string
	// frames holds the origin of each frame whose storage is not partitioned, and
	// "" for the other frames.
	frames map[proto.PageFrameID]string
	// loadingFrames are the child frames that a link or form has sent elsewhere.
	loadingFrames map[proto.PageFrameID]bool
}

// expectation is a navigation that was asked for and has not begun.
type expectation struct{ url string }

func newLoading() loading {
	blank := &navigation{url: blankURL, ready: true, loaded: true}
	return loading{
		url: blankURL, document: blank, latest: blank,
		frames: map[proto.PageFrameID]string{}, loadingFrames: map[proto.PageFrameID]bool{},
	}
}

// leaving reports whether another document is on its way. Chromium holds back
// most calls to the page meanwhile.
func (l *loading) leaving() bool { return l.expected != nil || l.next != nil }

// arrived reports whether the tab shows a ready document, and will go on showing it.
func (l *loading) arrived() bool { return !l.leaving() && l.document.ready }

type frameEvent struct {
	FrameID                             proto.PageFrameID
	URL, LoaderID                       string
	NavigationType, Reason, Disposition string
	Name                                string
}

type navigatedEvent struct {
	Frame struct {
		ID                                                         proto.PageFrameID
		LoaderID, URL, URLFragment, UnreachableURL, SecurityOrigin string
	}
	Type string
}

func (t *tab) followNavigation() {
	onTop := func(method string, handle func(*frameEvent)) {
		on(t, t.session, method, func(event *frameEvent) {
			if event.FrameID == t.frameID() {
				handle(event)
			}
		})
	}
	onTop("Page.frameStartedNavigating", func(event *frameEvent) {
		t.beginNavigation(event.LoaderID, event.URL)
		t.latest.kind = event.NavigationType
		t.latest.sameDocument = event.NavigationType == "sameDocument" || event.NavigationType == "historySameDocument"
	})
	onTop("Page.navigatedWithinDocument", func(event *frameEvent) {
		if t.expected != nil && (t.expected.url == event.URL || t.expected.url == "") {
			t.expected = nil
		}
		if t.next != nil && t.next.sameDocument {
			t.next = nil
		}
		if t.url != event.URL {
			t.url = event.URL
			t.notify(wire.Notice{Type: wire.TabNavigated, URL: t.url, Title: t.title})
		}
	})
	onTop("Page.frameStoppedLoading", func(*frameEvent) {
		// It may be about the document that is being left. The network says how a request ends.
		if t.next != nil && !t.next.requested {
			t.next = nil
		}
		t.document.ready, t.document.loaded = true, true
	})
	on(t, t.session, "Page.domContentEventFired", func(*struct{}) { t.document.ready = true })
	on(t, t.session, "Page.loadEventFired", func(*struct{}) { t.document.loaded = true })
}

func (t *tab) followFrames(session *chromium.Session) {
	on(t, session, "Page.frameRequestedNavigation", func(event *frameEvent) {
		switch {
		case event.Disposition == "download":
			t.expectDownload()
		case event.Disposition != "currentTab":
			t.opening = event.URL
		case event.FrameID == t.frameID():
			t.expectNavigation(event.URL)
		case event.Reason == "anchorClick" || event.Reason == "formSubmissionGet" || event.Reason == "formSubmissionPost":
			t.loadingFrames[event.FrameID] = true
		}
	})
	on(t, session, "Page.windowOpen", func(event *frameEvent) { t.opening = event.URL })
	on(t, session, "Page.frameAttached", func(event *frameEvent) {
		if _, known := t.frames[event.FrameID]; !known {
			t.frames[event.FrameID] = ""
		}
	})
	on(t, session, "Page.frameDetached", func(event *frameEvent) {
		if event.Reason != "swap" {
			t.leaveFrame(event.FrameID)
			delete(t.loadingFrames, event.FrameID)
			t.dropRequests(func(r *request) bool { return r.frame == event.FrameID })
		}
	})
	on(t, session, "Page.frameNavigated", func(event *navigatedEvent) {
		if event.Frame.ID == t.frameID() {
			t.commit(event)
		}
		t.enterFrame(event.Frame.ID, event.Frame.SecurityOrigin)
	})
	for _, method := range []string{"Page.frameStoppedLoading", "Page.navigatedWithinDocument"} {
		on(t, session, method, func(event *frameEvent) { delete(t.loadingFrames, event.FrameID) })
	}
}

// expectNavigation holds back those who wait for the tab to arrive, until a
// navigation begins or plainly will not. The address may be unknown.
func (t *tab) expectNavigation(address string) {
	expected := &expectation{url: address}
	t.expected = expected
	time.AfterFunc(startLimit, func() {
		t.update(func() {
			if t.expected == expected {
				t.expected = nil
			}
		})
	})
}

func (t *tab) beginNavigation(loader, address string) {
	if t.latest.loader == loader && t.latest.undecided() {
		t.next = t.latest // The end of the old document's loading was taken for its end.
	} else if t.next == nil || t.next.loader != loader {
		const kept = 16
		t.next = &navigation{loader: loader}
		t.begun = append(t.begun[max(0, len(t.begun)+1-kept):], t.next)
	}
	t.next.url = address
	t.latest, t.expected = t.next, nil
}

func (t *tab) abandonNavigation() { t.expected, t.next = nil, nil }

// navigationOf returns the navigation that a request belongs to, or nil.
func (t *tab) navigationOf(requestID string) *navigation {
	for _, n := range [...]*navigation{t.latest, t.document} {
		if n.loader == requestID {
			return n
		}
	}
	for _, n := range slices.Backward(t.begun) {
		if n.loader == requestID {
			return n
		}
	}
	return nil
}

func (t *tab) failNavigation(n *navigation, failure string) {
	if !n.committedAt.IsZero() {
		return // What has arrived of the document is shown.
	}
	n.failure = failure
	if failure == errorAborted && t.next == n {
		t.next = nil // No error page follows.
	}
}

func (t *tab) commit(event *navigatedEvent) {
	frame := event.Frame
	n := t.navigationOf(frame.LoaderID)
	if event.Type == "BackForwardCacheRestore" && n != t.latest {
		// The document comes back under the loader that it first had.
		t.latest.committedAt, n = time.Now(), nil
	}
	if n == nil {
		n = &navigation{loader: frame.LoaderID}
	}
	if t.next == nil || t.next == n {
		t.next, t.latest = nil, n
	}
	t.document, t.expected, t.crashed, t.title = n, nil, false, ""
	n.committedAt, n.url = time.Now(), frame.URL+frame.URLFragment
	if frame.UnreachableURL != "" {
		n.url = frame.UnreachableURL
		if n.failure == "" {
			n.failure = "net::ERR_FAILED"
		}
	}
	if event.Type == "BackForwardCacheRestore" {
		n.ready, n.loaded = true, true
	}
	t.url = n.url
	for id := range t.frames {
		t.leaveFrame(id)
	}
	clear(t.loadingFrames)
	t.dropRequests(func(r *request) bool { return r.loader != n.loader })
	t.sends.prompted, t.sends.unprompted, t.sends.stage, t.sends.repliedAt = nil, nil, stageIdle, time.Time{}
	t.notify(wire.Notice{Type: wire.TabNavigated, URL: t.url})
}
