package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"pairhub/hub/wire"
)

const (
	maxNameLength = 63
	// joinInterval is the time between beats while no hub has answered.
	joinInterval = 250 * time.Millisecond
	// destroyLimit bounds the closing of one context.
	destroyLimit = 30 * time.Second
)

// NodeOptions say how to run a node.
type NodeOptions struct {
	Options

	// Name is part of the node's subjects, and Capacity how many agents it takes.
	Name     string
	Capacity int
}

func checkName(name string) error {
	if name == "" || len(name) > maxNameLength || strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '_'
	}) {
		return wire.Usage(fmt.Sprintf("%q cannot be a node's name", wire.OneLine(name, maxNameLength)),
			fmt.Sprintf("Give --name up to %d lower-case letters, digits, - and _.", maxNameLength))
	}
	return nil
}

// node is the wire.Host of its own browser.
type node struct {
	*link

	name     string
	capacity int
	browser  wire.Browser
	started  time.Time
	life     context.Context
	fail     context.CancelCauseFunc
	beatNow  chan struct{}
	workers  sync.WaitGroup

	mu           sync.Mutex
	session, hub string
	lease        time.Duration
	leaseEnd     time.Time
	expiry       *time.Timer
	draining     bool
	profiles     map[string]*tenant
	// closing counts the contexts that are being destroyed.
	closing int
	calls   map[string]context.CancelFunc
	watches map[string]*watch
	frames  uint64
}

// Serve lends a browser to the hub until ctx ends, and leaves it with no
// contexts. It waits for a hub if there is none, and outlives hubs and restarts
// of NATS. The browser that start returns stays the caller's to close.
func Serve(ctx context.Context, options NodeOptions, start func(wire.Host) (wire.Browser, error)) error {
	if err := checkName(options.Name); err != nil {
		return err
	}
	if options.Capacity < 1 {
		return wire.Usage("A node's capacity must be at least 1", "Give --capacity the number of agents that it can run.")
	}
	n := &node{
		name: options.Name, capacity: options.Capacity, started: time.Now(), session: rand.Text(),
		beatNow: make(chan struct{}, 1), profiles: map[string]*tenant{},
		calls: map[string]context.CancelFunc{}, watches: map[string]*watch{},
	}
	n.life, n.fail = context.WithCancelCause(ctx)
	defer n.fail(nil)
	var err error
	if n.link, err = options.dial(
		nats.Name("pairhub node "+n.name), nats.CustomInboxPrefix(subject(n.name, toInbox)),
		nats.ReconnectHandler(func(*nats.Conn) { poke(n.beatNow) }), nats.ErrorHandler(n.onError),
	); err != nil {
		return err
	}
	defer n.close()
	if err := n.claim(subject(n.name, toRunning), "A node named "+n.name, "Stop it, or choose another --name."); err != nil {
		return err
	}
	if n.browser, err = start(n); err != nil {
		return err
	}
	if _, err := n.conn.Subscribe(subject(n.name, toNode), n.onMessage); err != nil {
		return err
	}

	n.keepBeating()
	n.mu.Lock()
	n.endSession("the node is stopping")
	n.mu.Unlock()
	n.workers.Wait()
	n.beat(true)
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(n.life)
}

func (n *node) onError(_ *nats.Conn, _ *nats.Subscription, err error) {
	if errors.Is(err, nats.ErrPermissionViolation) {
		n.fail(wire.Fail(wire.CodeForbidden, "NATS does not let this user act as node "+n.name+": "+err.Error(),
			"Give --name the name that the server's permissions were written for."))
	}
}

func (n *node) keepBeating() {
	for n.life.Err() == nil {
		select {
		case <-time.After(n.beat(false)):
		case <-n.beatNow:
		case <-n.life.Done():
		}
	}
}

// beat writes the node's entry and returns the time until the next. It publishes
// to the key's subject, which needs no right to read the bucket.
func (n *node) beat(leaving bool) time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	// A new session waits for the last one's contexts, whose tab ids may come again.
	if n.hub != "" || n.closing == 0 {
		value, _ := json.Marshal(beat{
			Version: protocolVersion, Session: n.session, Hub: n.hub, Sent: time.Since(n.started),
			Capacity: n.capacity, Draining: n.draining, Leaving: leaving,
		})
		_ = n.conn.Publish(beatSubject(n.name), value)
	}
	if n.hub == "" {
		return joinInterval
	}
	return n.lease / beatsPerLease
}

// renew needs n.mu.
func (n *node) renew(r renewal) {
	leaseEnd := n.started.Add(r.Sent + r.Lease)
	switch {
	case r.Version != protocolVersion:
		n.fail(wire.Fail(wire.CodeConflict, "The hub and this node are of versions that cannot work together",
			"Install the same pairhub on both."))
		return
	case r.Hub == "" || n.hub != "" && n.hub != r.Hub:
		n.endSession("the hub stopped")
		return
	case !leaseEnd.After(n.leaseEnd) || time.Now().After(leaseEnd):
	case n.hub == "":
		n.log.Info("joined the hub", "node", n.name, "capacity", n.capacity)
		n.hub, n.lease, n.leaseEnd = r.Hub, r.Lease, leaseEnd
		n.expiry = time.AfterFunc(time.Until(leaseEnd), func() {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.checkLease()
		})
		poke(n.beatNow)
	default:
		n.leaseEnd = leaseEnd
		n.expiry.Reset(time.Until(leaseEnd))
	}
	if r.Draining && !n.draining {
		n.draining = true
		n.log.Info("drained: this node takes no agents until it is restarted")
	}
	for id, t := range n.profiles {
		if !slices.Contains(r.Profiles, id) {
			n.evict(t)
		}
	}
}

// checkLease also runs before each message, since a process that was frozen
// finds its messages as soon as its timers. It needs n.mu, as does endSession.
func (n *node) checkLease() {
	if n.hub != "" && !time.Now().Before(n.leaseEnd) {
		n.endSession("the hub has not answered")
	}
}

func (n *node) endSession(why string) {
	if n.hub != "" {
		n.expiry.Stop()
		n.log.Info("left the hub", "reason", why, "agents", len(n.profiles))
	}
	n.session, n.hub, n.leaseEnd = rand.Text(), "", time.Time{}
	for _, t := range n.profiles {
		n.evict(t)
	}
	poke(n.beatNow)
}

// NextTabID implements wire.Host.
func (n *node) NextTabID() (int, error) {
	for {
		n.mu.Lock()
		session, joined := n.session, n.hub != ""
		n.mu.Unlock()
		if !joined {
			return 0, errors.New("the node has no hub to number a tab")
		}
		reply, err := n.conn.Request(subject(n.name, toTabIDs), []byte(session), grace)
		if err == nil {
			return strconv.Atoi(string(reply.Data))
		}
		if !pause(n.life) {
			return 0, err
		}
	}
}
