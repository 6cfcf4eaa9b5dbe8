package cluster_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"pairhub/hub/cluster"
	"pairhub/hub/wire"
)

func TestACommandWhoseAnswerIsLostIsNeverSentAgain(t *testing.T) {
	t.Parallel()
	server, _, h := start(t, longLease)
	cable := server.Cable()
	p := h.add(cluster.Options{URL: cable.URL}, 1, &puppet{name: "a", run: func(context.Context, wire.Job) (wire.Outcome, error) {
		cable.Pull()
		return wire.Outcome{}, nil
	}})
	tab := h.agent("bob")
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	if _, err := h.Run(ctx, wire.Job{TabID: tab}); !wire.HasCode(err, wire.CodeOutcomeUnknown) {
		t.Errorf("got %v", err)
	}
	server.Restart()
	cable.Plug()
	if answers(h, tab); p.runs.Load() != 2 {
		t.Errorf("the node ran %d commands, want 2", p.runs.Load())
	}
}

// answers waits until a tab's node does. A command sent just as NATS dies is lost.
func answers(h *testHub, tab int) {
	eventually(h.t, "the tab answers", func() bool {
		ctx, cancel := context.WithTimeout(h.t.Context(), 5*time.Second)
		defer cancel()
		_, err := h.Run(ctx, wire.Job{TabID: tab, Command: "where"})
		return err == nil
	})
}

func TestACutOffNodeDestroysItsContextsBeforeItsAgentsMove(t *testing.T) {
	t.Parallel()
	server, options, h := start(t, shortLease)
	cable, stopped := server.Cable(), make(chan struct{})
	cutOff := cluster.Options{URL: cable.URL}
	a := h.add(cutOff, 1, &puppet{name: "a", run: func(ctx context.Context, _ wire.Job) (wire.Outcome, error) {
		cable.Pull()
		<-ctx.Done()
		close(stopped)
		return wire.Outcome{}, ctx.Err()
	}})
	tab := h.agent("bob")
	h.add(options, 1, &puppet{name: "b"})

	_, err := h.run(tab)
	<-stopped
	lost := h.Notices(ofType(wire.BrowserLost))
	if !wire.HasCode(err, wire.CodeOutcomeUnknown) || len(lost) != 1 || !lost[0].TabsGone ||
		lost[0].ProfileID != "bob" || a.open() != 0 {
		t.Errorf("got %v and %+v, with %d contexts left", err, lost, a.open())
	}
	if h.where(h.agent("bob")) != "b" {
		t.Error("the agent did not move")
	}
	cable.Plug()
	eventually(t, "the node is back", func() bool { return h.node("a").Name != "" })
	if h.where(h.agent("ann")) != "a" {
		t.Error("the node took no agent")
	}
}

func TestANodeThatStopsIsMissedAtOnce(t *testing.T) {
	t.Parallel()
	_, options, h := start(t, time.Hour)
	a := h.add(options, 1, &puppet{name: "a"})
	h.agent("bob")
	a.stop()
	if !h.Await(t, ofType(wire.BrowserLost)).TabsGone || a.open() != 0 || len(h.Nodes()) != 0 {
		t.Errorf("%d contexts and the nodes %v are left", a.open(), h.Nodes())
	}
}

func TestRevocationsAndNarrowerRulesHoldThoughTheNodeWasAway(t *testing.T) {
	t.Parallel()
	server, _, h := start(t, longLease)
	cable := server.Cable()
	a := h.add(cluster.Options{URL: cable.URL}, 3, &puppet{name: "a"})
	kept := h.agent("kept")
	h.agent("revoked")
	h.agent("narrowed")

	cable.Pull()
	must(0, h.CloseProfile(t.Context(), "revoked"))
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if h.OpenProfile(ctx, wire.Profile{ID: "narrowed", Rules: wire.Rules{Remote: true}}) == nil || a.open() != 3 {
		t.Fatal("the node was not away")
	}
	cable.Plug()
	eventually(t, "both contexts are destroyed", func() bool { return a.open() == 1 })
	if h.where(kept) != "a" || h.Await(t, ofType(wire.BrowserLost)).ProfileID != "narrowed" {
		t.Errorf("lost: %+v", h.Notices(ofType(wire.BrowserLost)))
	}
}

