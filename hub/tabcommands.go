package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

func (t *task) newtab(ctx context.Context) (outcome, error) {
	address := t.call.Args.Text("url")
	var result outcome
	err := t.hub.openTab(ctx, t.tab, false)
	if err == nil && address != "" {
		visit := command.Call{Spec: command.Find("goto"), Args: wire.Args{"url": {address}}}
		if t.call.Args.Has("snapshot") {
			visit.Args["snapshot"] = t.call.Args["snapshot"]
		}
		result, err = t.inBrowser(ctx, visit)
	}
	if err != nil {
		failure := *wire.AsError(err)
		failure.Hint = joinLines(failure.Hint, fmt.Sprintf("Tab %d is now your current tab; try `goto` in it.", t.tab.id))
		return outcome{}, &failure
	}
	t.hub.mu.Lock()
	arrived := t.tab.url
	t.hub.mu.Unlock()

	if t.IsOperator() && !t.call.Args.Has("json") {
		if result.Text = fmt.Sprintf("Opened tab %d", t.tab.id); address != "" {
			result.Text += " → " + wire.Redact(arrived)
		}
		return result, nil
	}
	return t.newtabAsJSON(result, address != "", arrived)
}

// newtabAsJSON folds the whole reply into the JSON document that clients parse.
func (t *task) newtabAsJSON(visit outcome, visited bool, arrived string) (outcome, error) {
	var document struct {
		TabID  int     `json:"tabId"`
		Owner  string  `json:"owner,omitempty"`
		URL    *string `json:"url"`
		Hint   string  `json:"hint,omitempty"`
		Result string  `json:"result,omitempty"`
	}
	if document.TabID = t.tab.id; visited {
		document.URL = &arrived
	}
	reply, _ := t.reply(visit, nil)
	if !t.IsOperator() {
		document.Owner, document.Hint = t.member.name, "This is now your current tab. Send tabId to use another."
	}
	if !t.IsOperator() || reply.Result != visit.Text {
		document.Result = reply.Result
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(document)
	return outcome{Outcome: wire.Outcome{Text: strings.TrimSpace(text.String())}, effects: reply.Effects, isJSON: true}, err
}

func (t *task) listTabs() outcome {
	t.hub.mu.Lock()
	defer t.hub.mu.Unlock()
	var lines []string
	for _, listed := range t.hub.tabsWhere(t.member.mayUse) {
		marker := " "
		if listed.id == t.member.current[t.workspace] {
			marker = "→"
		}
		scrub := listed.profile.secrets.scrub
		line := fmt.Sprintf("%s [%d] %s — %s", marker, listed.id, cmp.Or(scrub(listed.title), "(untitled)"), scrub(listed.url))
		if t.IsOperator() && listed.owner != t.member {
			line += " (" + listed.owner.name + ")"
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return said("(no tabs)")
	}
	return outcome{Outcome: wire.Outcome{Content: joinLines(lines...)}}
}

func (t *task) closetab(ctx context.Context) (outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, command.DefaultTimeout)
	defer cancel()
	if err := t.hub.closeTab(ctx, t.tab); err != nil {
		return outcome{}, err
	}
	if t.call.Args.Has("id") {
		return said("Closed tab %d", t.tab.id), nil
	}
	return said("Closed tab"), nil
}
