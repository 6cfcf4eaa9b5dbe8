package hub_test

import (
	"context"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func TestPairingsLoginsAndTabsComeBack(t *testing.T) {
	for name, interrupt := range map[string]func(*testing.T, *hubtest.Hub){
		"after a restart": func(_ *testing.T, h *hubtest.Hub) { h.Restart() },
		"after the browser is killed": func(t *testing.T, h *hubtest.Hub) {
			feed := h.Root.Follow()
			browser, err := os.FindProcess(h.BrowserPID())
			check(t, err)
			check(t, browser.Kill())
			feed.Await(wire.BrowserLost)
			feed.Await(wire.BrowserLost)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h, shop := hubtest.Start(t), hubtest.NewShop(t)
			operatorFeed := h.Root.Follow()
			h.Root.SignIn(shop.URL, "operator")
			operatorFeed.Await(wire.LoginsSaved)
			agent := h.PairRemote(wire.PairRequest{ClientID: "agent", Admin: true, Domains: []string{"127.0.0.1"}})
			feed := agent.Follow()
			agent.Must("goto", shop.URL)
			agent.Must("eval", "localStorage.basket = 'sencha'")
			agent.SignIn(shop.URL, "buyer")
			feed.Await(wire.LoginsSaved, func(event wire.Event) bool { return event.Detail == "1 cookie" })
			tab := agent.Reply("newtab", shop.URL+"/order").TabID
			oldRef := hubtest.Ref(t, agent.Must("snapshot", "-i"), "Place order")

			interrupt(t, h)
			hubtest.Contains(t, agent.Must("tabs"), "→ ["+itoa(tab)+"]", shop.URL+"/order")
			reply := agent.Reply("snapshot", "-i")
			hubtest.Contains(t, reply.Result, "Place order", "Tab "+itoa(tab)+" was reopened", "are lost")
			agent.Fails(wire.CodeStaleRef, "click", oldRef)
			hubtest.Contains(t, agent.Must("eval", "localStorage.basket"), "sencha")
			hubtest.Contains(t, h.Root.Must("text"), "Signed in as operator")
		})
	}
}

func TestARetryAfterACutConnectionClicksOnce(t *testing.T) {
	h := hubtest.Start(t)
	var clicks atomic.Int32
	arrived, release := make(chan struct{}), make(chan struct{})
	site := browsertest.Serve(t, browsertest.Pages{"/": `<form method="post" action="/pay"><button>Pay</button></form>`}.
		With("/pay", func(w http.ResponseWriter, _ *http.Request) {
			if clicks.Add(1) == 1 {
				close(arrived)
			}
			<-release
			_, _ = w.Write([]byte("<button>Pay</button>"))
		}))
	agent := h.PairRemote(wire.PairRequest{ClientID: "agent", Domains: []string{"127.0.0.1"}})
	agent.Must("goto", site.URL)
	pay := wire.Request{Command: "click", Args: wire.Words{"button"}, RequestID: "payment-1"}

	socket := agent.Follow()
	socket.Say(wire.Inbound{ID: []byte("1"), Request: pay})
	socket.Await(wire.CommandStarted, ofCommand("click"))
	<-arrived
	socket.Close()
	impatient, giveUp := context.WithCancel(t.Context())
	giveUp()
	_, _ = agent.Do(impatient, pay)
	close(release)

	first, err := agent.Do(t.Context(), pay)
	check(t, err)
	hubtest.Contains(t, first.Result, "now at "+site.URL+"/pay")
	if again, _ := agent.Do(t.Context(), pay); again.Result != first.Result {
		t.Errorf("the second retry got %q", again.Result)
	}
	_, err = agent.Do(t.Context(), wire.Request{Command: "reload", RequestID: pay.RequestID})
	wantCode(t, err, wire.CodeConflict)

	resumed := agent.Socket()
	resumed.Say(wire.Inbound{Type: wire.MessageSubscribe, After: &socket.Events[len(socket.Events)-1].Seq, Once: true})
	resumed.Until(wire.MessageReplayed)
	joined := slices.Concat(socket.Events, resumed.Events)
	if whole := agent.Log(); asJSON(t, whole[:len(joined)]) != asJSON(t, joined) {
		t.Errorf("the resumed stream differs from the log:\n%s\n%s", asJSON(t, joined), asJSON(t, whole))
	}

	h.Restart()
	_, err = agent.Do(t.Context(), pay)
	wantCode(t, err, wire.CodeOutcomeUnknown)
	if clicks.Load() != 1 {
		t.Errorf("the server saw %d payments", clicks.Load())
	}
}

