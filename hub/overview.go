package hub

import (
	"maps"
	"slices"
	"time"

	"pairhub/hub/wire"
)

// Overview is the hub's state as the person sees it. Everything in it but the
// titles and the times left changes together with an event.
type Overview struct {
	Mode     string
	LocalURL string
	// Agents holds the sessions and the unspent keys, oldest first.
	Agents []AgentView
	// Operator holds the operator's own tabs, under the name wire.Operator.
	Operator AgentView
	Requests []wire.PairingRequest
	Needs    []Need
	Tunnel   wire.TunnelStatus
	// Nodes is nil unless agents run on other machines.
	Nodes []wire.Node
}

// AgentView is one agent with its tabs.
type AgentView struct {
	wire.AgentInfo
	// Allowed holds the hosts that the operator let through, and Lent the sites
	// whose logins the agent has been given.
	Allowed, Lent []string
	TakenOver     bool
	Tabs          []TabView
	// Running is the newest command under way, and Last the latest to end. Either may be nil.
	Running, Last *wire.Event
}

// TabView is one tab. Its title and dialog are page-written.
type TabView struct {
	ID         int
	URL, Title string
	Current    bool
	// Asleep says that the browser has yet to open the tab; watching it does so.
	Asleep bool
	// Private says that the tab has shown the dashboard or another local page.
	Private bool
	Dialog  *wire.Dialog
	// Acted is the command that last changed this page, or nil.
	Acted *wire.Event
}

// Overview reports the state of everything.
func (o *Operator) Overview() Overview {
	h := o.hub
	overview := Overview{Mode: h.options.Mode, LocalURL: h.localURL(), Requests: o.Requests(), Tunnel: o.Tunnel()}
	overview.Nodes, _ = o.Nodes()
	rows := o.Agents()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, row := range rows {
		view := AgentView{AgentInfo: row}
		if agent := h.registry.Named(row.ClientID); agent != nil && !row.Pending && h.members[agent.ID] != nil {
			view = h.viewOf(h.members[agent.ID], row)
			view.Allowed = agent.Allowed
		}
		overview.Agents = append(overview.Agents, view)
	}
	overview.Operator = h.viewOf(h.operator, wire.AgentInfo{ClientID: wire.Operator})
	for _, n := range h.needs {
		overview.Needs = append(overview.Needs, n.Need)
	}
	return overview
}

// viewOf needs h.mu.
func (h *Hub) viewOf(m *member, row wire.AgentInfo) AgentView {
	view := AgentView{AgentInfo: row, Lent: m.profile.lent, TakenOver: m.profile.takenOver, Last: m.last}
	for t := range m.tasks {
		if t.began != nil && (view.Running == nil || t.began.Time.After(view.Running.Time.Time)) {
			view.Running = t.began
		}
	}
	current := slices.Collect(maps.Values(m.current))
	for _, t := range h.tabsWhere(func(t *tab) bool { return t.owner == m || m.mayUse(t) && slices.Contains(current, t.id) }) {
		scrub := t.profile.secrets.scrub
		view.Tabs = append(view.Tabs, TabView{
			ID: t.id, URL: wire.OneLine(scrub(t.url), 500), Title: scrub(t.title), Current: slices.Contains(current, t.id),
			Asleep: !t.open, Private: t.private, Dialog: t.dialog,
		})
		if t.actedAt == t.url {
			view.Tabs[len(view.Tabs)-1].Acted = t.acted
		}
	}
	return view
}

// display keeps a command's event for the overview. It needs Hub.mu.
func (t *task) display(event wire.Event) {
	event.Time, event.Agent, event.URL = wire.At(time.Now()), t.member.name, ""
	if event.Type == wire.CommandStarted {
		if t.tab != nil {
			event.URL = t.tab.url
		}
		t.began = &event
		return
	}
	event.Error = t.member.profile.secrets.scrub(event.Error)
	t.member.last = &event
	if t.began != nil && t.tab != nil && t.steps == nil && !t.call.ReadOnly {
		t.tab.acted, t.tab.actedAt = &event, t.began.URL
	}
	t.began = nil
}
