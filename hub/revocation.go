package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"pairhub/hub/wire"
	"pairhub/registry"
)

// Revoke ends an agent at once: its tokens, keys, sockets, commands, tabs, logins and files.
func (o *Operator) Revoke(name string) (wire.Revoked, error) {
	ended, err := o.hub.registry.Revoke(name)
	if ended.Name == "" {
		return wire.Revoked{}, err
	}
	released, erasure := o.hub.endPairing(ended, "revoked")
	return wire.Revoked{Name: ended.Name, Superseded: released}, cmp.Or(err, erasure)
}

// RevokeAll ends every agent, and returns how many there were.
func (o *Operator) RevokeAll() (int, error) {
	ended, err := o.hub.registry.RevokeAll()
	return len(ended), cmp.Or(err, o.hub.endPairings(ended, "revoked"))
}

// Rotate ends every agent and dashboard session, and renews the root token.
func (o *Operator) Rotate() (int, error) {
	h := o.hub
	root, err := h.options.Daemon.RenewRoot()
	if err != nil {
		return 0, err
	}
	ended, err := h.registry.Rotate(root)
	h.renewToken(h.operator)
	return len(ended), cmp.Or(err, h.endPairings(ended, "rotated"))
}

func (h *Hub) endExpired() {
	ended, err := h.registry.Expire()
	warn("end expired pairings", cmp.Or(err, h.endPairings(ended, "expired")))
}

func (h *Hub) supersede(ended *registry.Ended) *wire.Superseded {
	if ended == nil {
		return nil
	}
	released, err := h.endPairing(*ended, "paired again with less")
	warn("erase a superseded pairing", err)
	return &released
}

func (h *Hub) endPairings(all []registry.Ended, why string) error {
	var failures []error
	for _, ended := range all {
		_, err := h.endPairing(ended, why)
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// endPairing destroys what belonged to a pairing that the registry has dropped.
func (h *Hub) endPairing(ended registry.Ended, why string) (wire.Superseded, error) {
	released := wire.Superseded{TokensDeleted: ended.Tokens}
	h.mu.Lock()
	m := h.members[ended.ID]
	if m != nil {
		released.TabsReleased = h.dismiss(m, why)
	}
	h.mu.Unlock()
	h.log.Append(wire.Event{Type: wire.AgentRevoked, Agent: ended.Name, Detail: why})
	if m == nil {
		return released, nil
	}

	err := m.journal.close()
	m.disk.Lock()
	err = errors.Join(err, os.RemoveAll(m.dir))
	m.disk.Unlock()
	if m.profile.owner == m {
		err = errors.Join(err, h.destroyProfile(m.profile))
	}
	if err != nil {
		err = fmt.Errorf("%s has no access any more, but not all of its data was erased: %w", m.name, err)
	}
	return released, err
}

// dismiss needs h.mu.
func (h *Hub) dismiss(m *member, why string) (tabs int) {
	cause := wire.Fail(wire.CodeUnauthorized, "Unauthorized", "Your pairing has ended ("+why+"). Ask the operator for a new one.")
	m.end(cause)
	delete(h.members, m.id)
	h.dropNeeds(func(n *need) bool { return n.member == m })
	owned := h.tabsWhere(func(t *tab) bool { return t.owner == m })
	for _, t := range owned {
		if t.profile.owner == m {
			h.removeTab(t)
		} else {
			t.owner = h.operator
		}
	}
	h.endOrphanedTakeover()
	return len(owned)
}

func (h *Hub) destroyProfile(p *profile) error {
	ctx, cancel := context.WithTimeout(context.Background(), browserTimeout)
	defer cancel()
	unlock, err := lock(ctx, p.turn)
	if err != nil {
		return err
	}
	defer unlock()
	return h.browser.CloseProfile(ctx, p.id())
}
