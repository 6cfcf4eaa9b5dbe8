package browser

import (
	"context"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"pairhub/hub/wire"
)

// stuckAfter is how long a page's main thread may be silent before the page
// counts as stuck.
const stuckAfter = 3 * time.Second

var errReplaced = wire.Fail(wire.CodeTabCrashed, "The tab's page was stuck, and has been replaced", "Take a snapshot.")

// responds reports whether the page's main thread answers.
func (t *tab) responds(ctx context.Context, limit time.Duration) bool {
	return answers(ctx, limit, t.session.Send(ping))
}

// unstick follows a command that ran out of time. It stops whatever keeps the
// page from answering the next one: a navigation, or a script without end.
func (t *tab) unstick(wasLeaving bool) {
	if t.responds(t.browser.life, stuckAfter/2) {
		return
	}
	t.update(func() {
		switch {
		case t.dialog != nil || t.crashed || t.departures > 0 || t.neighbourWithDialog() != nil:
		case t.leaving():
			t.session.Send(proto.PageStopLoading{})
		default:
			if wasLeaving {
				t.clinging = t.document
			}
			t.session.Send(proto.RuntimeTerminateExecution{})
		}
	})
}

// neighbourWithDialog returns an opener or a popup whose dialog may be holding
// up a process that the tab shares, or nil.
func (t *tab) neighbourWithDialog() *tab {
	for other := range t.profile.tabs {
		if other.dialog != nil && (other.opener == t || t.opener == other) {
			return other
		}
	}
	return nil
}

// checkNeighbours fails a command that another tab's dialog would hold up.
func (t *tab) checkNeighbours(ctx context.Context) error {
	other := locked(t.browser, t.neighbourWithDialog)
	if other == nil || t.responds(ctx, startLimit) {
		return nil
	}
	return wire.Fail(wire.CodeDialogOpen, fmt.Sprintf("A dialog is open in tab %d, and this page waits for it too", other.id),
		"Run `dialog-accept` or `dialog-dismiss` in that tab.")
}

// readyToLeave returns the tab in which a navigation can succeed. A stuck page
// never lets go of its tab, so that is replaced, at the cost of its history.
func (t *tab) readyToLeave(ctx context.Context, job *wire.Job) (*tab, error) {
	t.stopNavigation()
	if locked(t.browser, func() bool { return t.crashed || t.dialog != nil || t.neighbourWithDialog() != nil }) {
		return t, nil
	}
	// Stopping a script now would let one that restarts itself seem well for a moment.
	t.update(func() { t.departures++ })
	responds := locked(t.browser, func() bool { return t.clinging != t.document }) && t.responds(ctx, stuckAfter)
	t.update(func() { t.departures-- })
	switch {
	case ctx.Err() != nil:
		return t, context.Cause(ctx)
	case responds && t.page.InFrame():
		return t, wire.Usage("Cannot use "+job.Command+" inside a frame", "Run `frame main` first.")
	case responds || locked(t.browser, func() bool { return t.crashed || t.dialog != nil }):
		return t, nil
	case job.Command == "back" || job.Command == "forward":
		return t, wire.Fail(wire.CodeTimeout, "Operation timed out: the page is stuck", "Run `reload` or `goto` to replace it.")
	case job.Command == "reload":
		job.Args = wire.Args{"url": {t.currentURL()}, "snapshot": job.Args["snapshot"]}
	}
	return t.replace(ctx)
}

// replace opens a blank tab with this one's id, logs and viewport, and closes this one.
func (t *tab) replace(ctx context.Context) (*tab, error) {
	p := t.profile
	successor, err := p.openTab(ctx, func(s *stray) (*tab, error) {
		if t.ended != nil {
			return nil, t.ended
		}
		successor := p.adopt(s, wire.NewTab{TabID: t.id, LastRef: t.page.LastRef()})
		successor.logs = t.logs
		successor.setViewport(t.viewport)
		t.successor = successor
		t.end(errReplaced)
		return successor, nil
	})
	if err != nil {
		return t, err
	}
	// Other tabs may share the process, which then outlives this one.
	t.session.Send(proto.EmulationSetScriptExecutionDisabled{Value: true})
	t.session.Send(proto.RuntimeTerminateExecution{})
	t.browser.session.Send(proto.TargetCloseTarget{TargetID: t.target})
	// A page that is sent elsewhere before its blank document is there can crash.
	if err = successor.session.Do(ctx, ping, nil); err != nil {
		err = (&turn{tab: successor, caller: ctx}).explain(ctx, err)
	}
	return successor, err
}
