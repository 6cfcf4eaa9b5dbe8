package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pairhub/hub/command"
	"pairhub/hub/wire"
	"pairhub/registry"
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

// Lend copies the operator's logins for sites into an agent's context.
func (o *Operator) Lend(ctx context.Context, name string, sites []string) error {
	_, found, err := o.hub.lendTo(ctx, name, sites)
	if err == nil && !found {
		err = wire.Fail(wire.CodeMissing, "You have no login for "+wire.OneLine(strings.Join(sites, ", "), 200),
			"Sign in there first in the hub's own browser (`pairhub connect`), then lend it.")
	}
	return err
}

func (h *Hub) lendTo(ctx context.Context, name string, sites []string) (m *member, found bool, err error) {
	if sites, err = registry.ParseSites(sites); err != nil {
		return nil, false, err
	}
	if m, err = h.memberNamed(name); err != nil {
		return nil, false, err
	}
	if m.profile.owner.isOperator() || len(sites) == 0 {
		return nil, false, wire.Usage("There is nothing to lend", "Name a site, and an agent that has its own context.")
	}
	h.mu.Lock()
	rules := h.rulesFor(m)
	h.mu.Unlock()
	for _, site := range sites {
		below := func(pattern string) bool { return strings.HasSuffix(pattern, "."+site) }
		if site = strings.TrimPrefix(site, "*."); !rules.Allows(site) && !slices.ContainsFunc(rules.Domains, below) {
			return nil, false, wire.Fail(wire.CodeDomainBlocked, name+" may not visit "+site,
				"Pair it again with that domain first.")
		}
	}
	ctx, cancel := context.WithTimeout(ctx, browserTimeout)
	defer cancel()
	if err := h.openProfile(ctx, m.profile); err != nil {
		return nil, false, err
	}
	found, err = h.lend(ctx, m.profile, sites)
	return m, found, err
}

// Give lends the login for a page's site, and opens the page in a new tab of the agent's.
func (o *Operator) Give(ctx context.Context, name, address string) error {
	h := o.hub
	request := wire.PairRequest{Open: address}
	if err := h.checkFirstPage(&request); err != nil {
		return err
	}
	_, site, _ := command.SchemeAndHost(request.Open)
	m, _, err := h.lendTo(ctx, name, []string{site})
	if err != nil {
		return err
	}
	h.mu.Lock()
	// The agent's current tab stays put: it may be in the middle of something.
	current := m.current[""]
	t, err := h.newTab(m, "", request.Open)
	if err == nil {
		text := fmt.Sprintf("The operator gave you tab %d at %s.", t.id, shownURL(t.url))
		m.tell(effect{Effect: wire.Effect{Type: wire.TabOpened, Text: text, TabID: t.id, URL: t.url}})
		if h.tabs[current] != nil {
			m.current[""] = current
		}
	}
	h.mu.Unlock()
	if err != nil {
		return err
	}
	return h.openTab(ctx, t, true)
}

// Tunnel reports the tunnel's state.
func (o *Operator) Tunnel() wire.TunnelStatus {
	status := o.hub.options.Daemon.Tunnel()
	status.RequestsUntil = wire.At(o.hub.registry.OpenUntil())
	return status
}

// StartTunnel opens the tunnel, given the standing consent.
func (o *Operator) StartTunnel(ctx context.Context, request wire.TunnelRequest) (wire.TunnelStatus, error) {
	return o.hub.options.Daemon.StartTunnel(ctx, request)
}

// StopTunnel closes the tunnel. Remote agents stay paired, and cannot get in.
func (o *Operator) StopTunnel() error { return o.hub.options.Daemon.StopTunnel() }

// SetConsent gives or withdraws the standing consent to a tunnel.
func (o *Operator) SetConsent(on bool) error { return o.hub.options.Daemon.SetConsent(on) }

// OpenToRequests lets the tunnel take keyless pairing requests for ten minutes, or ends that.
func (o *Operator) OpenToRequests(open bool) { o.hub.registry.OpenToRequests(open) }
