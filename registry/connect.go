package registry

import (
	"cmp"
	"context"
	"net"
	"time"

	"pairhub/hub/wire"
)

// longestPoll is below the 30 seconds after which clients and proxies give up.
const longestPoll = 25 * time.Second

// Origin is where a call came from. The listener says whether it is the tunnel.
type Origin struct {
	Address string `json:"address"`
	Tunnel  bool   `json:"tunnel,omitempty"`
}

// sameMachine ignores the port, which differs with every connection.
func (o Origin) sameMachine(other Origin) bool {
	host := func(address string) string {
		host, _, _ := net.SplitHostPort(address)
		return cmp.Or(host, address)
	}
	return o.Tunnel == other.Tunnel && host(o.Address) == host(other.Address)
}

// proof is the secret that a call of /connect carries.
type proof struct {
	secret, hash string
	isKey        bool
}

func proofIn(request wire.ConnectRequest) proof {
	key := cmp.Or(trim(request.SetupKey), trim(request.SetupKeyCamel))
	secret := cmp.Or(trim(request.Request), key)
	return proof{secret: secret, hash: hash(secret), isKey: trim(request.Request) == ""}
}

func (p proof) opens(c claim, now time.Time) bool {
	held := c.Request
	if p.isKey {
		held = c.Key
	}
	return c.Salt != "" && held.Hash == p.hash && held.live(now)
}

func (p proof) refusal() error {
	if p.isKey {
		return errBadKey()
	}
	return errBadRequest()
}

// requestID is the id of the request that the proof is, or that it started.
func (p proof) requestID(c claim) string {
	if p.isKey {
		return derive(requestPrefix, p.secret, c.Salt)
	}
	return p.secret
}

// token is the same whether a key is presented or the request that it started.
func (p proof) token(c claim) string { return derive(tokenPrefix, p.requestID(c), c.Salt) }

// Knows reports whether the request carries a live key or request id.
func (r *Registry) Knows(request wire.ConnectRequest) bool {
	_, known := r.state.Load().nameFor(proofIn(request), r.now())
	return known
}

func (s *state) nameFor(p proof, now time.Time) (name string, known bool) {
	name = s.byPass[p.hash]
	o, session := s.offers[name], s.sessions[name]
	return name, o != nil && p.opens(o.claim, now) || session.live(now) && p.opens(session.Spent, now)
}

// Connect answers POST /connect: it exchanges a setup key, files a request to
// be paired, or waits for the decision on one until ctx ends or 25 seconds pass.
// A key or request id yields the same token again until its first command.
func (r *Registry) Connect(ctx context.Context, request wire.ConnectRequest, from Origin) (Admission, error) {
	p := proofIn(request)
	switch {
	case p.secret == "" && request.Agent == "":
		return Admission{}, wire.Usage("Missing setup_key",
			`Send {"setup_key":"<key>"}, or ask to be paired with {"agent":"<name>"}.`)
	case p.secret == "":
		return r.ask(request, from)
	}
	ctx, cancel := context.WithTimeout(ctx, longestPoll)
	defer cancel()
	for {
		admission, err := r.present(p, from)
		if err != nil || admission.Waiting == nil || p.isKey || ctx.Err() != nil {
			return admission, err
		}
		r.awaitDecision(ctx, p)
	}
}

func (r *Registry) awaitDecision(ctx context.Context, p proof) {
	for ctx.Err() == nil {
		current := r.state.Load()
		name, known := current.nameFor(p, r.now())
		if o := current.offers[name]; !known || o == nil || o.Request.Hash != p.hash || o.Status != awaiting {
			return
		}
		select {
		case <-current.replaced:
		case <-ctx.Done():
		}
	}
}

func (r *Registry) present(p proof, from Origin) (Admission, error) {
	current := r.state.Load()
	name, known := current.nameFor(p, r.now())
	if !known && current.root != "" {
		// Guesses are turned away without the lock. A closed registry has no
		// root, and goes on to say that it is stopping.
		return Admission{}, p.refusal()
	}
	return r.admitting(func(d *draft) (Admission, error) {
		if o := d.offers[name]; o != nil && p.mayUse(o.claim, from, d.now) {
			return d.advance(name, o, p, from)
		}
		s := d.sessions[name]
		if s == nil || !p.mayUse(s.Spent, from, d.now) {
			return Admission{}, p.refusal()
		}
		if from.Tunnel {
			var err error
			if s, err = d.makeRemote(s); err != nil {
				return Admission{}, err
			}
		}
		return s.admission(p.token(s.Spent)), nil
	})
}

// mayUse ties a key that started a request to the machine that the operator was
// shown, so that someone who also saw the key cannot ride on the approval.
func (p proof) mayUse(c claim, from Origin, now time.Time) bool {
	return p.opens(c, now) && (!p.isKey || c.Request.Hash == "" || c.Origin.sameMachine(from))
}

// advance takes an offer as far as its status lets it go.
func (d *draft) advance(name string, o *offer, p proof, from Origin) (Admission, error) {
	if from.Tunnel && o.Terms.Grant.TabPolicy == wire.SharedTabs {
		return Admission{}, errSharedOnTunnel()
	}
	if from.Tunnel && !o.Origin.Tunnel {
		o = new(*o)
		o.Origin.Tunnel = true
		d.offers[name] = o
	}
	switch o.Status {
	case ready:
		return d.start(name, o, p.token(o.claim)), nil
	case guarded:
		return d.file(name, *o, p.requestID(o.claim), from), nil
	case awaiting:
		return Admission{Waiting: o.waiting(p.requestID(o.claim))}, nil
	}
	return Admission{}, wire.Fail(wire.CodeDenied, "The operator denied the pairing request",
		"Ask the operator before you try again.")
}
