package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// agentBrowserTool gives each agent a session, which is a daemon and a browser.
type agentBrowserTool struct {
	*home
	program  string
	sessions int
}

// agentBrowserProgram is the native binary: the Node shim would add to every call.
func (l *lab) agentBrowserProgram() string {
	return l.module("agent-browser/bin/agent-browser-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1))
}

func newAgentBrowserTool(l *lab, h *home) *agentBrowserTool {
	h.env = append(h.env, "AGENT_BROWSER_EXECUTABLE_PATH="+l.browser, "AGENT_BROWSER_SOCKET_DIR="+h.dir,
		// It would ask Google for Chrome's latest version.
		"AGENT_BROWSER_NO_VERSION_CHECK=1")
	return &agentBrowserTool{home: h, program: l.agentBrowserProgram()}
}

func (t *agentBrowserTool) newSession() agentBrowserCLI {
	t.sessions++
	return agentBrowserCLI{t, "s" + strconv.Itoa(t.sessions)}
}

func (t *agentBrowserTool) firstPage(ctx context.Context, url string) error {
	return t.newSession().open(ctx, url)
}

func (t *agentBrowserTool) join(ctx context.Context, via string) (driver, error) {
	cli := t.newSession()
	_, err := cli.run(ctx, "set", "viewport", strconv.Itoa(viewportWidth), strconv.Itoa(viewportHeight))
	if err != nil || via == viaCLI {
		return cli, err
	}
	conn, err := net.Dial("unix", filepath.Join(t.dir, cli.session+".sock"))
	if err != nil {
		return nil, err
	}
	t.onStop(func() { _ = conn.Close() })
	return agentBrowserSocket{conn, bufio.NewReaderSize(conn, 1<<16), cli.picture()}, nil
}

type agentBrowserCLI struct {
	tool    *agentBrowserTool
	session string
}

func (c agentBrowserCLI) run(ctx context.Context, args ...string) (string, error) {
	return c.tool.output(ctx, nil, c.tool.program, append([]string{"--session", c.session}, args...)...)
}

func (c agentBrowserCLI) picture() string { return filepath.Join(c.tool.dir, c.session+".png") }

func (c agentBrowserCLI) open(ctx context.Context, url string) error {
	return errorOf(c.run(ctx, "open", url))
}

func (c agentBrowserCLI) snapshot(ctx context.Context, interactive bool) (string, error) {
	if interactive {
		return c.run(ctx, "snapshot", "-i")
	}
	return c.run(ctx, "snapshot")
}

func (c agentBrowserCLI) click(ctx context.Context, ref string) error {
	return errorOf(c.run(ctx, "click", "@"+ref))
}

func (c agentBrowserCLI) fill(ctx context.Context, ref, value string) error {
	return errorOf(c.run(ctx, "fill", "@"+ref, value))
}

func (c agentBrowserCLI) text(ctx context.Context) (string, error) {
	return c.run(ctx, "get", "text", "body")
}

func (c agentBrowserCLI) url(ctx context.Context) (string, error) { return c.run(ctx, "get", "url") }

func (c agentBrowserCLI) screenshot(ctx context.Context) ([]byte, error) {
	if _, err := c.run(ctx, "screenshot", c.picture()); err != nil {
		return nil, err
	}
	return os.ReadFile(c.picture())
}

// agentBrowserSocket speaks JSON lines to the session's daemon, as the CLI does.
type agentBrowserSocket struct {
	conn    net.Conn
	replies *bufio.Reader
	picture string
}

type object = map[string]any

type agentBrowserData struct{ Snapshot, Text, URL string }

func (s agentBrowserSocket) do(ctx context.Context, action string, request object) (agentBrowserData, error) {
	defer context.AfterFunc(ctx, func() { _ = s.conn.Close() })()
	request["id"], request["action"] = "1", action
	var reply struct {
		Success bool
		Error   string
		Data    agentBrowserData
	}
	if err := json.NewEncoder(s.conn).Encode(request); err != nil {
		return reply.Data, err
	}
	line, err := s.replies.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &reply)
	}
	if err == nil && !reply.Success {
		err = errors.New(action + ": " + reply.Error)
	}
	return reply.Data, err
}

// open waits for no more than pairhub and the floor do.
func (s agentBrowserSocket) open(ctx context.Context, url string) error {
	return errorOf(s.do(ctx, "navigate", object{"url": url, "waitUntil": "domcontentloaded"}))
}

func (s agentBrowserSocket) snapshot(ctx context.Context, interactive bool) (string, error) {
	data, err := s.do(ctx, "snapshot", object{"interactive": interactive})
	return data.Snapshot, err
}

func (s agentBrowserSocket) click(ctx context.Context, ref string) error {
	return errorOf(s.do(ctx, "click", object{"selector": "@" + ref}))
}

func (s agentBrowserSocket) fill(ctx context.Context, ref, value string) error {
	return errorOf(s.do(ctx, "fill", object{"selector": "@" + ref, "value": value}))
}

func (s agentBrowserSocket) text(ctx context.Context) (string, error) {
	data, err := s.do(ctx, "gettext", object{"selector": "body"})
	return data.Text, err
}

func (s agentBrowserSocket) url(ctx context.Context) (string, error) {
	data, err := s.do(ctx, "url", object{})
	return data.URL, err
}

func (s agentBrowserSocket) screenshot(ctx context.Context) ([]byte, error) {
	if _, err := s.do(ctx, "screenshot", object{"path": s.picture}); err != nil {
		return nil, err
	}
	return os.ReadFile(s.picture)
}
