package hub

import (
	"context"
	"fmt"
	"net/http"

	"pairhub/hub/command"
	"pairhub/hub/wire"
	"pairhub/registry"
)

// Origin says where a request came from. The listener sets Tunnel, never a header.
type Origin = registry.Origin

// Caller is an authenticated sender of commands.
type Caller struct {
	hub    *Hub
	member *member
	tunnel bool
	life   context.Context
	// workspace keys the operator's current tab and bounds their host paths; dir
	// is where those paths start. Both are empty for an agent.
	workspace, dir string
}

// Credentials are what a request presents.
type Credentials struct {
	Token string
	Origin
	// Agent, Workspace and Dir count only beside the root token.
	Agent, Workspace, Dir string
}

var (
	errUnauthorized = wire.Fail(wire.CodeUnauthorized, "Unauthorized",
		"Send Authorization: Bearer <token>. If yours has ended, ask the operator to pair you again.")
	// ErrRootRequired refuses an agent what is the operator's to do.
	ErrRootRequired = wire.Fail(wire.CodeForbidden, "Root token required", "Only the operator can do this.")
)

// Authenticate turns a root or session token into a Caller.
func (h *Hub) Authenticate(credentials Credentials) (*Caller, error) {
	identity, err := h.registry.Authenticate(credentials.Token, credentials.Tunnel)
	if err == nil && identity.UI {
		err = errUnauthorized
	}
	if err != nil {
		h.RecordStranger(credentials.Origin, err)
		return nil, err
	}
	m, err := h.memberOf(identity, credentials.Agent)
	if err != nil {
		return nil, err
	}
	return h.newCaller(m, credentials)
}

func (h *Hub) memberOf(identity registry.Identity, localName string) (*member, error) {
	switch {
	case !identity.Root:
		return h.memberFor(identity.Agent)
	case localName == "":
		return h.operator, nil
	}
	agent, err := h.localAgent(localName)
	if err != nil {
		return nil, err
	}
	return h.memberFor(agent)
}

// newCaller checks the token again after it has taken the token's life, so that
// one which was replaced meanwhile never gets its successor's.
func (h *Hub) newCaller(m *member, credentials Credentials) (*Caller, error) {
	h.mu.Lock()
	caller := &Caller{hub: h, member: m, tunnel: credentials.Tunnel, life: m.tokenLife}
	h.mu.Unlock()
	if m.isOperator() {
		caller.workspace, caller.dir = credentials.Workspace, credentials.Dir
	}
	if _, err := h.registry.Authenticate(credentials.Token, credentials.Tunnel); err != nil {
		return nil, err
	}
	return caller, nil
}

func (h *Hub) localAgent(name string) (*registry.Agent, error) {
	agent, fresh, err := h.registry.Local(name)
	if err == nil && fresh {
		err = h.welcome(agent, false)
	}
	return agent, err
}

// RecordStranger logs the refusal of someone with no valid token, as far as a
// flood of them leaves the log useful.
func (h *Hub) RecordStranger(from Origin, err error) {
	h.counters.strangers.Add(1)
	if !h.strangers.Allow() {
		return
	}
	failure := wire.AsError(err)
	h.log.Append(wire.Event{
		Type: wire.AccessRefused, Status: failure.Code.Status(), Code: failure.Code,
		Error: wire.OneLine(wire.Redact(failure.Message), 200), Detail: describeOrigin(from),
	})
}

func describeOrigin(from Origin) string {
	if from.Tunnel {
		return "the tunnel, from " + from.Address
	}
	return "this machine"
}

// Name is the agent's name, or wire.Operator.
func (c *Caller) Name() string { return c.member.name }

// IsOperator reports whether the caller holds the root token as themselves.
func (c *Caller) IsOperator() bool { return c.member.isOperator() }

// Life ends when the caller's token does, or the hub. Its cause is the error to report.
func (c *Caller) Life() context.Context { return c.life }

// May reports whether the caller may run the command on this listener.
func (c *Caller) May(spec *command.Spec) bool {
	return (spec.Tunnel || !c.tunnel) && (c.IsOperator() || spec.AllowedBy(c.member.grant().Scopes))
}

// Operator is the person, with power over every agent.
type Operator struct {
	*Caller
}

// Operator refuses anyone but the holder of the root token.
func (c *Caller) Operator() (*Operator, error) {
	if !c.IsOperator() {
		return nil, ErrRootRequired
	}
	return &Operator{c}, nil
}

// Viewer turns a UI token into an Operator. No other token passes.
func (h *Hub) Viewer(token string) (*Operator, error) {
	if identity, err := h.registry.Authenticate(token, false); err != nil || !identity.UI {
		return nil, wire.Fail(wire.CodeUnauthorized, "Unauthorized", "Run `pairhub dashboard` to sign in.")
	}
	caller, err := h.newCaller(h.operator, Credentials{Token: token})
	if err != nil {
		return nil, err
	}
	return &Operator{caller}, nil
}

// Redeem trades a one-time ticket for a UI token.
func (h *Hub) Redeem(ticket string) (string, error) { return h.registry.Redeem(ticket) }

// DashboardURL is a link that signs one browser tab in, once.
func (o *Operator) DashboardURL() string {
	return o.hub.localURL() + "/#ticket=" + o.hub.registry.NewTicket()
}

func (h *Hub) localURL() string { return fmt.Sprintf("http://127.0.0.1:%d", h.options.Port) }

// Limits on open sockets.
const (
	maxAgentSockets    = 32
	maxOperatorSockets = 2048
)

// Attach counts an open socket until detach is called. The hub is not idle meanwhile.
func (c *Caller) Attach() (detach func(), err error) {
	h, m := c.hub, c.member
	limit := maxAgentSockets
	if c.IsOperator() {
		limit = maxOperatorSockets
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if m.sockets >= limit {
		return nil, limitReached(limit, "open sockets", "Close one. A single socket carries many commands at once.")
	}
	h.sockets++
	m.sockets++
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.sockets--
		m.sockets--
	}, nil
}

func limitReached(limit int, things, hint string) *wire.Error {
	return wire.Fail(wire.CodeLimit, fmt.Sprintf("The limit of %d %s is reached", limit, things), hint)
}

func statusOf(err error) int {
	if err == nil {
		return http.StatusOK
	}
	return wire.AsError(err).Code.Status()
}
