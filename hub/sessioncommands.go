package hub

import (
	"fmt"
	"os"

	"pairhub/hub/command"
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
