package browser

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

// How long an action waits for what it set off beside its own tab's navigation.
// What takes longer is reported when it happens.
const (
	popupLimit    = 3 * time.Second
	frameLimit    = 3 * time.Second
	downloadLimit = 3 * time.Second
	fetchLimit    = 2 * time.Second
	// fetchRounds is how many fetches may follow from each other, so that a page
	// that polls is not waited for.
	fetchRounds = 3
)

// ping is a call that the page's main thread answers, and that runs nothing.
var ping = chromium.Raw{Method: "Page.enable"}

// followThrough waits for the navigation, requests, popups and downloads that
// an action has set off. A dialog or the tab's closing ends the wait, and is no failure.
func (t *turn) followThrough(ctx context.Context) error {
	t.catchUp(ctx)
	var err error
	if locked(t.browser, func() bool { return t.expected != nil || t.latest != t.before }) {
		err = t.arrive(ctx)
	} else if t.job.Command == "upload" {
		err = t.letPageReact(ctx) // Upload widgets work off a queue.
	}
	if err == nil && maySend(t.job.Command) {
		err = t.awaitSends(ctx)
	}
	if err == nil {
		t.awaitBriefly(ctx, frameLimit, func() bool { return len(t.loadingFrames) == 0 })
		t.awaitPopups(ctx)
		t.awaitDownloads(ctx, downloadLimit)
	}
	if cause := context.Cause(ctx); wire.HasCode(cause, wire.CodeDialogOpen) || errors.Is(cause, errTabGone) {
		return nil
	} else if err == nil && t.caller.Err() == nil {
		return cause
	}
	return err
}

// catchUp returns once the events that the page has sent so far are handled.
// They travel apart from the receipts for input, and can be overtaken by them.
func (t *turn) catchUp(ctx context.Context) {
	// A page that is busy is the next command's concern, and a busy frame nobody's.
	const pageLimit, framesLimit = 2 * time.Second, 100 * time.Millisecond
	var frames []*chromium.Call
	t.update(func() {
		for _, child := range t.children {
			if child.isFrame {
				frames = append(frames, child.session.Send(ping))
			}
		}
	})
	// These two hear from the page after the last of their input, which is as good.
	if heard := t.page.HeardOfInput(); !heard || t.job.Command != "click" && t.job.Command != "fill" {
		answers(ctx, pageLimit, t.session.Send(ping))
	}
	answers(ctx, framesLimit, frames...)
}

// answers reports whether all the calls end within limit.
func answers(ctx context.Context, limit time.Duration, calls ...*chromium.Call) bool {
	if len(calls) == 0 {
		return true
	}
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for _, call := range calls {
		select {
		case <-call.Done():
		case <-timer.C:
			return false
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (t *turn) awaitPopups(ctx context.Context) {
	// The browser may have blocked the window, which no event says.
	t.awaitBriefly(ctx, startLimit/2, func() bool { return t.opening == "" })
	popups := locked(t.browser, func() []*tab { return slices.Clone(t.popups) })
	if len(popups) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, popupLimit)
	defer cancel()
	for _, popup := range popups {
		_ = popup.await(ctx, func() bool { return popup.arrived() || popup.dialog != nil })
		t.update(func() {
			if n := popup.latest; n.committedAt.IsZero() && (n.failure == errorAborted || popup.ended != nil && n.loader != "") {
				t.downloadExpected = true
			}
		})
	}
}

// addChanges does --snapshot. The command has succeeded whatever comes of it.
func (t *turn) addChanges(ctx context.Context, outcome *wire.Outcome) {
	before := t.currentURL()
	err := t.awaitFetches(ctx)
	if now := t.currentURL(); now != before {
		if done, _, found := strings.Cut(outcome.Text, " → now at "); found {
			outcome.Text = done
		}
		outcome.Text += " → now at " + showURL(now)
	}
	var changes string
	if err == nil {
		changes, err = t.page.Changes(ctx)
	}
	if err != nil {
		outcome.Footer = "(no snapshot: " + wire.AsError(t.explain(ctx, err)).Message + ")"
		return
	}
	outcome.Content = strings.TrimPrefix(outcome.Content+"\n"+changes, "\n")
}

func (t *turn) noteFetch(r *request) {
	if t.job.Args.Has("snapshot") && len(t.fetches) < maxLogLines {
		t.fetches = append(t.fetches, r)
	}
}

// awaitFetches lets the page finish the requests that its scripts have made
// since the command began, and draw or go where their answers lead.
func (t *turn) awaitFetches(ctx context.Context) error {
	deadline := time.Now().Add(fetchLimit)
	for round := 0; ctx.Err() == nil; round++ {
		if err := t.letPageReact(ctx); err != nil {
			return err
		}
		var fetches []*request
		t.update(func() { fetches, t.fetches = t.fetches, nil })
		if len(fetches) == 0 || round == fetchRounds {
			return nil
		}
		finished := func() bool { return !slices.ContainsFunc(fetches, func(r *request) bool { return !r.over }) }
		if !t.awaitBriefly(ctx, time.Until(deadline), finished) {
			break
		}
	}
	return context.Cause(ctx)
}

// letPageReact returns once the page has drawn, or has gone where its scripts sent it.
func (t *turn) letPageReact(ctx context.Context) error {
	drawing, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	_ = t.page.Drawn(drawing) // It fails when the page leaves, which is waited for next.
	if locked(t.browser, func() bool { return t.arrived() && t.latest.failure == "" }) {
		return nil
	}
	return t.arrive(ctx)
}
