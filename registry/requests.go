package registry

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"pairhub/hub/wire"
)

const (
	// requestWindow is how long the tunnel takes requests that have no key.
	requestWindow = 10 * time.Minute
	maxReason     = 300

	// codeAlphabet has no vowels, and none of the characters that are misread for each other.
	codeAlphabet = "CDFHJKMNPRTVWX34679"
	codeLength   = 6
)

// OpenToRequests lets the tunnel take keyless requests for ten minutes, or
// stops it. It returns what OpenUntil would. A restart stops it too.
func (r *Registry) OpenToRequests(open bool) time.Time {
	var until time.Time
	if open {
		until = r.now().Add(requestWindow)
	}
	r.openUntil.Store(&until)
	return until
}

// OpenUntil is when the tunnel stops taking keyless requests, or zero if it takes none.
func (r *Registry) OpenUntil() time.Time {
	if until := *r.openUntil.Load(); r.now().Before(until) {
		return until
	}
	return time.Time{}
}

// ask files the request of an agent that has no key.
func (r *Registry) ask(request wire.ConnectRequest, from Origin) (Admission, error) {
	if from.Tunnel && r.OpenUntil().IsZero() {
		return Admission{}, wire.Fail(wire.CodeForbidden, "This hub is not taking pairing requests over the tunnel",
			"Ask the operator for a setup key, or to open the tunnel to requests.")
	}
	name, err := parseName(request.Agent)
	if err != nil {
		return Admission{}, err
	}
	asked, err := pairingTerms().with(wire.PairRequest{Scopes: request.Scopes, Domains: request.Domains})
	if err != nil {
		return Admission{}, err
	}
	if asked.Grant.Scopes.Has(wire.ScopeControl) {
		return Admission{}, wire.Usage("A pairing request cannot ask for the control scope",
			"Leave it out, or ask the operator for a key made with --control.")
	}
	// Cutting comes first, so that a huge reason costs nothing to redact.
	reason := wire.OneLine(wire.Redact(wire.OneLine(request.Reason, 2*maxReason)), maxReason)
	return r.admitting(func(d *draft) (Admission, error) {
		if err := cmp.Or(d.checkAsker(name), d.checkRoom(name)); err != nil {
			return Admission{}, err
		}
		o := offer{claim: claim{Salt: randomHex(secretBytes)}, Terms: asked, Reason: reason, CreatedAt: d.now}
		return d.file(name, o, newSecret(requestPrefix), from), nil
	})
}

// checkAsker also refuses a name that only looks like one in use.
func (d *draft) checkAsker(name string) error {
	inUse, waiting := false, 0
	for other := range d.sessions {
		inUse = inUse || looksLike(name, other)
	}
	for other, o := range d.offers {
		inUse = inUse || o.open(d.now) && looksLike(name, other)
		if o.Status == awaiting {
			waiting++
		}
	}
	switch {
	case inUse:
		return wire.Fail(wire.CodeConflict, fmt.Sprintf(`The name "%s" is taken`, shown(name)),
			`Ask under another name. If the request is yours, wait on it with {"request":"<id>"}.`)
	case waiting >= maxWaiting:
		return wire.Fail(wire.CodeLimit, fmt.Sprintf("%d pairing requests are already waiting", maxWaiting),
			"Try again when the operator has answered some, or in 5 minutes.")
	}
	return nil
}

// file puts an offer before the operator, as the request with that id.
func (d *draft) file(name string, o offer, id string, from Origin) Admission {
	o.Status, o.Code = awaiting, d.freeCode()
	o.Request, o.Origin = pass{hash(id), d.now.Add(requestLife)}, from
	d.offers[name] = &o
	return Admission{Waiting: o.waiting(id), Request: new(o.request(name))}
}

func (d *draft) freeCode() string {
	for {
		code := make([]byte, codeLength)
		rand.Read(code)
		for i, random := range code {
			code[i] = codeAlphabet[int(random)%len(codeAlphabet)]
		}
		if _, _, err := d.undecided(string(code)); err != nil {
			return string(code)
		}
	}
}

// undecided finds a request by its code, however that was typed.
func (d *draft) undecided(typed string) (name string, copied *offer, err error) {
	code := strings.Map(func(r rune) rune {
		if invisible(r) || unicode.Is(unicode.Dash, r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, typed)
	for name, o := range d.offers {
		if o.Status == awaiting && o.Code == code {
			return name, new(*o), nil
		}
	}
	return "", nil, wire.Fail(wire.CodeMissing, fmt.Sprintf(`No pairing request is waiting with the code "%s"`, shown(typed)),
		"It may have expired or been answered. `pairhub requests` lists those that wait.")
}

func (o *offer) waiting(id string) *wire.Waiting {
	return &wire.Waiting{Request: id, Code: o.Code, Expires: wire.At(o.Request.Until)}
}

func (o *offer) request(name string) wire.PairingRequest {
	return wire.PairingRequest{
		Code: o.Code, Agent: name, Reason: o.Reason, Origin: o.Origin.Address, Remote: o.Origin.Tunnel,
		Grant: o.Terms.Grant, Since: wire.At(o.Request.Until.Add(-requestLife)), Expires: wire.At(o.Request.Until),
	}
}

// Requests lists the requests that wait for a decision, oldest first.
func (r *Registry) Requests() []wire.PairingRequest {
	now, requests := r.now(), []wire.PairingRequest{}
	for name, o := range r.state.Load().offers {
		if o.Status == awaiting && o.open(now) {
			requests = append(requests, o.request(name))
		}
	}
	slices.SortFunc(requests, func(a, b wire.PairingRequest) int {
		return cmp.Or(a.Expires.Compare(b.Expires.Time), cmp.Compare(a.Agent, b.Agent))
	})
	return requests
}

// Approve grants a request, or as much of it as narrowed leaves, and gives the
// agent five minutes to collect its token. If that is less than a paired agent
// of the name has, its pairing ends now, and Expire reports it.
func (r *Registry) Approve(code string, narrowed wire.PairRequest) (wire.PairingRequest, error) {
	return r.decide(code, func(d *draft, name string, o *offer) error {
		granted, err := o.Terms.with(narrowed)
		if err != nil {
			return err
		}
		if excess := exceeds(granted.Grant, o.Terms.Grant); excess != "" {
			return wire.Usage("An approval cannot widen the request: it would allow "+excess,
				"Approve what was asked or less, or pair the agent with `pairhub pair-agent`.")
		}
		if s := d.sessions[name]; s != nil && s.ID == o.Widens && granted.narrows(s, d.now) {
			d.lapse(s, "")
			d.revoked = true
		}
		o.Terms, o.Status, o.Request.Until = granted, ready, d.now.Add(requestLife)
		return nil
	})
}

// Deny refuses a request. Its agent is told so until the request would have expired.
func (r *Registry) Deny(code string) (wire.PairingRequest, error) {
	return r.decide(code, func(d *draft, _ string, o *offer) error {
		o.Status, d.revoked = denied, true
		return nil
	})
}

func (r *Registry) decide(code string, rule func(d *draft, name string, o *offer) error) (wire.PairingRequest, error) {
	var decided wire.PairingRequest
	err := r.change(func(d *draft) error {
		name, o, err := d.undecided(code)
		if err != nil {
			return err
		}
		if err := rule(d, name, o); err != nil {
			return err
		}
		d.offers[name], decided = o, o.request(name)
		return nil
	})
	if err != nil {
		return wire.PairingRequest{}, err
	}
	return decided, nil
}
