package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pairhub/hub/command"
	"pairhub/hub/wire"
)

// framePatience is how long a node holds a request for a frame while the page stands still.
const framePatience = time.Second

var _ wire.Cluster = (*Pool)(nil)

// OpenProfile implements wire.Browser. A new profile goes to the least-loaded node.
func (p *Pool) OpenProfile(ctx context.Context, profile wire.Profile) error {
	if profile.ID == wire.Operator {
		return p.local.OpenProfile(ctx, profile)
	}
	for {
		at, opened, err := p.placed(ctx, profile.ID)
		if err != nil {
			return err
		}
		if opened {
			err = p.call(ctx, at, opOpenProfile, profile.Rules, nil)
		} else {
			err = p.try(ctx, at, opOpenProfile, profile.Rules, nil)
		}
		p.mu.Lock()
		nodeLeft := p.members[at.member.name] != at.member
		at.opened = at.opened || err == nil
		if err != nil && (!opened || !errors.Is(ctx.Err(), context.Canceled)) {
			// The old rules may be wider, so the context cannot stay.
			at.lose("node "+at.member.name+" did not confirm new limits", true)
		}
		p.mu.Unlock()
		if err == nil || opened || !nodeLeft && !errors.Is(err, errAbsent) {
			return err
		}
		if !pause(ctx) {
			return context.Cause(ctx)
		}
	}
}

// placed returns a profile's placement, which it makes if there is none.
func (p *Pool) placed(ctx context.Context, profileID string) (at *placement, opened bool, err error) {
	for {
		p.mu.Lock()
		if at = p.profiles[profileID]; at == nil {
			var m *member
			if m, err = p.choose(); m != nil {
				at = p.place(profileID, m)
			}
		}
		opened = at != nil && at.opened
		p.mu.Unlock()
		if err != nil || at != nil && at.life.Err() == nil {
			return at, opened, err
		}
		// The hub hears of the end of one placement before the next begins.
		var gone <-chan struct{}
		if at != nil {
			gone = at.gone
		}
		select {
		case <-gone:
		case <-time.After(retryPause):
		case <-ctx.Done():
			return nil, false, context.Cause(ctx)
		}
	}
}

// CloseProfile implements wire.Browser. Nothing reaches the profile afterwards.
// A node that is away destroys it when it is back or when its lease ends,
// whichever comes first.
func (p *Pool) CloseProfile(ctx context.Context, profileID string) error {
	if profileID == wire.Operator {
		return p.local.CloseProfile(ctx, profileID)
	}
	p.mu.Lock()
	at := p.profiles[profileID]
	if at != nil {
		at.drop()
	}
	p.mu.Unlock()
	if at != nil {
		p.destroy(ctx, at)
	}
	return nil
}

// destroy has the node close a placement that has ended, ahead of the next renewal.
func (p *Pool) destroy(ctx context.Context, at *placement) {
	ctx, cancel := context.WithTimeout(ctx, p.lease)
	defer cancel()
	_ = p.try(ctx, at, opCloseProfile, nil, nil)
}

func (p *Pool) profile(id string) *placement {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.profiles[id]
}

// tab returns nil for a tab that is local or unknown; the local browser answers for both.
func (p *Pool) tab(id int) *placement {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tabs[id]
}

// OpenTab implements wire.Browser.
func (p *Pool) OpenTab(ctx context.Context, tab wire.NewTab) error {
	if tab.ProfileID == wire.Operator {
		return p.local.OpenTab(ctx, tab)
	}
	p.mu.Lock()
	at := p.profiles[tab.ProfileID]
	isNew := at != nil && p.tabs[tab.TabID] == nil
	if isNew {
		p.addTab(at, tab.TabID) // Its first notices can come before the reply.
	}
	p.mu.Unlock()
	if at == nil {
		return errNoProfile()
	}
	tab.ProfileID = at.id
	err := p.call(ctx, at, opOpenTab, tab, nil)
	if err != nil && isNew {
		p.update(at, func() { p.forgetTab(at, tab.TabID) })
	}
	return err
}

