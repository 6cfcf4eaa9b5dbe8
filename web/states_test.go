package web_test

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/cluster/clustertest"
	"pairhub/hub/daemon"
	"pairhub/hub/hubtest"
	"pairhub/hub/hubtest/npm"
	"pairhub/hub/wire"
)

var screenshots = flag.String("screenshots", "", "a folder for a picture of each state of the UI")

func (p *page) setTheme(theme string) {
	p.do(proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
}

func (p *page) photograph(name string) {
	if *screenshots == "" {
		return
	}
	p.until("driver.drawn()")
	var picture proto.PageCaptureScreenshotResult
	bt.OK(p.t, p.Do(p.t.Context(), proto.PageCaptureScreenshot{}, &picture))
	bt.OK(p.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture.Data, 0o600))
}

// review checks the page as it stands, wide and narrow, light and dark.
func (p *page) review(state string) {
	p.t.Helper()
	p.reviewAt(state, [2]int{360, 760}, [2]int{1440, 900})
}

func (p *page) reviewAt(state string, sizes ...[2]int) {
	p.t.Helper()
	if !eval[bool](p, "'axe' in window") {
		axe, err := os.ReadFile(filepath.Join(npm.Dir(p.t), "node_modules", "axe-core", "axe.min.js"))
		bt.OK(p.t, err)
		bt.OK(p.t, p.try(nil, "%s;0", axe))
	}
	p.do(proto.InputDispatchMouseEvent{Type: "mouseMoved"})
	for _, size := range sizes {
		p.resize(size[0], size[1])
		for _, theme := range []string{"dark", "light"} {
			p.setTheme(theme)
			name := fmt.Sprintf("%s-%d-%s", state, size[0], theme)
			for _, violation := range eval[[]string](p, "driver.violations()") {
				p.t.Errorf("%s: %s", name, violation)
			}
			p.photograph(name)
		}
		if wide := eval[[]string](p, "driver.overflowing()"); len(wide) > 0 {
			p.t.Errorf("%s at %d px: too wide: %q", state, size[0], wide)
		}
	}
}

// office is four agents at work on four sites.
type office struct {
	buyer, triager, reader, analyst *hubtest.Caller
}

func newOffice(t testing.TB, h *hubtest.Hub) office {
	site := bt.Serve(t, http.FileServer(http.Dir("testdata/sites")))
	start := func(server, host, path string, request wire.PairRequest) *hubtest.Caller {
		agent := h.Root.PairAt(server, request)
		agent.Must("viewport", "1280x720")
		agent.Must("goto", site.At(host+".localhost")+path)
		return agent
	}
	return office{
		buyer: start(h.URL, "shop", "/checkout.html", wire.PairRequest{
			ClientID: "purchasing", Kind: "Claude Code", Domains: []string{"shop.localhost"}, Ask: []wire.Action{wire.ActionSubmit},
		}),
		triager: start(h.TunnelURL, "git", "/issues.html", wire.PairRequest{
			ClientID: "triage", Kind: "Codex", Domains: []string{"git.localhost"},
		}),
		reader:  start(h.URL, "docs", "/docs.html", wire.PairRequest{ClientID: "docs-check", Kind: "Cursor", Admin: true}),
		analyst: start(h.URL, "metrics", "/metrics.html", wire.PairRequest{ClientID: "weekly-report", Kind: "OpenClaw"}),
	}
}

func (o office) work() {
	o.buyer.Must("snapshot", "-i")
	o.buyer.Must("fill", "#company", "Example Ltd")
	o.reader.Must("text")
	o.reader.Fails(wire.CodeNotFound, "click", "text=Retries", "--timeout", "100")
	o.analyst.Must("screenshot", "--viewport")
	o.buyer.Must("fill", "#address", "1 Harbour Road")
	o.triager.Fails(wire.CodeScope, "eval", "document.cookie")
	o.buyer.Must("fill", "#card", "4242424242424242")
	o.analyst.Must("text")
	o.reader.Must("click", "text=Send a test event")
	o.triager.Must("fill", "#filter", "is:open label:bug")
}

