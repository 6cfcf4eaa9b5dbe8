package cluster

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"pairhub/hub/wire"
)

// maxBacklog bounds the batches of notices that wait for one profile.
const maxBacklog = 4096

// placement is one life of a profile on a node. Pool.mu guards what changes.
type placement struct {
	id, profileID string
	member        *member
	tabs          map[int]struct{}
	// life ends when the profile is closed or lost. gone is closed after that,
	// once the hub has been told.
	life     context.Context
	end      context.CancelFunc
	gone     chan struct{}
	farewell *wire.Notice

	// opened says that the node has had the profile, so the hub would miss it.
	opened  bool
	moving  bool
	running int

	// backlog holds batches by the number of their first notice. announced is
	// the highest number known to exist.
	backlog              map[uint64]message
	announced, delivered uint64
	wake                 chan struct{}
	// changed is closed and replaced when running or delivered changes.
	changed chan struct{}
}

// place needs p.mu.
func (p *Pool) place(profileID string, m *member) *placement {
	at := &placement{
		id: rand.Text(), profileID: profileID, member: m, tabs: map[int]struct{}{}, gone: make(chan struct{}),
		backlog: map[uint64]message{}, wake: make(chan struct{}, 1), changed: make(chan struct{}),
	}
	at.life, at.end = context.WithCancel(p.life)
	m.placements[at.id], p.profiles[profileID] = at, at
	p.workers.Go(func() { p.tend(at) })
	return at
}

// drop ends a placement. The node destroys it when a renewal no longer lists
// it, or when its lease runs out. It needs Pool.mu, as does lose.
func (at *placement) drop() {
	delete(at.member.placements, at.id)
	at.end()
}

// lose is drop with a BrowserLost notice.
func (at *placement) lose(reason string, tabsGone bool) {
	if at.life.Err() == nil && at.opened {
		at.farewell = &wire.Notice{Type: wire.BrowserLost, ProfileID: at.profileID, Reason: reason, TabsGone: tabsGone}
	}
	at.drop()
}

func (p *Pool) update(at *placement, change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	close(at.changed)
	at.changed = make(chan struct{})
}

// await returns when holds, which runs under p.mu, is true, or at is gone, or ctx ends.
func (p *Pool) await(ctx context.Context, at *placement, holds func() bool) {
	for {
		p.mu.Lock()
		done, changed := holds(), at.changed
		p.mu.Unlock()
		if done {
			return
		}
		select {
		case <-changed:
		case <-at.gone:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (at *placement) announce(number uint64) {
	if number > at.announced {
		at.announced = number
		poke(at.wake)
	}
}

// onNotices files a batch. After a restart of NATS, batches repeat and come out of order.
func (p *Pool) onNotices(stored jetstream.Msg) {
	defer func() { _ = stored.Ack() }()
	batch, err := decode(stored.Data())
	if err != nil {
		return
	}
	name := nodeOf(stored.Subject())
	p.mu.Lock()
	defer p.mu.Unlock()
	var at *placement
	if m := p.members[name]; m != nil {
		at = m.placements[batch.Profile]
	}
	switch {
	case at == nil:
		go p.discard(name, batch)
	case len(at.backlog) >= maxBacklog:
		at.lose("node "+name+" sent events faster than the hub could take them", true)
	case batch.Notice > at.delivered:
		at.backlog[batch.Notice] = batch
		at.announce(batch.Notice)
		poke(at.wake)
	}
}

// tend hands a placement's notices to the hub in order, and its loss last. If
// some never come, the hub's picture of the profile is wrong: that is a loss too.
func (p *Pool) tend(at *placement) {
	defer p.finish(at)
	var overdue <-chan time.Time
	for {
		p.mu.Lock()
		batch, ready := at.backlog[at.delivered+1]
		behind := at.announced > at.delivered
		p.mu.Unlock()
		if ready && at.life.Err() == nil {
			if overdue = nil; !p.deliver(at, batch) {
				return
			}
			continue
		}
		if behind && overdue == nil {
			overdue = time.After(3 * p.lease)
		}
		select {
		case <-at.wake:
		case <-overdue:
			return
		case <-at.life.Done():
			return
		}
	}
}

func (p *Pool) deliver(at *placement, batch message) bool {
	var notices []wire.Notice
	if err := p.unpack(at.life, at.member.name, batch, &notices); err != nil || len(notices) == 0 {
		return false
	}
	for _, notice := range notices {
		if p.admit(at, &notice) {
			p.host.Notify(notice)
		}
	}
	p.update(at, func() {
		delete(at.backlog, batch.Notice)
		at.delivered += uint64(len(notices))
	})
	return true
}

func (p *Pool) finish(at *placement) {
	p.mu.Lock()
	at.lose("events from node "+at.member.name+" were lost", true)
	farewell := at.farewell
	for _, batch := range at.backlog {
		go p.discard(at.member.name, batch)
	}
	p.mu.Unlock()
	if farewell != nil {
		p.host.Notify(*farewell)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for id := range at.tabs {
		p.forgetTab(at, id)
	}
	delete(p.profiles, at.profileID)
	close(at.gone)
}

// admit lets a node speak only of this profile and its tabs, and follows which those are.
func (p *Pool) admit(at *placement, notice *wire.Notice) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at.life.Err() != nil && at.farewell == nil {
		return false
	}
	notice.ProfileID = at.profileID
	if p.tabs[notice.OpenerID] != at {
		notice.OpenerID = 0
	}
	own := p.tabs[notice.TabID] == at
	switch notice.Type {
	case wire.BrowserLost:
		at.lose(notice.Reason, notice.TabsGone)
		return false
	case wire.TabOpened:
		issued := slices.Index(at.member.issued, notice.TabID)
		if issued >= 0 {
			at.member.issued = slices.Delete(at.member.issued, issued, issued+1)
			p.addTab(at, notice.TabID)
		}
		return issued >= 0
	case wire.TabClosed:
		p.forgetTab(at, notice.TabID)
		return own
	case wire.DownloadFinished, wire.DownloadFailed, wire.HostBlocked:
		if !own {
			notice.TabID = 0 // These can outlast their tab.
		}
		return true
	case wire.TabNavigated, wire.TabTitled, wire.TabCrashed, wire.TabRestored, wire.DialogOpened, wire.DialogClosed,
		wire.ConsoleLine, wire.NetworkLine:
		return own
	}
	return false
}

// addTab needs p.mu, as does forgetTab.
func (p *Pool) addTab(at *placement, id int) { p.tabs[id], at.tabs[id] = at, struct{}{} }

func (p *Pool) forgetTab(at *placement, id int) {
	delete(at.tabs, id)
	if p.tabs[id] == at {
		delete(p.tabs, id)
	}
}
