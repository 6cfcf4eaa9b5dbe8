package web_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/client"
	"pairhub/hub/daemon"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func (p *page) openOwnTunnel(scope string) {
	p.t.Helper()
	p.sees(scope+" .step.done", "Allow a tunnel")
	p.click(scope+" summary", "Use an address")
	p.fill(scope+" [name=listen]", "127.0.0.1:0")
	p.press(scope, "Open the tunnel")
	p.sees(scope, "The tunnel is open at http://127.0.0.1:")
}

// inBlock reads a NAME=value line of the instructions.
func inBlock(t *testing.T, block, name string) string {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + name + `=(.+)$`).FindStringSubmatch(block)
	if match == nil {
		t.Fatalf("no %s in:\n%s", name, block)
	}
	return match[1]
}

func connectBy(t *testing.T, block string) *hubtest.Caller {
	t.Helper()
	agent := &client.Client{URL: strings.TrimSuffix(inBlock(t, block, "CONNECT_URL"), "/connect")}
	session, err := agent.Connect(hubtest.Context(t), wire.ConnectRequest{SetupKey: inBlock(t, block, "SETUP_KEY")}, nil)
	bt.OK(t, err)
	agent.Token = session.Token
	return hubtest.NewCaller(t, agent)
}

func TestTheFormGivesABlockThatPairsWithWhatWasChosen(t *testing.T) {
	h := hubtest.Start(t)
	shop := hubtest.NewShop(t).At("shop.localhost")
	h.Root.SignIn(shop, "owner")
	p := dashboard(t, h)
	p.press("#top", "Pair")
	p.fill("#pair [name=name]", " codex ")
	p.choose("#pair [name=kind]", "Codex")
	p.click("#pair label", "Run scripts")
	p.fill("#pair [name=domains]", "Other.localhost")
	p.fill("#pair [name=logins]", "shop.localhost")
	p.fill("#pair [name=open]", shop)
	p.choose("#pair [name=life]", "3600")
	p.click("#pair label", "Upload a file")
	p.press("#pair", "Create")
	p.sees("#pair .problem", "outside the agent's domains")
	p.fill("#pair [name=domains]", "Other.localhost,  shop.localhost")
	p.press("#pair", "Create")
	p.sees("#invitation-state", "Waiting for codex to connect", "4:")

	block := p.copied("the instructions")
	key := inBlock(t, block, "SETUP_KEY")
	hubtest.Contains(t, block, "1 hour")
	hubtest.Contains(t, p.copied("the command line"), "pairhub --url "+h.URL+" --token "+key)
	var config struct {
		MCPServers map[string]struct{ Args []string }
	}
	bt.OK(t, json.Unmarshal([]byte(p.copied("the MCP config")), &config))
	if got := strings.Join(config.MCPServers["pairhub"].Args, " "); got != "mcp --url "+h.URL+" --token "+key {
		t.Errorf("the MCP config runs %q", got)
	}

	agent := connectBy(t, block)
	p.sees("#invitation-state", "codex is connected")
	hubtest.Contains(t, agent.Must("text"), "Signed in as owner")
	agents, err := h.Root.Agents(t.Context())
	bt.OK(t, err)
	want := wire.Grant{
		Scopes: wire.Scopes{"read", "write", "admin", "meta"}, Domains: wire.Domains{"other.localhost", "shop.localhost"},
		TabPolicy: wire.OwnTabs, RateLimit: 10, Ask: []wire.Action{"upload"}, ShareLogins: []string{"shop.localhost"},
	}
	if !reflect.DeepEqual(agents[0].Grant, want) || agents[0].Kind != "Codex" {
		t.Errorf("the agent got %+v", agents[0])
	}
	p.press("#pair", "Watch it")
	p.sees(".stage", "Tea shop")
	hubtest.Lacks(t, eval[string](p, "document.documentElement.outerHTML"), key)
}

