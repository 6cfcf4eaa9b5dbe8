// Package hub is the one dispatcher. Every command, from any transport, is
// authorized, queued, run and recorded here, and so is everything that the
// operator does to an agent. Transports authenticate to get a Caller or an
// Operator, and can do nothing without one.
package hub

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"pairhub/hub/events"
	"pairhub/hub/wire"
	"pairhub/registry"
)

// Daemon is what the hub asks of the process around it.
type Daemon interface {
	// Stop ends the daemon after the replies under way have gone out.
	Stop(restart bool)
	// RenewRoot replaces the root token in the state file and returns it.
	RenewRoot() (string, error)
	Tunnel() wire.TunnelStatus
	StartTunnel(ctx context.Context, request wire.TunnelRequest) (wire.TunnelStatus, error)
	StopTunnel() error
	SetConsent(on bool) error
	// BrowserPID is the id of the local browser's main process, or 0.
	BrowserPID() int
}

// Options are the parts that a hub is made of.
type Options struct {
	// Dir holds each agent's logins, tabs and files.
	Dir string
	// OwnPaths are the daemon's files, which no command may name.
	OwnPaths []string
	Registry *registry.Registry
	Log      *events.Log
	Daemon   Daemon
	// Browser makes the browser, which reports to host.
	Browser func(host wire.Host) (wire.Browser, error)
	// Port is the local listener's.
	Port          int
	Mode          string
	ContentFilter ContentFilter
	// HoldTimeout is how long a held action waits for the operator.
	HoldTimeout time.Duration
}

// Hub is safe for concurrent use.
type Hub struct {
	options   Options
	registry  *registry.Registry
	log       *events.Log
	browser   wire.Browser
	startedAt time.Time

	life       context.Context
	end        context.CancelCauseFunc
	background sync.WaitGroup
	// strangers bounds how much of the log unauthenticated callers can fill.
	strangers   *rate.Limiter
	lastActive  atomic.Int64
	counters    counters
	panelStatus atomic.Pointer[string]
	// deciding keeps a decision on a request from being taken for its expiry.
	deciding sync.Mutex

	// mu guards the fields below and those of every member, profile and tab. It
	// is never held across a call to the browser or the disk.
	mu          sync.Mutex
	operator    *member
	members     map[string]*member // by pairing id, the operator included
	tabs        map[int]*tab
	lastTabID   int
	ports       []int
	needs       []*need
	lastNeedID  int
	requests    map[string]wire.PairingRequest // by code, to notice their expiry
	lineReaders map[*lineReader]struct{}
	sockets     int
}

var errStopping = wire.Fail(wire.CodeUnavailable, "The hub is stopping",
	"Try again in a few seconds. Pairings, logins and tabs come back after a restart.")

// New restores what the last run saved and starts the hub.
func New(options Options) (*Hub, error) {
	if options.HoldTimeout == 0 {
		options.HoldTimeout = 2 * time.Minute
	}
	h := &Hub{
		options: options, registry: options.Registry, log: options.Log, startedAt: time.Now(),
		strangers: rate.NewLimiter(rate.Every(10*time.Second), 20),
		members:   map[string]*member{}, tabs: map[int]*tab{}, ports: []int{options.Port},
		requests: map[string]wire.PairingRequest{}, lineReaders: map[*lineReader]struct{}{},
	}
	h.life, h.end = context.WithCancelCause(context.Background())
	h.touch()
	err := h.restore()
	if err == nil {
		h.browser, err = options.Browser(host{h})
	}
	if err != nil {
		h.end(err)
		return nil, err
	}
	h.background.Go(h.keepHouse)
	return h, nil
}

// Interrupt ends all commands and sockets, so that the listeners can close.
func (h *Hub) Interrupt() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.end(errStopping)
}

// Close interrupts the hub and saves every member. The browser must still be running.
func (h *Hub) Close() error {
	h.Interrupt()
	h.background.Wait()
	var failures []error
	for _, m := range h.allMembers() {
		failures = append(failures, h.save(m), m.journal.close())
	}
	return errors.Join(failures...)
}

// spawn runs work that Close waits for. It needs h.mu.
func (h *Hub) spawn(work func()) {
	if h.life.Err() == nil {
		h.background.Go(work)
	}
}

func (h *Hub) keepHouse() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for tick := 1; ; tick++ {
		select {
		case <-h.life.Done():
			return
		case <-ticker.C:
		}
		h.endExpired()
		h.noteExpiredRequests()
		if tick%30 == 0 {
			warn("save command counts", h.registry.Flush())
		}
	}
}

func warn(doing string, err error) {
	if err != nil {
		slog.Warn("could not "+doing, "error", err)
	}
}

// SetTunnelPorts tells the hub on which other ports it listens, so that no
// agent's browser reaches them.
func (h *Hub) SetTunnelPorts(ports ...int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ports = slices.Concat([]int{h.options.Port}, ports)
	for _, m := range h.members {
		h.refreshRules(m)
	}
}

// Record logs an event that concerns no one agent.
func (h *Hub) Record(event wire.Event) {
	event.Agent = wire.Operator
	h.log.Append(event)
}

func (h *Hub) touch() { h.lastActive.Store(time.Now().UnixNano()) }

// IdleFor is how long nothing has needed the hub: no command, agent, unspent
// key, waiting request or open socket.
func (h *Hub) IdleFor() time.Duration {
	h.mu.Lock()
	busy := h.sockets > 0 || h.operator.inFlight > 0 || len(h.requests) > 0
	h.mu.Unlock()
	if busy || len(h.registry.List()) > 0 {
		h.touch()
	}
	return time.Since(time.Unix(0, h.lastActive.Load()))
}

// Health is what anyone on this machine may know.
func (h *Hub) Health() wire.Health {
	h.mu.Lock()
	defer h.mu.Unlock()
	health := wire.Health{
		Status: "healthy", Mode: h.options.Mode, Uptime: int(time.Since(h.startedAt).Seconds()), Tabs: len(h.tabs),
	}
	if h.log.Err() != nil {
		health.Status = "unhealthy"
	}
	return health
}
