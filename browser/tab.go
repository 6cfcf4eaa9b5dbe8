package browser

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/browser/page"
	"pairhub/hub/wire"
)

// tab is one page target. The fields below gone are guarded by the browser's lock.
type tab struct {
	browser   *instance
	profile   *profile
	id        int
	target    proto.TargetTargetID // also the id of the top frame
	session   *chromium.Session
	page      *page.Page
	uploadDir string
	gone      chan struct{}

	// ended says why the tab is gone, and successor has its id if it was replaced.
	ended     error
	successor *tab
	changed   chan struct{}
	turns     map[*turn]struct{}
	opener    *tab
	// lastPopup may have closed by the time that its download begins.
	lastPopup proto.PageFrameID
	// children are the sessions of frames in other processes, and of workers.
	children map[string]child
	title    string
	crashed  bool
	awake    bool
	// departures counts the commands that are finding out whether the page is stuck.
	departures int
	// clinging is a document whose script ran without end when it was to be left.
	clinging *navigation
	viewport viewport
	dialog   *openDialog
	// answered counts the dialogs that were answered unseen, until Chromium says that they closed.
	answered int
	loading
	traffic
	logs   *logs
	cast   screencast
	inputs []*chromium.Call
}

type child struct {
	session, parent *chromium.Session
	isFrame         bool
}

var (
	errTabGone = wire.Fail(wire.CodeTabGone, "The tab has been closed", "Run `tabs` to see yours, or `newtab` to open one.")
	errCrashed = wire.Fail(wire.CodeTabCrashed, "The tab's page has crashed", "Run `reload` or `goto` to bring it back.")
)

// adopt sets a page up as a tab and lets it run. It needs the lock, and waits
// for no reply: a paused target gives none.
func (p *profile) adopt(s *stray, wanted wire.NewTab) *tab {
	b := p.browser
	t := &tab{
		browser: b, profile: p, id: wanted.TabID, target: s.info.TargetID, session: s.session,
		uploadDir: filepath.Join(p.dir, "uploads", string(s.info.TargetID)), gone: make(chan struct{}),
		turns: map[*turn]struct{}{}, children: map[string]child{},
		loading: newLoading(), traffic: traffic{inFlight: map[string]*request{}}, logs: &logs{},
	}
	b.tabs[t.id], b.targets[t.target], p.tabs[t] = t, t, struct{}{}

	t.page = page.Attach(t.session, page.Options{LastRef: wanted.LastRef, UploadDir: t.uploadDir})
	t.followNavigation()
	t.followDialogs()
	t.followPictures()
	on(t, t.session, "Inspector.targetCrashed", func(*struct{}) { t.onCrashed() })
	if !b.headed() {
		t.setViewport(standardViewport)
	}
	t.followDocuments(t.session)
	t.followTarget(t.session)
	return t
}

// followDocuments sets up what a tab and its out-of-process frames have in common.
func (t *tab) followDocuments(session *chromium.Session) {
	t.followFrames(session)
	page.OnReport(session, func(report page.Report) { t.update(func() { t.onReport(report) }) })
	session.Send(proto.PageEnable{})
}

// followTarget sets up what workers have too, and lets the target run.
func (t *tab) followTarget(session *chromium.Session) {
	t.followConsole(session)
	t.followNetwork(session)
	t.profile.settings.apply(session)
	on(t, session, "Target.attachedToTarget", func(event *attachedEvent) {
		attached := session.Attached(event.SessionID)
		isFrame := event.TargetInfo.Type == "iframe"
		t.children[attached.ID] = child{session: attached, parent: session, isFrame: isFrame}
		if isFrame {
			t.page.AttachFrame(attached)
			t.followDocuments(attached)
		}
		t.followTarget(attached)
	})
	on(t, session, "Target.detachedFromTarget", func(event *attachedEvent) { t.dropChild(event.SessionID) })
	session.Send(autoAttach("iframe", "worker", "service_worker"))
	session.Send(proto.RuntimeRunIfWaitingForDebugger{})
}