func TestEveryStateIsAccessibleAndFits(t *testing.T) {
	h := hubtest.Start(t)
	p := blankPage(t)
	p.open(h.URL)
	p.awaitState("signed-out")
	p.review("signed-out")
	p.open(signInLink(t, h))
	p.sees("#wall", "Share a browser")
	p.review("empty")

	p.press("#top", "Pair")
	p.review("pair")
	p.click("#pair label", "Somewhere else")
	p.press("#pair", "Create")
	p.sees("#pair .problem", "tunnel")
	p.review("pair-remote")
	p.click("#pair label", "On this machine")
	p.fill("#pair [name=name]", "release-notes")
	p.press("#pair", "Create")
	p.sees("#invitation-state", "Waiting for")
	p.review("invitation")
	p.press("#pair", "Done")
	p.press("#top", "Local only")
	p.press("#tunnel", "I allow it")
	p.openOwnTunnel("#tunnel")
	p.review("tunnel")
	p.press("#tunnel", "Close")

	o := newOffice(t, h)
	p.press(".pending", "Cancel the key")
	o.work()
	p.sees("#rows", "is:open")
	bt.OK(t, h.Root.SetPaused(t.Context(), "weekly-report", true))
	p.sees(card("weekly-report"), "Paused")
	p.review("wall")

	held := inBackground(o.buyer, "click", "#order")
	p.sees("#needs", "asks to submit")
	o.triager.Must("fill", "#filter", "is:open")
	o.reader.Fails(wire.CodeNotFound, "click", "text=Signatures", "--timeout", "100")
	p.until("document.querySelector('#needs canvas[data-drawn]')")
	p.resize(1440, 1036)
	o.reader.Must("click", "text=Send a test event")
	p.sees(card("docs-check"), "Working")
	p.photograph("dashboard")
	askToPair(t, h.URL, wire.ConnectRequest{Agent: "changelog", Reason: "To read the release page for the notes."})
	o.triager.Must("handoff", "The site wants a code from your phone.")
	p.sees("#needs", "asks to pair", "asks for your help")
	p.review("needs")
	for _, answer := range []string{"Deny", "Deny", "Take over"} {
		before := eval[string](p, "document.title")
		p.press("#needs", answer)
		p.until("document.title !== %q || document.querySelector('.stage')", before)
	}
	bt.Equal(t, wire.AsError(<-held).Code, wire.CodeDenied)
	p.sees(".stage", "You have control")
	p.review("takeover")

	p.press(".stage", "Hand back")
	p.press(".stage", "Back to all")
	p.press(card("docs-check"), "Open")
	o.reader.Must("js", "setTimeout(() => prompt('Which endpoint?'))")
	p.sees(".page-dialog", "Which endpoint?")
	p.click("#rows .failed summary", "")
	p.review("stage")
	p.resize(360, 760)
	p.press("#top", "Activity")
	p.review("activity")
	p.press(".stage", "Revoke")
	p.review("confirm")
	p.press("#confirm", "Cancel")

	bt.OK(t, h.Close())
	p.awaitState("offline")
	p.review("offline")
}

func TestNodesAreShownWithTheirLoad(t *testing.T) {
	server := clustertest.Start(t)
	h := hubtest.Start(t, func(s *daemon.Settings) { s.NATS.URL = server.URL })
	p := dashboard(t, h)
	p.sees("#nodes", "No node is connected")
	node := hubtest.NewProgram(t).Command("node", "--nats", server.URL, "--name", "rack-1", "--capacity", "4")
	bt.OK(t, node.Start())
	t.Cleanup(func() { _, _ = node.Process.Signal(os.Interrupt), node.Wait() })
	p.sees("#nodes", "rack-1", "0 of 4 agents")
	pairMany(t, h, 1, `<body style="background:#0f0">`)
	p.sees("#nodes", "1 of 4 agents · 1 tab")
	p.until("driver.colour('.card') === '0f0'")
	p.review("nodes")
}
