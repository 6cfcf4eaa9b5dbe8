package hub

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pairhub/hub/command"
	"pairhub/hub/store"
	"pairhub/hub/wire"
)

func (t *task) help() (outcome, error) {
	name := t.call.Args.Text("command")
	if name == "" {
		return said("%s", command.Overview(t.May)), nil
	}
	spec := command.Find(name)
	if spec == nil {
		return outcome{}, wire.Usage(command.Unknown(name).Message, "`help` lists the commands.")
	}
	if !t.May(spec) {
		return said("%s\nYou may not run it here.", spec.Help()), nil
	}
	return said("%s", spec.Help()), nil
}

func (t *task) status() outcome {
	h := t.hub
	health := h.Health()
	address := blankURL
	h.mu.Lock()
	tabs := len(h.tabsWhere(t.member.mayUse))
	if current, err := h.tabFor(t.member, t.member.current[t.workspace]); err == nil {
		address = current.profile.secrets.scrub(current.url)
	}
	h.mu.Unlock()
	lines := []string{
		"Status: " + health.Status, "Mode: " + health.Mode, "URL: " + address,
		fmt.Sprintf("Tabs: %d", tabs), fmt.Sprintf("PID: %d", os.Getpid()),
	}
	if t.IsOperator() {
		lines = append(lines, h.operatorStatus()...)
	}
	return said("%s", joinLines(lines...))
}

// SetPanelStatus sets what `status` tells the operator about the side panel.
func (h *Hub) SetPanelStatus(status string) { h.panelStatus.Store(&status) }

func (h *Hub) operatorStatus() []string {
	lines := []string{"Server: " + h.localURL()}
	if pid := h.options.Daemon.BrowserPID(); pid != 0 {
		lines = append(lines, fmt.Sprintf("Browser: process %d", pid))
	}
	if err := h.log.Err(); err != nil {
		lines = append(lines, "Event log: "+err.Error())
	}
	if tunnel := h.options.Daemon.Tunnel(); tunnel.URL != "" || tunnel.Problem != "" {
		lines = append(lines, "Tunnel: "+tunnel.String())
	}
	if panel := h.panelStatus.Load(); panel != nil {
		lines = append(lines, "Side panel: "+*panel)
	}
	lines = append(lines, h.nodeStatus()...)
	agents := h.registry.List()
	lines = append(lines, fmt.Sprintf("Agents: %d", len(agents)))
	for _, agent := range agents {
		lines = append(lines, "  "+agent.String())
	}
	if waiting := len(h.registry.Requests()); waiting > 0 {
		lines = append(lines, fmt.Sprintf("Waiting for you: %s (`pairhub requests`)", wire.Count(waiting, "pairing request")))
	}
	return lines
}

func (t *task) readInbox() outcome {
	h, m := t.hub, t.member
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(m.inbox) == 0 {
		return said("Inbox empty.")
	}
	var lines []string
	for _, message := range m.inbox {
		lines = append(lines, fmt.Sprintf("[%s] %s", message.Time, message.Text))
	}
	m.dropEffects(func(e effect) bool { return e.Type == wire.AgentNoted })
	if t.call.Args.Has("clear") {
		m.inbox = nil
		lines = append(lines, "Inbox cleared.")
		h.saveSoon(m, promptly)
	}
	return said("%s", joinLines(lines...))
}

func (t *task) observe() outcome {
	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	if t.call.Args.Has("stop") {
		delete(t.member.observing, t.workspace)
		return said("WATCH STOPPED. Your commands may change pages again.")
	}
	t.member.observing[t.workspace] = true
	return said("WATCHING. You can read but not change pages until `watch stop`.")
}

// namedState is what `state save` writes.
type namedState struct {
	Logins wire.Logins `json:"logins"`
	Pages  []string    `json:"pages"`
}

const namedStateFormat = 1

func (t *task) state(ctx context.Context) (outcome, error) {
	name := t.call.Args.Text("name")
	if len(name) > 64 || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return outcome{}, wire.Usage("Invalid state name", "Use up to 64 letters, digits, - and _.")
	}
	ctx, cancel := context.WithTimeout(ctx, browserTimeout)
	defer cancel()
	if err := t.hub.openProfile(ctx, t.member.profile); err != nil {
		return outcome{}, err
	}
	path := filepath.Join(t.member.dir, "state-"+name+".json")
	if t.call.Args.Text("action") == "save" {
		return t.saveState(ctx, name, path)
	}
	return t.loadState(ctx, name, path)
}

func (t *task) saveState(ctx context.Context, name, path string) (outcome, error) {
	h, m := t.hub, t.member
	var saved namedState
	var sites []string
	h.mu.Lock()
	for _, open := range h.tabsWhere(func(open *tab) bool { return open.owner == m && open.worthKeeping() }) {
		if _, site, _ := command.SchemeAndHost(open.url); site != "" {
			saved.Pages, sites = append(saved.Pages, open.url), append(sites, site)
		}
	}
	h.mu.Unlock()
	var err error
	if saved.Logins, err = h.browser.Logins(ctx, m.profile.id(), nil); err != nil {
		return outcome{}, err
	}
	if m.profile.owner.isOperator() && len(sites) > 0 {
		// The persistent profile gives its localStorage only by site.
		ofPages, err := h.browser.Logins(ctx, wire.Operator, sites)
		if err != nil {
			return outcome{}, err
		}
		saved.Logins.Storage = ofPages.Storage
	}
	if err := h.onDisk(m, func() error { return store.WriteJSON(path, namedStateFormat, saved) }); err != nil {
		return outcome{}, err
	}
	if !t.IsOperator() {
		path = name
	}
	return said("State saved: %s (%d cookies, %d pages). The file holds live logins.",
		path, len(saved.Logins.Cookies), len(saved.Pages)), nil
}

// loadState adds the saved logins, and a tab for each saved page that loads when first used.
func (t *task) loadState(ctx context.Context, name, path string) (outcome, error) {
	h, m := t.hub, t.member
	var saved *namedState
	if err := store.ReadJSON(path, namedStateFormat, &saved); err != nil {
		return outcome{}, err
	}
	if saved == nil {
		return outcome{}, wire.Fail(wire.CodeMissing, "No state is saved as "+name, "Save one with `state save "+name+"`.")
	}
	if err := h.browser.AddLogins(ctx, m.profile.id(), saved.Logins); err != nil {
		return outcome{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.saveSoon(m.profile.owner, promptly)
	for _, page := range saved.Pages {
		if _, err := h.newTab(m, t.workspace, page); err != nil {
			return outcome{}, err
		}
	}
	return said("State loaded: %d cookies, %d pages", len(saved.Logins.Cookies), len(saved.Pages)), nil
}