// dropChild forgets a session and those below it, whose end Chromium does not
// always report.
func (t *tab) dropChild(id string) {
	dropped, known := t.children[id]
	if !known {
		return
	}
	delete(t.children, id)
	dropped.session.End()
	t.dropRequests(func(r *request) bool { return r.session == dropped.session })
	for otherID, other := range t.children {
		if other.parent == dropped.session {
			t.dropChild(otherID)
		}
	}
}

// announce reports a tab that a page or the person opened.
func (t *tab) announce(info targetInfo, opener *tab) {
	notice := wire.Notice{Type: wire.TabOpened, URL: info.URL}
	if opener != nil {
		t.opener, notice.OpenerID = opener, opener.id
		if opener.opening != "" {
			notice.URL, opener.opening = opener.opening, ""
		}
		for turn := range opener.turns {
			turn.popups = append(turn.popups, t)
		}
		opener.lastPopup = t.frameID()
		opener.signal()
	}
	if notice.URL == "" {
		notice.URL = blankURL
	}
	if t.url = notice.URL; t.url != blankURL {
		t.expectNavigation(t.url)
	}
	if !t.profile.isPersons() {
		t.keepAwake()
	}
	t.notify(notice)
}

func (t *tab) onReport(report page.Report) {
	switch {
	case report.Download:
		t.expectDownload()
	case report.Title != t.title:
		t.title = report.Title
		t.notify(wire.Notice{Type: wire.TabTitled, Title: t.title})
	}
}

// keepAwake makes a tab in the background paint and take input at full speed.
func (t *tab) keepAwake() {
	if !t.awake {
		t.awake = true
		t.session.Send(proto.EmulationSetFocusEmulationEnabled{Enabled: true})
		t.startScreencast()
	}
}

func (t *tab) onCrashed() {
	t.crashed, t.dialog, t.answered = true, nil, 0
	t.abandonNavigation()
	clear(t.inFlight)
	t.notify(wire.Notice{Type: wire.TabCrashed})
	t.interrupt(errCrashed)
}

// end forgets the tab, and ends its commands with cause.
func (t *tab) end(cause error) {
	if t.ended != nil {
		return
	}
	b, p := t.browser, t.profile
	t.ended = cause
	if b.tabs[t.id] == t {
		delete(b.tabs, t.id)
	}
	delete(b.targets, t.target)
	delete(p.tabs, t)
	if p.busiest == t {
		p.busiest = nil
	}
	for other := range p.tabs {
		if other.opener == t {
			other.opener = nil
		}
	}
	for id := range t.frames {
		t.leaveFrame(id)
	}
	for _, child := range t.children {
		child.session.End()
	}
	t.interrupt(cause)
	close(t.gone)
	t.signal()
	go os.RemoveAll(t.uploadDir) // What stays goes with the profile.
}

func (t *tab) frameID() proto.PageFrameID { return proto.PageFrameID(t.target) }

// sessions lists the tab's own session and those of its children.
func (t *tab) sessions() []*chromium.Session {
	all := []*chromium.Session{t.session}
	for _, child := range t.children {
		all = append(all, child.session)
	}
	return all
}

func (t *tab) notify(notice wire.Notice) {
	notice.TabID = t.id
	t.profile.notify(notice)
}

// on handles an event of one of the tab's sessions as an update.
func on[E any](t *tab, session *chromium.Session, method string, handle func(*E)) {
	chromium.On(session, method, func(event *E) { t.update(func() { handle(event) }) })
}

// update changes a tab that is still open, and wakes those who wait for it.
func (t *tab) update(change func()) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	if t.ended == nil {
		change()
		t.signal()
	}
}

func (t *tab) signal() {
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

// await returns once done, which runs under the lock, is true.
func (t *tab) await(ctx context.Context, done func() bool) error {
	for {
		t.browser.mu.Lock()
		if reached := done(); reached || t.ended != nil {
			defer t.browser.mu.Unlock()
			if reached {
				return nil
			}
			return t.ended
		}
		if t.changed == nil {
			t.changed = make(chan struct{})
		}
		changed := t.changed
		t.browser.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// awaitBriefly is await for what may never come. It reports whether it came.
func (t *tab) awaitBriefly(ctx context.Context, limit time.Duration, done func() bool) bool {
	if locked(t.browser, done) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return t.await(ctx, done) == nil
}
