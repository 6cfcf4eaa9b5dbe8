package hub

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// host is the hub as its browser sees it.
type host struct{ *Hub }

// NextTabID implements wire.Host.
func (h host) NextTabID() (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastTabID++
	return h.lastTabID, nil
}

// Notify implements wire.Host.
func (h host) Notify(notice wire.Notice) {
	if notice.Type == wire.DownloadFinished {
		h.downloaded(notice)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	owner, t := h.subjectOf(notice)
	switch {
	case owner == nil || h.life.Err() != nil:
	case notice.Type == wire.BrowserLost:
		h.lose(owner.profile, notice)
	case notice.Type == wire.HostBlocked:
		h.blocked(owner, t, notice)
	case notice.Type == wire.TabOpened:
		h.adopt(owner, notice)
	case t != nil:
		h.changed(t, notice)
	}
}

// subjectOf finds whom a notice is about. The tab is nil unless it is in the
// notice's profile. It needs h.mu.
func (h *Hub) subjectOf(notice wire.Notice) (*member, *tab) {
	owner, t := h.members[notice.ProfileID], h.tabs[notice.TabID]
	if t != nil && t.profile.owner != owner {
		t = nil
	}
	return owner, t
}

// changed needs h.mu.
func (h *Hub) changed(t *tab, notice wire.Notice) {
	tell := func(text, quote string) {
		h.tellAbout(t, effect{Effect: wire.Effect{Type: notice.Type, Text: text, URL: notice.URL}, quote: quote})
	}
	switch notice.Type {
	case wire.TabTitled:
		t.title = wire.OneLine(notice.Title, 200)
	case wire.ConsoleLine, wire.NetworkLine:
		h.publishLine(t, notice)
		if notice.Type == wire.NetworkLine {
			h.saveSoon(t.profile.owner, eventually) // Any response can set a cookie.
		}
	case wire.TabNavigated:
		h.arrive(t, notice.URL)
		t.profile.secrets.learnFrom(notice.URL)
		notice.URL = t.profile.secrets.withhold(notice.URL)
		tell(fmt.Sprintf("Tab %d is now at %s", t.id, shownURL(notice.URL)), "")
		h.recordNoise(t, wire.Event{Type: wire.TabNavigated, URL: notice.URL})
	case wire.TabClosed:
		tell(fmt.Sprintf("Tab %d closed.", t.id), "")
		h.removeTab(t)
	case wire.TabCrashed:
		t.dialog = nil
		tell(fmt.Sprintf("Tab %d crashed. `reload` or `goto` revives it.", t.id), "")
		h.recordInTab(t, wire.Event{Type: wire.TabCrashed, Detail: notice.Reason})
	case wire.DownloadFailed:
		tell("A download failed: "+notice.Reason, "")
		h.recordNoise(t, wire.Event{Type: wire.DownloadFailed, URL: notice.URL, Detail: notice.Reason})
	case wire.DialogOpened, wire.DialogClosed:
		if dialog := notice.Dialog; dialog != nil {
			h.dialogChanged(t, notice.Type, *dialog, tell)
		}
	}
}

func shownURL(address string) string { return wire.OneLine(wire.Redact(address), 300) }

// arrive needs h.mu.
func (h *Hub) arrive(t *tab, address string) {
	t.url = cmp.Or(address, blankURL)
	if t.profile.owner.isOperator() && !h.isForAgents(t.url) {
		t.private = true
	}
	h.saveSoon(t.owner, promptly)
	h.saveSoon(t.profile.owner, promptly)
}

// isForAgents reports whether a page in the operator's profile may be shared. It needs h.mu.
func (h *Hub) isForAgents(address string) bool {
	scheme, name, port := command.SchemeAndHost(strings.TrimPrefix(address, "blob:"))
	if scheme == "chrome" {
		return name == "newtab" || name == "new-tab-page"
	}
	return slices.Contains([]string{"http", "https", "about", "data", "chrome-error"}, scheme) && !h.isOwnAddress(name, port)
}

// dialogChanged needs h.mu.
func (h *Hub) dialogChanged(t *tab, kind wire.EventType, dialog wire.Dialog, tell func(text, quote string)) {
	dialog.Kind, dialog.Message = wire.OneLine(dialog.Kind, 20), wire.OneLine(dialog.Message, 500)
	quote := fmt.Sprintf("[%s] %q", dialog.Kind, dialog.Message)
	event := wire.Event{Type: kind, Detail: quote}
	t.dialog = nil
	answer := map[bool]string{true: "accepted", false: "dismissed"}[dialog.Accepted]
	switch {
	case kind == wire.DialogOpened:
		t.dialog = &dialog
		tell(fmt.Sprintf("Dialog open in tab %d (%s). Answer it with `dialog-accept` or `dialog-dismiss`.", t.id, dialog.Kind), quote)
	case dialog.Automatic:
		tell(fmt.Sprintf("Dialog in tab %d (%s) was %s.", t.id, dialog.Kind, answer), quote)
		event.Detail += " " + answer
		h.recordNoise(t, event)
		return
	default:
		t.owner.dropEffects(func(e effect) bool { return e.Type == wire.DialogOpened && e.TabID == t.id })
		event.Detail += " " + answer
	}
	h.recordInTab(t, event)
}

// adopt takes on a tab that a page or the person opened. It needs h.mu.
func (h *Hub) adopt(owner *member, notice wire.Notice) {
	if h.tabs[notice.TabID] != nil {
		return
	}
	_, opener := h.subjectOf(wire.Notice{ProfileID: notice.ProfileID, TabID: notice.OpenerID})
	if opener != nil {
		owner = opener.owner
	}
	full := h.checkRoomForTab(owner)
	t := h.addTab(notice.TabID, owner, blankURL)
	t.open, t.byHand = true, owner.isOperator() && (opener == nil || opener.byHand && len(opener.queue) == 0)
	t.private = opener != nil && opener.private
	h.arrive(t, notice.URL)
	t.unlogged = !h.recordNoise(t, wire.Event{Type: wire.TabOpened, URL: notice.URL})

	text := fmt.Sprintf("Tab %d opened at %s. Use it with tabId %d, or `tab %d`.", t.id, shownURL(t.url), t.id, t.id)
	if full != nil && !t.byHand {
		text = fmt.Sprintf("A popup was closed again. %s.", full)
		h.spawn(func() {
			ctx, cancel := context.WithTimeout(h.life, browserTimeout)
			defer cancel()
			warn("close a popup", h.closeTab(ctx, t))
		})
	}
	h.tellAbout(cmp.Or(opener, t), effect{Effect: wire.Effect{Type: wire.TabOpened, Text: text, TabID: t.id, URL: t.url}})
}

// blocked needs h.mu.
func (h *Hub) blocked(m *member, t *tab, notice wire.Notice) {
	name := wire.OneLine(notice.Host, 253)
	news := effect{Effect: wire.Effect{Type: wire.HostBlocked, Text: fmt.Sprintf("Blocked host %s: %s", name, notice.Reason)}}
	event := wire.Event{Type: wire.HostBlocked, Host: name, Detail: notice.Reason}
	if t != nil {
		news.TabID, news.cause, event.TabID = t.id, t.id, t.id
	}
	m.tell(news)
	if notice.Allowable {
		h.askToAllow(m, name, event.TabID)
	}
	if m.refusals.Allow() {
		h.recordFromPage(m, t, event)
	}
}

// lose notes that a profile died with its browser. Its tabs are reopened when
// next used, unless they are gone for good. It needs h.mu.
func (h *Hub) lose(p *profile, notice wire.Notice) {
	p.open = false
	p.lives++
	for _, t := range h.tabsWhere(func(t *tab) bool { return t.profile == p && t.open }) {
		t.open, t.lost, t.dialog = false, true, nil
		if notice.TabsGone || !t.worthKeeping() {
			h.removeTab(t)
		}
	}
	if notice.TabsGone {
		p.owner.tell(effect{Effect: wire.Effect{
			Type: wire.BrowserLost, Text: "Your tabs were lost with the machine that ran them. Your logins are kept.",
		}})
	}
	h.record(p.owner, wire.Event{Type: wire.BrowserLost, Detail: notice.Reason})
}
