package registry

import (
	"fmt"
	"time"

	"pairhub/hub/wire"
)

// Invitation is a new setup key.
type Invitation struct {
	Key, Name string
	Grant     wire.Grant
	// ExpiresAt is the key's end. TokenLife is how long its token lasts; 0 is for ever.
	ExpiresAt time.Time
	TokenLife time.Duration
	Approve   bool
	Open      string
	// Superseded is the pairing that the invitation narrowed, and so ended.
	Superseded *Ended
}

// Admission is a token, or the news that the operator has yet to decide.
type Admission struct {
	Session wire.Session
	Agent   *Agent
	// Fresh says that this call made the token, and did not repeat it.
	Fresh      bool
	Superseded *Ended
	// Waiting is set in place of all the above while there is no decision.
	Waiting *wire.Waiting
	// Request is set only by the call that created the request.
	Request *wire.PairingRequest
}

// Invite makes a setup key, and drops any earlier key or request of that name.
// An agent of that name is revoked if the new terms take anything from it.
// Otherwise it works on, with its old grant, until the key is exchanged.
func (r *Registry) Invite(request wire.PairRequest) (Invitation, error) {
	offered, err := pairingTerms().with(request)
	if err != nil {
		return Invitation{}, err
	}
	if offered.Grant.Scopes.Has(wire.ScopeControl) && !request.Control {
		return Invitation{}, wire.Usage("The control scope requires the control flag (--control)",
			"It lets the agent stop the browser for everyone. Add the flag, or leave the scope out.")
	}
	invitation := Invitation{
		Key: newSecret(keyPrefix), Grant: offered.Grant, TokenLife: offered.Life, Approve: request.Approve, Open: offered.Open,
	}
	if request.ClientID != "" {
		if invitation.Name, err = parseName(request.ClientID); err != nil {
			return Invitation{}, err
		}
	}
	err = r.change(func(d *draft) (err error) {
		if invitation.Name == "" {
			invitation.Name = d.freeName()
		}
		invitation.ExpiresAt = d.now.Add(keyLife)
		o := &offer{Terms: offered, Status: ready, CreatedAt: d.now}
		o.Key, o.Salt = pass{hash(invitation.Key), invitation.ExpiresAt}, randomHex(secretBytes)
		if request.Approve {
			o.Status = guarded
		}
		o.Widens, invitation.Superseded, err = d.makeWay(invitation.Name, offered)
		d.offers[invitation.Name] = o
		return err
	})
	if err != nil {
		return Invitation{}, err
	}
	return invitation, nil
}

// Mint makes a session at once. It treats an agent of that name as Invite
// does, but for the old token, which ends either way.
func (r *Registry) Mint(request wire.PairRequest) (Admission, error) {
	if request.ClientID == "" {
		return Admission{}, wire.Usage("Missing clientId", `Name the agent, as in {"clientId":"codex"}.`)
	}
	if request.Approve {
		return Admission{}, wire.Usage("A token cannot wait for approval", "Make a setup key with POST /pair instead.")
	}
	name, err := parseName(request.ClientID)
	if err != nil {
		return Admission{}, err
	}
	defaults := pairingTerms()
	defaults.Grant.Scopes = wire.Scopes{wire.ScopeRead, wire.ScopeWrite}
	offered, err := defaults.with(request)
	if err != nil {
		return Admission{}, err
	}
	return r.admitting(func(d *draft) (Admission, error) {
		widens, superseded, err := d.makeWay(name, offered)
		if err != nil {
			return Admission{}, err
		}
		admission := d.start(name, &offer{Terms: offered, Widens: widens}, newSecret(tokenPrefix))
		admission.Superseded = superseded
		return admission, nil
	})
}