func TestAHubLeavesNoContextsBehindHoweverItEnds(t *testing.T) {
	t.Parallel()
	server, options, first := start(t, longLease)
	a := first.add(options, 2, &puppet{name: "a"})
	first.agent("bob")
	first.Close()
	eventually(t, "the context is destroyed", func() bool { return a.open() == 0 })

	cable := server.Cable()
	second := startHub(t, cluster.Options{URL: cable.URL, Lease: time.Hour})
	second.agent("bob")
	if _, err := cluster.Connect(options, nil, nil); !wire.HasCode(err, wire.CodeConflict) {
		t.Errorf("a second hub got %v", err)
	}
	cable.Pull()
	third := startHub(t, options)
	if third.where(third.agent("bob")) != "a" || a.open() != 1 {
		t.Errorf("the node has %d contexts", a.open())
	}
}

func TestNoNoticeIsLostOrRepeatedWhenNATSRestarts(t *testing.T) {
	t.Parallel()
	server, options, h := start(t, longLease)
	a := h.add(options, 1, echoFiles("a"))
	tab := h.agent("bob")
	sent := 0
	send := func() {
		for range 300 {
			a.notify(tab, wire.Notice{Type: wire.TabNavigated, TabID: tab, URL: fmt.Sprint(sent)})
			sent++
		}
	}
	for range 3 {
		send()
		server.Kill()
		send()
		server.Restart()
		send()
		h.Await(t, func(n wire.Notice) bool { return n.URL == fmt.Sprint(sent-1) })
	}
	wantInOrder(t, h, sent)
	sendLargeFile(t, h, tab)
}

func TestALargeTransferOutlivesABrokenConnection(t *testing.T) {
	t.Parallel()
	server, _, h := start(t, longLease)
	cable := server.Cable()
	a := h.add(cluster.Options{URL: cable.URL}, 1, echoFiles("a"))
	tab := h.agent("bob")
	// The file is 4 MB each way, so this is once on its way there and once on its way back.
	for _, passed := range []int{2 << 20, 6 << 20} {
		cable.BreakAfter(passed)
		sendLargeFile(t, h, tab)
	}
	if a.runs.Load() != 2 {
		t.Errorf("the node ran %d commands, want 2", a.runs.Load())
	}
}

func TestNoticesThatNATSLostAreReportedAsALoss(t *testing.T) {
	t.Parallel()
	server, options, first := start(t, shortLease)
	first.Close()
	cable := server.Cable()
	h := startHub(t, cluster.Options{URL: cable.URL, Lease: shortLease})
	a := h.add(options, 1, &puppet{name: "a"})
	tab := h.agent("bob")

	cable.Pull()
	a.notify(tab, wire.Notice{Type: wire.TabClosed, TabID: tab})
	purgeNotices(t, server.URL)
	cable.Plug()
	a.notify(tab, wire.Notice{Type: wire.TabNavigated, TabID: tab})
	if !h.Await(t, ofType(wire.BrowserLost)).TabsGone || len(h.Notices(ofType(wire.TabNavigated))) != 0 {
		t.Errorf("got %+v", h.Notices(func(wire.Notice) bool { return true }))
	}
}

func purgeNotices(t *testing.T, url string) {
	conn := must(nats.Connect(url))
	defer conn.Close()
	stream := must(must(jetstream.New(conn)).Stream(t.Context(), "pairhub-notices"))
	eventually(t, "the notice is stored", func() bool { return must(stream.Info(t.Context())).State.Msgs > 0 })
	must(0, stream.Purge(t.Context()))
}
