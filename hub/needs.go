package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pairhub/hub/wire"
)

// NeedKind is a reason why an agent needs the person.
type NeedKind string

// The kinds of need. Pairing requests are the registry's, and are listed apart.
const (
	NeedHandoff  NeedKind = "handoff"
	NeedHost     NeedKind = "host"
	NeedApproval NeedKind = "approval"
)

// Need is something that waits for the person.
type Need struct {
	ID    int
	Kind  NeedKind
	Agent string
	TabID int
	Since time.Time
	// Detail is the agent's message, the blocked host, or the held command.
	Detail string
	// Action, Target, Picture and Expires describe a held action.
	Action  wire.Action
	Target  *wire.Target
	Picture wire.Frame
	Expires time.Time
}

type need struct {
	Need
	member *member
	// answer receives the verdict on a held action.
	answer chan bool
}

const maxNeedsOfAKind = 20

// addNeed pushes out the member's oldest of that kind, if they have too many. It needs h.mu.
func (h *Hub) addNeed(m *member, what Need) *need {
	alike := slices.DeleteFunc(slices.Clone(h.needs), func(n *need) bool { return n.member != m || n.Kind != what.Kind })
	if len(alike) >= maxNeedsOfAKind {
		h.dropNeeds(func(n *need) bool { return n == alike[0] })
	}
	h.lastNeedID++
	what.ID, what.Agent, what.Since = h.lastNeedID, m.name, time.Now()
	added := &need{Need: what, member: m, answer: make(chan bool, 1)}
	h.needs = append(h.needs, added)
	return added
}

// dropNeeds denies those that have no answer yet. It needs h.mu.
func (h *Hub) dropNeeds(over func(*need) bool) {
	h.needs = slices.DeleteFunc(h.needs, func(n *need) bool {
		if !over(n) {
			return false
		}
		close(n.answer)
		n.member.signal()
		return true
	})
}

// hasNeed needs h.mu.
func (h *Hub) hasNeed(m *member, kind NeedKind, also func(*need) bool) bool {
	return slices.ContainsFunc(h.needs, func(n *need) bool { return n.member == m && n.Kind == kind && also(n) })
}

// askToAllow needs h.mu.
func (h *Hub) askToAllow(m *member, name string, tabID int) {
	if !h.hasNeed(m, NeedHost, func(n *need) bool { return n.Detail == name }) {
		h.addNeed(m, Need{Kind: NeedHost, Detail: name, TabID: tabID})
	}
}

// Answer settles a need: yes approves an action, allows a host, or takes over
// for a handoff; no denies or dismisses it.
func (o *Operator) Answer(id int, yes bool) error {
	h := o.hub
	h.mu.Lock()
	i := slices.IndexFunc(h.needs, func(n *need) bool { return n.ID == id })
	if i < 0 {
		h.mu.Unlock()
		return wire.Fail(wire.CodeMissing, "That no longer waits for you", "It was answered, withdrawn or has expired.")
	}
	n := h.needs[i]
	if !yes || n.Kind == NeedApproval {
		n.answer <- yes
		h.dropNeeds(func(other *need) bool { return other == n })
		h.recordDismissal(n)
	}
	h.mu.Unlock()
	switch {
	case yes && n.Kind == NeedHost:
		return o.Allow(n.Agent, n.Detail)
	case yes && n.Kind == NeedHandoff:
		return o.TakeOver(n.Agent)
	}
	return nil
}

// recordDismissal needs h.mu. A held action's verdict is recorded by its holder.
func (h *Hub) recordDismissal(n *need) {
	switch n.Kind {
	case NeedHandoff:
		n.member.tell(effect{Effect: wire.Effect{Type: wire.ActionDenied, Text: "The operator declined to take over."}})
		h.record(n.member, wire.Event{Type: wire.ActionDenied, TabID: n.TabID, Command: "handoff"})
	case NeedHost:
		h.record(n.member, wire.Event{Type: wire.ActionDenied, TabID: n.TabID, Host: n.Detail})
	}
}

// hold waits for the operator to approve the task's action.
func (t *task) hold(ctx context.Context, action wire.Action, target *wire.Target) error {
	// The person has to read the script to judge it; it is shown and never logged.
	words := slices.Concat([]string{t.call.Name}, t.call.Shown(false))
	if action == wire.ActionEval {
		words = []string{t.call.Args.Text("source")}
	}
	question := Need{Action: action, TabID: t.tab.id, Target: target, Detail: wire.Printable(strings.Join(words, " "))}
	if err := t.hub.ask(ctx, t.member, question); err != nil {
		return err
	}
	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	return t.checkLive()
}

// ask shows the operator an action with a picture of its tab, and fails unless they approve.
func (h *Hub) ask(ctx context.Context, m *member, question Need) error {
	question.Kind, question.Expires = NeedApproval, time.Now().Add(h.options.HoldTimeout)
	question.Picture = h.picture(ctx, question.TabID)
	h.mu.Lock()
	n := h.addNeed(m, question)
	h.mu.Unlock()
	event := wire.Event{Type: wire.ActionHeld, TabID: question.TabID, Target: question.Target, Detail: string(question.Action)}
	h.record(m, event)

	expiry := time.NewTimer(time.Until(question.Expires))
	defer expiry.Stop()
	var err error
	select {
	case approved := <-n.answer:
		if !approved {
			err = wire.Fail(wire.CodeDenied, fmt.Sprintf("The operator denied this %s", question.Action),
				"It was not done. Do not try it another way.")
		}
	case <-expiry.C:
		err = wire.Fail(wire.CodeDenied, fmt.Sprintf("The operator did not approve this %s in time", question.Action),
			"It was not done. Tell them what you need, then try again.")
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	h.mu.Lock()
	h.dropNeeds(func(other *need) bool { return other == n })
	h.mu.Unlock()
	if event.Type = wire.ActionApproved; err != nil {
		event.Type, event.Error = wire.ActionDenied, wire.AsError(err).Message
	}
	h.record(m, event)
	return err
}

// picture is the tab's current frame, or an empty one.
func (h *Hub) picture(ctx context.Context, tabID int) wire.Frame {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	first := make(chan wire.Frame, 1)
	_ = h.browser.Watch(ctx, tabID, func(frame wire.Frame) {
		select {
		case first <- frame:
		default:
		}
		cancel()
	})
	select {
	case frame := <-first:
		return frame
	default:
		return wire.Frame{}
	}
}
