package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"pairhub/hub/wire"
)

const (
	maxBatch = 256
	// Past maxLines waiting notices, console and network lines are left out; the
	// page's own logs still have them. Past maxWaiting, the profile is given up.
	maxLines   = 10_000
	maxWaiting = 20_000
)

// tenant is a profile on this node. node.mu guards outbox, noticed and overflowed.
type tenant struct {
	id        string
	life      context.Context
	end       context.CancelFunc
	destroyed chan struct{}
	// opening keeps the context from being made after it was destroyed.
	opening sync.Mutex

	outbox     []wire.Notice
	noticed    uint64
	overflowed bool
	wake       chan struct{}
}

// admit needs n.mu, as does evict.
func (n *node) admit(id string) *tenant {
	t := &tenant{id: id, destroyed: make(chan struct{}), wake: make(chan struct{}, 1)}
	t.life, t.end = context.WithCancel(n.life)
	n.profiles[id] = t
	n.workers.Go(func() { n.forward(t) })
	return t
}

// evict ends a profile's calls at once, and destroys its context. A node that
// cannot do that stops, and its browser with it.
func (n *node) evict(t *tenant) {
	t.end()
	delete(n.profiles, t.id)
	n.closing++
	n.workers.Go(func() {
		defer close(t.destroyed)
		t.opening.Lock()
		defer t.opening.Unlock()
		ctx, cancel := context.WithTimeout(context.Background(), destroyLimit)
		defer cancel()
		if err := n.browser.CloseProfile(ctx, t.id); err != nil {
			n.fail(fmt.Errorf("destroy an agent's browser context: %w", err))
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.closing--; n.hub == "" {
			poke(n.beatNow)
		}
	})
}

// Notify implements wire.Host.
func (n *node) Notify(notice wire.Notice) {
	n.mu.Lock()
	defer n.mu.Unlock()
	t := n.profiles[notice.ProfileID]
	isLine := notice.Type == wire.ConsoleLine || notice.Type == wire.NetworkLine
	if t == nil || t.overflowed || isLine && len(t.outbox) >= maxLines {
		return
	}
	if len(t.outbox) >= maxWaiting {
		t.overflowed = true
		notice = wire.Notice{Type: wire.BrowserLost, Reason: "its pages caused more events than could be sent", TabsGone: true}
	}
	t.outbox = append(t.outbox, notice)
	t.noticed++
	poke(t.wake)
}

// forward sends a profile's notices in order. Each profile has its own queue,
// so one agent's large download holds up nobody else.
func (n *node) forward(t *tenant) {
	for next := uint64(1); t.life.Err() == nil; {
		n.mu.Lock()
		count := min(len(t.outbox), maxBatch)
		if file := slices.IndexFunc(t.outbox[:count], func(n wire.Notice) bool { return n.File != nil }); file >= 0 {
			count = max(file, 1) // A file travels alone.
		}
		batch := slices.Clone(t.outbox[:count])
		t.outbox = slices.Delete(t.outbox, 0, count)
		n.mu.Unlock()
		if count > 0 {
			n.publish(t, next, batch)
			next += uint64(count)
			continue
		}
		select {
		case <-t.wake:
		case <-t.life.Done():
		}
	}
}

// publish repeats a batch until the stream has it. The hub skips repeats.
func (n *node) publish(t *tenant, first uint64, batch []wire.Notice) {
	m := message{header: header{Profile: t.id, Notice: first}}
	m.body, _ = json.Marshal(batch) // Plain data always encodes.
	// The stream is on disk, where no file belongs.
	if file := batch[0].File; file != nil || !n.fits(m) {
		var err error
		if m, err = n.stash(t.life, n.name, m); err != nil && file != nil {
			failed := batch[0]
			failed.Type, failed.File, failed.Reason = wire.DownloadFailed, nil, err.Error()
			n.publish(t, first, []wire.Notice{failed})
			return
		} else if err != nil {
			m.body = nil // The hub takes an empty batch for what it is: a loss.
		}
	}
	for data := m.encode(); ; {
		ctx, cancel := context.WithTimeout(t.life, grace)
		_, err := n.js.Publish(ctx, subject(n.name, toStream), data)
		if cancel(); err == nil {
			return
		} else if !pause(t.life) {
			n.discard(n.name, m)
			return
		}
	}
}
