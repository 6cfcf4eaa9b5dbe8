package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"pairhub/browser/chromium"
)

// lab is what the rows share: a scratch folder, the site, the browser, and the
// tools that stay up from one row to the next.
type lab struct {
	options
	dir string
	// browser is a script that starts Chromium with the flags that every tool gets.
	browser string
	site    *site

	running map[string]tool
	drivers map[contender]driver
}

func (l *lab) open(ctx context.Context) (err error) {
	l.running, l.drivers = map[string]tool{}, map[contender]driver{}
	return inOrder(
		adoptOrphans,
		func() error { l.program, err = filepath.Abs(l.program); return err },
		func() error { l.peers, err = filepath.Abs(l.peers); return err },
		func() error { return errorOf(exec.LookPath(l.program)) },
		func() error { return l.installPeers(ctx) },
		func() error { l.dir, err = os.MkdirTemp("", "pairbench"); return err },
		l.writeBrowser,
		func() error { l.site = serveSite(l.pythonDocs, l.gitDocs); return nil },
	)
}

func (l *lab) writeBrowser() error {
	path, err := chromium.Find()
	if err != nil {
		return err
	}
	words := []string{
		path, "--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run",
		// Whatever a tool or a page asks for, the browser reaches this machine alone.
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost",
	}
	if os.Geteuid() == 0 {
		words = append(words, "--no-sandbox")
	}
	l.browser = filepath.Join(l.dir, "chromium")
	return os.WriteFile(l.browser, []byte("#!/bin/sh\nexec "+shellescape.QuoteCommand(words)+" \"$@\"\n"), 0o700)
}

func (l *lab) close() {
	l.dismiss()
	endAll(func() []int { return family(nil) })
	reapOrphans()
	if l.site != nil {
		l.site.Close()
	}
	if l.dir != "" {
		_ = os.RemoveAll(l.dir)
	}
}

// describe says under which conditions the figures were taken.
func (l *lab) describe(ctx context.Context) string {
	version := func(program, flag string) string {
		out, _ := exec.CommandContext(ctx, program, flag).Output()
		return strings.TrimSpace(string(out))
	}
	load, _ := os.ReadFile("/proc/loadavg")
	minute, _, _ := strings.Cut(string(load), " ")
	return fmt.Sprintf("%s; agent-browser %s; Playwright MCP %s; %s; %d cores, with a load of %s at the start.",
		version(l.program, "version"), agentBrowserVersion, playwrightVersion, version(l.browser, "--version"),
		runtime.NumCPU(), minute)
}

// newTool makes a tool that the caller stops.
func (l *lab) newTool(name string) (tool, error) {
	h, err := l.newHome()
	switch {
	case err != nil:
		return nil, err
	case name == pairhub:
		return newHubTool(l, h), nil
	case name == agentBrowser:
		return newAgentBrowserTool(l, h), nil
	case name == playwright:
		return &playwrightTool{home: h, lab: l}, nil
	}
	return &floorTool{home: h, lab: l}, nil
}

// tool is the installation that stays up between rows.
func (l *lab) tool(name string) (tool, error) {
	if l.running[name] == nil {
		t, err := l.newTool(name)
		if err != nil {
			return nil, err
		}
		l.running[name] = t
	}
	return l.running[name], nil
}

// driver is the contender's agent, which has already run its first commands.
func (l *lab) driver(ctx context.Context, c contender) (driver, error) {
	if d := l.drivers[c]; d != nil {
		return d, nil
	}
	t, err := l.tool(c.tool)
	if err != nil {
		return nil, err
	}
	d, err := l.warmAgent(ctx, t, c.via)
	if err == nil {
		l.drivers[c] = d
	}
	return d, err
}

// warmAgent adds an agent that has the form open.
func (l *lab) warmAgent(ctx context.Context, t tool, via string) (d driver, err error) {
	err = inOrder(
		func() error { d, err = t.join(ctx, via); return err },
		func() error { return d.open(ctx, l.site.fresh(formPage)) },
		func() error { return errorOf(locate(ctx, d, "Count")) },
	)
	return d, err
}

// retire stops a tool, so that the next row starts it afresh.
func (l *lab) retire(name string) {
	if t := l.running[name]; t != nil {
		t.stop()
	}
	delete(l.running, name)
	for c := range l.drivers {
		if c.tool == name {
			delete(l.drivers, c)
		}
	}
}

// dismiss stops the shared tools, for a row that needs the machine to itself.
// Browsers that share pages of memory would also lower each other's PSS.
func (l *lab) dismiss() {
	for name := range l.running {
		l.retire(name)
	}
}
