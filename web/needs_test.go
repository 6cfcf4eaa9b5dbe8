package web_test

import (
	"strings"
	"testing"
	"time"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/client"
	"pairhub/hub/daemon"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

// inBackground runs a command that waits for the person.
func inBackground(agent *hubtest.Caller, name string, words ...string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := agent.Run(name, words...)
		done <- err
	}()
	return done
}

// asker is an agent that waits to be let in.
type asker struct {
	code    string
	session wire.Session
	done    chan error
}

func askToPair(t testing.TB, server string, request wire.ConnectRequest) *asker {
	t.Helper()
	a, codes := &asker{done: make(chan error, 1)}, make(chan string, 100)
	ctx := hubtest.Context(t)
	go func() {
		var err error
		a.session, err = (&client.Client{URL: server}).Connect(ctx, request, func(code string) { codes <- code })
		a.done <- err
	}()
	select {
	case a.code = <-codes:
	case err := <-a.done:
		t.Fatalf("the request did not wait: %v", err)
	}
	return a
}

func TestPairingRequestsAreNarrowedApprovedAndDenied(t *testing.T) {
	h := hubtest.Start(t)
	p := dashboard(t, h)
	welcome := askToPair(t, h.URL, wire.ConnectRequest{Agent: "welcome", Reason: "To read the docs"})
	first := "#request-" + welcome.code
	p.sees(first, welcome.code, "this machine", "To read the docs")
	p.click(first+" summary", "Allow less")
	p.click(first+" label", "Act on pages")
	p.fill(first+" [name=domains]", "docs.localhost")

	stranger := askToPair(t, h.URL, wire.ConnectRequest{Agent: "stranger"})
	p.until("document.title === '(2) pairhub'")
	p.press(first, "Approve")
	bt.OK(t, <-welcome.done)
	if scopes := welcome.session.Scopes.Join(","); scopes != "read,meta" {
		t.Errorf("the agent got %s", scopes)
	}
	p.sees(card("welcome"), "docs.localhost")

	p.press("#request-"+stranger.code, "Deny")
	if err := <-stranger.done; !wire.HasCode(err, wire.CodeDenied) {
		t.Errorf("the stranger got %v", err)
	}
	p.until("document.title === 'pairhub'")
	p.seesNo("#needs")
}

func TestABlockedHostIsAllowedWithOneClick(t *testing.T) {
	h := hubtest.Start(t)
	shop := hubtest.NewShop(t)
	agent := h.Pair(wire.PairRequest{ClientID: "codex", Domains: []string{"a.localhost"}})
	p := dashboard(t, h)
	agent.Fails(wire.CodeDomainBlocked, "goto", shop.At("b.localhost"))
	p.sees("#needs", "codex was kept from b.localhost")
	p.press("#needs", "Keep blocked")
	p.seesNo("#needs")
	agent.Fails(wire.CodeDomainBlocked, "goto", shop.At("b.localhost"))
	p.sees("#needs", "codex")

	askToPair(t, h.URL, wire.ConnectRequest{Agent: "later"})
	p.sees("#needs", "later")
	if text := p.text("#needs"); strings.Index(text, "later") < strings.Index(text, "codex") {
		t.Errorf("a newcomer went ahead in the queue:\n%s", text)
	}
	p.press("#needs", "Allow it")
	p.sees("#rows", "You allowed codex to reach b.localhost")
	agent.Must("goto", shop.At("b.localhost"))
}

func TestAHeldActionIsShownWithItsTargetAndWaitsForTheVerdict(t *testing.T) {
	h := hubtest.Start(t)
	shop := hubtest.NewShop(t)
	agent := h.Pair(wire.PairRequest{ClientID: "codex", Ask: []wire.Action{wire.ActionSubmit}})
	p := dashboard(t, h)
	agent.Must("goto", shop.URL+"/login")
	agent.Must("fill", "#user", "buyer")
	agent.Must("fill", "#password", hubtest.Password)

	held := inBackground(agent, "click", "#submit")
	p.sees("#needs", "codex asks to submit a form", "the button Sign in")
	p.until("driver.colour('#needs') === 'fff' && document.querySelector('#needs rect').checkVisibility({ opacityProperty: true })")
	p.press("#needs", "Deny")
	if err := <-held; !wire.HasCode(err, wire.CodeDenied) {
		t.Fatalf("a denied click ended with %v", err)
	}
	hubtest.Contains(t, agent.Must("url"), "/login")
	p.seesNo("#needs")

	held = inBackground(agent, "click", "#submit")
	p.press("#needs", "Approve")
	bt.OK(t, <-held)
	hubtest.Contains(t, agent.Must("text"), "Signed in as buyer")
}

func TestAHeldActionThatNobodyAnswersExpiresAsDenied(t *testing.T) {
	h := hubtest.Start(t, func(s *daemon.Settings) { s.HoldTimeout = 300 * time.Millisecond })
	agent := h.Pair(wire.PairRequest{ClientID: "codex", Admin: true, Ask: []wire.Action{wire.ActionEval}})
	p := dashboard(t, h)
	agent.Fails(wire.CodeDenied, "js", "1")
	p.sees("#rows .refused", "codex was not allowed to run a script", "in time")
	p.seesNo("#needs")
}
