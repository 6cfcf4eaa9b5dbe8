package browser

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"pairhub/browser/chromium"
	"pairhub/browser/page"
	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// turn is one command while it runs in a tab.
type turn struct {
	*tab
	job wire.Job
	// caller is the context that Run was given, which nothing in the page ends.
	caller    context.Context
	interrupt context.CancelCauseFunc

	// The lock guards the rest. before is the latest navigation that is not the
	// command's doing; popups, fetches and downloads are what the page has set off since.
	before           *navigation
	popups           []*tab
	fetches          []*request
	downloads        []*download
	downloadExpected bool
	// keepsDownload takes the first download for the reply, in place of a notice.
	keepsDownload bool
	// remark is a last line for the reply.
	remark string
}

// need says what state a tab has to be in for a command.
type need uint8

const (
	// livePage is a page that has not crashed and shows no dialog.
	livePage need = iota
	// noDialog admits a crashed page, which the command replaces.
	noDialog
	// anyState is for commands that do not talk to the page.
	anyState
)

type handler struct {
	run   func(t *turn, ctx context.Context) (wire.Outcome, error)
	needs need
}

var handlers = map[string]handler{
	"goto":      {(*turn).goTo, noDialog},
	"reload":    {(*turn).reload, noDialog},
	"back":      {(*turn).back, noDialog},
	"forward":   {(*turn).forward, noDialog},
	"load-html": {(*turn).loadHTML, noDialog},
	"diff":      {(*turn).diff, noDialog},
	"wait":      {(*turn).wait, livePage},
	"url":       {(*turn).showURL, anyState},
	"closetab":  {(*turn).closeTab, anyState},
	"focus":     {(*turn).focus, anyState},

	"dialog":         {(*turn).listDialogs, anyState},
	"dialog-accept":  {(*turn).answerDialog, anyState},
	"dialog-dismiss": {(*turn).answerDialog, anyState},
	"console":        {(*turn).listConsole, anyState},
	"network":        {(*turn).listNetwork, anyState},

	"viewport":   {(*turn).resize, livePage},
	"responsive": {(*turn).responsive, livePage},
	"pdf":        {(*turn).printPDF, livePage},
	"archive":    {(*turn).archive, livePage},
	"download":   {(*turn).fetchFile, livePage},
	"scrape":     {(*turn).scrape, livePage},

	"cookies":       {(*turn).listCookies, anyState},
	"cookie":        {(*turn).setCookie, anyState},
	"cookie-import": {(*turn).importCookies, anyState},
	"header":        {(*turn).setHeader, livePage},
	"useragent":     {(*turn).setUserAgent, livePage},
}

// Run implements wire.Browser.
func (l *Local) Run(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	h, known := handlers[job.Command]
	if !known && page.HandlerFor(job.Command) == nil {
		return wire.Outcome{}, command.Unknown(job.Command)
	} else if !known {
		h.run = (*turn).runInPage
	}
	t, err := l.tab(job.TabID)
	if err != nil {
		return wire.Outcome{}, err
	}
	if h.needs == noDialog {
		if t, err = t.readyToLeave(ctx, &job); err != nil {
			return wire.Outcome{LastRef: t.page.LastRef()}, wire.AsError(err)
		}
	}
	outcome, err := t.run(ctx, job, h)
	outcome.LastRef = t.page.LastRef()
	if err != nil {
		return outcome, wire.AsError(err)
	}
	return outcome, nil
}

func (t *tab) run(caller context.Context, job wire.Job, h handler) (wire.Outcome, error) {
	ctx, interrupt := context.WithCancelCause(caller)
	defer interrupt(nil)
	turn := &turn{tab: t, job: job, caller: caller, interrupt: interrupt}
	if err := locked(t.browser, func() error { return turn.begin(h.needs) }); err != nil {
		return wire.Outcome{}, err
	}
	defer t.browser.update(func() { delete(t.turns, turn) })

	if h.needs != anyState {
		if err := t.checkNeighbours(ctx); err != nil {
			return wire.Outcome{}, err
		}
	}
	if h.needs != anyState && job.Command != "wait" {
		turn.awaitLateSends(ctx)
	}
	if h.needs == livePage && job.Command != "wait" {
		t.letDocumentArrive(ctx)
	}
	if maySend(job.Command) {
		defer turn.beginAction()()
	}
	outcome, err := h.run(turn, ctx)
	if err == nil && h.needs != anyState && isClosed(t.browser.session.Done()) {
		// To an action this looks like a page that closed in answer, but the input may never have arrived.
		err = errBrowserLost
	}
	if err == nil && job.Args.Has("snapshot") {
		turn.addChanges(ctx, &outcome)
	}
	if turn.remark != "" {
		outcome.Footer = strings.TrimPrefix(outcome.Footer+"\n"+turn.remark, "\n")
	}
	if err != nil {
		err = turn.explain(ctx, err)
		if caller.Err() != nil && h.needs != anyState {
			go t.unstick(h.needs == noDialog)
		}
	}
	return outcome, err
}

