// Package registry knows who may use the hub and what each may do: the root
// token, setup keys, sessions, pairing requests, dashboard sign-ins and rates.
//
// All of it is in memory as one immutable state, so checking a token takes no
// lock. A change is made on a copy, written to disk, and only then published.
// The exception is a revocation, which holds even if the disk refuses it.
//
// Secrets are kept only as hashes. Every error is a *wire.Error.
package registry

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"pairhub/hub/wire"
)

// Lifetimes and limits.
const (
	keyLife     = 5 * time.Minute
	requestLife = 5 * time.Minute
	tokenLife   = 24 * time.Hour
	maxAgents   = 200
	maxWaiting  = 10
)

// Options configures a Registry.
type Options struct {
	// Root is the operator's token. It is never written to the registry's file.
	Root string
	// Now is the clock. The default is time.Now.
	Now func() time.Time
}

// Agent is a snapshot of a paired agent. It is shared and must not be changed.
type Agent struct {
	// ID names one pairing, and is safe as a folder name. It stays through a
	// widening re-pair, and is new after a revocation or expiry.
	ID   string `json:"id"`
	Name string `json:"name"`
	Kind string `json:"kind,omitempty"`
	// Open is the URL of the agent's first tab.
	Open  string     `json:"open,omitempty"`
	Grant wire.Grant `json:"grant"`
	// Allowed holds the hosts that the operator let through one by one.
	Allowed   wire.Domains `json:"allowed,omitempty"`
	Remote    bool         `json:"remote,omitempty"`
	Paused    bool         `json:"paused,omitempty"`
	CreatedAt time.Time    `json:"createdAt"`
	// ExpiresAt is zero for never.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

// Ended is a pairing that is over, whose context the hub must destroy. ID is
// empty if there was only a key or a request.
type Ended struct {
	ID, Name string
	// Tokens counts the session token and the keys, spent or not.
	Tokens int
}

// Registry is safe for concurrent use.
type Registry struct {
	clock func() time.Time
	state atomic.Pointer[state]

	mu     sync.Mutex // serialises changes, and guards the two below
	disk   *disk
	closed bool

	tickets                   tickets
	openUntil                 atomic.Pointer[time.Time]
	localFlood, tunneledFlood *rate.Limiter
}

// Open opens or creates the registry at path.
func Open(path string, options Options) (*Registry, error) {
	if options.Root == "" {
		return nil, errNoRoot()
	}
	disk, err := openDisk(path)
	if err != nil {
		return nil, err
	}
	r := &Registry{clock: options.Now, disk: disk, localFlood: newFloodLimiter(), tunneledFlood: newFloodLimiter()}
	if r.clock == nil {
		r.clock = time.Now
	}
	r.openUntil.Store(&time.Time{})
	r.state.Store(newState(&draft{records: disk.saved, root: hash(options.Root)}, false))
	return r, nil
}

// Close writes the command counts and ends every wait for a decision.
func (r *Registry) Close() error {
	err := r.Flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil
	}
	r.closed = true
	// Nobody is known to a closed registry.
	r.publish(&draft{}, false)
	return errors.Join(err, r.disk.db.Close())
}

// now is wall-clock time, which unlike the monotonic clock runs on while the machine sleeps.
func (r *Registry) now() time.Time { return r.clock().UTC().Truncate(time.Millisecond) }

// Agent returns the live agent with that id, or nil.
func (r *Registry) Agent(id string) *Agent { return r.state.Load().byID[id].ifLive(r.now()) }

// Named returns the live agent of that name, or nil.
func (r *Registry) Named(name string) *Agent {
	return r.state.Load().sessions[trim(name)].ifLive(r.now())
}

// Agents returns the live agents, oldest first.
func (r *Registry) Agents() []*Agent {
	now := r.now()
	var agents []*Agent
	for s := range maps.Values(r.state.Load().sessions) {
		if agent := s.ifLive(now); agent != nil {
			agents = append(agents, agent)
		}
	}
	slices.SortFunc(agents, func(a, b *Agent) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.Name, b.Name))
	})
	return agents
}

// List has a row for each session and for each key that has not been exchanged
// for one, oldest first.
func (r *Registry) List() []wire.AgentInfo {
	current, now := r.state.Load(), r.now()
	rows := []wire.AgentInfo{}
	for name, s := range current.sessions {
		if agent := s.ifLive(now); agent != nil {
			rows = append(rows, wire.AgentInfo{
				ClientID: name, Grant: agent.Grant, Kind: agent.Kind, Remote: agent.Remote, Paused: agent.Paused,
				CreatedAt: wire.At(agent.CreatedAt), ExpiresAt: wire.At(agent.ExpiresAt),
				CommandCount: s.usage.commands.Load(),
			})
		}
	}
	for name, o := range current.offers {
		if o.Key.Hash != "" && o.open(now) {
			rows = append(rows, wire.AgentInfo{
				ClientID: name, Grant: o.Terms.Grant, Kind: o.Terms.Kind, Remote: o.Origin.Tunnel, Pending: true,
				CreatedAt: wire.At(o.CreatedAt), ExpiresAt: wire.At(o.expiresAt()),
			})
		}
	}
	slices.SortStableFunc(rows, func(a, b wire.AgentInfo) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt.Time), cmp.Compare(a.ClientID, b.ClientID))
	})
	return rows
}
