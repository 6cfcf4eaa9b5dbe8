package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"pairhub/hub/wire"
)

// callLimit is the deadline of a call whose context has none.
const callLimit = 10 * time.Minute

// errAbsent means that a call certainly did not reach its node, so it may be sent again.
var errAbsent = errors.New("the node is not listening")

func (p *Pool) onReply(reply *nats.Msg) {
	if replies, ok := p.pending.LoadAndDelete(reply.Subject); ok {
		replies.(chan *nats.Msg) <- reply
	} else if late, err := decode(reply.Data); err == nil && late.Object != "" {
		go p.discard(nodeOf(reply.Subject), late)
	}
}

// tell sends a message that has no reply.
func (p *Pool) tell(m *member, h header, body any) error {
	h.Session = m.session
	return p.conn.Publish(subject(m.name, toNode), small(h, body))
}

// call has a node do something at most once. While the node is away, it waits.
func (p *Pool) call(ctx context.Context, at *placement, what op, body, result any) error {
	for {
		err := p.try(ctx, at, what, body, result)
		if !errors.Is(err, errAbsent) {
			return err
		}
		if !pause(ctx) {
			return wire.Fail(wire.CodeUnavailable, "Node "+at.member.name+" cannot be reached",
				"Nothing was done. Try again in a few seconds.")
		}
	}
}

func (p *Pool) try(ctx context.Context, at *placement, what op, body, result any) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if at.life.Err() != nil && what != opCloseProfile {
		return p.lostError(at)
	}
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callLimit)
		defer cancel()
	}
	m := at.member
	request, err := p.pack(ctx, m.name, header{Op: what, ID: rand.Text(), Session: m.session, Profile: at.id}, body)
	if err != nil {
		return err
	}
	reply, err := p.exchange(ctx, at, request)
	if err != nil || reply.Unknown {
		go p.discard(m.name, request)
	}
	if err != nil {
		return err
	}
	p.mu.Lock()
	if at.announce(reply.Notice); reply.Unknown {
		at.lose("node "+m.name+" lost touch with the hub", true)
	}
	p.mu.Unlock()

	// The node has acted, so its answer is worth fetching even if ctx has just ended.
	fetch, cancel := linger(ctx)
	defer cancel()
	switch err := p.unpack(fetch, m.name, reply, result); {
	case reply.Unknown:
		return p.lostError(at)
	case err != nil:
		return unknownOutcome(m)
	case reply.Interrupted && ctx.Err() != nil:
		return context.Cause(ctx)
	case reply.Interrupted && reply.Error != nil && reply.Error.Code == wire.CodeCancelled:
		return unknownOutcome(m) // The node ended it, for the profile or the lease is over.
	case reply.Error != nil:
		return reply.Error
	}
	return nil
}

// exchange sends a request once and waits for its reply.
func (p *Pool) exchange(ctx context.Context, at *placement, request message) (message, error) {
	m := at.member
	inbox, replies := subject(m.name, toCaller)+"."+request.ID, make(chan *nats.Msg, 1)
	p.pending.Store(inbox, replies)
	defer p.pending.Delete(inbox)
	deadline, _ := ctx.Deadline()
	request.Budget = time.Until(deadline)
	err := p.conn.PublishRequest(subject(m.name, toNode), inbox, request.encode())
	if errors.Is(err, nats.ErrReconnectBufExceeded) {
		return message{}, errAbsent
	} else if err != nil {
		return message{}, unknownOutcome(m)
	}

	var reply *nats.Msg
	select {
	case reply = <-replies:
	case <-ctx.Done():
	case <-at.life.Done():
	}
	if reply == nil {
		// The node keeps the deadline by itself, and knows best what to say of it.
		if !errors.Is(ctx.Err(), context.DeadlineExceeded) && request.Op != opCloseProfile {
			_ = p.tell(m, header{Op: opCancel, ID: request.ID}, nil)
		}
		select {
		case reply = <-replies:
		case <-time.After(grace):
			return message{}, unknownOutcome(m)
		}
	}
	if reply.Header.Get("Status") == "503" { // The server's word that nobody is subscribed.
		p.mu.Lock()
		defer p.mu.Unlock()
		m.absent = true
		return message{}, errAbsent
	}
	answer, err := decode(reply.Data)
	if err != nil {
		return message{}, unknownOutcome(m)
	}
	return answer, nil
}

// linger returns a context that ends a grace after ctx does.
func linger(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}

func unknownOutcome(m *member) error {
	return wire.Fail(wire.CodeOutcomeUnknown, "Node "+m.name+" did not answer, so the outcome is unknown",
		"It may have taken effect. Take a snapshot before you repeat it.")
}

// lostError is for a call that was not made because its placement had ended.
func (p *Pool) lostError(at *placement) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch lost := at.farewell; {
	case lost == nil:
		return errNoProfile()
	case lost.TabsGone:
		return wire.Fail(wire.CodeTabGone, "Your tabs are gone: "+lost.Reason,
			"Nothing was done. Open a new tab with `newtab`; your saved logins carry over.")
	default:
		return wire.Fail(wire.CodeUnavailable, "Your tabs are being reopened: "+lost.Reason,
			"Nothing was done. Take a snapshot and try again.")
	}
}

func errNoProfile() error {
	return wire.Fail(wire.CodeTabGone, "The browser context is gone", "Nothing was done. Open a new tab with `newtab`.")
}
