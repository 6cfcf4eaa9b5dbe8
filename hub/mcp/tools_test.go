package mcp_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pairhub/hub/command"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

func TestEveryScopeSetGetsASmallListThatReachesJustItsCommands(t *testing.T) {
	h := hubtest.Start(t)
	largest := checkList(t, overHTTP(t, h.Root), func(*command.Spec) bool { return true })
	for set := 1; set < 1<<len(wire.AllScopes); set++ {
		var scopes wire.Scopes
		for i, scope := range wire.AllScopes {
			if set>>i&1 == 1 {
				scopes = append(scopes, scope)
			}
		}
		if scopes.Has(wire.ScopeControl) && !scopes.Has(wire.ScopeAdmin) {
			continue // No pairing has that.
		}
		agent := h.Pair(wire.PairRequest{ClientID: fmt.Sprint("agent-", set), Scopes: scopes, Control: scopes.Has(wire.ScopeControl)})
		for _, url := range []string{h.URL, h.TunnelURL} {
			agent.URL = url
			t.Run(scopes.Join("+"), func(t *testing.T) {
				largest = max(largest, checkList(t, overHTTP(t, agent), func(spec *command.Spec) bool {
					return spec.AllowedBy(scopes) && (spec.Tunnel || url == h.URL)
				}))
			})
		}
	}
	t.Logf("the largest list is %d bytes", largest)
}

func checkList(t *testing.T, s session, may func(*command.Spec) bool) (size int) {
	t.Helper()
	list, err := s.ListTools(hubtest.Context(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	encoded, _ := json.Marshal(list)
	if len(encoded) >= 12_000 || list.CacheScope != "private" {
		t.Errorf("the list has %d bytes, and its cache scope is %q", len(encoded), list.CacheScope)
	}
	var offered []string
	for _, tool := range list.Tools {
		if command.Find(tool.Name) != nil {
			offered = append(offered, tool.Name)
		} else if _, names, found := strings.Cut(tool.Description, ": "); found {
			names, _, _ = strings.Cut(names, ".")
			offered = append(offered, strings.Fields(names)...)
		}
	}
	slices.Sort(offered)
	if want := command.Names(may); !slices.Equal(offered, want) {
		t.Errorf("offered %v\nwant    %v", offered, want)
	}
	return len(encoded)
}

func TestAnnotationsSayWhichToolsChangeThings(t *testing.T) {
	tools := overHTTP(t, hubtest.Start(t).Root).tools()
	readOnly := []string{"more", "read", "screenshot", "snapshot", "tabs", "text", "wait"}
	for _, name := range append(readOnly, "click", "newtab", "run") {
		if tools[name] == nil {
			t.Fatalf("there is no tool %s", name)
		}
	}
	for name, tool := range tools {
		hints := tool.Annotations
		if hints.ReadOnlyHint != slices.Contains(readOnly, name) {
			t.Errorf("%s: readOnlyHint is %v", name, hints.ReadOnlyHint)
		}
		if !hints.ReadOnlyHint && *hints.DestructiveHint != (name != "newtab") {
			t.Errorf("%s: destructiveHint is %v", name, *hints.DestructiveHint)
		}
	}
}

func TestBadArgumentsAreToolErrorsThatRunNothing(t *testing.T) {
	agent := hubtest.Start(t).Pair(wire.PairRequest{})
	s := overHTTP(t, agent)
	for _, c := range []struct {
		tool      string
		arguments args
		want      string
	}{
		{"click", args{"selector": "#a", "tab": 2}, "Unknown argument \"tab\"\n`click` takes: selector, x, y"},
		{"fill", args{"selector": "#a"}, "Missing value"},
		{"fill", args{"selector": "#a", "value": args{"a": "hunter2"}}, "value must be of type string"},
		{"fill", args{"selector": []string{"#a"}, "value": "hunter2"}, "selector must be of type string"},
		{"snapshot", args{"interactive": "no"}, "interactive must be of type boolean"},
		{"text", args{"tabId": "first"}, "tabId must be a tab's number"},
		{"click", args{"selector": "#a", "count": 9}, "count must be a whole number from 1 to 3"},
		{"screenshot", args{"path": "a.png"}, `Unknown argument "path"`},
		{"read", line("click", "#a"), "Use the tool `run`"},
		{"read", line("pdf", "a.pdf"), "Use the tool `run`"},
		{"run", line("cookies"), "(scope_denied): Command \"cookies\" not allowed by your token scope\nYour scopes:"},
		{"more", args{"cursor": "abc-2"}, "No page is kept under that cursor"},
	} {
		text := s.fails(c.tool, c.arguments)
		hubtest.Contains(t, text, c.want)
		hubtest.Lacks(t, text, "hunter2")
	}
	if i := slices.IndexFunc(agent.Log(), func(e wire.Event) bool { return e.Type == wire.CommandStarted }); i >= 0 {
		t.Errorf("a command ran: %+v", agent.Log()[i])
	}
}

func BenchmarkCallOverHTTP(b *testing.B) {
	s := overHTTP(b, hubtest.Start(b).Pair(wire.PairRequest{}))
	for b.Loop() {
		if _, err := s.CallTool(b.Context(), &sdk.CallToolParams{Name: "tabs"}); err != nil {
			b.Fatal(err)
		}
	}
}
