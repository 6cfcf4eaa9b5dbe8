//go:build soak && unix

package soak

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func TestKillsLoseNothingAcknowledgedAndDoubleNoClick(t *testing.T) {
	w := newWorld(t)
	audience := w.subscribe()
	for i := range *agents {
		agent := w.root.PairAt(w.root.URL, wire.PairRequest{ClientID: fmt.Sprint("agent", i)})
		feed := agent.Follow()
		agent.Must("goto", w.site.URL+"/in?"+agent.Name)
		feed.Await(wire.LoginsSaved)
		feed.Close()
		a := &worker{world: w, name: agent.Name, hub: agent.Client, excused: []wire.Code{
			wire.CodeTabCrashed, wire.CodeOutcomeUnknown, wire.CodeStaleRef,
		}}
		w.work.Go(func() {
			for w.pause(*think) {
				a.clickOnce()
			}
		})
	}
	book := &ledger{world: w}
	w.work.Go(book.keep)

	w.killAtRandom()
	w.finish()
	w.work.Wait()
	book.audit(slices.Concat(book.paired, book.revoked))
	w.checkClicks()
	audience.dismiss()
	w.stop()
}

// killAtRandom spreads the kills over the run. It takes each pid from the run's own daemon.
func (w *world) killAtRandom() {
	seed := cmp.Or(*seed, rand.Uint64())
	w.t.Logf("-seed %d", seed)
	dice, began := rand.New(rand.NewPCG(seed, 0)), time.Now()
	moments := make([]time.Duration, *kills)
	for i := range moments {
		moments[i] = time.Duration(dice.Int64N(int64(*duration)))
	}
	slices.Sort(moments)
	var downtimes []time.Duration
	for _, moment := range moments {
		time.Sleep(time.Until(began.Add(moment)))
		if dice.IntN(2) == 0 {
			w.killBrowser()
		} else {
			downtimes = append(downtimes, w.killDaemon())
		}
	}
	time.Sleep(time.Until(began.Add(*duration)))
	if slices.Sort(downtimes); len(downtimes) > 0 {
		w.t.Logf("from a kill to a daemon that answers: median %v, longest %v",
			downtimes[len(downtimes)/2], downtimes[len(downtimes)-1])
	}
}

func (w *world) killBrowser() {
	var pid int
	hubtest.Eventually(w.t, "a browser", func() bool { pid = w.root.BrowserPID(); return pid != 0 })
	w.kill("browser", pid)
	hubtest.Eventually(w.t, "the browser's loss", func() bool { return w.root.BrowserPID() != pid })
}

func (w *world) killDaemon() (downtime time.Duration) {
	began := time.Now()
	w.kill("daemon", w.State().PID)
	hubtest.Eventually(w.t, "the daemon's end", func() bool { state, _ := w.Running(); return state == nil })
	w.AwaitNoBrowser()
	w.Must("status")
	return time.Since(began).Round(time.Millisecond)
}

func (w *world) kill(what string, pid int) {
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		w.t.Fatalf("killing the %s: %v", what, err)
	}
	w.figures.add("kills of the " + what)
}

// ledger pairs and revokes without end, and remembers what was acknowledged.
type ledger struct {
	*world
	paired, revoked []*pairing
}

type pairing struct {
	name, token string
	revoked     bool
}

func (l *ledger) keep() {
	const kept = 20
	for n := 0; l.pause(*think / 2); n++ {
		disturbed := l.pair(fmt.Sprint("guest", n))
		if len(l.paired) > kept {
			disturbed = l.revokeOldest() || disturbed
		}
		// What was acknowledged just before a kill is the most at risk.
		if disturbed {
			l.audit(slices.Concat(l.paired, l.revoked[max(0, len(l.revoked)-kept):]))
		}
	}
}

func (l *ledger) pair(name string) (disturbed bool) {
	key, keyRepeated, err := insist(l.world, func(ctx context.Context) (wire.PairReply, error) {
		return l.root.Pair(ctx, wire.PairRequest{ClientID: name, RateLimit: new(0)})
	})
	if err != nil {
		l.t.Errorf("making a key for %s: %v", name, err)
		return true
	}
	session, repeated, err := insist(l.world, func(ctx context.Context) (wire.Session, error) {
		return l.as("").Connect(ctx, wire.ConnectRequest{SetupKey: key.SetupKey}, nil)
	})
	switch {
	case err == nil:
		l.figures.add("pairings acknowledged")
		l.paired = append(l.paired, &pairing{name: name, token: session.Token})
	case repeated && l.isPaired(name):
		l.figures.add("keys spent with the reply lost")
	default:
		l.t.Errorf("the acknowledged key of %s is refused: %v", name, err)
	}
	return keyRepeated || repeated
}

func (l *ledger) isPaired(name string) bool {
	rows, _, _ := insist(l.world, l.root.Agents)
	return slices.ContainsFunc(rows, func(row wire.AgentInfo) bool { return row.ClientID == name && !row.Pending })
}

func (l *ledger) revokeOldest() (disturbed bool) {
	oldest := l.paired[0]
	_, repeated, err := insist(l.world, func(ctx context.Context) (wire.Revoked, error) { return l.root.Revoke(ctx, oldest.name) })
	if err != nil && (!repeated || !wire.HasCode(err, wire.CodeMissing)) {
		l.t.Errorf("revoking %s: %v", oldest.name, err)
	}
	l.figures.add("revocations acknowledged")
	oldest.revoked = true
	l.paired, l.revoked = l.paired[1:], append(l.revoked, oldest)
	return repeated
}

func (l *ledger) audit(pairings []*pairing) {
	for _, p := range pairings {
		_, _, err := insist(l.world, func(ctx context.Context) (wire.Reply, error) {
			return l.as(p.token).Do(ctx, wire.Request{Command: "tabs"})
		})
		if p.revoked && !wire.HasCode(err, wire.CodeUnauthorized) || !p.revoked && err != nil {
			l.t.Errorf("%s, with revoked=%t, got %v", p.name, p.revoked, err)
		}
		l.figures.add("tokens audited")
	}
}
