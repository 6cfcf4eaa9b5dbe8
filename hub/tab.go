package hub

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"pairhub/hub/wire"
)

// Limits on open tabs.
const (
	maxAgentTabs    = 50
	maxOperatorTabs = 500
)

const blankURL = "about:blank"

// tab is the hub's record of a tab. It can exist before the browser's does, and
// outlive it: the browser's is opened when a command first needs it.
type tab struct {
	id      int
	profile *profile
	opening chan struct{} // a lock, held while the browser's tab opens

	// The rest is guarded by Hub.mu.
	owner      *member
	url, title string
	dialog     *wire.Dialog
	lastRef    int
	open, gone bool
	// lost says that the tab had a page, which died with its browser.
	lost bool
	// private marks a tab of the operator's that has shown the dashboard or
	// anything but the web. No agent ever sees it again.
	private bool
	// byHand marks a tab that the person opened and no command has used.
	byHand bool
	// unlogged marks a popup that opened in a flood, of which the log knows nothing.
	unlogged bool
	// acted is the event of the latest command that changed the page, and actedAt
	// the address at which it began.
	acted   *wire.Event
	actedAt string
	// queue holds the commands that want the tab; the first has it.
	queue []*turn
}

// turn is one command's place in a tab's queue.
type turn struct {
	tab    *tab
	member *member
	ready  chan struct{}
}

// enqueue needs Hub.mu.
func (t *tab) enqueue(m *member) *turn {
	place := &turn{tab: t, member: m, ready: make(chan struct{})}
	if t.queue = append(t.queue, place); len(t.queue) == 1 {
		close(place.ready)
	}
	return place
}

// leave gives up a place, held or waited for. It needs Hub.mu.
func (place *turn) leave() {
	t := place.tab
	i := slices.Index(t.queue, place)
	if t.queue = slices.Delete(t.queue, i, i+1); i == 0 && len(t.queue) > 0 {
		close(t.queue[0].ready)
	}
}

// addTab needs h.mu.
func (h *Hub) addTab(id int, owner *member, address string) *tab {
	t := &tab{id: id, owner: owner, profile: owner.profile, url: address, opening: make(chan struct{}, 1)}
	h.tabs[id] = t
	h.lastTabID, owner.lastTabID = max(h.lastTabID, id), max(owner.lastTabID, id)
	return t
}

// newTab gives the member a tab, which becomes their current one. It needs h.mu.
func (h *Hub) newTab(m *member, workspace, address string) (*tab, error) {
	if err := h.checkRoomForTab(m); err != nil {
		return nil, err
	}
	t := h.addTab(h.lastTabID+1, m, address)
	m.current[workspace] = t.id
	h.record(m, wire.Event{Type: wire.TabOpened, TabID: t.id})
	h.saveSoon(m, promptly)
	return t, nil
}

// checkRoomForTab needs h.mu.
func (h *Hub) checkRoomForTab(m *member) error {
	limit := maxAgentTabs
	if m.isOperator() {
		limit = maxOperatorTabs
	}
	if len(h.tabsWhere(func(t *tab) bool { return t.owner == m })) >= limit {
		return limitReached(limit, "tabs", "Close one with `closetab <id>`.")
	}
	return nil
}

// removeTab needs h.mu.
func (h *Hub) removeTab(t *tab) {
	if t.gone {
		return
	}
	t.gone = true
	delete(h.tabs, t.id)
	h.dropNeeds(func(n *need) bool { return n.TabID == t.id && n.Kind == NeedHandoff })
	if !t.unlogged {
		h.recordInTab(t, wire.Event{Type: wire.TabClosed})
	}
	h.saveSoon(t.owner, promptly)
}

// recordInTab needs h.mu.
func (h *Hub) recordInTab(t *tab, event wire.Event) {
	event.TabID = t.id
	h.recordFromPage(t.owner, t, event)
}

// recordFromPage logs an event that the member may read, unless they are kept
// blind. The tab may be nil. It needs h.mu.
func (h *Hub) recordFromPage(m *member, t *tab, event wire.Event) {
	if m.profile.takenOver || t != nil && t.private {
		h.recordPrivately(m, event)
	} else {
		h.record(m, event)
	}
}