// Local returns the live agent of that name, or makes one that has the default
// pairing grant, no rate limit and no token, and ends a day after its last use.
func (r *Registry) Local(name string) (agent *Agent, fresh bool, err error) {
	if name, err = parseName(name); err != nil {
		return nil, false, err
	}
	s, now := r.state.Load().sessions[name], r.now()
	if !s.live(now) {
		err = r.change(func(d *draft) error {
			if s = d.sessions[name]; s != nil {
				return nil
			}
			if err := d.checkRoom(name); err != nil {
				return err
			}
			// The operator's own use of a name outranks a stranger's request for it.
			if o := d.offers[name]; o != nil && o.Key.Hash == "" {
				delete(d.offers, name)
			}
			local := pairingTerms()
			local.Grant.RateLimit = 0
			s, fresh = d.newSession(name, local), true
			s.usage = newUsage(s)
			d.sessions[name] = s
			return nil
		})
	}
	if err != nil {
		return nil, false, err
	}
	s.touch(now)
	return s.snapshot(), fresh, nil
}

// admitting is change for an edit that admits someone.
func (r *Registry) admitting(edit func(*draft) (Admission, error)) (admission Admission, err error) {
	err = r.change(func(d *draft) (err error) {
		admission, err = edit(d)
		return err
	})
	if err != nil {
		return Admission{}, err
	}
	return admission, nil
}

func (d *draft) taken(name string) bool { return d.sessions[name] != nil || d.offers[name].open(d.now) }

func (d *draft) freeName() string {
	for stamp := d.now.UnixMilli(); ; stamp++ {
		if name := fmt.Sprint("remote-", stamp); !d.taken(name) {
			return name
		}
	}
}

// checkRoom counts names, so that an agent can be paired again when the hub is full.
func (d *draft) checkRoom(name string) error {
	names := len(d.sessions)
	for other, o := range d.offers {
		if d.sessions[other] == nil && o.open(d.now) {
			names++
		}
	}
	if names >= maxAgents && !d.taken(name) {
		return wire.Fail(wire.CodeLimit, fmt.Sprintf("The hub already has %d agents and keys", maxAgents),
			"The operator can revoke some with `pairhub tunnel revoke <name>`.")
	}
	return nil
}

// makeWay clears a name for new terms. It returns the id of the pairing that
// they widen, or the pairing that they ended.
func (d *draft) makeWay(name string, next terms) (widens string, superseded *Ended, err error) {
	if err := d.checkRoom(name); err != nil {
		return "", nil, err
	}
	s := d.sessions[name]
	if s != nil && next.narrows(s, d.now) {
		return "", new(d.revoke(name)), nil
	}
	if d.offers[name] != nil {
		delete(d.offers, name)
		d.revoked = true
	}
	if s == nil {
		return "", nil, nil
	}
	return s.ID, nil, nil
}

func (d *draft) newSession(name string, t terms) *session {
	s := &session{Agent: Agent{ID: randomHex(12), Name: name, Kind: t.Kind, Open: t.Open, Grant: t.Grant, CreatedAt: d.now}}
	if t.Life > 0 {
		s.ExpiresAt = d.now.Add(t.Life)
	}
	return s
}

// start turns an offer into the session that token opens.
func (d *draft) start(name string, o *offer, token string) Admission {
	s := d.newSession(name, o.Terms)
	s.TokenHash, s.Spent, s.Remote = hash(token), o.claim, o.Origin.Tunnel
	delete(d.offers, name)

	var superseded *Ended
	if old := d.sessions[name]; old != nil && old.ID != o.Widens {
		superseded = new(d.revoke(name))
	} else if old != nil {
		s.ID, s.CreatedAt, s.Allowed, s.Commands = old.ID, old.CreatedAt, old.Allowed, old.usage.commands.Load()
		s.Paused, s.Remote = old.Paused, s.Remote || old.Remote
		if s.Kind == "" {
			s.Kind = old.Kind
		}
	}
	s.usage = newUsage(s)
	d.sessions[name] = s

	admission := s.admission(token)
	admission.Fresh, admission.Superseded = true, superseded
	return admission
}

func (s *session) admission(token string) Admission {
	expires := wire.At(s.ExpiresAt)
	return Admission{Agent: s.snapshot(), Session: wire.Session{
		Token: token, Agent: s.Name, ClientID: s.Name, Expires: expires, ExpiresAt: expires,
		Scopes: s.Grant.Scopes, TabPolicy: s.Grant.TabPolicy,
	}}
}
