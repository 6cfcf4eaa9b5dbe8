package hub

import (
	"context"
	"errors"
	"time"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// How much one member may have waiting and running.
const (
	maxInFlight   = 256
	maxInFlightMB = 64
)

// task is one command on its way through the hub.
type task struct {
	*Caller
	call command.Call
	tab  *tab
	// place is the task's own place in a queue. A step has none where its
	// parent already holds the tab.
	place *turn
	// parent is the chain or batch of which this is a step.
	parent *task
	// tabID is the tab that the request named, and that its steps inherit.
	tabID int
	// followed is the current tab as a chain's steps see it, whatever is sent behind the chain.
	followed int
	// size is the bytes of the request's arguments.
	size     int
	steps    []wire.Request
	progress Progress
	cancel   context.CancelCauseFunc
	// began is the task's command.started event with the page it began on, once
	// it runs. Hub.mu guards it.
	began *wire.Event
}

// Progress hears how a command goes. Either field may be nil.
type Progress struct {
	// Step is called as each step of a chain ends.
	Step func(wire.Step)
	// End is called if the command ran, before the next one in its tab starts.
	End func(wire.Reply, error)
}

// Pending is a command that has its place in line. It must be called once, to
// run the command and get its result.
type Pending func() (wire.Reply, error)

// Do runs one command. Its errors are *wire.Error.
func (c *Caller) Do(ctx context.Context, request wire.Request) (wire.Reply, error) {
	return c.Submit(ctx, request, Progress{})()
}

// Submit authorizes a command and puts it in its tab's queue without waiting,
// so commands for one tab run in the order of their Submit.
//
// A command ends with ctx, unless it has a RequestID: then it runs on, for a
// retry to collect, until ctx is cancelled with the cause ErrCancelled.
func (c *Caller) Submit(ctx context.Context, request wire.Request, progress Progress) Pending {
	submit := func(ctx context.Context) (Pending, error) {
		return (&task{Caller: c, progress: progress}).submit(ctx, request)
	}
	return c.dispatch(ctx, request, submit)
}

func (c *Caller) dispatch(ctx context.Context, request wire.Request, submit func(context.Context) (Pending, error)) Pending {
	if request.RequestID != "" {
		return c.once(ctx, request, submit)
	}
	return orRefusal(submit(ctx))
}

// ErrCancelled is the cause with which a transport ends a command that its
// sender took back.
var ErrCancelled = wire.AsError(context.Canceled)

func orRefusal(pending Pending, refusal error) Pending {
	if refusal != nil {
		return func() (wire.Reply, error) { return wire.Reply{}, refusal }
	}
	return pending
}

func (t *task) submit(ctx context.Context, request wire.Request) (Pending, error) {
	t.hub.touch()
	ctx, t.cancel = context.WithCancelCause(ctx)
	for _, word := range request.Args {
		t.size += len(word)
	}
	err := t.authorize(request)
	if err == nil {
		err = t.admit()
	}
	if err != nil {
		t.cancel(nil)
		return nil, t.refuse(request, err)
	}
	return func() (wire.Reply, error) {
		defer t.leave()
		reply, err := t.run(ctx)
		if t.progress.End != nil {
			t.progress.End(reply, err)
		}
		return reply, err
	}, nil
}

// admit finds the task's tab and takes a place in its queue.
func (t *task) admit() error {
	h, m := t.hub, t.member
	h.mu.Lock()
	defer h.mu.Unlock()
	if m.inFlight >= maxInFlight {
		return limitReached(maxInFlight, "commands in flight", "Wait for some results before you send more.")
	}
	if t.parent == nil && m.inFlightBytes+t.size > maxInFlightMB<<20 {
		return limitReached(maxInFlightMB, "MB of commands in flight", "Wait for some results before you send more.")
	}
	if err := t.checkLive(); err != nil {
		return err
	}
	if err := t.chooseTab(); err != nil {
		return err
	}
	if err := t.checkLive(); err != nil {
		return err
	}
	if t.tab != nil && t.queues() && (t.parent == nil || !t.parent.lendsTurn(t.tab)) {
		t.place = t.tab.enqueue(m)
	}
	m.inFlight++
	m.inFlightBytes += t.size
	m.noise.earn()
	m.tasks[t] = struct{}{}
	return nil
}

func (t *task) queues() bool {
	return t.call.Turn == command.Queued || t.steps != nil || t.call.Name == "newtab"
}

// lendsTurn reports whether the task, or one around it, holds that tab. One that
// holds another gives it up, since two chains could otherwise wait for each
// other. It needs Hub.mu.
func (t *task) lendsTurn(to *tab) bool {
	if t.place != nil && t.place.tab == to {
		return true
	}
	t.leaveQueue()
	return t.parent != nil && t.parent.lendsTurn(to)
}

// leaveQueue needs Hub.mu.
func (t *task) leaveQueue() {
	if t.place != nil {
		t.place.leave()
		t.place = nil
	}
}

// chooseTab changes the current tab at once where the command does, so that
// commands sent right behind it follow. It needs Hub.mu.
func (t *task) chooseTab() (err error) {
	h, m := t.hub, t.member
	id := t.tabID
	if id != 0 && t.call.Name != "newtab" {
		if _, err := h.tabFor(m, id); err != nil {
			return err
		}
	}
	if t.call.Args.Has("id") {
		id = t.call.Args.Int("id")
	}
	current := m.current[t.workspace]
	if t.parent != nil && t.parent.followed != 0 {
		current = t.parent.followed
	}
	switch {
	case t.call.Name == "newtab":
		t.tab, err = h.newTab(m, t.workspace, blankURL)
	case t.call.Name == "tab":
		if t.tab, err = h.tabFor(m, id); err == nil {
			m.current[t.workspace] = id
			h.saveSoon(m, promptly)
		}
	case id != 0:
		t.tab, err = h.tabFor(m, id)
	case t.steps != nil && current == 0 && command.Find(t.steps[0].Command).Turn == command.Queued:
		t.tab, err = h.newTab(m, t.workspace, blankURL)
	case t.call.Turn == command.NoTab:
		// A chain holds the current tab, if there is one, to keep its steps together.
		if held, err := h.tabFor(m, current); err == nil && t.steps != nil {
			t.tab = held
		}
	case current != 0:
		t.tab, err = h.tabFor(m, current)
	case t.call.Name == "closetab":
		err = wire.Fail(wire.CodeTabGone, "You have no tab to close", "`tabs` lists the tabs.")
	default:
		t.tab, err = h.newTab(m, t.workspace, blankURL)
	}
	return err
}

func (t *task) leave() {
	t.cancel(nil)
	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	t.leaveQueue()
	t.member.inFlight--
	t.member.inFlightBytes -= t.size
	delete(t.member.tasks, t)
}

// unstarted is the refusal of a command that had its place in a queue.
type unstarted struct{ error }

func (u unstarted) Unwrap() error { return u.error }

func isUnstarted(err error) bool { return errors.As(err, new(unstarted)) }

// run waits for the task's turn, performs it, and records how it went.
func (t *task) run(ctx context.Context) (wire.Reply, error) {
	defer context.AfterFunc(t.life, func() { t.cancel(context.Cause(t.life)) })()
	if err := t.awaitTurn(ctx); err != nil {
		return wire.Reply{}, unstarted{t.refuse(wire.Request{Command: t.call.Name, TabID: t.tabID}, err)}
	}
	began := time.Now()
	event := t.event(wire.CommandStarted, false)
	started := t.note(event)

	result, err := t.perform(ctx)
	if err != nil && ctx.Err() != nil && t.steps == nil {
		err = context.Cause(ctx)
	}
	if withheld := t.checkMaySee(); withheld != nil {
		result, err = outcome{}, withheld
	}

	event = t.event(wire.CommandFinished, result.TypedInClear)
	event.Started, event.Target = started, result.Target
	event.DurationMS = float64(time.Since(began).Microseconds()) / 1000
	t.note(withOutcome(event, err))
	t.hub.counters.observe(time.Since(began), err)
	return t.reply(result, err)
}

func (t *task) awaitTurn(ctx context.Context) error {
	if t.place != nil {
		select {
		case <-t.place.ready:
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		withdrawn := *wire.AsError(context.Cause(ctx))
		if withdrawn.Code == wire.CodeCancelled {
			withdrawn.Hint = "It had not started, so nothing was done."
		}
		return &withdrawn
	}
	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	if err := t.checkLive(); err != nil || t.tab == nil || t.steps != nil {
		return err
	}
	return checkUsable(t.member, t.tab)
}

// refuse records a command that never ran.
func (t *task) refuse(request wire.Request, err error) error {
	t.hub.counters.refused.Add(1)
	if t.member.refusals.Allow() {
		event := wire.Event{Type: wire.CommandRefused, Command: wire.OneLine(wire.Redact(request.Command), 40)}
		if t.call.Spec != nil {
			event = t.event(wire.CommandRefused, false)
		}
		event.TabID = max(event.TabID, request.TabID)
		t.note(withOutcome(event, err))
	}
	return t.explain(err, nil)
}

func (t *task) event(kind wire.EventType, typedInClear bool) wire.Event {
	event := wire.Event{Type: kind, Command: t.call.Name, Args: t.call.Shown(typedInClear)}
	if t.steps != nil {
		event.Args = []string{wire.Count(len(t.steps), "step")}
	}
	for i, word := range event.Args {
		event.Args[i] = t.member.profile.secrets.scrub(word)
	}
	if t.tab != nil {
		event.TabID = t.tab.id
	}
	return event
}

func withOutcome(event wire.Event, err error) wire.Event {
	if event.Status = statusOf(err); err != nil {
		failure := wire.AsError(err)
		event.Error, event.Code = failure.Message, failure.Code
	}
	return event
}

// note records a command's event, with the page that it ended on.
func (t *task) note(event wire.Event) uint64 {
	t.hub.mu.Lock()
	if t.tab != nil && event.Type == wire.CommandFinished && t.member.mayUse(t.tab) && !t.tab.profile.takenOver {
		event.URL = t.tab.profile.secrets.scrub(t.tab.url)
	}
	t.display(event)
	t.hub.mu.Unlock()
	return t.hub.record(t.member, event)
}
