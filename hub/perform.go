package hub

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// outcome is what a command produced, before it is worded for its caller.
type outcome struct {
	wire.Outcome
	stored []wire.StoredFile
	// effects are those that the steps of a chain have already put into Text.
	effects     []wire.Effect
	warning     string
	failedSteps int
	isJSON      bool
}

func said(format string, args ...any) outcome {
	return outcome{Outcome: wire.Outcome{Text: fmt.Sprintf(format, args...)}}
}

// perform runs the commands that the hub answers itself, and gives the rest to the browser.
func (t *task) perform(ctx context.Context) (outcome, error) {
	switch t.call.Name {
	case "chain":
		return t.chain(ctx)
	case "tab-each":
		return t.tabEach(ctx)
	case "newtab":
		return t.newtab(ctx)
	case "tabs":
		return t.listTabs(), nil
	case "tab":
		return said("Switched to tab %d", t.tab.id), nil
	case "closetab":
		return t.closetab(ctx)
	case "state":
		return t.state(ctx)
	case "help":
		return t.help()
	case "status":
		return t.status(), nil
	case "handoff":
		return t.handoff(ctx)
	case "resume":
		return t.resume(ctx)
	case "inbox":
		return t.readInbox(), nil
	case "watch":
		return t.observe(), nil
	case "stop":
		t.hub.options.Daemon.Stop(false)
		return said("Server stopped"), nil
	case "restart":
		t.hub.options.Daemon.Stop(true)
		return said("Restarting..."), nil
	}
	return t.inBrowser(ctx, t.call)
}

// inBrowser runs a call in the task's tab, with its files and approvals.
func (t *task) inBrowser(ctx context.Context, call command.Call) (outcome, error) {
	job := wire.Job{
		TabID: t.tab.id, Command: call.Name, Args: maps.Clone(call.Args), StopBeforeSubmit: t.member.asks(wire.ActionSubmit),
	}
	if err := t.bindFiles(call, &job); err != nil {
		return outcome{}, err
	}
	if err := t.hub.openTab(ctx, t.tab, call.Name != "goto"); err != nil {
		return outcome{}, err
	}
	if err := t.checkKnowsPage(call); err != nil {
		return outcome{}, err
	}
	if t.member.asks(call.Action) {
		if err := t.hold(ctx, call.Action, nil); err != nil {
			return outcome{}, err
		}
	}
	result, err := t.runJob(ctx, call, job)
	if wire.HasCode(err, wire.CodeWouldSubmit) {
		if err = t.hold(ctx, wire.ActionSubmit, result.Target); err == nil {
			job.StopBeforeSubmit = false
			result, err = t.runJob(ctx, call, job)
		}
	}
	if err != nil {
		return outcome{Outcome: wire.Outcome{Target: result.Target, TypedInClear: result.TypedInClear}}, err
	}
	if size := len(result.Text) + len(result.Content); size > wire.MaxResultBytes {
		return outcome{}, wire.Fail(wire.CodeTooLarge,
			fmt.Sprintf("The command ran, but its result of %d MB is over the limit of %d MB", size>>20, wire.MaxResultBytes>>20),
			"Ask for less: name a selector, or save to a file.")
	}
	warning, err := t.screen(result.Content)
	if err != nil {
		return outcome{}, err
	}
	stored, err := t.storeFiles(call, result)
	stored.warning = warning
	return stored, err
}

// checkKnowsPage keeps input off a reopened tab until the caller has been told of
// it. After a crash the tab may show an earlier page, whose button would be
// pressed a second time.
func (t *task) checkKnowsPage(call command.Call) error {
	if !slices.Contains([]string{"click", "fill", "select", "check", "uncheck", "type", "press", "drag", "upload"}, call.Name) {
		return nil
	}
	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	if slices.ContainsFunc(t.member.effects, func(e effect) bool { return e.Type == wire.TabRestored && e.TabID == t.tab.id }) {
		return wire.Fail(wire.CodeStaleRef, "The page that you knew is gone, so nothing was done", "Take a snapshot.")
	}
	return nil
}

func (t *task) runJob(ctx context.Context, call command.Call, job wire.Job) (wire.Outcome, error) {
	limit := cmp.Or(call.Timeout, command.DefaultTimeout) + time.Duration(call.Args.Int("timeout"))*time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	typed := call.Values(command.Typed)
	// The page can put the text in a URL before the command returns.
	forget := t.tab.profile.secrets.suspect(typed)
	result, err := t.hub.browser.Run(ctx, job)
	if result.TypedInClear {
		forget()
	}
	if result.Target != nil {
		target := *result.Target
		target.Name = t.tab.profile.secrets.scrub(target.Name)
		result.Target = &target
	}

	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	t.tab.byHand = false
	if newRefs := result.LastRef > t.tab.lastRef; newRefs || !call.ReadOnly {
		t.tab.lastRef = max(t.tab.lastRef, result.LastRef)
		t.hub.saveSoon(t.tab.owner, promptly)
		t.hub.saveSoon(t.tab.profile.owner, promptly)
	}
	return result, err
}
