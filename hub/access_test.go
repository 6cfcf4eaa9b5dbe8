package hub_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pairhub/hub/client"
	"pairhub/hub/daemon"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

// filesHolding lists the daemon's files in which text stands.
func filesHolding(t *testing.T, h *hubtest.Hub, text string) (paths []string) {
	t.Helper()
	check(t, filepath.WalkDir(h.Settings.DataDir(), func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); strings.Contains(string(data), text) {
				paths = append(paths, path)
			}
		}
		return nil
	}))
	return paths
}

func TestRevokingEndsEverythingAtOnce(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	grant := wire.PairRequest{ClientID: "agent", Admin: true, Domains: []string{"127.0.0.1"}, RateLimit: new(0)}
	agent := h.PairRemote(grant)
	socket := agent.Follow()
	agent.Must("goto", shop.URL)
	agent.Must("eval", "document.cookie = 'login=kept-' + 'value'")
	_, err := agent.PutFile(t.Context(), "file.txt", strings.NewReader("kept-value"))
	check(t, err)
	socket.Await(wire.LoginsSaved)
	if len(filesHolding(t, h, "kept-value")) != 2 {
		t.Fatal("the login and the file were not both stored")
	}
	spare, err := h.Root.Pair(t.Context(), grant)
	check(t, err)
	running := inBackground(agent, "wait", "#never", "300000")
	socket.Await(wire.CommandStarted, ofCommand("wait"))
	queued := inBackground(agent, "text")

	revoked, err := h.Root.Revoke(t.Context(), "agent")
	check(t, err)
	if revoked.TabsReleased != 1 || revoked.TokensDeleted < 2 {
		t.Errorf("revoked %+v", revoked)
	}
	wantCode(t, (<-running).err, wire.CodeUnauthorized)
	wantCode(t, (<-queued).err, wire.CodeUnauthorized)
	agent.Fails(wire.CodeUnauthorized, "help")
	_, err = agent.Connect(t.Context(), wire.ConnectRequest{SetupKey: spare.SetupKey}, nil)
	wantCode(t, err, wire.CodeUnauthorized)
	for err = nil; err == nil; {
		_, err = socket.Receive(hubtest.Context(t))
	}
	wantCode(t, err, wire.CodeUnauthorized)
	hubtest.Contains(t, h.Root.Must("tabs"), "(no tabs)")
	if left := filesHolding(t, h, "kept-value"); len(left) > 0 {
		t.Errorf("still on disk: %v", left)
	}
}

func TestExpiryErasesAsRevocationDoes(t *testing.T) {
	var ahead atomic.Int64
	h := hubtest.Start(t, func(s *daemon.Settings) {
		s.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	})
	agent := h.Pair(named("agent"))
	_, err := agent.PutFile(t.Context(), "file.txt", strings.NewReader("kept-value"))
	check(t, err)
	feed := h.Root.Follow()

	ahead.Store(int64(25 * time.Hour))
	agent.Fails(wire.CodeTokenExpired, "help")
	if ended := feed.Await(wire.AgentRevoked); ended.Detail != "expired" {
		t.Errorf("logged %+v", ended)
	}
	check(t, h.Close())
	if left := filesHolding(t, h, "kept-value"); len(left) > 0 {
		t.Errorf("still on disk: %v", left)
	}
}

func TestPairingAgainNarrowsAtOnceAndWidensWithoutInterruption(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	agent := h.Pair(named("agent"))
	agent.SignIn(shop.URL, "buyer")

	wider, err := h.Root.Pair(t.Context(), wire.PairRequest{ClientID: "agent", Admin: true, RateLimit: new(0)})
	check(t, err)
	agent.Fails(wire.CodeScope, "js", "1")
	session, err := agent.Connect(t.Context(), wire.ConnectRequest{SetupKeyCamel: wider.SetupKey}, nil)
	check(t, err)
	agent.Fails(wire.CodeUnauthorized, "url")
	agent.Token = session.Token
	hubtest.Contains(t, agent.Must("js", "document.body.innerText"), "Signed in as buyer")

	narrower, err := h.Root.Pair(t.Context(), wire.PairRequest{ClientID: "agent", Scopes: wire.Scopes{wire.ScopeRead}})
	check(t, err)
	if wider.Superseded != nil || narrower.Superseded == nil || narrower.Superseded.TabsReleased != 1 {
		t.Errorf("superseded: wider %+v, narrower %+v", wider.Superseded, narrower.Superseded)
	}
	agent.Fails(wire.CodeUnauthorized, "url")
}

