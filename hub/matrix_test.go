package hub_test

import (
	"slices"
	"strings"
	"testing"

	"pairhub/hub/client"
	"pairhub/hub/command"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

// The permission matrix is spelled out here, apart from the table, so that a
// change to who may do what has to be made twice.
var (
	allowedByScope = map[wire.Scope]string{
		wire.ScopeRead: `accessibility attrs console css data dialog forms help html inspect is links media network pdf perf
			screenshot snapshot status tabs text url`,
		wire.ScopeWrite: `archive back check click closetab dialog-accept dialog-dismiss download drag fill forward goto handoff
			help hover load-html newtab press reload resume scrape scroll select type uncheck upload viewport wait`,
		wire.ScopeAdmin:   `cleanup cookie cookie-import cookies eval header help js prettyscreenshot storage style useragent`,
		wire.ScopeMeta:    `chain diff frame help inbox responsive snapshot tab watch`,
		wire.ScopeControl: `help restart state stop`,
	}
	operatorOnly    = `focus tab-each`
	allowedOnTunnel = `goto click text screenshot html links forms accessibility attrs media data scroll press type select wait
		eval newtab tabs back forward reload snapshot fill url closetab
		help chain hover drag check uncheck upload download frame tab is css console network dialog dialog-accept
		dialog-dismiss viewport pdf handoff resume inbox`
)

func lists(names, name string) bool { return slices.Contains(strings.Fields(names), name) }

func TestEveryCommandScopeAndListenerIsPinned(t *testing.T) {
	h := hubtest.Start(t)
	for _, spec := range command.All() {
		known := lists(operatorOnly, spec.Name)
		for _, names := range allowedByScope {
			known = known || lists(names, spec.Name)
		}
		if !known {
			t.Errorf("%s is not in the matrix", spec.Name)
		}
	}
	for scope, allowed := range allowedByScope {
		session, err := h.Root.Mint(t.Context(), wire.PairRequest{ClientID: string(scope), Scopes: wire.Scopes{scope}})
		check(t, err)
		for _, url := range []string{h.URL, h.TunnelURL} {
			agent := hubtest.NewCaller(t, &client.Client{URL: url, Token: session.Token})
			for _, spec := range command.All() {
				// A command that is let through stops at its arguments, so nothing runs.
				want := wire.CodeUsage
				if url == h.TunnelURL && !lists(allowedOnTunnel, spec.Name) {
					want = wire.CodeTunnel
				} else if !lists(allowed, spec.Name) {
					want = wire.CodeScope
				}
				for _, name := range append([]string{spec.Name, " " + strings.ToUpper(spec.Name)}, spec.Aliases...) {
					agent.Fails(want, name, "--no-such-flag")
				}
			}
		}
	}
	for _, spec := range command.All() {
		h.Root.Fails(wire.CodeUsage, spec.Name, "--no-such-flag")
	}
}

func TestStepsPassTheSameChecksAsCommands(t *testing.T) {
	h := hubtest.Start(t)
	local := h.Pair(wire.PairRequest{ClientID: "local", Domains: []string{"a.localhost"}})
	hubtest.Contains(t, local.Fails(wire.CodeScope, "chain", "help | js 1").Message, "Chain rejected: step 2")
	local.Fails(wire.CodeDomainBlocked, "chain", `[["help"],["goto","http://b.localhost/"]]`)
	local.Fails(wire.CodeUsage, "chain", `[["chain","help"]]`)
	h.PairRemote(withAdmin("remote")).Fails(wire.CodeTunnel, "chain", "help | cookies")

	var batch struct{ Results []struct{ Status int } }
	check(t, local.Call(t.Context(), "POST", "/batch", map[string]any{"commands": []wire.Request{
		{Command: "js", Args: wire.Words{"1"}}, {Command: "help"}, {Command: "batch"},
	}}, &batch))
	if got := asJSON(t, batch.Results); got != `[{"Status":403},{"Status":200},{"Status":400}]` {
		t.Errorf("batch gave %s", got)
	}
	for _, event := range local.Log() {
		if event.Type == wire.CommandStarted && event.Command != "help" {
			t.Errorf("a refused step ran: %+v", event)
		}
	}
}

func TestWritingAScriptResultNeedsWriteAndTheLocalListener(t *testing.T) {
	h := hubtest.Start(t)
	h.Pair(wire.PairRequest{Scopes: wire.Scopes{wire.ScopeAdmin}}).Fails(wire.CodeScope, "js", "1", "--out", "a.txt")
	remote := h.PairRemote(withAdmin("remote"))
	for _, flag := range []string{"--out", "--out=a.txt", "--OUT"} {
		remote.Fails(wire.CodeTunnel, "eval", "1", flag, "a.txt")
	}
}

func TestRateLimitCountsAChainOnceAndSaysWhenToRetry(t *testing.T) {
	h := hubtest.Start(t)
	agent := h.Pair(wire.PairRequest{RateLimit: new(1)})
	hubtest.Lacks(t, agent.Must("chain", strings.Repeat("inbox | ", 49)+"inbox"), "ERROR")
	agent.Fails(wire.CodeUsage, "chain", strings.Repeat("inbox | ", 50)+"inbox")
	for range 100 {
		if _, err := agent.Run("inbox"); err != nil {
			wantCode(t, err, wire.CodeRateLimited)
			hubtest.Contains(t, wire.AsError(err).Hint, "Max 1 requests/second. Retry after")
			return
		}
	}
	t.Error("the limit never held")
}

func TestAnActionsSnapshotNeedsTheScopeOfSnapshot(t *testing.T) {
	agent := hubtest.Start(t).Pair(wire.PairRequest{Scopes: wire.Scopes{wire.ScopeWrite}})
	agent.Fails(wire.CodeScope, "goto", "about:blank", "--snapshot")
	agent.Fails(wire.CodeScope, "newtab", "about:blank", "--snapshot")
}
