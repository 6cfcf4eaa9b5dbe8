package mcp_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pairhub/browser/browsertest"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func agentsOf(t *testing.T, program *hubtest.Program) (names []string) {
	t.Helper()
	agents, err := program.Root().Agents(hubtest.Context(t))
	if err != nil {
		t.Fatal(err)
	}
	for _, agent := range agents {
		names = append(names, agent.ClientID)
	}
	return names
}

func TestEachStdioClientIsItsOwnAgentForAsLongAsItRuns(t *testing.T) {
	program, shop := hubtest.NewProgram(t), hubtest.NewShop(t)
	process := program.Command("mcp")
	first, second := connect(t, "My Editor", &sdk.CommandTransport{Command: process}), overStdio(t, program, "My Editor")
	if tools := first.tools(); tools["click"] == nil || tools["eval"] != nil {
		t.Errorf("the tools are not those of the default scopes: %v", tools)
	}
	if state, _ := program.Running(); state != nil {
		t.Error("listing the tools started a daemon")
	}

	first.signIn(shop, "ada")
	hubtest.Contains(t, second.home(shop), "Signed out")
	names := agentsOf(t, program)
	if !regexp.MustCompile(`^my-editor-\w{6} my-editor-\w{6}$`).MatchString(strings.Join(names, " ")) {
		t.Fatalf("the agents are %q", names)
	}

	for _, interruption := range []string{"restart", "stop"} {
		program.Must(interruption)
		hubtest.Contains(t, first.home(shop), "Signed in as ada")
	}

	events := program.Root().Follow()
	_ = second.Close()
	events.Await(wire.AgentRevoked, func(e wire.Event) bool { return e.Agent == names[1] })
	hubtest.Contains(t, first.must("text", nil), "Signed in as ada")
	if err := process.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	events.Await(wire.AgentRevoked, func(e wire.Event) bool { return e.Agent == names[0] })
	if left := agentsOf(t, program); len(left) > 0 {
		t.Errorf("agents are left: %q", left)
	}
}

func TestStdio(t *testing.T) {
	program, shop, site := hubtest.NewProgram(t), hubtest.NewShop(t), browsertest.Serve(t, pages)

	t.Run("a revoked client stays revoked", func(t *testing.T) {
		s := overStdio(t, program, "")
		s.must("tabs", nil)
		if _, err := program.Root().Revoke(hubtest.Context(t), agentsOf(t, program)[0]); err != nil {
			t.Fatal(err)
		}
		hubtest.Contains(t, s.fails("tabs", nil), "unauthorized")
	})

	t.Run("a named agent lasts", func(t *testing.T) {
		s := overStdio(t, program, "editor", "--agent", "reviewer")
		s.signIn(shop, "grace")
		_ = s.Close()
		hubtest.Contains(t, overStdio(t, program, "editor", "--agent", "reviewer").home(shop), "Signed in as grace")
	})

	t.Run("a paired agent gets the tools of its scopes and listener", func(t *testing.T) {
		h := hubtest.Start(t)
		agent := h.PairRemote(wire.PairRequest{Scopes: wire.Scopes{wire.ScopeRead}})
		s := overStdio(t, program, "editor", "--url", h.TunnelURL, "--token", agent.Token)
		if tools := s.tools(); tools["text"] == nil || tools["click"] != nil || strings.Contains(tools["read"].Description, "perf") {
			t.Errorf("the tools are %v", tools)
		}
		hubtest.Contains(t, s.fails("run", line("perf")), "tunnel_denied")
	})

	t.Run("file names are local paths", func(t *testing.T) {
		s := overStdio(t, program, "editor")
		if err := os.WriteFile(filepath.Join(program.Home, "notes.txt"), []byte("green tea"), 0o600); err != nil {
			t.Fatal(err)
		}
		s.must("goto", args{"url": site.URL})
		s.must("upload", args{"selector": "#file", "files": "./notes.txt"})
		s.must("wait", args{"text": "green tea"})
		hubtest.Contains(t, s.fails("upload", args{"selector": "#file", "files": []string{"./absent.txt"}}), "File not found")

		result := s.call(false, "run", line("screenshot", "shots/page.png"))
		hubtest.Contains(t, textOf(result), "Local copy: "+filepath.Join(program.Home, "shots", "page.png"))
		if _, err := os.Stat(filepath.Join(program.Home, "shots", "page.png")); err != nil || len(widthsIn(t, result)) != 1 {
			t.Errorf("%d images, and the file: %v", len(result.Content)-1, err)
		}
	})

	t.Run("a cancelled call ends in the hub, with a requestId too", func(t *testing.T) {
		s := overStdio(t, program, "editor", "--agent", "waiter")
		events := program.Root().Follow()
		isWait := func(e wire.Event) bool { return e.Agent == "waiter" && e.Command == "wait" }
		for _, requestID := range []string{"", "r1"} {
			ctx, cancel := context.WithCancel(hubtest.Context(t))
			go func() { _, _ = s.try(ctx, "wait", args{"text": "never", "timeout": 300_000, "requestId": requestID}) }()
			events.Await(wire.CommandStarted, isWait)
			cancel()
			if ended := events.Await(wire.CommandFinished, isWait); ended.Code != wire.CodeCancelled {
				t.Errorf("the wait ended with %q", ended.Code)
			}
		}
		s.must("goto", args{"url": site.URL})
		for range 2 {
			s.must("run", args{"command": "chain", "args": "click text=Add | text", "requestId": "r2"})
		}
		hubtest.Contains(t, s.must("text", nil), "Count 1")
	})
}
