package main

import (
	"context"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"pairhub/hub"
	"pairhub/hub/events"
	"pairhub/hub/wire"
	"pairhub/registry"
)

// dispatchCost times authentication, checks, queueing and the log in this
// process, with the real stores and a browser that answers at once.
func dispatchCost(ctx context.Context, t *hubTool, s *sheet) error {
	const commands = 20_000
	root := registry.NewRootToken()
	agents, err := registry.Open(filepath.Join(t.dir, "registry.db"), registry.Options{Root: root})
	if err != nil {
		return err
	}
	defer agents.Close()
	log, err := events.Open(filepath.Join(t.dir, "events.db"), events.Options{})
	if err != nil {
		return err
	}
	defer log.Close()
	browser := &instantBrowser{}
	h, err := hub.New(hub.Options{
		Dir: filepath.Join(t.dir, "agents"), Registry: agents, Log: log, Mode: wire.ModeHeadless,
		Browser: func(wire.Host) (wire.Browser, error) { return browser, nil },
	})
	if err != nil {
		return err
	}
	defer h.Close()
	token, err := mint(h, root)
	if err != nil {
		return err
	}
	r := result{contender: contender{pairhub, "in process"}}
	for len(r.times) < commands {
		took, err := timed(func() error {
			caller, err := h.Authenticate(hub.Credentials{Token: token})
			if err != nil {
				return err
			}
			return errorOf(caller.Do(ctx, wire.Request{Command: "click", Args: wire.Words{"@e1"}}))
		})
		if err != nil {
			return err
		}
		r.times = append(r.times, took)
	}
	if browser.jobs.Load() < commands || log.Head() < eventsPerCommand*commands {
		return fmt.Errorf("%d commands made %d jobs and %d events", commands, browser.jobs.Load(), log.Head())
	}
	s.record(standings{r})
	s.judge(under("cost per command", float64(r.times.median())/float64(time.Microsecond), 100, "µs"))
	return nil
}

func mint(h *hub.Hub, root string) (string, error) {
	caller, err := h.Authenticate(hub.Credentials{Token: root})
	if err != nil {
		return "", err
	}
	operator, err := caller.Operator()
	if err != nil {
		return "", err
	}
	session, err := operator.Mint(wire.PairRequest{ClientID: "agent", RateLimit: new(0)})
	return session.Token, err
}

// instantBrowser is a wire.Browser that does nothing.
type instantBrowser struct{ jobs atomic.Int64 }

func (b *instantBrowser) Run(context.Context, wire.Job) (wire.Outcome, error) {
	b.jobs.Add(1)
	return wire.Outcome{Text: "Clicked @e1", Target: &wire.Target{Role: "button", Name: "Count"}}, nil
}

func (*instantBrowser) Logins(context.Context, string, []string) (wire.Logins, error) {
	return wire.Logins{}, nil
}

func (*instantBrowser) OpenProfile(context.Context, wire.Profile) error      { return nil }
func (*instantBrowser) CloseProfile(context.Context, string) error           { return nil }
func (*instantBrowser) OpenTab(context.Context, wire.NewTab) error           { return nil }
func (*instantBrowser) AddLogins(context.Context, string, wire.Logins) error { return nil }
func (*instantBrowser) Watch(context.Context, int, func(wire.Frame)) error   { return nil }
func (*instantBrowser) Input(context.Context, int, wire.Input) error         { return nil }
