package web

import (
	"net/url"
	"strings"
	"testing"

	"pairhub/hub"
	"pairhub/hub/command"
	"pairhub/hub/wire"
)

func TestCommandsAreToldInPlainWords(t *testing.T) {
	button := &wire.Target{Role: "button", Name: "Save $value [#@]"}
	for want, event := range map[string]wire.Event{
		"a clicked the button Save $value [#@]":     {Command: "click", Args: []string{"@e1", "--snapshot"}, Target: button},
		"a clicked a point on the page":             {Command: "click", Args: []string{"10", "20"}},
		"a filled @e2":                              {Command: "fill", Args: []string{"@e2", "", "--timeout", "50"}},
		"a typed hidden text":                       {Command: "type", Args: []string{wire.Redacted}},
		"a opened a new tab":                        {Command: "newtab", Args: []string{"--json"}},
		"a waited for the page":                     {Command: "wait", Args: []string{"500", "--load"}},
		"a scrolled the page down 400":              {Command: "scroll", Args: []string{"down", "400"}},
		"a ran viewport 375x812":                    {Command: "viewport", Args: []string{"375x812"}},
		"a could not run click":                     {Command: "click", Status: 400},
		"a could not run clack":                     {Command: "clack", Type: wire.CommandRefused, Status: 400},
		"a was not allowed to open b.test/path?q=1": {Command: "goto", Args: []string{"https://b.test/path?q=1"}, Status: 403},
	} {
		if event.Agent = "a"; event.Type == "" {
			event.Type = wire.CommandFinished
		}
		if event.Status == 0 {
			event.Status = 200
		}
		if got := tell(event).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEveryVerbIsACommandsAndEveryCommandCanBeTold(t *testing.T) {
	for name := range verbs() {
		if command.Find(name) == nil {
			t.Errorf("%s is not a command", name)
		}
	}
	for _, spec := range command.All() {
		call, err := spec.Parse(spec.Example)
		if err != nil {
			t.Fatal(err)
		}
		told := activity(wire.Event{Type: wire.CommandStarted, Command: spec.Name, Args: call.Shown(true)}).String()
		if verb, _, _ := strings.Cut(told, " "); !strings.HasSuffix(verb, "ing") || strings.Contains(told, "$") {
			t.Errorf("%s is told as %q", spec.Name, told)
		}
	}
}

func TestOnlyThePartsThatChangedAreSent(t *testing.T) {
	s := scene{palette: &palette{}, looking: url.Values{}}
	s.Agents = []hub.AgentView{{AgentInfo: wire.AgentInfo{ClientID: "a"}}, {AgentInfo: wire.AgentInfo{ClientID: "b"}}}
	s.Nodes = []wire.Node{{Name: "rack-1", Capacity: 8, Agents: 2, Tabs: 3}}
	var page painting
	paint := func() []string { return page.paint(part("app", app(s))) }
	if first := paint(); !strings.HasPrefix(first[0], `<div id="app"`) {
		t.Errorf("the first part is %.40q", first[0])
	}
	if parts := paint(); len(parts) > 0 {
		t.Errorf("with no change, these were sent: %.40q", parts)
	}
	s.Agents[1].Paused = true
	if parts := paint(); len(parts) != 1 || !strings.Contains(parts[0], idOf("agent", "b")) {
		t.Errorf("for one card, these were sent: %.40q", parts)
	}
	s.Nodes[0].Agents, s.Nodes[0].Draining = 1, true
	if parts := paint(); len(parts) != 1 || !strings.Contains(parts[0], "1 of 8 agents · 3 tabs") ||
		!strings.Contains(parts[0], "draining") {
		t.Errorf("for a node's load, these were sent: %q", parts)
	}
}
