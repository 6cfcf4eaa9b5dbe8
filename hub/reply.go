package hub

import (
	"fmt"
	"slices"
	"strings"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// The markers around page-written text, for an agent and for the operator.
const (
	agentBegin    = "═══ BEGIN UNTRUSTED WEB CONTENT ═══"
	agentEnd      = "═══ END UNTRUSTED WEB CONTENT ═══"
	operatorBegin = "--- BEGIN UNTRUSTED EXTERNAL CONTENT (source: %s) ---"
	operatorEnd   = "--- END UNTRUSTED EXTERNAL CONTENT ---"
)

// defuse breaks any marker inside text with a zero-width space.
func defuse(text string) string {
	for _, marker := range []string{"UNTRUSTED WEB C", "UNTRUSTED EXTERNAL C"} {
		text = strings.ReplaceAll(text, marker+"ONTENT", marker+"\u200bONTENT")
	}
	return text
}

func (t *task) envelope(pageText string) string {
	if pageText == "" {
		return ""
	}
	if !t.IsOperator() {
		return agentBegin + "\n" + defuse(pageText) + "\n" + agentEnd
	}
	source := "the browser"
	if t.tab != nil {
		t.hub.mu.Lock()
		source = t.tab.url
		t.hub.mu.Unlock()
		source = wire.OneLine(t.tab.profile.secrets.scrub(source), 200)
	}
	return fmt.Sprintf(operatorBegin, defuse(source)) + "\n" + defuse(pageText) + "\n" + operatorEnd
}

func joinLines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// reply words an outcome: our text, a line for each side effect, and all that
// the page wrote in one envelope.
func (t *task) reply(result outcome, err error) (wire.Reply, error) {
	var effects []effect
	if !result.isJSON {
		effects = t.takeEffects(result.Text)
	}
	if err != nil {
		return wire.Reply{}, t.explain(err, effects)
	}
	reply := wire.Reply{Effects: result.effects, Files: result.stored, FailedSteps: result.failedSteps, IsJSON: result.isJSON}
	if t.tab != nil {
		reply.TabID = t.tab.id
	}
	for _, e := range effects {
		reply.Effects = append(reply.Effects, e.Effect)
	}
	lines, quotes := wordEffects(effects)
	switch {
	case t.IsOperator() && t.call.Output == command.PageData:
		reply.Result = joinLines(result.Text, result.Content, result.Footer, lines, t.envelope(quotes))
	case result.Text == "" && result.Content != "":
		reply.Result = joinLines(t.envelope(joinLines(result.Content, quotes)), result.Footer, lines)
	default:
		reply.Result = joinLines(result.Text, lines, t.envelope(joinLines(quotes, result.Content)), result.Footer)
	}
	reply.Result = t.member.profile.secrets.withhold(reply.Result)
	if result.warning != "" {
		reply.Result = result.warning + "\n" + reply.Result
	}
	return reply, nil
}

// explain words a failure. What happened around it goes after the hint.
func (t *task) explain(err error, effects []effect) error {
	failure := *wire.AsError(err)
	if failure.Code == wire.CodePaused && !t.May(command.Find("resume")) {
		failure.Hint = "Try again in a while, then take a snapshot."
	}
	lines, quotes := wordEffects(effects)
	failure.Hint = joinLines(failure.Hint, lines, t.envelope(joinLines(failure.Quote, quotes)))
	failure.Quote = ""
	return &failure
}
