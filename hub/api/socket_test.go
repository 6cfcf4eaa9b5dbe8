package api_test

import (
	"bytes"
	"image/jpeg"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pairhub/hub/client"
	"pairhub/hub/daemon"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func commandMessage(id, name string, args ...string) wire.Inbound {
	return wire.Inbound{ID: []byte(id), Request: wire.Request{Command: name, Args: args}}
}

func wantResult(t *testing.T, socket *hubtest.Socket, id string, status int) client.Message {
	t.Helper()
	result := socket.Until(wire.MessageResult)
	if string(result.ID) != id || result.Status != status {
		t.Fatalf("want %d for %s, got %d for %s: %+v", status, id, result.Status, result.ID, result.Error)
	}
	return result
}

func TestASocketNeedsATokenBeforeAnythingElse(t *testing.T) {
	h := hubtest.Start(t)
	agent := h.Pair(wire.PairRequest{})
	anonymous := hubtest.NewCaller(t, &client.Client{URL: h.TunnelURL})
	for _, first := range []wire.Inbound{
		commandMessage("1", "help"), {Type: wire.MessageSubscribe, Token: agent.Token},
		{Type: wire.MessageAuth}, {Type: wire.MessageAuth, Token: h.Root.Token},
	} {
		socket := anonymous.Socket()
		socket.Say(first)
		refusal := socket.Next()
		if _, err := socket.Receive(hubtest.Context(t)); refusal.Error == nil || !wire.HasCode(err, wire.CodeUnauthorized) {
			t.Errorf("%+v got %+v, then %v", first, refusal, err)
		}
	}
}

func TestTabsRunSideBySideAndACommandCanBeCancelled(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	socket := h.Pair(wire.PairRequest{}).Follow()
	socket.Say(commandMessage(`"open"`, "newtab", shop.URL))
	socket.Say(commandMessage(`"wait"`, "wait", "#never", "300000"))
	socket.Say(commandMessage(`"queued"`, "goto", shop.URL+"/thanks"))
	socket.Say(commandMessage(`"last"`, "url"))
	wantResult(t, socket, `"open"`, http.StatusOK)
	socket.Say(commandMessage(`"beside"`, "newtab", shop.URL+"/login"))
	wantResult(t, socket, `"beside"`, http.StatusOK)

	socket.Say(wire.Inbound{Type: wire.MessageCancel, ID: []byte(`"queued"`)})
	hubtest.Contains(t, wantResult(t, socket, `"queued"`, wire.StatusCancelled).Hint, "nothing was done")
	socket.Say(wire.Inbound{Type: wire.MessageCancel, ID: []byte(`"wait"`)})
	wantResult(t, socket, `"wait"`, wire.StatusCancelled)
	if last := wantResult(t, socket, `"last"`, http.StatusOK); last.Result != shop.URL+"/" {
		t.Errorf("the first tab is at %q", last.Result)
	}
}

func TestAChainStreamsItsStepsAndKeepsThemTogether(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	socket := h.Pair(wire.PairRequest{}).Socket()
	socket.Say(commandMessage("1", "chain", "goto "+shop.URL+" | click #none --timeout 0 | goto "+shop.URL+"/login"))
	socket.Say(commandMessage("2", "url"))
	for i, status := range []int{200, 422, 200} {
		if step := socket.Next(); step.Type != wire.MessageStep || *step.Index != i || step.Status != status {
			t.Fatalf("step %d is %+v", i, step)
		}
	}
	hubtest.Contains(t, wantResult(t, socket, "1", 200).Result, "[goto] Navigated", "\n\n[click] ERROR: ")
	hubtest.Contains(t, wantResult(t, socket, "2", 200).Result, "/login")
}

func TestBadMessagesAreExplainedAndTheSocketLivesOn(t *testing.T) {
	socket := hubtest.Start(t).Root.Socket()
	socket.Say(wire.Inbound{Type: "subscibe"})
	hubtest.Contains(t, socket.Until(wire.MessageError).Message, "Unknown message type")
	socket.Say(wire.Inbound{ID: []byte("1")})
	wantResult(t, socket, "1", http.StatusBadRequest)
	socket.Say(wire.Inbound{Type: wire.MessagePing})
	socket.Until(wire.MessagePong)
}

func TestAnAgentStreamsItsOwnFramesAndLines(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	agent, other := h.Pair(wire.PairRequest{Admin: true}), h.Pair(wire.PairRequest{Admin: true})
	socket := agent.Socket()
	socket.Say(wire.Inbound{Type: wire.MessageSubscribe, Console: true, Network: true})
	socket.Until(wire.MessageSubscribed)
	other.Must("js", "console.log('theirs')")
	tab := agent.Reply("goto", shop.URL+"/login").TabID
	agent.Must("js", "console.log('ours')")
	var lines string
	for !strings.Contains(lines, "ours") || !strings.Contains(lines, "/login") {
		lines += socket.Until(wire.MessageLine).Line.Text + "\n"
	}
	hubtest.Lacks(t, lines, "theirs")

	socket.Say(wire.Inbound{Type: wire.MessageWatch, Request: wire.Request{TabID: tab}})
	if _, err := jpeg.Decode(bytes.NewReader(socket.Until("").JPEG)); err != nil {
		t.Errorf("the frame is not a JPEG: %v", err)
	}
}

func TestAStalledSubscriberLosesNothingAndDelaysNobody(t *testing.T) {
	h := hubtest.Start(t)
	stalled := h.Root.Follow()
	const events = 40_000
	for range events {
		h.Hub.Record(wire.Event{Type: wire.TunnelOpened, Detail: strings.Repeat("x", 300)})
	}
	h.Root.Must("help")
	stalled.Await(wire.CommandFinished)
	for i, event := range stalled.Events {
		if event.Seq != uint64(i+1) {
			t.Fatalf("event %d has seq %d", i+1, event.Seq)
		}
	}
}

func TestPrunedEventsAreReportedAsAGap(t *testing.T) {
	h := hubtest.Start(t, func(s *daemon.Settings) { s.KeepEvents = 10 })
	for range 5000 {
		h.Hub.Record(wire.Event{Type: wire.TunnelOpened})
	}
	h.Restart()
	socket := h.Root.Follow()
	gap := socket.Next()
	if first := socket.Await(wire.TunnelOpened); gap.Type != wire.MessageGap || gap.From != 1 || first.Seq != gap.To+1 {
		t.Errorf("got %+v, then %+v", gap, first)
	}
}

func TestTheClientInTheProtocolReferenceWorks(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	reference, err := os.ReadFile("../../docs/protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	_, source, _ := strings.Cut(string(reference), "```js\n")
	source, _, _ = strings.Cut(source, "```")
	pairing, err := h.Root.Pair(t.Context(), wire.PairRequest{Domains: []string{"127.0.0.1"}})
	if err != nil {
		t.Fatal(err)
	}
	node := exec.CommandContext(hubtest.Context(t), "node", "--experimental-websocket", "--input-type=module", "-",
		h.TunnelURL, pairing.SetupKey, shop.URL)
	node.Stdin = strings.NewReader(source)
	result := hubtest.Finish(node)
	hubtest.Contains(t, result.Stdout+result.Stderr, "tab.navigated", "Navigated to "+shop.URL, `[link] "Sign in"`)
}

func TestANewTabSentBehindAChainDoesNotTakeItsSteps(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	agent := h.Pair(wire.PairRequest{})
	agent.Must("goto", shop.URL+"/login")
	socket := agent.Socket()
	socket.Say(commandMessage("1", "wait", "#never", "300000"))
	socket.Say(commandMessage("2", "chain", "url | closetab | tabs"))
	socket.Say(commandMessage("3", "newtab", shop.URL+"/thanks"))
	wantResult(t, socket, "3", http.StatusOK)
	socket.Say(wire.Inbound{Type: wire.MessageCancel, ID: []byte("1")})
	wantResult(t, socket, "1", wire.StatusCancelled)
	hubtest.Contains(t, socket.Until(wire.MessageResult).Result, "[url] "+shop.URL+"/login", shop.URL+"/thanks")
	hubtest.Contains(t, agent.Must("url"), "/thanks")
}
