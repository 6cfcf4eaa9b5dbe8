package registry

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pairhub/hub/wire"
)

// SetPaused pauses or resumes an agent. The hub enforces it.
func (r *Registry) SetPaused(name string, paused bool) (*Agent, error) {
	return r.amendAgent(name, func(agent *Agent) error {
		agent.Paused = paused
		return nil
	})
}

// Allow lets an agent reach one more host.
func (r *Registry) Allow(name, host string) (*Agent, error) {
	host, err := parsePattern(trim(host))
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(host, "*.") {
		return nil, wire.Usage("Hosts are allowed one by one, not as "+host, "Pair the agent again with --domain.")
	}
	return r.amendAgent(name, func(agent *Agent) error {
		switch {
		case agent.Grant.TabPolicy == wire.SharedTabs:
			return wire.Usage("An agent with shared tabs has no domain limit", "It reaches what the operator does.")
		case agent.Allowed.Names(host):
			return nil
		case len(agent.Allowed) >= maxDomains:
			return wire.Fail(wire.CodeLimit, fmt.Sprintf("%d hosts are already allowed for this agent", maxDomains),
				"Pair it again with a pattern such as --domain '*.example.com'.")
		}
		agent.Allowed = append(slices.Clip(agent.Allowed), host)
		return nil
	})
}

func (r *Registry) amendAgent(name string, edit func(*Agent) error) (*Agent, error) {
	var s *session
	err := r.change(func(d *draft) error {
		if s = d.sessions[trim(name)]; s == nil {
			return errNoAgent(name)
		}
		s = d.amend(s)
		return edit(&s.Agent)
	})
	if err != nil {
		return nil, err
	}
	return s.snapshot(), nil
}

// Revoke ends an agent's session, keys and requests. If the disk fails they end
// all the same: both results are then set, and the hub must act on the first.
func (r *Registry) Revoke(name string) (ended Ended, err error) {
	err = r.enforce(func(d *draft) error {
		if !d.taken(trim(name)) {
			return errNoAgent(name)
		}
		ended = d.revoke(trim(name))
		return nil
	})
	return ended, err
}

// RevokeAll is Revoke for every name.
func (r *Registry) RevokeAll() (ended []Ended, err error) {
	err = r.enforce(func(d *draft) error {
		ended = d.revokeAll()
		return nil
	})
	return ended, err
}

// Rotate is RevokeAll that also replaces the root token and signs every
// dashboard out. That too holds if the disk fails.
func (r *Registry) Rotate(newRoot string) (ended []Ended, err error) {
	if newRoot == "" {
		return nil, errNoRoot()
	}
	err = r.enforce(func(d *draft) error {
		ended, d.root = d.revokeAll(), hash(newRoot)
		clear(d.viewers)
		r.tickets.clear()
		return nil
	})
	return ended, err
}

// Expire reports, once each, the pairings that ended and that no other call
// returned. It costs nothing while there are none. Like Revoke, it can return
// both pairings and an error.
func (r *Registry) Expire() (ended []Ended, err error) {
	if current := r.state.Load(); !current.pending && (current.due.IsZero() || r.now().Before(current.due)) {
		return nil, nil
	}
	err = r.enforce(func(d *draft) error {
		for id, l := range d.lapses {
			if !l.Reported {
				ended = append(ended, Ended{ID: id, Name: l.Name, Tokens: l.Tokens})
				d.lapses[id] = new(*l)
				d.lapses[id].Reported = true
			}
		}
		return nil
	})
	slices.SortFunc(ended, func(a, b Ended) int { return cmp.Compare(a.Name, b.Name) })
	return ended, err
}

func (d *draft) revoke(name string) Ended {
	ended := Ended{Name: name}
	if s := d.sessions[name]; s != nil {
		ended.ID, ended.Tokens = s.ID, s.tokens(d.now)
	}
	if d.offers[name].open(d.now) {
		ended.Tokens++
	}
	delete(d.sessions, name)
	delete(d.offers, name)
	d.revoked = true
	return ended
}

func (d *draft) revokeAll() (ended []Ended) {
	d.revoked = true
	for _, name := range slices.Sorted(slices.Values(
		slices.AppendSeq(slices.Collect(maps.Keys(d.sessions)), maps.Keys(d.offers)))) {
		if d.taken(name) {
			ended = append(ended, d.revoke(name))
		}
	}
	return ended
}
