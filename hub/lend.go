package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pairhub/hub/command"
	"pairhub/hub/wire"
	"pairhub/registry"
)

// Lend copies the operator's logins for sites into an agent's context.
func (o *Operator) Lend(ctx context.Context, name string, sites []string) error {
	_, found, err := o.hub.lendTo(ctx, name, sites)
	if err == nil && !found {
		err = wire.Fail(wire.CodeMissing, "You have no login for "+wire.OneLine(strings.Join(sites, ", "), 200),
			"Sign in there first in the hub's own browser (`pairhub connect`), then lend it.")
	}
	return err
}

func (h *Hub) lendTo(ctx context.Context, name string, sites []string) (m *member, found bool, err error) {
	if sites, err = registry.ParseSites(sites); err != nil {
		return nil, false, err
	}
	if m, err = h.memberNamed(name); err != nil {
		return nil, false, err
	}
	if m.profile.owner.isOperator() || len(sites) == 0 {
		return nil, false, wire.Usage("There is nothing to lend", "Name a site, and an agent that has its own context.")
	}
	h.mu.Lock()
	rules := h.rulesFor(m)
	h.mu.Unlock()
	for _, site := range sites {
		below := func(pattern string) bool { return strings.HasSuffix(pattern, "."+site) }
		if site = strings.TrimPrefix(site, "*."); !rules.Allows(site) && !slices.ContainsFunc(rules.Domains, below) {
			return nil, false, wire.Fail(wire.CodeDomainBlocked, name+" may not visit "+site,
				"Pair it again with that domain first.")
		}
	}
	ctx, cancel := context.WithTimeout(ctx, browserTimeout)
	defer cancel()
	if err := h.openProfile(ctx, m.profile); err != nil {
		return nil, false, err
	}
	found, err = h.lend(ctx, m.profile, sites)
	return m, found, err
}

// Give lends the login for a page's site, and opens the page in a new tab of the agent's.
func (o *Operator) Give(ctx context.Context, name, address string) error {
	h := o.hub
	request := wire.PairRequest{Open: address}
	if err := h.checkFirstPage(&request); err != nil {
		return err
	}
	_, site, _ := command.SchemeAndHost(request.Open)
	m, _, err := h.lendTo(ctx, name, []string{site})
	if err != nil {
		return err
	}
	h.mu.Lock()
	// The agent's current tab stays put: it may be in the middle of something.
	current := m.current[""]
	t, err := h.newTab(m, "", request.Open)
	if err == nil {
		text := fmt.Sprintf("The operator gave you tab %d at %s.", t.id, shownURL(t.url))
		m.tell(effect{Effect: wire.Effect{Type: wire.TabOpened, Text: text, TabID: t.id, URL: t.url}})
		if h.tabs[current] != nil {
			m.current[""] = current
		}
	}
	h.mu.Unlock()
	if err != nil {
		return err
	}
	return h.openTab(ctx, t, true)
}

// lend copies the operator's logins for sites into an open profile, and reports
// whether there were any.
func (h *Hub) lend(ctx context.Context, p *profile, sites []string) (found bool, err error) {
	if err := h.openProfile(ctx, h.operator.profile); err != nil {
		return false, err
	}
	logins, err := h.browser.Logins(ctx, wire.Operator, sites)
	if err != nil {
		return false, err
	}
	if err := h.browser.AddLogins(ctx, p.id(), logins); err != nil {
		return false, err
	}
	names := strings.Join(sites, ", ")
	told := fmt.Sprintf("The operator lent you their login for %s.", names)
	detail := fmt.Sprintf("%s (%s)", names, wire.Count(len(logins.Cookies), "cookie"))
	if isEmpty(logins) {
		told = fmt.Sprintf("The operator has no login for %s to lend you. Use `handoff` to ask them to sign in.", names)
		detail = names + " (you are not signed in there)"
	}
	h.record(p.owner, wire.Event{Type: wire.LoginsLent, Detail: detail})

	h.mu.Lock()
	defer h.mu.Unlock()
	p.lent = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.lent, sites))))
	p.owner.tell(effect{Effect: wire.Effect{Type: wire.LoginsLent, Text: told}})
	h.saveSoon(p.owner, promptly)
	return !isEmpty(logins), nil
}