func TestAnOldTokensSocketEndsWhenItsSuccessorIsIssued(t *testing.T) {
	h := hubtest.Start(t)
	old := h.Pair(named("agent")).Socket()
	old.Say(wire.Inbound{Type: wire.MessagePing})
	old.Until(wire.MessagePong)
	h.Pair(withAdmin("agent")).Must("help")
	_, err := old.Receive(hubtest.Context(t))
	wantCode(t, err, wire.CodeUnauthorized)
}

func TestRotatingEndsEveryTokenAndRenewsRoot(t *testing.T) {
	h := hubtest.Start(t)
	agent, socket := h.Pair(named("agent")), h.Root.Follow()
	rotated, err := h.Root.Rotate(t.Context())
	check(t, err)
	if rotated.AgentsRevoked != 1 {
		t.Errorf("rotated %+v", rotated)
	}
	agent.Fails(wire.CodeUnauthorized, "help")
	h.Root.Fails(wire.CodeUnauthorized, "help")
	for err == nil {
		_, err = socket.Receive(hubtest.Context(t))
	}
	wantCode(t, err, wire.CodeUnauthorized)
	state, err := h.Settings.Running()
	check(t, err)
	hubtest.NewCaller(t, client.Local(state)).Must("help")
}

func TestAnAgentAsksToBePairedAndTheOperatorNarrowsIt(t *testing.T) {
	h := hubtest.Start(t)
	stranger := hubtest.NewCaller(t, &client.Client{URL: h.TunnelURL})
	request := wire.ConnectRequest{Agent: "asker", Scopes: wire.Scopes{wire.ScopeRead, wire.ScopeWrite}, Reason: "to read a report"}
	_, err := stranger.Connect(t.Context(), request, nil)
	if err == nil {
		t.Fatal("the tunnel took a keyless request before it was opened to them")
	}
	_, err = h.Root.OpenToRequests(t.Context(), true)
	check(t, err)

	_, err = stranger.Connect(t.Context(), request, func(code string) {
		_, err := h.Root.Deny(t.Context(), code)
		check(t, err)
	})
	wantCode(t, err, wire.CodeDenied)

	session, err := stranger.Connect(t.Context(), request, func(code string) {
		waiting, err := h.Root.Requests(t.Context())
		check(t, err)
		hubtest.Contains(t, asJSON(t, waiting), code, "to read a report", `"remote":true`)
		_, err = h.Root.Approve(t.Context(), strings.ToLower(code), wire.PairRequest{Scopes: wire.Scopes{wire.ScopeRead}})
		check(t, err)
	})
	check(t, err)
	stranger.Token = session.Token
	stranger.Must("tabs")
	stranger.Fails(wire.CodeScope, "newtab")
	hubtest.Contains(t, asJSON(t, h.Root.Log()), "pairing.requested", "pairing.denied", "pairing.approved", "agent.paired")
}

func TestAReadOnlyAgentFindsThePageThatWasOpenedForIt(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	h.Root.SignIn(shop.URL, "operator")
	reader := h.PairRemote(wire.PairRequest{
		Scopes: wire.Scopes{wire.ScopeRead}, Open: shop.URL + "/order", Domains: []string{"127.0.0.1"}, ShareLogins: []string{"127.0.0.1"},
	})
	h.Restart()
	hubtest.Contains(t, reader.Must("text"), "Your order")
	reader.Fails(wire.CodeScope, "click", "#submit")
}

func TestAFloodOfGuessesHarmsNobody(t *testing.T) {
	h := hubtest.Start(t)
	agent := h.PairRemote(named("agent"))
	invited, err := h.Root.Pair(t.Context(), named("invited"))
	check(t, err)
	stranger, limited := &client.Client{URL: h.TunnelURL}, 0
	for i := range 1000 {
		_, err := stranger.Connect(t.Context(), wire.ConnectRequest{SetupKey: "gsk_setup_" + itoa(i)}, nil)
		if wire.HasCode(err, wire.CodeRateLimited) {
			limited++
		}
	}
	if limited == 0 {
		t.Error("the flood limit never held")
	}
	agent.Must("help")
	_, err = stranger.Connect(t.Context(), wire.ConnectRequest{SetupKey: invited.SetupKey}, nil)
	check(t, err)
	if logged := len(h.Root.Log()); logged > 100 {
		t.Errorf("the flood left %d events", logged)
	}
}