func TestARefusedRequestCanBeRetriedUnderItsID(t *testing.T) {
	h := hubtest.Start(t)
	agent, request := h.Pair(named("agent")), wire.Request{Command: "tabs", RequestID: "1"}
	check(t, h.Root.SetPaused(t.Context(), "agent", true))
	_, err := agent.Do(t.Context(), request)
	wantCode(t, err, wire.CodePaused)
	check(t, h.Root.SetPaused(t.Context(), "agent", false))
	_, err = agent.Do(t.Context(), request)
	check(t, err)
}

func TestSavedStateBringsBackLoginsAndPages(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	agent := h.Pair(wire.PairRequest{ClientID: "agent", Control: true})
	agent.SignIn(shop.URL, "first")
	hubtest.Contains(t, agent.Must("state", "save", "work"), "(1 cookies, 1 pages)")
	agent.SignIn(shop.URL, "second")
	hubtest.Contains(t, agent.Must("state", "load", "work"), "State loaded: 1 cookies, 1 pages")
	hubtest.Contains(t, agent.Must("text"), "Signed in as first")
	agent.Fails(wire.CodeMissing, "state", "load", "other")
	agent.Fails(wire.CodeUsage, "state", "load", "x/../session")
}

func TestCancellingARetryEndsTheFirstRun(t *testing.T) {
	agent := hubtest.Start(t).Pair(named("agent"))
	wait := wire.Inbound{ID: []byte("1"), Request: wire.Request{Command: "wait", Args: wire.Words{"#never", "20000"}, RequestID: "w"}}
	first := agent.Follow()
	first.Say(wait)
	first.Await(wire.CommandStarted)
	first.Close()

	second := agent.Follow()
	second.Say(wait)
	second.Say(wire.Inbound{Type: wire.MessageCancel, ID: wait.ID})
	if ended := second.Await(wire.CommandFinished); ended.Code != wire.CodeCancelled {
		t.Errorf("the command ended with %q", ended.Code)
	}
}

func TestAClosedTabsIDIsNotReusedAfterARestart(t *testing.T) {
	h := hubtest.Start(t)
	agent := h.Pair(named("agent"))
	kept, closed := agent.Reply("newtab").TabID, agent.Reply("newtab").TabID
	agent.Must("closetab")
	agent.Must("tab", itoa(kept))
	h.Restart()
	agent.Must("newtab")
	agent.Fails(wire.CodeTabGone, "tab", itoa(closed))
}

func TestARequestRefusedInTheQueueCanBeRetriedUnderItsID(t *testing.T) {
	h := hubtest.Start(t)
	agent, request := h.Pair(named("agent")), wire.Request{Command: "url", RequestID: "1"}
	socket := agent.Socket()
	socket.Say(wire.Inbound{ID: []byte("1"), Request: wire.Request{Command: "wait", Args: wire.Words{"#never", "300000"}}})
	socket.Say(wire.Inbound{ID: []byte("2"), Request: request})
	socket.Say(wire.Inbound{Type: wire.MessagePing})
	socket.Until(wire.MessagePong)
	check(t, h.Root.SetPaused(t.Context(), "agent", true))
	socket.Until(wire.MessageResult)
	socket.Until(wire.MessageResult)
	check(t, h.Root.SetPaused(t.Context(), "agent", false))
	_, err := agent.Do(t.Context(), request)
	check(t, err)
}

func TestAReopenedTabWhoseSiteIsDownSaysSo(t *testing.T) {
	h := hubtest.Start(t)
	var down atomic.Bool
	site := browsertest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write([]byte("<p>Up</p>"))
	}))
	h.Root.Must("goto", site.URL)
	down.Store(true)
	h.Restart()
	told := h.Root.Fails(wire.CodeNavigation, "text").Hint
	hubtest.Contains(t, told, "was reopened")
	hubtest.Lacks(t, told, "was loaded again")
}
