package hub

import (
	"fmt"
	"slices"
	"strings"

	"pairhub/hub/wire"
)

const maxEffects = 100

// effect is something that a member has yet to be told.
type effect struct {
	wire.Effect
	// quote is the part that the page wrote.
	quote string
	// cause is the tab in whose replies it belongs; 0 is any.
	cause int
	// dropped counts earlier effects that there was no room to keep.
	dropped int
}

// tell keeps an effect for the member's next reply. It needs Hub.mu.
func (m *member) tell(news effect) {
	m.dropEffects(func(old effect) bool {
		superseded := news.Type == wire.TabNavigated && old.Type == wire.TabNavigated && old.TabID == news.TabID
		return superseded || news.Type == wire.HostBlocked && old.Effect == news.Effect
	})
	if len(m.effects) >= maxEffects {
		// A page's noise must not push out a note from the operator.
		oldest := max(0, slices.IndexFunc(m.effects, func(old effect) bool { return old.Type != wire.AgentNoted }))
		news.dropped = m.effects[oldest].dropped + 1
		m.effects = slices.Delete(m.effects, oldest, oldest+1)
	}
	m.effects = append(m.effects, news)
}

// tellAbout tells a tab's owner, and anyone else whose command has the tab. It needs h.mu.
func (h *Hub) tellAbout(t *tab, news effect) {
	if news.cause = t.id; news.TabID == 0 {
		news.TabID = t.id
	}
	if t.owner.mayUse(t) && !t.byHand {
		t.owner.tell(news)
	}
	if len(t.queue) > 0 {
		if user := t.queue[0].member; (user != t.owner || t.byHand) && user.mayUse(t) {
			user.tell(news)
		}
	}
}

// takeEffects removes the effects that belong in this task's reply, and drops
// those that its text already states.
func (t *task) takeEffects(text string) []effect {
	h, m := t.hub, t.member
	h.mu.Lock()
	defer h.mu.Unlock()
	var taken []effect
	m.dropEffects(func(e effect) bool {
		if !t.reports(e) {
			return false
		}
		if !t.states(e, text) {
			taken = append(taken, e)
		}
		return true
	})
	return taken
}

// reports needs Hub.mu.
func (t *task) reports(e effect) bool {
	switch {
	case e.cause == 0:
		return true
	case t.member.pausedBy(t.tab) != nil:
		return false
	case t.tab != nil && t.tab.id == e.cause:
		return true
	case t.IsOperator():
		return false // Their other tabs are other workspaces' business.
	}
	other := t.hub.tabs[e.cause]
	return other == nil || len(other.queue) == 0
}

func (t *task) states(e effect, text string) bool {
	if t.tab == nil || e.TabID != t.tab.id {
		return false
	}
	switch e.Type {
	case wire.TabNavigated:
		return strings.Contains(text, e.URL) || strings.Contains(text, wire.Redact(e.URL))
	case wire.TabClosed:
		return t.call.Name == "closetab"
	}
	return false
}

func wordEffects(effects []effect) (lines, quotes string) {
	var ours, theirs []string
	dropped := 0
	for _, e := range effects {
		ours, theirs, dropped = append(ours, e.Text), append(theirs, e.quote), dropped+e.dropped
	}
	if dropped > 0 {
		ours = append(ours, fmt.Sprintf("And %s more; the event stream has them.", wire.Count(dropped, "thing")))
	}
	return joinLines(ours...), joinLines(theirs...)
}

// dropEffects needs Hub.mu.
func (m *member) dropEffects(stale func(effect) bool) {
	m.effects = slices.DeleteFunc(m.effects, stale)
}