func (t *turn) begin(needs need) error {
	switch {
	case t.caller.Err() != nil:
		return context.Cause(t.caller)
	case t.ended != nil:
		return t.ended
	case t.dialog != nil && needs != anyState:
		return dialogOpen(t.dialog)
	case t.crashed && needs == livePage:
		return errCrashed
	}
	t.turns[t], t.profile.busiest = struct{}{}, t.tab
	t.before = t.latest
	if needs != anyState {
		t.opening = ""
		clear(t.loadingFrames)
		clear(t.profile.blocked)
		t.keepAwake()
	}
	return nil
}

// interrupt ends the tab's commands with cause. It needs the lock.
func (t *tab) interrupt(cause error) {
	for turn := range t.turns {
		turn.interrupt(cause)
	}
}

// letDocumentArrive keeps a command off a document that has only just begun to
// load, as after a redirect that the page made between two commands.
func (t *tab) letDocumentArrive(ctx context.Context) {
	const youth = 3 * time.Second
	limit := locked(t.browser, func() time.Duration {
		if t.leaving() {
			return youth
		}
		return time.Until(t.document.committedAt.Add(youth))
	})
	t.awaitBriefly(ctx, limit, t.arrived)
}

// explain names the real cause of a failure: what happened to the tab comes
// before what a call made of it.
func (t *turn) explain(ctx context.Context, err error) error {
	if isClosed(t.session.Done()) {
		select {
		case <-t.gone:
			return t.ended
		case <-t.caller.Done():
		}
	}
	refusal, refused := errors.AsType[*chromium.Error](err)
	switch {
	case ctx.Err() != nil && t.caller.Err() == nil:
		return context.Cause(ctx)
	case errors.Is(err, context.DeadlineExceeded):
		return wire.Fail(wire.CodeTimeout, "Operation timed out: the page did not answer",
			"It may have taken effect: take a snapshot before you repeat it. If the page is stuck, `reload` replaces it.")
	case errors.Is(err, chromium.ErrGone), refused && strings.Contains(refusal.Message, "navigated or closed"):
		return wire.Fail(wire.CodeNotReady, "The page changed while the command ran", "Take a snapshot, then try again.")
	}
	return err
}

// runInPage runs a command of package page, and waits for what an action sets off.
func (t *turn) runInPage(ctx context.Context) (wire.Outcome, error) {
	t.page.HeardOfInput() // What an earlier command heard does not count.
	outcome, err := page.HandlerFor(t.job.Command)(t.page, ctx, t.job)
	if command.Find(t.job.Command).ReadOnly {
		return outcome, err
	}
	if err != nil {
		return outcome, err
	}
	if err := t.followThrough(ctx); err != nil {
		return outcome, afterAction(outcome.Text, err)
	}
	if t.job.Command == "click" {
		outcome.Text += " → now at " + t.shownURL()
	}
	return outcome, nil
}

// afterAction says that an action was done, although what followed it failed.
func afterAction(done string, err error) error {
	failure := *wire.AsError(err)
	if done != "" {
		failure.Message = wire.OneLine(done, 200) + ". " + failure.Message
	}
	return &failure
}

func (t *tab) currentURL() string { return locked(t.browser, func() string { return t.url }) }

func (t *tab) shownURL() string { return showURL(t.currentURL()) }

// showURL makes an address fit for our own words.
func showURL(address string) string {
	const longest = 2000
	return wire.OneLine(wire.Redact(address[:min(len(address), 4*longest)]), longest)
}

func said(text string) (wire.Outcome, error) { return wire.Outcome{Text: text}, nil }

// opened reports whether popup has opened during the command. It needs the lock.
func (t *turn) opened(popup *tab) bool { return slices.Contains(t.popups, popup) }
