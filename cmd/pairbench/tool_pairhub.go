package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pairhub/browser/chromium"
	"pairhub/hub/client"
	"pairhub/hub/daemon"
	"pairhub/hub/wire"
)

// hubTool is the built program, with a daemon of its own.
type hubTool struct {
	*home
	program string
	paths   daemon.Paths
	// root and pid are set once the daemon runs.
	root   *client.Client
	pid    int
	agents int
}

func newHubTool(l *lab, h *home) *hubTool {
	paths := daemon.Paths{StateFile: filepath.Join(h.dir, "hub", "browse.json")}
	h.env = append(h.env, chromium.PathVariable+"="+l.browser, "BROWSE_STATE_FILE="+paths.StateFile)
	return &hubTool{home: h, program: l.program, paths: paths}
}

// withoutBrowser keeps a daemon from starting a browser that its row does not use.
const withoutBrowser = "BROWSE_HEADLESS_SKIP=1"

// start runs a command that needs the daemon, which starts it.
func (t *hubTool) start(ctx context.Context, env ...string) error {
	if t.root != nil {
		return nil
	}
	if _, err := t.output(ctx, env, t.program, "tabs"); err != nil {
		return err
	}
	state, err := t.paths.Running()
	if state == nil {
		return errors.Join(errors.New("the daemon is not running"), err)
	}
	t.root, t.pid = client.Local(state), state.PID
	return nil
}

// firstPage acts as a named agent, so a private context and its proxy are paid for.
func (t *hubTool) firstPage(ctx context.Context, url string) error {
	return errorOf(t.output(ctx, nil, t.program, "--agent", "first", "goto", url))
}

func (t *hubTool) join(ctx context.Context, via string) (driver, error) {
	return t.pair(ctx, via, wire.PairRequest{})
}

// pair trades a setup key for a token, with no rate limit.
func (t *hubTool) pair(ctx context.Context, via string, request wire.PairRequest) (*hubAgent, error) {
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	t.agents++
	request.ClientID, request.RateLimit, request.Local = fmt.Sprint("agent", t.agents), new(0), true
	key, err := t.root.Pair(ctx, request)
	if err != nil {
		return nil, err
	}
	session, err := (&client.Client{URL: t.root.URL}).Connect(ctx, wire.ConnectRequest{SetupKey: key.SetupKey}, nil)
	if err != nil {
		return nil, err
	}
	return t.connect(ctx, via, session.Agent, session.Token)
}

// connect opens one interface with a token.
func (t *hubTool) connect(ctx context.Context, via, name, token string) (a *hubAgent, err error) {
	hub := &client.Client{URL: t.root.URL, Token: token, HTTP: &http.Client{Transport: &http.Transport{}}}
	a = &hubAgent{name: name, hub: hub}
	env := []string{"PAIRHUB_URL=" + hub.URL, "PAIRHUB_TOKEN=" + token}
	switch via {
	case viaWS:
		a.send, err = t.overSocket(ctx, hub)
	case viaMCPHTTP:
		a.send, err = t.overMCP(ctx, overHTTP(hub.URL+"/mcp", token))
	case viaMCP:
		a.send, err = t.overMCP(ctx, &sdk.CommandTransport{Command: t.command(t.life, env, t.program, "mcp")})
	case viaHTTP:
		a.send = func(ctx context.Context, words []string) (answer, error) {
			reply, err := hub.Do(ctx, wire.Request{Command: words[0], Args: words[1:]})
			return answer{text: reply.Result}, err
		}
	default:
		a.send = func(ctx context.Context, words []string) (answer, error) {
			text, err := t.output(ctx, env, t.program, words...)
			return answer{text: text}, err
		}
	}
	return a, err
}

// sender runs a command line over one interface.
type sender func(ctx context.Context, words []string) (answer, error)

func (t *hubTool) overSocket(ctx context.Context, hub *client.Client) (sender, error) {
	socket, err := hub.Dial(ctx)
	if err != nil {
		return nil, err
	}
	t.onStop(socket.Close)
	// The socket is read all the time, since the hub drops a client that leaves its pings unanswered.
	results := make(chan client.Message, 1)
	go func() {
		defer close(results)
		for message, err := socket.Receive(t.life); err == nil; message, err = socket.Receive(t.life) {
			if message.Type != wire.MessageStep {
				results <- message
			}
		}
	}()
	return func(ctx context.Context, words []string) (answer, error) {
		defer context.AfterFunc(ctx, socket.Close)()
		request := wire.Inbound{ID: json.RawMessage("1"), Request: wire.Request{Command: words[0], Args: words[1:]}}
		if err := socket.Send(t.life, request); err != nil {
			return answer{}, err
		}
		switch result := <-results; {
		case result.Error != nil:
			return answer{}, result.Error
		case result.Reply == nil:
			return answer{}, errors.Join(errors.New("the socket closed"), ctx.Err())
		default:
			return answer{text: result.Result}, nil
		}
	}, nil
}

var cursorPattern = regexp.MustCompile(`call more with cursor "([^"]+)"\.]$`)

// overMCP reads a long reply to its last page.
func (t *hubTool) overMCP(ctx context.Context, transport sdk.Transport) (sender, error) {
	mcp, err := t.connectMCP(ctx, transport)
	return func(ctx context.Context, words []string) (answer, error) {
		page, err := mcp.call(ctx, "run", object{"command": words[0], "args": words[1:]})
		picture, texts := page.picture, []string{page.text}
		for err == nil {
			match := cursorPattern.FindStringSubmatch(page.text[strings.LastIndexByte(page.text, '\n')+1:])
			if match == nil {
				break
			}
			page, err = mcp.call(ctx, "more", object{"cursor": match[1]})
			texts = append(texts, page.text)
		}
		return answer{strings.Join(texts, "\n"), picture}, err
	}, err
}

// hubAgent is a paired agent on one interface.
type hubAgent struct {
	name string
	hub  *client.Client
	send sender
}

func (a *hubAgent) do(ctx context.Context, words ...string) (string, error) {
	reply, err := a.send(ctx, words)
	return reply.text, err
}

func (a *hubAgent) open(ctx context.Context, url string) error {
	return errorOf(a.do(ctx, "goto", url))
}

func (a *hubAgent) snapshot(ctx context.Context, interactive bool) (string, error) {
	if interactive {
		return a.do(ctx, "snapshot", "--all", "-i")
	}
	return a.do(ctx, "snapshot", "--all")
}

func (a *hubAgent) click(ctx context.Context, ref string) error {
	return errorOf(a.do(ctx, "click", "@"+ref))
}

func (a *hubAgent) fill(ctx context.Context, ref, value string) error {
	return errorOf(a.do(ctx, "fill", "@"+ref, value))
}

func (a *hubAgent) text(ctx context.Context) (string, error) { return a.do(ctx, "text") }

func (a *hubAgent) url(ctx context.Context) (string, error) { return a.do(ctx, "url") }

func (a *hubAgent) screenshot(ctx context.Context) ([]byte, error) {
	reply, err := a.send(ctx, []string{"screenshot", "--viewport", "--base64"})
	if err != nil || reply.picture != nil {
		return reply.picture, err
	}
	_, encoded, _ := strings.Cut(reply.text, ";base64,")
	encoded, _, _ = strings.Cut(encoded, "\n")
	return base64.StdEncoding.DecodeString(encoded)
}
