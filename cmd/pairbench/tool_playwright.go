package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// playwrightTool is Playwright MCP with its waits and automatic snapshots off.
// Over stdio an agent has a server and a browser. Over HTTP, agents share both
// and have a context each, which is its cheapest way to isolate many.
type playwrightTool struct {
	*home
	lab      *lab
	endpoint string
}

func (t *playwrightTool) server(args ...string) *exec.Cmd {
	return t.command(t.life, []string{"NO_UPDATE_NOTIFIER=1"}, "node", append([]string{
		t.lab.module("@playwright/mcp/cli.js"), "--headless", "--isolated", "--no-sandbox", "--executable-path", t.lab.browser,
		"--viewport-size", fmt.Sprintf("%dx%d", viewportWidth, viewportHeight),
		"--snapshot-mode", "none", "--timeout-settle", "0", "--codegen", "none",
	}, args...)...)
}

var listeningPattern = regexp.MustCompile(`Listening on http://\S+:(\d+)`)

func (t *playwrightTool) listen(ctx context.Context) error {
	server := t.server("--host", "127.0.0.1", "--port", "0")
	log, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return err
	}
	t.onStop(func() { _ = server.Wait() })
	defer context.AfterFunc(ctx, func() { _ = log.Close() })()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if match := listeningPattern.FindStringSubmatch(lines.Text()); match != nil {
			t.endpoint = "http://127.0.0.1:" + match[1] + "/mcp"
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return nil
		}
	}
	return errors.New("the server did not say where it listens")
}

func (t *playwrightTool) join(ctx context.Context, via string) (driver, error) {
	var transport sdk.Transport = &sdk.CommandTransport{Command: t.server()}
	if via == viaMCPHTTP {
		if t.endpoint == "" {
			if err := t.listen(ctx); err != nil {
				return nil, err
			}
		}
		transport = overHTTP(t.endpoint, "")
	}
	client, err := t.connectMCP(ctx, transport)
	return playwrightAgent{client}, err
}

func (t *playwrightTool) firstPage(ctx context.Context, url string) error {
	return openAsNewAgent(ctx, t, viaMCP, url)
}

type playwrightAgent struct{ mcpClient }

func (p playwrightAgent) open(ctx context.Context, url string) error {
	return errorOf(p.call(ctx, "browser_navigate", object{"url": url}))
}

// snapshot is always the full one: there is no other.
func (p playwrightAgent) snapshot(ctx context.Context, _ bool) (string, error) {
	a, err := p.call(ctx, "browser_snapshot", object{})
	return a.text, err
}

func (p playwrightAgent) click(ctx context.Context, ref string) error {
	return errorOf(p.call(ctx, "browser_click", object{"target": ref}))
}

func (p playwrightAgent) fill(ctx context.Context, ref, value string) error {
	return errorOf(p.call(ctx, "browser_type", object{"target": ref, "text": value}))
}

func (p playwrightAgent) read(ctx context.Context, property string) (string, error) {
	a, err := p.call(ctx, "browser_evaluate", object{"function": "() => " + property})
	return a.text, err
}

func (p playwrightAgent) text(ctx context.Context) (string, error) {
	return p.read(ctx, "document.body.innerText")
}

func (p playwrightAgent) url(ctx context.Context) (string, error) {
	return p.read(ctx, "location.href")
}

func (p playwrightAgent) screenshot(ctx context.Context) ([]byte, error) {
	a, err := p.call(ctx, "browser_take_screenshot", object{"type": "png", "scale": "css"})
	return a.picture, err
}
