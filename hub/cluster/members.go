package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"pairhub/hub/wire"
)

const (
	// maxIssued bounds the tab ids that a node has asked for and not yet used.
	maxIssued = 1024
	// drainPatience is how long a drain waits for an agent's running commands.
	drainPatience = 15 * time.Second
)

// member is one session of a node.
type member struct {
	name, session string
	capacity      int
	draining      bool
	// absent says that a call found nobody there since the latest beat.
	absent     bool
	expiry     *time.Timer
	placements map[string]*placement
	issued     []int
}

func (p *Pool) onBeat(name string, value []byte) {
	var b beat
	if json.Unmarshal(value, &b) != nil || b.Version == 0 || checkName(name) != nil {
		return
	}
	p.mu.Lock()
	m := p.members[name]
	if m != nil && (m.session != b.Session || b.Leaving) {
		p.remove(m)
		m = nil
	}
	p.mu.Unlock()
	// A node joins once it has heard of this hub, and so has let go of any other.
	joins := m == nil && b.Hub == p.id && b.Version == protocolVersion
	if b.Leaving || joins && !p.prepare(name) {
		return
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil || p.members[name] != m {
		return
	}
	if m == nil {
		m = &member{name: name, session: b.Session, placements: map[string]*placement{}}
	}
	if joins {
		p.members[name] = m
		m.expiry = time.AfterFunc(p.lease, func() { p.expel(m) })
		p.host.NodeChanged(wire.NodeJoined, name)
	}
	if m.expiry != nil {
		m.expiry.Reset(p.lease + p.lease/beatsPerLease)
	}
	m.capacity, m.draining, m.absent = b.Capacity, m.draining || b.Draining, false
	// Sent under the lock, the list cannot overtake the call that opens a newer profile.
	_ = p.tell(m, header{Op: opRenew}, renewal{
		Version: protocolVersion, Hub: p.id, Sent: b.Sent, Lease: p.lease,
		Profiles: slices.Collect(maps.Keys(m.placements)), Draining: m.draining,
	})
}

func (p *Pool) prepare(name string) bool {
	err := p.makeStore(p.life, name)
	if err != nil {
		p.log.Warn("could not make a node's object store", "node", name, "error", err)
	}
	return err == nil
}

// expel ends a session, and with it the tabs of its agents.
func (p *Pool) expel(m *member) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove(m)
}

// remove needs p.mu.
func (p *Pool) remove(m *member) {
	if p.members[m.name] != m {
		return
	}
	m.expiry.Stop()
	delete(p.members, m.name)
	p.host.NodeChanged(wire.NodeLeft, m.name)
	for _, at := range m.placements {
		at.lose("node "+m.name+" is gone", true)
	}
}

// choose returns the least-loaded node with room. With neither a node nor an
// error, one may be back in a moment. It needs p.mu.
func (p *Pool) choose() (best *member, err error) {
	expected := len(p.members) == 0 && time.Since(p.started) < 3*p.lease/beatsPerLease
	for _, m := range p.members {
		switch {
		case m.draining || len(m.placements) >= m.capacity:
		case m.absent:
			expected = true
		case best == nil || cmp.Or(cmp.Compare(m.load(), best.load()), cmp.Compare(m.name, best.name)) < 0:
			best = m
		}
	}
	switch {
	case best != nil || expected && p.life.Err() == nil:
		return best, nil
	case len(p.members) > 0:
		return nil, wire.Fail(wire.CodeUnavailable, "No node is available: each one is full or draining",
			"Ask the operator to start another `pairhub node`, or to revoke an idle agent.")
	}
	return nil, wire.Fail(wire.CodeUnavailable, "No node is available: none is connected to the hub",
		"Ask the operator to check NATS and to start `pairhub node`.")
}

func (m *member) load() float64 { return float64(len(m.placements)) / float64(m.capacity) }

// onTabID numbers a tab that a page opened on a node, and remembers who may use the number.
func (p *Pool) onTabID(request *nats.Msg) {
	name := nodeOf(request.Subject)
	p.mu.Lock()
	m := p.members[name]
	p.mu.Unlock()
	if m == nil || string(request.Data) != m.session || !strings.HasPrefix(request.Reply, subject(name, toInbox)+".") {
		return
	}
	id, err := p.host.NextTabID()
	if err != nil {
		p.log.Warn("could not number a tab", "error", err)
		return
	}
	p.mu.Lock()
	m.issued = append(m.issued[max(0, len(m.issued)-maxIssued):], id)
	p.mu.Unlock()
	_ = request.Respond(fmt.Append(nil, id))
}

// Nodes lists the connected nodes by name.
func (p *Pool) Nodes() []wire.Node {
	p.mu.Lock()
	defer p.mu.Unlock()
	nodes := make([]wire.Node, 0, len(p.members))
	for _, name := range slices.Sorted(maps.Keys(p.members)) {
		m := p.members[name]
		node := wire.Node{Name: name, Capacity: m.capacity, Agents: len(m.placements), Draining: m.draining}
		for _, at := range m.placements {
			node.Tabs += len(at.tabs)
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// Drain takes the agents off a node, which gets no more until it is restarted.
// Each finishes its running commands and is then reported lost, with tabs that
// can be reopened.
func (p *Pool) Drain(name string) error {
	p.mu.Lock()
	m := p.members[name]
	if m == nil {
		p.mu.Unlock()
		return wire.Fail(wire.CodeMissing, fmt.Sprintf("No node named %q", wire.OneLine(name, maxNameLength)),
			"Run `pairhub nodes` to list them.")
	}
	m.draining = true
	var moves sync.WaitGroup
	for _, at := range m.placements {
		at.moving = true
		moves.Go(func() { p.move(at) })
	}
	p.mu.Unlock()
	moves.Wait()
	p.host.NodeChanged(wire.NodeDrained, name)
	return nil
}

func (p *Pool) move(at *placement) {
	ctx, cancel := context.WithTimeout(at.life, drainPatience)
	defer cancel()
	p.await(ctx, at, func() bool { return at.running == 0 })
	p.host.SaveProfile(at.profileID)
	p.mu.Lock()
	at.lose("node "+at.member.name+" was drained", false)
	p.mu.Unlock()
	<-at.gone
	p.destroy(p.life, at)
}
