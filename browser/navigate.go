package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/browser/chromium"
	"pairhub/hub/command"
	"pairhub/hub/wire"
)

const navigationLimit = 15 * time.Second

var errNavigationTimeout = wire.Fail(wire.CodeTimeout, "Page navigation timed out after 15 s",
	"The tab is still usable: run `url` and `snapshot` to see what it shows, or try again.")

func (t *turn) goTo(ctx context.Context) (wire.Outcome, error) {
	address := t.job.Args.Text("url")
	if err := t.open(ctx, address); err != nil {
		return wire.Outcome{}, err
	}
	return said(locked(t.browser, func() string {
		switch {
		case len(t.downloads) > 0 && t.latest != t.document:
			return showURL(address) + " is a download, not a page. The tab stays at " + showURL(t.url)
		case t.document.status == 0:
			return "Navigated to " + showURL(t.url) + " (unknown)"
		}
		return "Navigated to " + showURL(t.url) + " (" + strconv.Itoa(t.document.status) + ")"
	}))
}

// open loads an address in the top frame.
func (t *turn) open(ctx context.Context, address string) error {
	err := t.navigate(ctx, proto.PageNavigate{URL: address})
	if _, refused := errors.AsType[*chromium.Error](err); refused {
		return wire.Fail(wire.CodeNavigation, "The browser does not open "+showURL(address), "Check the address.")
	}
	return err
}

// navigate sends a request that moves the tab, and waits until it has arrived.
// It insists if the page that is being left gets in the way.
func (t *turn) navigate(ctx context.Context, request chromium.Request) error {
	const attempts = 3
	limited, cancel := context.WithTimeoutCause(ctx, navigationLimit, errNavigationTimeout)
	defer cancel()
	err := t.navigateOnce(ctx, limited, request)
	if _, isReload := request.(proto.PageReload); isReload {
		return err // The page that was to be loaded again has gone.
	}
	for made := 1; made < attempts && errors.Is(err, errOvertaken); made++ {
		err = t.navigateOnce(ctx, limited, request)
		if _, refused := errors.AsType[*chromium.Error](err); refused {
			return errOvertaken // It took the history entry with it.
		}
	}
	return err
}

func (t *turn) navigateOnce(ctx, limited context.Context, request chromium.Request) error {
	var earlier []*navigation
	t.update(func() {
		t.before, earlier = t.latest, t.begun
		t.expectNavigation("")
	})
	var reply struct {
		LoaderID, ErrorText string
		IsDownload          bool
	}
	err := t.session.Do(limited, request, &reply)
	t.update(func() {
		if n := t.latest; reply.IsDownload {
			t.expectDownload()
		} else if n.loader == reply.LoaderID && n != t.before && n.committedAt.IsZero() && n.failure+reply.ErrorText == "" {
			t.next, n.requested = n, true
		}
	})
	if err == nil {
		err = t.arriveBy(limited, attempt{request, reply.LoaderID, earlier, reply.IsDownload})
	} else if !wire.HasCode(err, wire.CodeDialogOpen) {
		t.stopNavigation()
	}
	if err == nil && reply.ErrorText == errorAborted {
		err = t.explainAbort(ctx)
	}
	if wire.HasCode(err, wire.CodeDialogOpen) {
		return locked(t.browser, t.explainDialog)
	}
	return err
}

// arrive waits for the tab's document, and says why if it did not come.
func (t *turn) arrive(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, navigationLimit, errNavigationTimeout)
	defer cancel()
	if err := t.await(ctx, t.arrived); err != nil {
		if !wire.HasCode(err, wire.CodeDialogOpen) {
			t.stopNavigation()
		}
		return err
	}
	n := locked(t.browser, func() navigation {
		if t.latest == t.before {
			return navigation{}
		}
		return *t.latest
	})
	switch {
	case n.failure == errorAborted && n.status != 204 && n.status != 205 && n.status != 0:
		t.update(t.expectDownload)
	case n.failure == "" || n.failure == errorAborted || n.status >= 400:
		// An error status with no body fails in Chromium, but the server did answer.
	default:
		return t.profile.loadFailure(n.url, n.failure)
	}
	return nil
}