func TestTheCopiedCommandLineWorksAsItIs(t *testing.T) {
	h := hubtest.Start(t)
	p := dashboard(t, h)
	if config := p.copied("the MCP config"); config != `{"mcpServers":{"pairhub":{"command":"pairhub","args":["mcp"]}}}` {
		t.Errorf("the config for a local agent is %s", config)
	}
	p.press(".welcome", "Pair an agent")
	p.press("#pair", "Create")
	line := strings.Fields(p.copied("the command line"))
	hubtest.Contains(t, hubtest.NewProgram(t).Must(line[1:]...), "tab")
	p.sees("#invitation-state", "is connected")
}

func TestAKeyThatAsksFirstIsApprovedInTheSameDialog(t *testing.T) {
	h := hubtest.Start(t)
	p := dashboard(t, h)
	p.press("#top", "Pair")
	p.click("#pair label", "Ask me when it connects")
	p.press("#pair", "Create")
	agent := askToPair(t, h.URL, wire.ConnectRequest{SetupKey: inBlock(t, p.copied("the instructions"), "SETUP_KEY")})
	p.sees("#invitation-state", agent.code)
	p.press("#invitation-state", "Approve")
	bt.OK(t, <-agent.done)
	p.sees("#invitation-state", "is connected")
}

func TestAKeyThatLapsesIsNotTakenForConnectedBesideItsNamesake(t *testing.T) {
	var ahead atomic.Int64
	h := hubtest.Start(t, func(s *daemon.Settings) {
		s.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	})
	h.Pair(wire.PairRequest{ClientID: "codex", RateLimit: new(10)})
	p := dashboard(t, h)
	p.press("#top", "Pair")
	p.fill("#pair [name=name]", "codex")
	p.press("#pair", "Create")
	p.sees("#invitation-state", "Waiting for codex")
	ahead.Store(int64(6 * time.Minute))
	p.sees("#invitation-state", "ended without a pairing")
	p.seesNo("#invitation")
	p.press("#pair", "Start again")
	p.sees("#pair", "Kind of agent")
}

func TestARemoteAgentIsLedThroughConsentAndTheTunnel(t *testing.T) {
	h := hubtest.Start(t)
	p := dashboard(t, h)
	p.press("#top", "Pair")
	p.click("#pair label", "Somewhere else")
	p.fill("#pair [name=name]", "far")
	p.press("#pair", "Create")
	p.sees("#pair .problem", "Open the tunnel first")
	p.seesNo(".pending")
	p.until("document.querySelector('#pair .step button:disabled')")
	p.press("#pair", "I allow it")
	p.openOwnTunnel("#pair")
	p.press("#pair", "Create")

	tunnel, err := h.Root.Tunnel(t.Context())
	bt.OK(t, err)
	block := p.copied("the instructions")
	hubtest.Contains(t, block+p.copied("the command line"), "CONNECT_URL="+tunnel.URL, "--url "+tunnel.URL)
	p.click("#pair summary", "Without pairhub")
	hubtest.Contains(t, p.copied("the MCP config for HTTP"), tunnel.URL+"/mcp", "Bearer <token>")
	hubtest.Lacks(t, block, h.URL)
	connectBy(t, block)
	p.press("#pair", "Done")
	p.sees(card("far"), "remote")

	p.press("#top", "Tunnel open")
	p.press("#tunnel", "Take requests")
	p.sees("#tunnel", "can ask to pair for another")
	askToPair(t, tunnel.URL, wire.ConnectRequest{Agent: "keyless"})
	p.sees("#needs", "the tunnel, 127.0.0.1")
	p.press("#tunnel", "Close the tunnel")
	p.press("#tunnel", "Withdraw consent")
	p.sees("#tunnel", "I allow it")
	if tunnel, _ = h.Root.Tunnel(t.Context()); tunnel.URL != "" || tunnel.Consent {
		t.Errorf("the tunnel is %+v", tunnel)
	}
}
