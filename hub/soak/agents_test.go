//go:build soak && unix

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"pairhub/hub/client"
	"pairhub/hub/wire"
)

// worker is one agent.
type worker struct {
	*world
	name string
	hub  *client.Client
	// excused lists the failures that the run itself causes.
	excused []wire.Code
	sent    int
}

// run sends a command until it has an answer, always with the same requestId.
// It gives up on some attempts early, as a client on a bad line does.
func (a *worker) run(name string, words ...string) (result string, ok bool) {
	a.sent++
	request := wire.Request{Command: name, Args: words, RequestID: fmt.Sprint(a.sent)}
	if name == "click" && rand.N(4) == 0 {
		hasty, cancel := context.WithTimeout(a.t.Context(), rand.N(30*time.Millisecond))
		_, _ = a.hub.Do(hasty, request)
		cancel()
		a.figures.add("clicks sent twice on purpose")
	}
	var earlier error
	reply, repeated, err := insist(a.world, func(ctx context.Context) (wire.Reply, error) {
		reply, err := a.hub.Do(ctx, request)
		// The hub's own failure is the request's result, and asking again gets the same.
		if err != nil && earlier != nil && !isAway(err) && err.Error() == earlier.Error() {
			return reply, wire.Fail(wire.CodeTabCrashed, err.Error(), "")
		}
		earlier = err
		return reply, err
	})
	if repeated {
		a.figures.add(name + " retried across a kill")
	}
	if a.figures.add("commands"); err == nil {
		return reply.Result, true
	}
	a.figures.add("failed with " + string(wire.AsError(err).Code))
	for _, code := range a.excused {
		if wire.HasCode(err, code) {
			return "", false
		}
	}
	a.t.Errorf("%s: %s %q: %#v", a.name, name, words, err)
	return "", false
}

func isAway(err error) bool { return strings.HasPrefix(err.Error(), "Could not reach") }

// clickOnce opens a page of its own and clicks its button. The site must count
// no click twice, and must have counted each that was acknowledged.
func (a *worker) clickOnce() {
	page := fmt.Sprintf("%s-%d", a.name, a.sent)
	if _, ok := a.run("goto", a.site.URL+"/counter?"+page); !ok {
		return
	}
	text, ok := a.run("text")
	if !ok || strings.Contains(text, "was reopened") {
		return
	}
	if !strings.Contains(text, "Signed in as "+a.name+".") {
		a.t.Errorf("%s has lost its login: %s", a.name, text)
	}
	if _, ok := a.run("click", "button"); !ok {
		return
	}
	a.figures.add("clicks acknowledged")
	if a.clicks.of(page) == 0 {
		a.t.Errorf("%s: the click on page %s was acknowledged, and never arrived", a.name, page)
	}
}

// checkClicks holds the site's count against the promise that no click is doubled.
func (w *world) checkClicks() {
	for page, count := range w.clicks.counts {
		if count > 1 {
			w.t.Errorf("the button of page %s was clicked %d times", page, count)
		}
	}
	w.t.Logf("the site counted clicks on %d pages", len(w.clicks.counts))
	if len(w.clicks.counts) == 0 {
		w.t.Error("no click arrived")
	}
}
