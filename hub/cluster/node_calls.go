package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"pairhub/hub/wire"
)

// maxErrorRunes keeps each text of an error small enough for a header.
const maxErrorRunes = 16 << 10

// onMessage does under the lock what depends on the order of messages, and the rest aside.
func (n *node) onMessage(received *nats.Msg) {
	request, err := decode(received.Data)
	if err != nil || received.Subject != subject(n.name, toNode) {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.life.Err() != nil {
		return
	}
	n.checkLease()
	if request.Session != n.session {
		n.refuse(received)
		return
	}
	switch request.Op {
	case opRenew:
		var r renewal
		if json.Unmarshal(request.body, &r) == nil {
			n.renew(r)
		}
	case opCancel:
		if cancel := n.calls[request.ID]; cancel != nil {
			cancel()
		}
	case opUnwatch:
		n.unwatch(request.ID)
	default:
		n.accept(received, request)
	}
}

func (n *node) refuse(received *nats.Msg) {
	_ = received.Respond(message{header: header{Unknown: true}}.encode())
}

// accept needs n.mu.
func (n *node) accept(received *nats.Msg, request message) {
	t := n.profiles[request.Profile]
	if t == nil && request.Op == opOpenProfile && n.hub != "" && request.Profile != wire.Operator {
		t = n.admit(request.Profile)
	}
	if t == nil {
		n.refuse(received)
		return
	}
	if request.Op == opCloseProfile {
		n.evict(t)
		n.workers.Go(func() {
			<-t.destroyed
			_ = received.Respond(message{}.encode())
		})
		return
	}
	ctx, cancel := context.WithTimeout(t.life, request.Budget)
	n.calls[request.ID] = cancel
	n.workers.Go(func() {
		defer cancel()
		result, err := n.perform(ctx, t, request)
		n.mu.Lock()
		delete(n.calls, request.ID)
		h := header{Notice: t.noticed}
		n.mu.Unlock()
		if err != nil {
			h.Error = clipped(wire.AsError(err))
			h.Interrupted = ctx.Err() != nil && errors.Is(err, ctx.Err())
		}
		n.reply(ctx, received, h, result)
	})
}

func clipped(e *wire.Error) *wire.Error {
	clip := func(text string) string { return fmt.Sprintf("%.*s", maxErrorRunes, text) }
	return wire.Fail(e.Code, clip(e.Message), clip(e.Hint)).Quoting(clip(e.Quote))
}

// reply keeps trying while NATS is away and the hub may still be waiting.
func (n *node) reply(ctx context.Context, received *nats.Msg, h header, result any) {
	ctx, cancel := linger(ctx)
	defer cancel()
	reply, err := n.pack(ctx, n.name, h, result)
	if err != nil {
		h.Error, h.Interrupted = wire.Fail(wire.CodeOutcomeUnknown, "The result was lost. "+err.Error(),
			"The command has run. Take a snapshot before you repeat it."), false
		reply = message{header: h}
	}
	for data := reply.encode(); errors.Is(received.Respond(data), nats.ErrReconnectBufExceeded); {
		if !pause(ctx) {
			return
		}
	}
}

func (n *node) perform(ctx context.Context, t *tenant, request message) (any, error) {
	switch request.Op {
	case opOpenProfile:
		return with(ctx, n, request, func(rules wire.Rules) (any, error) {
			t.opening.Lock()
			defer t.opening.Unlock()
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			// NATS is to a node what the hub's own ports are to the hub.
			rules.HubPorts = append(rules.HubPorts, n.ports...)
			return nil, n.browser.OpenProfile(ctx, wire.Profile{ID: t.id, Rules: rules})
		})
	case opOpenTab:
		return with(ctx, n, request, func(tab wire.NewTab) (any, error) {
			tab.ProfileID = t.id
			return nil, n.browser.OpenTab(ctx, tab)
		})
	case opRun:
		return with(ctx, n, request, func(job wire.Job) (any, error) { return n.browser.Run(ctx, job) })
	case opLogins:
		return with(ctx, n, request, func(sites []string) (any, error) { return n.browser.Logins(ctx, t.id, sites) })
	case opAddLogins:
		return with(ctx, n, request, func(l wire.Logins) (any, error) { return nil, n.browser.AddLogins(ctx, t.id, l) })
	case opFrame:
		return with(ctx, n, request, func(r frameRequest) (any, error) { return n.nextFrame(ctx, t, r) })
	case opInput:
		return with(ctx, n, request, func(r inputRequest) (any, error) { return nil, n.browser.Input(ctx, r.TabID, r.Input) })
	}
	return nil, fmt.Errorf("node %s does not know the call %q", n.name, request.Op)
}

// with calls do with the request's body.
func with[Body any](ctx context.Context, n *node, request message, do func(Body) (any, error)) (any, error) {
	var body Body
	if err := n.unpack(ctx, n.name, request, &body); err != nil {
		return nil, wire.Fail(wire.CodeUnavailable, "Node "+n.name+" could not read the request: "+err.Error(),
			"Nothing was done. Try again.")
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return do(body)
}
