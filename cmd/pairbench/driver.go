package main

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"pairhub/hub/wire"
)

// The tools.
const (
	floor        = "floor"
	pairhub      = "pairhub"
	agentBrowser = "agent-browser"
	playwright   = "playwright"
)

// The interfaces over which tools are driven.
const (
	viaWS      = "ws"
	viaHTTP    = "http"
	viaMCPHTTP = "mcp-http"
	viaMCP     = "mcp"
	viaCLI     = "cli"
	viaSocket  = "socket"
	viaCDP     = "cdp"
)

// Every tool draws its pages at this size.
const viewportWidth, viewportHeight = 1280, 720

var (
	allTools = []string{floor, pairhub, agentBrowser, playwright}
	// allInterfaces are pairhub's, the lightest first.
	allInterfaces = []string{viaWS, viaHTTP, viaMCPHTTP, viaMCP, viaCLI}
)

// contender is a tool over one of its interfaces.
type contender struct{ tool, via string }

func (c contender) String() string { return c.tool + " " + c.via }

// tool is one installation, with a home of its own. It starts no process before it is used.
type tool interface {
	// join adds an agent that shares no cookies with the others.
	join(ctx context.Context, via string) (driver, error)
	// firstPage goes from no process to an open page, by the tool's shortest way.
	firstPage(ctx context.Context, url string) error
	processes() []int
	stop()
}

// driver is one agent in one tab.
type driver interface {
	open(ctx context.Context, url string) error
	// snapshot lists the whole page, with no cap.
	snapshot(ctx context.Context, interactive bool) (string, error)
	click(ctx context.Context, ref string) error
	fill(ctx context.Context, ref, value string) error
	text(ctx context.Context) (string, error)
	// screenshot is a PNG of the viewport.
	screenshot(ctx context.Context) ([]byte, error)
	url(ctx context.Context) (string, error)
}

var refPattern = regexp.MustCompile(`(?:@|ref=)((?:f\d+)?e\d+)`)

// refOf finds the ref of the element with that name, in any tool's snapshot.
func refOf(snapshot, name string) (string, error) {
	for line := range strings.Lines(snapshot) {
		if !strings.Contains(line, `"`+name+`"`) {
			continue
		}
		if match := refPattern.FindStringSubmatch(line); match != nil {
			return match[1], nil
		}
	}
	return "", fmt.Errorf("no ref for %q in: %s", name, wire.OneLine(snapshot, 200))
}

func locate(ctx context.Context, d driver, name string) (string, error) {
	snapshot, err := d.snapshot(ctx, true)
	if err != nil {
		return "", err
	}
	return refOf(snapshot, name)
}

func expect(text, want string) error {
	if !strings.Contains(text, want) {
		return fmt.Errorf("%q is not in: %s", want, wire.OneLine(text, 200))
	}
	return nil
}

// expectText fails unless the page shows want.
func expectText(ctx context.Context, d driver, want string) error {
	text, err := d.text(ctx)
	if err != nil {
		return err
	}
	return expect(text, want)
}

// inOrder runs steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func errorOf[T any](_ T, err error) error { return err }