// tabsWhere lists tabs by id. It needs h.mu.
func (h *Hub) tabsWhere(keep func(*tab) bool) []*tab {
	tabs := slices.DeleteFunc(slices.Collect(maps.Values(h.tabs)), func(t *tab) bool { return !keep(t) })
	slices.SortFunc(tabs, func(a, b *tab) int { return a.id - b.id })
	return tabs
}

// mayUse reports whether the member may see and drive the tab. It needs Hub.mu.
func (m *member) mayUse(t *tab) bool { return m.isOperator() || t.profile == m.profile && !t.private }

// tabFor finds a tab that the member may use. It needs h.mu.
func (h *Hub) tabFor(m *member, id int) (*tab, error) {
	t := h.tabs[id]
	if t == nil {
		return nil, tabGone(id)
	}
	return t, checkUsable(m, t)
}

// checkUsable needs Hub.mu.
func checkUsable(m *member, t *tab) error {
	owner := t.owner.name
	if t.private {
		owner = wire.Operator
	}
	switch {
	case !m.mayUse(t):
		return wire.Fail(wire.CodeTabNotOwned, "Tab not owned by your agent. Use newtab to create your own tab.",
			fmt.Sprintf("Tab %d is owned by %s. Your agent: %s.", t.id, owner, m.name))
	case t.gone:
		return tabGone(t.id)
	}
	return nil
}

func tabGone(id int) *wire.Error {
	return wire.Fail(wire.CodeTabGone, fmt.Sprintf("Tab %d is closed", id),
		"Open one with `newtab`, or name one of those that `tabs` lists.")
}

// openTab makes sure that the browser has the tab. With load, a tab that is
// opened now also loads the page that it had or was promised.
func (h *Hub) openTab(ctx context.Context, t *tab, load bool) error {
	h.mu.Lock()
	ready := t.open && h.isReady(t.profile)
	h.mu.Unlock()
	if ready {
		return nil
	}
	unlock, err := lock(ctx, t.opening)
	if err != nil {
		return err
	}
	defer unlock()
	ctx, cancel := context.WithTimeout(ctx, browserTimeout)
	defer cancel()
	if err := h.openProfile(ctx, t.profile); err != nil {
		return err
	}

	h.mu.Lock()
	open, gone, address, lives := t.open, t.gone, t.url, t.profile.lives
	request := wire.NewTab{ProfileID: t.profile.id(), TabID: t.id, LastRef: t.lastRef}
	h.mu.Unlock()
	if gone {
		return tabGone(t.id)
	}
	if open {
		return nil
	}
	// A caller who leaves must not strand a tab that the hub thinks unopened.
	opening, cancelOpening := context.WithTimeout(t.profile.owner.life, browserTimeout)
	defer cancelOpening()
	if err := h.browser.OpenTab(opening, request); err != nil {
		return err
	}
	lost := h.noteOpened(t, lives)
	if load = load && address != blankURL; load {
		_, err = h.browser.Run(ctx, wire.Job{TabID: t.id, Command: "goto", Args: wire.Args{"url": {address}}})
	}
	if lost {
		h.tellReopened(t, load && err == nil)
	}
	return err
}

func (h *Hub) noteOpened(t *tab, lives int) (wasLost bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t.open, t.url, t.title = t.profile.lives == lives, blankURL, ""
	if wasLost, t.lost = t.lost, false; wasLost {
		h.recordInTab(t, wire.Event{Type: wire.TabRestored})
	}
	return wasLost
}

func (h *Hub) tellReopened(t *tab, loaded bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	text := fmt.Sprintf("Tab %d was reopened because the browser restarted. Your logins are back; "+
		"its history, refs and anything typed into the page are lost.", t.id)
	if loaded {
		text += " Its page was loaded again."
	}
	h.tellAbout(t, effect{Effect: wire.Effect{Type: wire.TabRestored, Text: text}})
}

// closeTab closes the browser's tab, if it has one, and forgets it.
func (h *Hub) closeTab(ctx context.Context, t *tab) error {
	unlock, err := lock(ctx, t.opening)
	if err != nil {
		return err
	}
	defer unlock()
	h.mu.Lock()
	open := t.open
	h.mu.Unlock()
	if open {
		if _, err := h.browser.Run(ctx, wire.Job{TabID: t.id, Command: "closetab"}); err != nil {
			return err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.removeTab(t)
	return nil
}
