// Package client calls a hub over HTTP and WebSocket, as the operator or as an
// agent. The CLI, the stdio MCP server and the tests all use it.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"pairhub/hub/wire"
)

// Client is one identity at one hub. Its errors are *wire.Error.
type Client struct {
	URL   string
	Token string
	// Agent, Workspace and Dir count only beside the root token.
	Agent, Workspace, Dir string
	// HTTP is nil for the default client.
	HTTP *http.Client
}

// Local is the operator of the daemon that state describes.
func Local(state *wire.State) *Client {
	return &Client{URL: fmt.Sprintf("http://127.0.0.1:%d", state.Port), Token: state.Token}
}

func (c *Client) header() http.Header {
	header := http.Header{"Accept": {"application/json"}, "Ngrok-Skip-Browser-Warning": {"1"}}
	if c.Token != "" {
		header.Set("Authorization", "Bearer "+c.Token)
	}
	for name, value := range map[string]string{wire.AgentHeader: c.Agent, wire.WorkspaceHeader: c.Workspace, wire.DirHeader: c.Dir} {
		if value != "" {
			header.Set(name, url.PathEscape(value))
		}
	}
	return header
}

// send returns a successful response, whose body the caller closes.
func (c *Client) send(ctx context.Context, method, path string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+path, body)
	if err != nil {
		return nil, wire.Usage("The hub's URL is not valid", "Write it as https://host or http://host:port.")
	}
	request.Header = c.header()
	transport := http.DefaultClient
	if c.HTTP != nil {
		transport = c.HTTP
	}
	response, err := transport.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	return nil, c.failureIn(response)
}

func (c *Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return wire.AsError(context.Cause(ctx))
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return wire.Fail(wire.CodeUnavailable, fmt.Sprintf("Could not reach daemon at %s: %v", wire.Redact(c.URL), err),
		"Check that it is running. A command that was under way may have taken effect.")
}

func (c *Client) failureIn(response *http.Response) error {
	var failure wire.Error
	if json.NewDecoder(response.Body).Decode(&failure) != nil || failure.Code == "" {
		return c.notAHub(response)
	}
	return &failure
}

func (c *Client) notAHub(response *http.Response) error {
	return wire.Fail(wire.CodeUnavailable, fmt.Sprintf("%s answered %s, and not as a hub does", wire.Redact(c.URL), response.Status),
		"Check the URL, and that the hub's tunnel is open.")
}

// Call sends body as JSON and decodes the reply into result. Either may be nil.
func (c *Client) Call(ctx context.Context, method, path string, body, result any) error {
	var encoded io.Reader
	if body != nil {
		data, err := json.Marshal(body)
		if err != nil {
			return err
		}
		encoded = bytes.NewReader(data)
	}
	return c.exchange(ctx, method, path, encoded, result)
}

func (c *Client) exchange(ctx context.Context, method, path string, body io.Reader, result any) error {
	response, err := c.send(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return c.unreachable(ctx, err)
	}
	if result != nil && json.Unmarshal(data, result) != nil {
		return c.notAHub(response)
	}
	return nil
}

func call[Result any](ctx context.Context, c *Client, method, path string, body any) (Result, error) {
	var result Result
	err := c.Call(ctx, method, path, body, &result)
	return result, err
}

// Do runs one command.
func (c *Client) Do(ctx context.Context, request wire.Request) (wire.Reply, error) {
	return call[wire.Reply](ctx, c, http.MethodPost, "/command", request)
}

// Health asks whether the daemon answers.
func (c *Client) Health(ctx context.Context) (wire.Health, error) {
	return call[wire.Health](ctx, c, http.MethodGet, "/health", nil)
}

// Connect trades a key, or a request to be paired, for a session. If the
// operator has to decide, it tells onWait the code and waits.
func (c *Client) Connect(ctx context.Context, request wire.ConnectRequest, onWait func(code string)) (wire.Session, error) {
	for {
		answer, err := call[struct {
			wire.Session
			Request, Code string
		}](ctx, c, http.MethodPost, "/connect", request)
		if err != nil || answer.Request == "" {
			return answer.Session, err
		}
		if request.Request == "" && onWait != nil {
			onWait(answer.Code)
		}
		request = wire.ConnectRequest{Request: answer.Request}
	}
}

// PutFile writes a file into the caller's store.
func (c *Client) PutFile(ctx context.Context, name string, content io.Reader) (stored wire.StoredFile, err error) {
	err = c.exchange(ctx, http.MethodPut, "/files/"+url.PathEscape(name), content, &stored)
	return stored, err
}

// OpenFile reads a file in the caller's store.
func (c *Client) OpenFile(ctx context.Context, name string) (io.ReadCloser, error) {
	response, err := c.send(ctx, http.MethodGet, "/files/"+url.PathEscape(name), nil)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}