// stopNavigation gives up on a document that has not begun to arrive, because
// the page answers no call until it does. One that a dialog holds up is left.
func (t *tab) stopNavigation() {
	t.update(func() {
		if t.leaving() && t.dialog == nil {
			t.session.Send(proto.PageStopLoading{})
			t.abandonNavigation()
		}
	})
}

// explainAbort tells a download from a navigation that came to nothing.
func (t *turn) explainAbort(ctx context.Context) error {
	t.awaitDownloads(ctx, downloadLimit)
	return locked(t.browser, func() error {
		if len(t.downloads) > 0 {
			return nil
		}
		cause := "the navigation was cancelled"
		if t.latest.status != 0 {
			cause = fmt.Sprintf("the server answered %d with no page", t.latest.status)
		}
		return wire.Fail(wire.CodeNavigation, "The tab stays at "+showURL(t.url)+": "+cause,
			"Check the address, or try again. If the page asked before leaving, `dialog` shows the answer that it got.")
	})
}

// explainDialog fails a navigation that a dialog holds back. A dialog of the
// new page is no failure.
func (t *turn) explainDialog() error {
	if t.latest != t.before && t.latest == t.document {
		return nil
	}
	failure := wire.Fail(wire.CodeDialogOpen, "The page has not been left: it opened a dialog",
		"Run `dialog-accept` to go on, or `dialog-dismiss` to stay.")
	if t.dialog != nil {
		return failure.Quoting(describeDialog(t.dialog))
	}
	return failure
}

// loadFailure explains one of Chromium's network errors.
func (p *profile) loadFailure(address, failure string) error {
	_, host, _ := command.SchemeAndHost(address)
	if p.proxy != nil && (strings.Contains(failure, "SOCKS") || strings.Contains(failure, "CONNECTION_RESET")) {
		if cause := p.proxy.Failure(host); cause != nil {
			return cause
		}
	}
	hint := "Check the address, and that its server is running."
	if strings.Contains(failure, "CERT") || strings.Contains(failure, "SSL") {
		hint = "The site's TLS set-up is not trusted. If it serves plain HTTP, write http:// before the address."
	}
	return wire.Fail(wire.CodeNavigation, "Could not load "+showURL(address)+": "+failure, hint)
}

func (t *turn) reload(ctx context.Context) (wire.Outcome, error) {
	var request chromium.Request = proto.PageReload{}
	if address := t.job.Args.Text("url"); address != "" {
		request = proto.PageNavigate{URL: address} // The tab is new, in place of one that was stuck.
	}
	return t.move(ctx, request, "Reloaded ")
}

func (t *turn) back(ctx context.Context) (wire.Outcome, error) { return t.step(ctx, -1, "Back → ") }

func (t *turn) forward(ctx context.Context) (wire.Outcome, error) {
	return t.step(ctx, 1, "Forward → ")
}

func (t *turn) step(ctx context.Context, by int, verb string) (wire.Outcome, error) {
	var history proto.PageGetNavigationHistoryResult
	if err := t.session.Do(ctx, proto.PageGetNavigationHistory{}, &history); err != nil {
		return wire.Outcome{}, err
	}
	i := history.CurrentIndex + by
	// The blank page that a tab starts on is not a page that anyone went to.
	if i < 0 || i >= len(history.Entries) || i == 0 && history.Entries[0].URL == blankURL {
		return wire.Outcome{}, wire.Fail(wire.CodeNavigation,
			"There is no page to go "+t.job.Command+" to in this tab's history", "Use `goto`.")
	}
	return t.move(ctx, proto.PageNavigateToHistoryEntry{EntryID: history.Entries[i].ID}, verb)
}

func (t *turn) move(ctx context.Context, request chromium.Request, verb string) (wire.Outcome, error) {
	err := t.navigate(ctx, request)
	if err == nil && locked(t.browser, func() bool { return t.latest != t.before && t.latest.failure == errorAborted }) {
		err = t.explainAbort(ctx)
	}
	if err != nil {
		return wire.Outcome{}, err
	}
	return said(verb + t.shownURL())
}

