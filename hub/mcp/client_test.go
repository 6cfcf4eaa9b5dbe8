package mcp_test

import (
	"context"
	"net/http"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pairhub/hub/hubtest"
)

type args = map[string]any

// session is the SDK's client. It fails its test where it does not get what it expects.
type session struct {
	*sdk.ClientSession
	t testing.TB
}

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func connect(t testing.TB, clientName string, transport sdk.Transport) session {
	t.Helper()
	connected, err := sdk.NewClient(&sdk.Implementation{Name: clientName, Version: "1"}, nil).Connect(hubtest.Context(t), transport, nil)
	if err != nil {
		t.Fatalf("connecting: %v", err)
	}
	t.Cleanup(func() { _ = connected.Close() })
	return session{connected, t}
}

func overHTTP(t testing.TB, as *hubtest.Caller) session {
	t.Helper()
	return connect(t, "test", &sdk.StreamableClientTransport{
		Endpoint: as.URL + "/mcp", HTTPClient: &http.Client{Transport: withToken(as.Token)},
	})
}

func overStdio(t testing.TB, program *hubtest.Program, clientName string, flags ...string) session {
	t.Helper()
	return connect(t, clientName, &sdk.CommandTransport{Command: program.Command(append([]string{"mcp"}, flags...)...)})
}

func (s session) tools() map[string]*sdk.Tool {
	s.t.Helper()
	list, err := s.ListTools(hubtest.Context(s.t), nil)
	if err != nil {
		s.t.Fatalf("listing the tools: %v", err)
	}
	tools := map[string]*sdk.Tool{}
	for _, tool := range list.Tools {
		tools[tool.Name] = tool
	}
	return tools
}

func (s session) try(ctx context.Context, name string, arguments args) (*sdk.CallToolResult, error) {
	return s.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments})
}

func (s session) call(wantError bool, name string, arguments args) *sdk.CallToolResult {
	s.t.Helper()
	result, err := s.try(hubtest.Context(s.t), name, arguments)
	if err != nil {
		s.t.Fatalf("%s %v: %v", name, arguments, err)
	}
	if result.IsError != wantError {
		s.t.Fatalf("%s %v: isError is %v:\n%s", name, arguments, result.IsError, textOf(result))
	}
	return result
}

func (s session) must(name string, arguments args) string {
	s.t.Helper()
	return textOf(s.call(false, name, arguments))
}

func (s session) fails(name string, arguments args) string {
	s.t.Helper()
	return textOf(s.call(true, name, arguments))
}

func (s session) signIn(shop *hubtest.Shop, user string) {
	s.t.Helper()
	s.must("goto", args{"url": shop.URL + "/login"})
	s.must("fill", args{"selector": "#user", "value": user})
	s.must("fill", args{"selector": "#password", "value": hubtest.Password})
	s.must("click", args{"selector": "#submit"})
}

// home is the text of the shop's first page, which says who is signed in.
func (s session) home(shop *hubtest.Shop) string {
	s.t.Helper()
	s.must("goto", args{"url": shop.URL})
	return s.must("text", nil)
}

func line(name string, words ...string) args { return args{"command": name, "args": words} }

func textOf(result *sdk.CallToolResult) string { return result.Content[0].(*sdk.TextContent).Text }
