package hub

import (
	"context"
	"path/filepath"
	"strings"

	"pairhub/hub/command"
	"pairhub/hub/store"
	"pairhub/hub/wire"
)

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
