package hub

import (
	"context"
	"reflect"
	"slices"
	"time"

	"pairhub/hub/wire"
)

// browserTimeout bounds the hub's own calls to the browser, a launch included.
const browserTimeout = 30 * time.Second

// profile is one browser context. It is opened on first use, and again with
// its saved logins after the browser was lost.
type profile struct {
	owner *member
	// turn is a lock that honours cancellation, held while the profile opens.
	turn    chan struct{}
	secrets typedSecrets

	// The rest is guarded by Hub.mu.
	open bool
	// lives counts losses, so that work begun in one life does not count in the next.
	lives  int
	rules  wire.Rules
	logins wire.Logins
	lent   []string
	// takenOver says that the person has the controls.
	takenOver bool
	// takenFromAgent says that they took them from an agent, and not from their own scripts.
	takenFromAgent bool
}

func (p *profile) id() string { return p.owner.id }

// rulesFor needs h.mu.
func (h *Hub) rulesFor(m *member) wire.Rules {
	agent := m.agent.Load()
	if agent == nil {
		return wire.Rules{}
	}
	return wire.Rules{Domains: agent.Grant.Domains, Allowed: agent.Allowed, Remote: agent.Remote, HubPorts: h.ports}
}

// refreshRules applies changed rules to pages that are already open. It needs h.mu.
func (h *Hub) refreshRules(m *member) {
	if p := m.profile; p.owner == m && p.open && !h.isReady(p) {
		h.spawn(func() {
			ctx, cancel := context.WithTimeout(m.life, browserTimeout)
			defer cancel()
			warn("apply an agent's rules", h.openProfile(ctx, p))
		})
	}
}

// isReady needs h.mu.
func (h *Hub) isReady(p *profile) bool {
	return p.open && reflect.DeepEqual(p.rules, h.rulesFor(p.owner)) && len(p.unlent()) == 0
}

// unlent lists the sites whose logins the grant promises and the profile lacks.
func (p *profile) unlent() []string {
	return slices.DeleteFunc(slices.Clone(p.owner.grant().ShareLogins), func(site string) bool {
		return slices.Contains(p.lent, site)
	})
}

func lock(ctx context.Context, turn chan struct{}) (unlock func(), err error) {
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// openProfile makes sure that the profile exists, under its current rules.
func (h *Hub) openProfile(ctx context.Context, p *profile) error {
	unlock, err := lock(ctx, p.turn)
	if err != nil {
		return err
	}
	defer unlock()
	if err := context.Cause(p.owner.life); err != nil {
		return err
	}
	h.mu.Lock()
	ready, wasOpen, lives := h.isReady(p), p.open, p.lives
	rules, saved, unlent := h.rulesFor(p.owner), p.logins, p.unlent()
	h.mu.Unlock()
	if ready {
		return nil
	}

	if err := h.browser.OpenProfile(ctx, wire.Profile{ID: p.id(), Rules: rules}); err != nil {
		return err
	}
	if !wasOpen && !isEmpty(saved) {
		if err := h.browser.AddLogins(ctx, p.id(), saved); err != nil {
			return err
		}
	}
	h.mu.Lock()
	p.open, p.rules = p.lives == lives, rules
	h.mu.Unlock()
	if len(unlent) > 0 {
		_, err = h.lend(ctx, p, unlent)
	}
	return err
}

func isEmpty(logins wire.Logins) bool { return len(logins.Cookies) == 0 && len(logins.Storage) == 0 }

// OpenOperatorProfile starts the browser with the operator's saved logins, for
// when the person is about to use its window.
func (h *Hub) OpenOperatorProfile(ctx context.Context) error {
	return h.openProfile(ctx, h.operator.profile)
}
