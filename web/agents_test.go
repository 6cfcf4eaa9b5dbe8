package web_test

import (
	"testing"

	"pairhub/hub/client"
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

func (p *page) openOwnTunnel(scope string) {
	p.t.Helper()
	p.sees(scope+" .step.done", "Allow a tunnel")
	p.click(scope+" summary", "Use an address")
	p.fill(scope+" [name=listen]", "127.0.0.1:0")
	p.press(scope, "Open the tunnel")
	p.sees(scope, "The tunnel is open at http://127.0.0.1:")
}
