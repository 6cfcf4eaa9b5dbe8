package main

import (
	"context"
	"fmt"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// answer is what an agent gets back from a command.
type answer struct {
	text    string
	picture []byte
}

// mcpClient is the official SDK's client, for pairhub and Playwright alike.
type mcpClient struct{ session *sdk.ClientSession }

func (h *home) connectMCP(ctx context.Context, transport sdk.Transport) (mcpClient, error) {
	// The session outlives the row that opens it, but that row can give up on it.
	life, abandon := context.WithCancel(h.life)
	h.onStop(abandon)
	defer context.AfterFunc(ctx, abandon)()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "pairbench", Version: "1"}, nil).Connect(life, transport, nil)
	if err == nil {
		h.onStop(func() { _ = session.Close() })
	}
	return mcpClient{session}, err
}

func (c mcpClient) call(ctx context.Context, name string, arguments object) (a answer, err error) {
	result, err := c.session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		return a, err
	}
	for _, content := range result.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			a.text += content.Text
		case *sdk.ImageContent:
			a.picture = content.Data
		}
	}
	if result.IsError {
		err = fmt.Errorf("%s: %s", name, a.text)
	}
	return a, err
}

// overHTTP gives a client connections of its own, as an agent in another process has.
func overHTTP(url, token string) sdk.Transport {
	return &sdk.StreamableClientTransport{
		Endpoint: url, MaxRetries: -1, HTTPClient: &http.Client{Transport: bearer{token, &http.Transport{}}},
	}
}

type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	if b.token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+b.token)
	}
	return b.next.RoundTrip(request)
}