// Run implements wire.Browser. A command is never sent twice: if its node does
// not answer, it fails with wire.CodeOutcomeUnknown.
func (p *Pool) Run(ctx context.Context, job wire.Job) (outcome wire.Outcome, err error) {
	at := p.tab(job.TabID)
	if at == nil {
		return p.local.Run(ctx, job)
	}
	p.mu.Lock()
	moving := at.moving
	if !moving {
		at.running++
	}
	p.mu.Unlock()
	if moving {
		p.await(ctx, at, func() bool { return false })
	} else {
		defer p.update(at, func() { at.running-- })
	}
	if err = p.call(ctx, at, opRun, job, &outcome); !namesOnlyItsOwnFiles(job, outcome) {
		outcome, err = wire.Outcome{}, fmt.Errorf("node %s returned a file that the command did not ask for", at.member.name)
	}

	p.mu.Lock()
	caused := at.announced
	p.mu.Unlock()
	ctx, cancel := linger(ctx)
	defer cancel()
	p.await(ctx, at, func() bool { return at.delivered >= caused && at.life.Err() == nil })
	return outcome, err
}

// namesOnlyItsOwnFiles keeps a node from choosing where the hub writes. Only the
// operator's jobs have a Dir, and only theirs name paths of the hub's machine.
func namesOnlyItsOwnFiles(job wire.Job, outcome wire.Outcome) bool {
	if job.Dir == "" {
		return true
	}
	starts := []string{job.Dir + string(filepath.Separator)}
	if spec := command.Find(job.Command); spec != nil {
		starts = append(starts, command.Call{Spec: spec, Args: job.Args}.Values(command.OutFile)...)
	}
	return !slices.ContainsFunc(outcome.Files, func(file wire.File) bool {
		return !slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(filepath.Clean(file.Name), start) })
	})
}

// Logins implements wire.Browser.
func (p *Pool) Logins(ctx context.Context, profileID string, sites []string) (logins wire.Logins, err error) {
	if profileID == wire.Operator {
		return p.local.Logins(ctx, profileID, sites)
	}
	at := p.profile(profileID)
	if at == nil {
		return logins, errNoProfile()
	}
	err = p.call(ctx, at, opLogins, sites, &logins)
	return logins, err
}

// AddLogins implements wire.Browser.
func (p *Pool) AddLogins(ctx context.Context, profileID string, logins wire.Logins) error {
	if profileID == wire.Operator {
		return p.local.AddLogins(ctx, profileID, logins)
	}
	at := p.profile(profileID)
	if at == nil {
		return errNoProfile()
	}
	return p.call(ctx, at, opAddLogins, logins, nil)
}

// Watch implements wire.Browser. It asks for each frame when the last has been
// shown, so frames never queue, and a request that is lost is simply repeated.
func (p *Pool) Watch(ctx context.Context, tabID int, show func(wire.Frame)) error {
	at := p.tab(tabID)
	if at == nil {
		return p.local.Watch(ctx, tabID, show)
	}
	request := frameRequest{Watch: rand.Text(), TabID: tabID}
	defer func() { _ = p.tell(at.member, header{Op: opUnwatch, ID: request.Watch}, nil) }()
	for {
		var reply frameReply
		patient, cancel := context.WithTimeout(ctx, 3*framePatience)
		err := p.call(patient, at, opFrame, request, &reply)
		cancel()
		switch {
		case ctx.Err() != nil:
			return nil
		case reply.Ended || at.life.Err() != nil:
			return err
		case reply.Frame != nil:
			request.After = reply.Number
			show(*reply.Frame)
		case err != nil:
			pause(ctx)
		}
	}
}

// Input implements wire.Browser.
func (p *Pool) Input(ctx context.Context, tabID int, input wire.Input) error {
	at := p.tab(tabID)
	if at == nil {
		return p.local.Input(ctx, tabID, input)
	}
	ctx, cancel := context.WithTimeout(ctx, p.lease)
	defer cancel()
	return p.call(ctx, at, opInput, inputRequest{tabID, input}, nil)
}
