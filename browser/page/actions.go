package page

import (
	"context"
	"errors"
	"time"

	"pairhub/browser/chromium"
	"pairhub/hub/wire"
)

var actions = map[string]Handler{
	"click":   (*Page).click,
	"hover":   (*Page).hover,
	"check":   (*Page).toggle,
	"uncheck": (*Page).toggle,
	"drag":    (*Page).drag,
	"fill":    (*Page).fill,
	"select":  (*Page).choose,
	"type":    (*Page).typeText,
	"press":   (*Page).press,
	"upload":  (*Page).upload,
	"scroll":  (*Page).scroll,
	"wait":    (*Page).wait,
	"is":      (*Page).is,
	"frame":   (*Page).switchFrame,
	"js":      (*Page).evaluate,
	"eval":    (*Page).evaluate,
}

const (
	firstPoll   = 5 * time.Millisecond
	slowestPoll = 80 * time.Millisecond
	// reactionTime is how long a page gets to show that it has taken an input.
	reactionTime = 2 * time.Second
)

// action is one command at work on a page.
type action struct {
	page *Page
	job  wire.Job
	// deadline ends the wait for an element.
	deadline time.Time
	// outcome gathers what holds even if the command fails.
	outcome wire.Outcome
}

func (p *Page) begin(job wire.Job) *action {
	return &action{page: p, job: job, deadline: time.Now().Add(time.Duration(job.Args.Int("timeout")) * time.Millisecond)}
}

func (a *action) end(text string, err error) (wire.Outcome, error) {
	if err == nil {
		a.outcome.Text = text
	}
	return a.outcome, err
}

// poll calls try, at least once, until it is done or fails or the deadline has passed.
func poll(ctx context.Context, deadline time.Time, try func() (done bool, err error)) (bool, error) {
	for gap := firstPoll; ; gap = min(2*gap, slowestPoll) {
		done, err := try()
		left := time.Until(deadline)
		if done || err != nil || left <= 0 {
			return done, err
		}
		if err := pause(ctx, min(gap, left)); err != nil {
			return false, err
		}
	}
}

// patiently repeats try for as long as it fails in a way that waiting can mend.
func (a *action) patiently(ctx context.Context, try func() error) error {
	var last error
	_, err := poll(ctx, a.deadline, func() (bool, error) {
		last = try()
		mayMend := wire.HasCode(last, wire.CodeNotFound) || wire.HasCode(last, wire.CodeCovered) ||
			wire.HasCode(last, wire.CodeNotReady)
		return !mayMend || errors.Is(last, errFrameGone), nil
	})
	if err != nil {
		return err
	}
	return last
}

// callAbout calls a script function whose first argument is a selector, in that selector's frame.
func (p *Page) callAbout(ctx context.Context, selector, name string, result any, args ...any) (*world, error) {
	f, err := p.frameFor(selector)
	if err != nil {
		return nil, err
	}
	return f.callIn(ctx, name, result, append([]any{selector}, args...)...)
}

// prepare is callAbout, repeated until the element is ready.
func (a *action) prepare(ctx context.Context, selector, name string, result any, args ...any) (w *world, err error) {
	err = a.patiently(ctx, func() error {
		w, err = a.page.callAbout(ctx, selector, name, result, args...)
		return err
	})
	return w, err
}

// expect gives the page a moment to make a script function return true. A page
// that navigates or opens a dialog instead has reacted too.
func (w *world) expect(ctx context.Context, name string, args ...any) (bool, error) {
	met, err := poll(ctx, time.Now().Add(reactionTime), func() (met bool, err error) {
		err = w.call(ctx, name, &met, args...)
		return met, err
	})
	return met || isReaction(err), unlessReaction(err)
}

// isReaction reports whether err only says that the page has answered an input
// by navigating, closing or opening a dialog.
func isReaction(err error) bool {
	return errors.Is(err, errWorldGone) || errors.Is(err, chromium.ErrGone) ||
		wire.HasCode(err, wire.CodeDialogOpen) || wire.HasCode(err, wire.CodeTabGone)
}

func unlessReaction(err error) error {
	if isReaction(err) {
		return nil
	}
	return err
}

// send sends input events without a wait between them, and waits until the page has handled the last.
func (p *Page) send(ctx context.Context, events ...chromium.Request) error {
	var last *chromium.Call
	p.heardOfInput.Store(false)
	for _, event := range events {
		last = p.session.Send(event)
	}
	return last.Wait(ctx, nil)
}

// sendWatched sends input to a document that is watching for it, and decodes
// the watch's report. The report is asked for first, so that it comes back with
// the input's own reply, and before a navigation can cut it off.
func (w *world) sendWatched(ctx context.Context, report any, events ...chromium.Request) error {
	asked := w.start(true, "watchReport")
	err := w.page.send(ctx, events...)
	// A watch that has seen its input ends by itself.
	select {
	case <-asked.Done():
	case <-time.After(firstPoll):
		w.endWatch()
	}
	if err == nil {
		_, err = w.await(ctx, asked, report)
		w.page.heardOfInput.Store(err == nil && w.session == w.page.session)
	}
	if errors.Is(err, errWorldWasGone) {
		return wire.Fail(wire.CodeOutcomeUnknown, "The page navigated by itself just as the input was sent",
			"Take a snapshot before you repeat it.")
	}
	return err
}

// act is call, for a step that the action cannot do without: if its document had gone, that is no reaction.
func (w *world) act(ctx context.Context, name string, result any) error {
	err := w.call(ctx, name, result)
	if errors.Is(err, errWorldWasGone) {
		return wire.Fail(wire.CodeNotReady, "The page navigated before the action was done", errWorldGone.Hint)
	}
	return err
}

func (w *world) endWatch() *chromium.Call { return w.start(true, "endWatch") }

// notSent is the error for input that was held back because ctx had ended. It
// differs from the cause, which after an input would count as a reaction.
func notSent(ctx context.Context) error {
	err := context.Cause(ctx)
	if isReaction(err) {
		return wire.Fail(wire.CodeNotReady, "The page interrupted the action: "+err.Error(), "Take a snapshot and try again.")
	}
	return err
}

func wouldSubmit() error {
	return wire.Fail(wire.CodeWouldSubmit, "This would submit a form", "Submitting needs the operator's approval.")
}

// setTarget records what the action is aimed at, with its box in the top viewport.
func (a *action) setTarget(ctx context.Context, w *world, target wire.Target) {
	for _, owner := range w.owners() {
		var view frameView
		if owner.world.call(ctx, "viewportOf", &view, owner.ref) != nil {
			break
		}
		target.Box = view.box(target.Box)
	}
	a.outcome.Target = &target
}
