package hub

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// SetPaused pauses an agent, which also ends its commands under way, or lets it go on.
func (o *Operator) SetPaused(name string, paused bool) error {
	h := o.hub
	agent, err := h.registry.SetPaused(name, paused)
	if err != nil {
		return err
	}
	m, err := h.memberFor(agent)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.record(m, wire.Event{Type: map[bool]wire.EventType{true: wire.AgentPaused, false: wire.AgentResumed}[paused]})
	if !paused {
		h.handBack(m)
	}
	h.applyPauses()
	return nil
}

// SetAllPaused does so for every agent.
func (o *Operator) SetAllPaused(paused bool) error {
	var failures []error
	for _, agent := range o.hub.registry.Agents() {
		if agent.Paused != paused {
			failures = append(failures, o.SetPaused(agent.Name, paused))
		}
	}
	return errors.Join(failures...)
}

// applyPauses ends the commands that may no longer run, and wakes those that
// wait for a change. It needs h.mu.
func (h *Hub) applyPauses() {
	for _, m := range h.members {
		for t := range m.tasks {
			if cause := m.pausedBy(t.tab); cause != nil && !t.ignoresPause() {
				t.cancel(cause)
			}
		}
		m.signal()
	}
}

// TakeOver gives the person the controls of an agent's tabs. Until HandBack the
// agent is paused, and learns nothing of what they show.
func (o *Operator) TakeOver(name string) error {
	h := o.hub
	m, err := h.memberNamed(name)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !m.profile.takenOver {
		m.profile.takenOver, m.profile.takenFromAgent = true, !m.isOperator()
		h.record(m, wire.Event{Type: wire.TakeoverStarted})
		h.applyPauses()
	}
	return nil
}

// HandBack ends a takeover, and with it any handoff that the agent asked for.
func (o *Operator) HandBack(name string) error {
	m, err := o.hub.memberNamed(name)
	if err != nil {
		return err
	}
	o.hub.mu.Lock()
	defer o.hub.mu.Unlock()
	o.hub.handBack(m)
	o.hub.applyPauses()
	return nil
}

// handBack needs h.mu.
func (h *Hub) handBack(m *member) {
	asked := h.hasNeed(m, NeedHandoff, func(*need) bool { return true })
	if !m.profile.takenOver && !asked {
		return
	}
	m.profile.takenOver = false
	h.dropNeeds(func(n *need) bool { return n.member == m && n.Kind == NeedHandoff })
	m.tell(effect{Effect: wire.Effect{Type: wire.TakeoverEnded, Text: "The operator took over and has handed back."}})
	h.record(m, wire.Event{Type: wire.TakeoverEnded})
	h.saveSoon(m.profile.owner, promptly)
}

// endOrphanedTakeover frees the operator's profile once no agent is left to hand it back to. It needs h.mu.
func (h *Hub) endOrphanedTakeover() {
	p := h.operator.profile
	for _, m := range h.members {
		if m.profile == p && !m.isOperator() {
			return
		}
	}
	if p.takenOver && p.takenFromAgent {
		h.handBack(h.operator)
		h.applyPauses()
	}
}

// Input sends what the person does to a tab that they have taken over.
func (o *Operator) Input(ctx context.Context, tabID int, input wire.Input) error {
	h := o.hub
	h.mu.Lock()
	t, err := h.tabFor(o.member, tabID)
	if err == nil && !t.profile.takenOver {
		err = wire.Fail(wire.CodeConflict, "You have not taken this tab over", "Take over first.")
	}
	h.mu.Unlock()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, command.DefaultTimeout)
	defer cancel()
	if err := h.openTab(ctx, t, true); err != nil {
		return err
	}
	t.profile.secrets.overhear(input)
	return h.browser.Input(ctx, tabID, input)
}

// Note sends an agent a message, which comes with its next reply and stays in its inbox.
func (o *Operator) Note(name, text string) error {
	const longest, kept = 2000, 50
	h := o.hub
	m, err := h.memberNamed(name)
	if err != nil {
		return err
	}
	if text = strings.TrimSpace(wire.Printable(text)); text == "" || len([]rune(text)) > longest {
		return wire.Usage(fmt.Sprintf("A note holds 1 to %d characters", longest), "Write it again.")
	}
	text = defuse(text)
	// The note may hold a password for the agent, so the log has only its length.
	h.record(m, wire.Event{Type: wire.AgentNoted, Detail: wire.Count(len([]rune(text)), "character")})
	h.mu.Lock()
	defer h.mu.Unlock()
	m.inbox = appendBounded(m.inbox, newNote(text), kept)
	m.tell(effect{Effect: wire.Effect{Type: wire.AgentNoted, Text: "Note from the operator: " + text}})
	h.saveSoon(m, promptly)
	return nil
}

// Allow lets an agent reach one more host.
func (o *Operator) Allow(name, site string) error {
	h := o.hub
	agent, err := h.registry.Allow(name, site)
	if err != nil {
		return err
	}
	m, err := h.memberFor(agent)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.dropNeeds(func(n *need) bool { return n.member == m && n.Kind == NeedHost && agent.Allowed.Names(n.Detail) })
	m.tell(effect{Effect: wire.Effect{Type: wire.HostAllowed, Text: "The operator allowed " + site + "."}})
	h.record(m, wire.Event{Type: wire.HostAllowed, Host: site})
	return nil
}