func (t *turn) showURL(context.Context) (wire.Outcome, error) { return said(t.shownURL()) }

func (t *turn) loadHTML(ctx context.Context) (wire.Outcome, error) {
	args := t.job.Args
	if len(t.job.Files) != 1 {
		return wire.Outcome{}, wire.Usage("load-html takes one file", "Name an HTML file, or a JSON file after --from-file.")
	}
	file := t.job.Files[0]
	content := struct{ HTML, WaitUntil string }{HTML: command.DecodeText(file.Data)}
	if args.Has("from-file") {
		content.HTML = ""
		if err := decodeJSONFile(file, &content); err != nil {
			return wire.Outcome{}, err
		}
	}
	state := cmp.Or(args.Text("wait-until"), strings.ToLower(strings.TrimSpace(content.WaitUntil)), "domcontentloaded")
	switch {
	case strings.TrimSpace(content.HTML) == "" || strings.ContainsRune(content.HTML, 0):
		return wire.Outcome{}, wire.Usage(showName(file.Name)+" holds no HTML", `Give an HTML file, or JSON with "html".`)
	case loadStates[state] == "":
		return wire.Outcome{}, wire.Usage("waitUntil must be load, domcontentloaded or networkidle", "Correct the file.")
	}
	// In the present document, the file's scripts would act with that site's logins.
	if err := t.open(ctx, blankURL); err != nil {
		return wire.Outcome{}, err
	}
	limited, cancel := context.WithTimeoutCause(ctx, navigationLimit, errNavigationTimeout)
	defer cancel()
	err := t.await(limited, func() bool { return t.document.loaded })
	if err == nil {
		t.update(func() { t.document.ready, t.document.loaded = false, false })
		err = t.session.Do(limited, proto.PageSetDocumentContent{FrameID: t.frameID(), HTML: content.HTML}, nil)
	}
	if err == nil {
		err = t.awaitState(limited, state)
	}
	if err == nil {
		err = t.page.ResumeReports(limited)
	}
	if err != nil && !wire.HasCode(err, wire.CodeDialogOpen) {
		return wire.Outcome{}, err
	}
	return said(fmt.Sprintf("Loaded HTML: %s (%d bytes)", showName(file.Name), len(content.HTML)))
}

func (t *turn) closeTab(context.Context) (wire.Outcome, error) {
	// A page gets a moment to run its beforeunload handler, but no say.
	const grace = 500 * time.Millisecond
	if err := t.profile.keepWindow(t.caller); err != nil {
		return wire.Outcome{}, err
	}
	isGone := func() bool { return t.ended != nil }
	if locked(t.browser, func() bool { return t.dialog == nil && !t.crashed && !t.leaving() }) {
		t.session.Send(proto.PageClose{})
		t.awaitBriefly(t.caller, grace, isGone)
	}
	if !locked(t.browser, isGone) {
		t.browser.session.Send(proto.TargetCloseTarget{TargetID: t.target})
	}
	if err := t.await(t.caller, isGone); err != nil {
		return wire.Outcome{}, err
	}
	return said(strings.TrimSpace("Closed tab " + t.job.Args.Text("id")))
}

func (t *turn) focus(ctx context.Context) (wire.Outcome, error) {
	if !t.browser.headed() {
		return wire.Outcome{}, wire.Fail(wire.CodeConflict, "The browser is headless and has no window",
			"Run `pairhub dashboard` to watch it, or `pairhub connect` for a window.")
	}
	if err := t.session.Do(ctx, proto.PageBringToFront{}, nil); err != nil {
		return wire.Outcome{}, err
	}
	if selector := t.job.Args.Text("selector"); selector != "" {
		if _, err := t.borrow(ctx, "scroll", "--selector="+selector); err != nil {
			return wire.Outcome{}, err
		}
	}
	return said("Browser window activated.")
}
