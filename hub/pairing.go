package hub

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pairhub/hub/command"
	"pairhub/hub/wire"
	"pairhub/registry"
)

// Pair makes a setup key and the instruction block that carries it.
func (o *Operator) Pair(request wire.PairRequest) (wire.PairReply, error) {
	h := o.hub
	if err := h.checkFirstPage(&request); err != nil {
		return wire.PairReply{}, err
	}
	invitation, err := h.registry.Invite(request)
	if err != nil {
		return wire.PairReply{}, err
	}
	reply := wire.PairReply{
		SetupKey: invitation.Key, ExpiresAt: wire.At(invitation.ExpiresAt), Scopes: invitation.Grant.Scopes,
		ServerURL: h.localURL(), Agent: invitation.Name, Superseded: h.supersede(invitation.Superseded),
	}
	server := reply.ServerURL
	if tunnel := h.options.Daemon.Tunnel(); tunnel.URL != "" && tunnel.Online {
		reply.TunnelURL = &tunnel.URL
		if !request.Local && invitation.Grant.TabPolicy != wire.SharedTabs {
			server = tunnel.URL
		}
	}
	h.log.Append(wire.Event{Type: wire.AgentInvited, Agent: invitation.Name, Detail: describeGrant(invitation.Grant)})
	reply.Instructions = instructions(invitation, server, server != reply.ServerURL)
	return reply, nil
}

// checkFirstPage normalizes the URL of a page to open for an agent, and refuses one that no agent may see.
func (h *Hub) checkFirstPage(request *wire.PairRequest) (err error) {
	if request.Open = strings.TrimSpace(request.Open); request.Open == "" {
		return nil
	}
	if request.Open, err = command.NormalizeURL(request.Open); err != nil {
		return err
	}
	scheme, name, port := command.SchemeAndHost(request.Open)
	if err := checkWebAddress(scheme, name); err != nil {
		return wire.Usage(err.Error(), "Give --open an http or https address.")
	}
	h.mu.Lock()
	own := h.isOwnAddress(name, port)
	h.mu.Unlock()
	if own {
		return wire.Usage("The page to open is the hub's own", "Give --open another address.")
	}
	return nil
}

// CheckPairing reports what is wrong with a request for a pairing. It needs no running hub.
func CheckPairing(request wire.PairRequest) error { return registry.Check(request) }

func describeGrant(grant wire.Grant) string {
	return grant.Scopes.Join(", ") + " on " + cmp.Or(strings.Join(grant.Domains, ", "), "any site")
}

// Mint makes a session token with no setup key.
func (o *Operator) Mint(request wire.PairRequest) (wire.Session, error) {
	if err := o.hub.checkFirstPage(&request); err != nil {
		return wire.Session{}, err
	}
	admission, err := o.hub.registry.Mint(request)
	if err != nil {
		return wire.Session{}, err
	}
	return admission.Session, o.hub.settle(admission)
}

// Connect answers POST /connect with a session, or with what to wait for.
func (h *Hub) Connect(ctx context.Context, request wire.ConnectRequest, from Origin) (*wire.Session, *wire.Waiting, error) {
	// A flood of guesses must not lock out the holder of a real key.
	if !h.registry.Knows(request) {
		if err := h.AdmitConnect(from); err != nil {
			return nil, nil, err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.life, cancel)()
	admission, err := h.registry.Connect(ctx, request, from)
	if err != nil {
		h.RecordStranger(from, err)
		return nil, nil, err
	}
	if asked := admission.Request; asked != nil {
		h.mu.Lock()
		h.requests[asked.Code] = *asked
		h.mu.Unlock()
		h.log.Append(wire.Event{
			Type: wire.PairingRequested, Agent: asked.Agent, Detail: "code " + asked.Code + ", from " + describeOrigin(from),
		})
	}
	if admission.Waiting != nil {
		return nil, admission.Waiting, nil
	}
	return &admission.Session, nil, h.settle(admission)
}

// AdmitConnect applies the flood limit of /connect.
func (h *Hub) AdmitConnect(from Origin) error {
	err := h.registry.AdmitConnect(from.Tunnel)
	if err != nil {
		h.RecordStranger(from, err)
	}
	return err
}

func (h *Hub) settle(admission registry.Admission) error {
	h.supersede(admission.Superseded)
	if !admission.Fresh {
		return nil
	}
	return h.welcome(admission.Agent, true)
}

// welcome sets up an agent that has just been let in, perhaps with a token that replaces another.
func (h *Hub) welcome(agent *registry.Agent, replaces bool) error {
	m, err := h.memberFor(agent)
	if err != nil {
		return err
	}
	if replaces {
		h.renewToken(m)
	}
	h.record(m, wire.Event{Type: wire.AgentPaired, Detail: describeGrant(agent.Grant)})
	if agent.Open == "" {
		return nil
	}
	h.mu.Lock()
	_, err = h.newTab(m, "", agent.Open)
	h.mu.Unlock()
	warn("open "+m.name+"'s first page", err)
	warn("save "+m.name+"'s first page", h.save(m))
	return nil
}

// Agents lists the sessions and the unspent keys.
func (o *Operator) Agents() []wire.AgentInfo { return o.hub.registry.List() }

// Requests lists the agents that wait for a decision.
func (o *Operator) Requests() []wire.PairingRequest { return o.hub.registry.Requests() }

// Approve lets a waiting agent in, with what it asked for or with less.
func (o *Operator) Approve(code string, narrowed wire.PairRequest) (wire.PairingRequest, error) {
	return o.hub.decide(wire.PairingApproved, func() (wire.PairingRequest, error) {
		return o.hub.registry.Approve(code, narrowed)
	})
}

// Deny turns a waiting agent away.
func (o *Operator) Deny(code string) (wire.PairingRequest, error) {
	return o.hub.decide(wire.PairingDenied, func() (wire.PairingRequest, error) { return o.hub.registry.Deny(code) })
}

func (h *Hub) decide(verdict wire.EventType, decide func() (wire.PairingRequest, error)) (wire.PairingRequest, error) {
	h.deciding.Lock()
	defer h.deciding.Unlock()
	request, err := decide()
	if err != nil {
		return request, err
	}
	h.mu.Lock()
	delete(h.requests, request.Code)
	h.mu.Unlock()
	h.log.Append(wire.Event{Type: verdict, Agent: request.Agent, Detail: "code " + request.Code})
	return request, nil
}

func (h *Hub) noteExpiredRequests() {
	h.deciding.Lock()
	defer h.deciding.Unlock()
	h.mu.Lock()
	defer h.mu.Unlock()
	for code, request := range h.requests {
		if !slices.ContainsFunc(h.registry.Requests(), func(waiting wire.PairingRequest) bool { return waiting.Code == code }) {
			delete(h.requests, code)
			h.log.Append(wire.Event{Type: wire.PairingDenied, Agent: request.Agent, Detail: "code " + code + " expired"})
		}
	}
}
