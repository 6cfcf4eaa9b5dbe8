package hub_test

import (
	"fmt"
	"net/http"
	"testing"

	"pairhub/browser/browsertest"
	"pairhub/hub/client"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func TestTwoAgentsOnOneSiteStayThemselves(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	first, second := h.Pair(withAdmin("first")), h.Pair(withAdmin("second"))
	first.SignIn(shop.URL, "user-one")
	second.SignIn(shop.URL, "user-two")
	first.Must("goto", shop.URL+"/?mark=only-first")
	first.Must("js", "console.log('only-first'); localStorage.mark = 'only-first'")

	hubtest.Contains(t, first.Must("text"), "user-one")
	second.Must("reload")
	hubtest.Contains(t, second.Must("text"), "user-two")
	for _, name := range []string{"tabs", "console", "network", "storage", "status", "cookies"} {
		hubtest.Lacks(t, second.Must(name), "only-first", "user-one")
	}
	for _, event := range second.Log() {
		if event.Agent != "second" {
			t.Errorf("second was shown %+v", event)
		}
	}
	h.Root.Must("goto", shop.URL)
	hubtest.Contains(t, h.Root.Must("text"), "Signed out")
	hubtest.Contains(t, h.Root.Must("tabs"), "only-first (first)", "(second)")
}

func TestANameUsedAgainInheritsNothing(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	earlier := h.Pair(named("agent"))
	earlier.SignIn(shop.URL, "user-one")
	earlier.Must("screenshot", "kept.png")
	_, err := h.Root.Revoke(t.Context(), "agent")
	check(t, err)

	later := h.Pair(named("agent"))
	hubtest.Lacks(t, asJSON(t, later.Log()), "screenshot", "user-one")
	later.Must("goto", shop.URL)
	hubtest.Contains(t, later.Must("text"), "Signed out")
	_, err = later.OpenFile(t.Context(), "kept.png")
	wantCode(t, err, wire.CodeMissing)
}

func TestTheOperatorTypesInTheirOwnTabWhileAnAgentWorks(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	agent := h.Pair(named("agent"))
	agent.Must("goto", shop.URL+"/login")
	own := h.Root.Reply("goto", shop.URL+"/login").TabID
	h.Root.Must("click", "#user")

	feed := h.Root.Follow()
	waiting := inBackground(agent, "wait", "#never", "300000")
	waitingIn := feed.Await(wire.CommandStarted, ofCommand("wait")).TabID
	h.Root.Must("type", "one")
	agent.Must("newtab", shop.URL+"/login")
	agent.Must("click", "#password")
	if typed := h.Root.Reply("type", "two"); typed.TabID != own {
		t.Errorf("the operator's text went to tab %d", typed.TabID)
	}
	if got := h.Root.Must("js", "user.value + ' ' + document.activeElement.id"); got != "onetwo user" {
		t.Errorf("the operator's field and focus: %q", got)
	}
	agent.Must("closetab", itoa(waitingIn))
	wantCode(t, (<-waiting).err, wire.CodeTabGone)
}

func TestEachWorkspaceHasItsOwnCurrentTab(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	in := func(workspace string) *hubtest.Caller {
		return hubtest.NewCaller(t, &client.Client{URL: h.URL, Token: h.Root.Token, Workspace: workspace})
	}
	in("/projects/a").Must("goto", shop.URL+"/login")
	in("/projects/b").Must("goto", shop.URL+"/thanks")
	if got := in("/projects/a").Must("url"); got != shop.URL+"/login" {
		t.Errorf("workspace a is at %q", got)
	}
}

func TestNamingAnothersTabIsRefusedEverywhere(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	owner, other := h.Pair(named("owner")), h.Pair(named("other"))
	mine := other.Reply("goto", shop.URL).TabID
	for _, holder := range []*hubtest.Caller{owner, h.Root} {
		id := holder.Reply("goto", shop.URL).TabID
		for _, request := range []wire.Request{
			{Command: "closetab", Args: wire.Words{itoa(id)}},
			{Command: "closetab", Args: wire.Words{"--id=" + itoa(id)}, TabID: mine},
			{Command: "closetab", Args: wire.Words{itoa(mine)}, TabID: id},
			{Command: "tab", Args: wire.Words{itoa(id)}},
			{Command: "text", TabID: id},
			{Command: "dialog-accept", TabID: id},
			{Command: "handoff", TabID: id},
			{Command: "resume", TabID: id},
			{Command: "chain", Args: wire.Words{"text"}, TabID: id},
			{Command: "chain", Args: wire.Words{fmt.Sprintf("url | tab %d | text", id)}},
			{Command: "chain", Args: wire.Words{fmt.Sprintf(`[["closetab",%d]]`, id)}},
		} {
			_, err := other.Do(t.Context(), request)
			wantCode(t, err, wire.CodeTabNotOwned)
		}
		socket := other.Socket()
		socket.Say(wire.Inbound{Type: wire.MessageWatch, Request: wire.Request{TabID: id}})
		if refusal := socket.Next(); refusal.Status != http.StatusForbidden {
			t.Errorf("watching another's tab gave %+v", refusal)
		}
		hubtest.Contains(t, holder.Must("text"), "Signed out")
	}
}

func TestAClosedTabIsAnErrorAndNeverAnotherTab(t *testing.T) {
	h := hubtest.Start(t)
	site := browsertest.Serve(t, browsertest.Pages{
		"/":      `<button onclick="window.open('/popup')">Open</button>`,
		"/popup": `<button onclick="window.close()">Close</button>`,
	})
	agent := h.Pair(named("agent"))
	feed := agent.Follow()
	first := agent.Reply("goto", site.URL).TabID

	told := agent.Must("click", "button")
	popup := feed.Await(wire.TabOpened, func(event wire.Event) bool { return event.TabID != first }).TabID
	hubtest.Contains(t, told+agent.Must("tab", itoa(popup)), fmt.Sprintf("Tab %d opened", popup))
	agent.Must("click", "text=Close")
	feed.Await(wire.TabClosed)
	agent.Fails(wire.CodeTabGone, "text")

	agent.Must("tab", itoa(first))
	agent.Must("newtab", site.URL)
	h.Root.Must("closetab", itoa(popup+1))
	agent.Fails(wire.CodeTabGone, "url")
	hubtest.Contains(t, agent.Must("chain", fmt.Sprintf("tab %d | click button", popup)), "Stopped: 1 step did not run")
}

func TestASharedAgentWorksInTheOperatorsProfileButNeverSeesTheDashboard(t *testing.T) {
	h, shop := hubtest.Start(t), hubtest.NewShop(t)
	h.Root.SignIn(shop.URL, "operator")
	own := h.Pair(named("own")).Reply("goto", shop.URL).TabID
	shared := h.Pair(wire.PairRequest{ClientID: "shared", TabPolicy: wire.SharedTabs, Admin: true})
	shared.Must("goto", shop.URL)
	hubtest.Contains(t, shared.Must("text"), "Signed in as operator")
	shared.Fails(wire.CodeTabNotOwned, "tab", itoa(own))

	dashboard := h.Root.Reply("newtab", h.URL+"/health").TabID
	shared.Fails(wire.CodeTabNotOwned, "tab", itoa(dashboard))
	h.Root.Must("goto", shop.URL+"/?was=dashboard")
	shared.Fails(wire.CodeTabNotOwned, "tab", itoa(dashboard))
	hubtest.Lacks(t, shared.Must("tabs"), "was=dashboard")

	shared.Fails(wire.CodeDomainBlocked, "goto", h.URL)
	feed := h.Root.Follow()
	_, _ = shared.Run("js", fmt.Sprintf("location = %q", h.URL+"/health"))
	feed.Await(wire.TabNavigated, func(event wire.Event) bool { return event.Agent == "shared" && event.URL == h.URL+"/health" })
	shared.Fails(wire.CodeTabNotOwned, "text")

	onTunnel := hubtest.NewCaller(t, &client.Client{URL: h.TunnelURL, Token: shared.Token})
	if _, err := onTunnel.Run("tabs"); err == nil {
		t.Error("a shared agent got in through the tunnel")
	}
}

func TestPipelinedCommandsRunAndAnswerInOrderWithinATab(t *testing.T) {
	h := hubtest.Start(t)
	agent := h.Pair(withAdmin("agent"))
	socket := agent.Socket()
	const commands = 100
	for i := range commands {
		socket.Say(wire.Inbound{ID: []byte(itoa(i)), Request: wire.Request{Command: "js", Args: wire.Words{"self.n = (self.n ?? -1) + 1"}}})
	}
	for i := range commands {
		if result := socket.Next(); result.Reply == nil || string(result.ID) != itoa(i) || result.Result != itoa(i) {
			t.Fatalf("result %d is %s", i, asJSON(t, result))
		}
	}
}
