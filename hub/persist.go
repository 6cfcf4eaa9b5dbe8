package hub

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"pairhub/hub/store"
	"pairhub/hub/wire"
)

const sessionFormat = 1

// How soon a change is saved. A member is saved at most once in saveInterval.
const (
	promptly     = 100 * time.Millisecond
	eventually   = 5 * time.Second
	saveInterval = time.Second
)

// refMargin covers the refs that a tab handed out after it was last saved.
const refMargin = 1000

// session is what a member gets back after a restart.
type session struct {
	Tabs    []savedTab     `json:"tabs,omitempty"`
	Current map[string]int `json:"current,omitempty"`
	Logins  wire.Logins    `json:"logins"`
	Lent    []string       `json:"lent,omitempty"`
	Inbox   []note         `json:"inbox,omitempty"`
	// LastTabID keeps the id of a closed tab from going to a new one.
	LastTabID int `json:"lastTabId,omitempty"`
}

type savedTab struct {
	ID      int    `json:"id"`
	URL     string `json:"url"`
	Title   string `json:"title,omitempty"`
	LastRef int    `json:"lastRef,omitempty"`
	// Unopened marks a tab that has had no page to lose.
	Unopened bool `json:"unopened,omitempty"`
	// Secrets are the parts of URL that were typed into secret fields.
	Secrets []string `json:"secrets,omitempty"`
}

// saver schedules a member's saves.
type saver struct {
	timer     *time.Timer // guarded by Hub.mu, as are the next four
	due, last time.Time
	// A save that comes due while one is busy waits for it, so that a slow browser builds no queue.
	busy, again bool

	writing sync.Mutex
	written session
}

func (m *member) sessionPath() string { return filepath.Join(m.dir, "session.json") }

// worthKeeping reports whether the tab comes back after a restart. It needs Hub.mu.
func (t *tab) worthKeeping() bool { return !t.private && !t.byHand }

// saveSoon needs h.mu.
func (h *Hub) saveSoon(m *member, delay time.Duration) {
	s := &m.saver
	due := time.Now().Add(delay)
	if earliest := s.last.Add(saveInterval); due.Before(earliest) {
		due = earliest
	}
	if s.timer != nil && (!due.Before(s.due) || !s.timer.Stop()) {
		return
	}
	s.due = due
	s.timer = time.AfterFunc(time.Until(due), func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		s.timer, s.last = nil, time.Now()
		if s.again = s.busy; !s.busy && m.life.Err() == nil {
			s.busy = true
			h.spawn(func() { h.saveWhenDue(m) })
		}
	})
}

func (h *Hub) saveWhenDue(m *member) {
	warn("save "+m.name+"'s logins and tabs", h.save(m))
	h.mu.Lock()
	defer h.mu.Unlock()
	if m.saver.busy = false; m.saver.again {
		h.saveSoon(m, promptly)
	}
}

// save writes the member's session if it has changed.
func (h *Hub) save(m *member) error {
	m.saver.writing.Lock()
	defer m.saver.writing.Unlock()
	warn("read "+m.name+"'s logins", h.refreshLogins(m))
	latest := h.sessionOf(m)
	if reflect.DeepEqual(latest, m.saver.written) {
		return nil
	}
	err := h.onDisk(m, func() error { return store.WriteJSON(m.sessionPath(), sessionFormat, latest) })
	if wire.HasCode(err, wire.CodeUnauthorized) {
		return nil // It was revoked meanwhile.
	} else if err != nil {
		return err
	}
	if !reflect.DeepEqual(latest.Logins, m.saver.written.Logins) {
		h.record(m, wire.Event{Type: wire.LoginsSaved, Detail: wire.Count(len(latest.Logins.Cookies), "cookie")})
	}
	m.saver.written = latest
	return nil
}

func (h *Hub) refreshLogins(m *member) error {
	p := m.profile
	h.mu.Lock()
	readable, lives := p.owner == m && p.open, p.lives
	h.mu.Unlock()
	if !readable {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	logins, err := h.browser.Logins(ctx, p.id(), nil)
	if err != nil {
		return err
	}
	if isEmpty(logins) {
		logins = wire.Logins{}
	}
	slices.SortFunc(logins.Cookies, func(a, b wire.Cookie) int {
		return slices.Compare([]string{a.Domain, a.Path, a.Name, a.Partition}, []string{b.Domain, b.Path, b.Name, b.Partition})
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	if p.lives == lives { // A browser that has just been relaunched has none yet.
		p.logins = logins
	}
	return nil
}

func (h *Hub) sessionOf(m *member) session {
	h.mu.Lock()
	defer h.mu.Unlock()
	saved := session{Inbox: slices.Clone(m.inbox), LastTabID: m.lastTabID}
	if len(m.current) > 0 {
		saved.Current = maps.Clone(m.current)
	}
	if m.profile.owner == m {
		saved.Logins, saved.Lent = m.profile.logins, m.profile.lent
	}
	for _, t := range h.tabsWhere(func(t *tab) bool { return t.owner == m && t.worthKeeping() }) {
		saved.Tabs = append(saved.Tabs, savedTab{
			ID: t.id, URL: t.url, Title: t.title, LastRef: t.lastRef, Unopened: !t.open && !t.lost,
			Secrets: t.profile.secrets.within(t.url),
		})
	}
	return saved
}

// restore brings back every live pairing, and erases what ended ones left.
func (h *Hub) restore() error {
	h.operator = h.newMember(nil)
	for _, agent := range h.registry.Agents() {
		h.newMember(agent)
	}
	for _, m := range h.members {
		if err := h.restoreMember(m); err != nil {
			return err
		}
	}
	// The operator starts afresh where their tab is gone; an agent is told.
	maps.DeleteFunc(h.operator.current, func(_ string, id int) bool { return h.tabs[id] == nil })

	folders, _ := os.ReadDir(h.options.Dir)
	for _, folder := range folders {
		if h.members[folder.Name()] == nil {
			warn("erase an ended pairing", os.RemoveAll(filepath.Join(h.options.Dir, folder.Name())))
		}
	}
	return nil
}

func (h *Hub) restoreMember(m *member) error {
	var saved session
	if err := store.ReadJSON(m.sessionPath(), sessionFormat, &saved); err != nil {
		return err
	}
	m.saver.written, m.inbox = saved, slices.Clone(saved.Inbox)
	if m.profile.owner == m {
		m.profile.logins, m.profile.lent = saved.Logins, saved.Lent
	}
	m.lastTabID, h.lastTabID = saved.LastTabID, max(h.lastTabID, saved.LastTabID)
	for workspace, id := range saved.Current {
		m.current[workspace], h.lastTabID = id, max(h.lastTabID, id)
	}
	for _, was := range saved.Tabs {
		t := h.addTab(was.ID, m, was.URL)
		t.profile.secrets.suspect(was.Secrets)
		if t.title, t.lost = was.Title, !was.Unopened; t.lost {
			t.lastRef = was.LastRef + refMargin
		}
	}
	if err := m.journal.load(); err != nil {
		return err
	}
	leftovers, _ := os.ReadDir(m.dir)
	for _, file := range leftovers {
		if strings.HasPrefix(file.Name(), incomingPrefix) {
			warn("erase an unfinished upload", os.Remove(filepath.Join(m.dir, file.Name())))
		}
	}
	return nil
}
