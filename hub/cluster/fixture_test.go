package cluster_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pairhub/browser/browsertest"
	"pairhub/hub/cluster"
	"pairhub/hub/wire"
)

// longLease never runs out in a test; shortLease does, yet holds on a busy machine.
const (
	longLease  = 30 * time.Second
	shortLease = 3 * time.Second
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(browsertest.Patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// puppet is a browser that does what a test says, for the faults that a real one cannot be made to show.
type puppet struct {
	wire.Browser
	name string
	host wire.Host
	// run stands in for Run, which otherwise answers with the puppet's name.
	run  func(ctx context.Context, job wire.Job) (wire.Outcome, error)
	stop func()

	runs     atomic.Int64
	profiles sync.Map // wire.Rules by id
	tabs     sync.Map // profile id by tab
}

func (p *puppet) OpenProfile(_ context.Context, profile wire.Profile) error {
	p.profiles.Store(profile.ID, profile.Rules)
	return nil
}

func (p *puppet) CloseProfile(_ context.Context, id string) error {
	p.profiles.Delete(id)
	return nil
}

func (p *puppet) OpenTab(_ context.Context, tab wire.NewTab) error {
	p.tabs.Store(tab.TabID, tab.ProfileID)
	return nil
}

func (p *puppet) Run(ctx context.Context, job wire.Job) (wire.Outcome, error) {
	p.runs.Add(1)
	if p.run != nil && job.Command != "where" {
		return p.run(ctx, job)
	}
	return wire.Outcome{Text: p.name}, nil
}

func (p *puppet) open() (count int) {
	for range p.profiles.Range {
		count++
	}
	return count
}

// notify speaks in the name of the profile that has tab.
func (p *puppet) notify(tab int, notice wire.Notice) {
	id, _ := p.tabs.Load(tab)
	notice.ProfileID = id.(string)
	p.host.Notify(notice)
}

type testHub struct {
	*cluster.Pool
	*browsertest.Host
	t testing.TB
}

func startHub(t testing.TB, options cluster.Options) *testHub {
	t.Helper()
	host := &browsertest.Host{}
	pool := must(cluster.Connect(options, &puppet{name: "local"}, host))
	t.Cleanup(pool.Close)
	return &testHub{pool, host, t}
}

// serve runs a node until the test ends or stop is called, and waits until the hub lists it.
func (h *testHub) serve(options cluster.NodeOptions, start func(wire.Host) (wire.Browser, error)) (stop func()) {
	h.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	var served sync.WaitGroup
	served.Go(func() {
		if err := cluster.Serve(ctx, options, start); err != nil {
			h.t.Errorf("node %s: %v", options.Name, err)
		}
	})
	stop = func() {
		cancel()
		served.Wait()
	}
	h.t.Cleanup(stop)
	eventually(h.t, options.Name+" joins", func() bool { return h.node(options.Name).Name != "" || h.t.Failed() })
	return stop
}

func (h *testHub) add(options cluster.Options, capacity int, p *puppet) *puppet {
	h.t.Helper()
	started := make(chan struct{})
	p.stop = h.serve(cluster.NodeOptions{Options: options, Name: p.name, Capacity: capacity},
		func(host wire.Host) (wire.Browser, error) {
			defer close(started)
			p.host = host
			return p, nil
		})
	if h.t.Failed() {
		h.t.FailNow()
	}
	<-started
	return p
}

func (h *testHub) node(name string) wire.Node {
	for _, node := range h.Nodes() {
		if node.Name == name {
			return node
		}
	}
	return wire.Node{}
}

// agent opens a profile with one tab.
func (h *testHub) agent(id string) (tab int) {
	h.t.Helper()
	tab = must(h.NextTabID())
	must(0, h.OpenProfile(h.t.Context(), wire.Profile{ID: id}))
	must(0, h.OpenTab(h.t.Context(), wire.NewTab{ProfileID: id, TabID: tab}))
	return tab
}

func (h *testHub) run(tab int) (wire.Outcome, error) {
	return h.Run(h.t.Context(), wire.Job{TabID: tab, Command: "click"})
}

func (h *testHub) where(tab int) string {
	return must(h.Run(h.t.Context(), wire.Job{TabID: tab, Command: "where"})).Text
}

func ofType(kind wire.EventType) func(wire.Notice) bool {
	return func(n wire.Notice) bool { return n.Type == kind }
}
