package hub

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"pairhub/hub/store"
	"pairhub/hub/wire"
	"pairhub/registry"
)

// member is what the hub keeps for one pairing, or for the operator.
type member struct {
	id, name string
	dir      string
	profile  *profile
	// agent is the registry's latest word on the pairing; nil for the operator.
	agent atomic.Pointer[registry.Agent]
	life  context.Context
	end   context.CancelCauseFunc
	// refusals bounds how much of the log one member's mistakes can fill.
	refusals *rate.Limiter
	journal  *journal
	uploads  atomic.Int32
	// disk orders writes to dir against its erasure.
	disk sync.Mutex

	// The rest is guarded by Hub.mu.
	// tokenLife ends when a new token replaces the member's, as well as with life.
	tokenLife context.Context
	endToken  context.CancelCauseFunc
	current   map[string]int // the current tab, by workspace
	observing map[string]bool
	effects   []effect
	inbox     []note
	tasks     map[*task]struct{}
	noise     noise
	// heldBytes is the size of the downloads that wait in memory for approval.
	heldBytes     int
	inFlight      int
	inFlightBytes int
	sockets       int
	lastTabID     int
	// last is the event of the latest command to end.
	last *wire.Event

	// changed is closed and replaced when a pause, takeover or handoff begins or ends.
	changed chan struct{}
	saver   saver
}

func (m *member) isOperator() bool { return m.id == wire.Operator }

func (m *member) grant() wire.Grant {
	if agent := m.agent.Load(); agent != nil {
		return agent.Grant
	}
	return wire.Grant{}
}

func (m *member) asks(action wire.Action) bool { return slices.Contains(m.grant().Ask, action) }

// signal wakes whoever waits on the member's state. It needs Hub.mu.
func (m *member) signal() {
	close(m.changed)
	m.changed = make(chan struct{})
}

// renewToken ends the sockets and commands of the member's earlier token.
func (h *Hub) renewToken(m *member) {
	h.mu.Lock()
	defer h.mu.Unlock()
	m.endToken(errUnauthorized)
	m.tokenLife, m.endToken = context.WithCancelCause(m.life)
}

// newMember needs h.mu. A nil agent makes the operator.
func (h *Hub) newMember(agent *registry.Agent) *member {
	m := &member{
		id: wire.Operator, name: wire.Operator, refusals: rate.NewLimiter(10, 500),
		current: map[string]int{}, observing: map[string]bool{}, tasks: map[*task]struct{}{}, changed: make(chan struct{}),
	}
	m.noise.steady = rate.NewLimiter(noisePerSecond, noiseBurst)
	if agent != nil {
		m.id, m.name = agent.ID, agent.Name
		m.agent.Store(agent)
	}
	m.dir = filepath.Join(h.options.Dir, m.id)
	m.journal = newJournal(m.journalPath())
	m.life, m.end = context.WithCancelCause(h.life)
	m.tokenLife, m.endToken = context.WithCancelCause(m.life)
	m.profile = &profile{owner: m, turn: make(chan struct{}, 1)}
	if m.grant().TabPolicy == wire.SharedTabs {
		m.profile = h.operator.profile
	}
	h.members[m.id] = m
	return m
}

// memberFor returns the member of a pairing, brought up to date with the registry.
func (h *Hub) memberFor(agent *registry.Agent) (*member, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// Read again under the lock: a revocation removes the member after the
	// registry has dropped it, so this order never brings one back.
	if agent = h.registry.Agent(agent.ID); agent == nil {
		return nil, errUnauthorized
	}
	m := h.members[agent.ID]
	if m == nil {
		return h.newMember(agent), nil
	}
	if m.agent.Swap(agent) != agent {
		h.refreshRules(m)
	}
	return m, nil
}

func (h *Hub) memberNamed(name string) (*member, error) {
	if name == wire.Operator {
		return h.operator, nil
	}
	agent := h.registry.Named(name)
	if agent == nil {
		return nil, wire.Fail(wire.CodeMissing, fmt.Sprintf("Agent %q not found", wire.OneLine(name, 64)),
			"`pairhub tunnel agents` lists the paired agents.")
	}
	return h.memberFor(agent)
}

func (h *Hub) allMembers() []*member {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.members))
}

// onDisk runs write with the member's folder in place, unless it has been erased.
func (h *Hub) onDisk(m *member, write func() error) error {
	m.disk.Lock()
	defer m.disk.Unlock()
	if cause := context.Cause(m.life); cause != nil && !wire.HasCode(cause, wire.CodeUnavailable) {
		return cause
	}
	if err := os.MkdirAll(m.filesDir(), 0o700); err != nil {
		return store.WriteFailure(m.dir, err)
	}
	return write()
}

// record logs an event about the member, which the member may read too.
func (h *Hub) record(m *member, event wire.Event) uint64 {
	event.Audience = m.id
	return h.recordPrivately(m, event)
}

// recordPrivately logs an event about the member with no secret in it.
func (h *Hub) recordPrivately(m *member, event wire.Event) uint64 {
	event.Agent = m.name
	event.URL = wire.OneLine(m.profile.secrets.scrub(event.URL), 500)
	event.Error = wire.OneLine(m.profile.secrets.scrub(event.Error), 500)
	event.Detail = wire.OneLine(m.profile.secrets.scrub(event.Detail), 500)
	return h.log.Append(event)
}

// appendBounded drops the oldest item to stay within limit.
func appendBounded[T any](items []T, item T, limit int) []T {
	if len(items) >= limit {
		items = slices.Delete(items, 0, 1)
	}
	return append(items, item)
}

// note is a message from the operator to an agent.
type note struct {
	Time wire.Time `json:"time"`
	Text string    `json:"text"`
}

func newNote(text string) note { return note{Time: wire.At(time.Now()), Text: text} }
