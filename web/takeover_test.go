package web_test

import (
	"fmt"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

// spot is where a point of the agent's page lies in the picture on stage. It goes
// by the browser's own drawing of the marks, not by the sums under test.
func (p *page) spot(width, height, x, y int) proto.Point {
	p.t.Helper()
	const marks = "document.querySelector('.stage.yours .marks')"
	p.until("%s.getAttribute('viewBox') === '0 0 %d %d'", marks, width, height)
	return eval[proto.Point](p, "new DOMPoint(%d, %d).matrixTransform(%s.getScreenCTM()).toJSON()", x, y, marks)
}

func TestThePersonSignsInForAnAgentThatStaysBlind(t *testing.T) {
	const secret = "hunter-two"
	h := hubtest.Start(t)
	site := bt.Serve(t, bt.Pages{"/": `
		<style>input { position: fixed; left: 100px; width: 300px; height: 40px }</style>
		<input id="user" aria-label="User" style="top: 100px"><input id="pin" aria-label="PIN" type="password" style="top: 200px">
		<script>onkeydown = (e) => { if (e.key === "Enter") document.title = user.value + " " + (pin.value === "` + secret + `") }</script>`})
	agent := h.Pair(wire.PairRequest{ClientID: "codex"})
	agent.Must("goto", site.URL)
	p := dashboard(t, h)
	agent.Must("handoff", "Please sign in")
	resumed := inBackground(agent, "resume")
	p.sees("#needs", "codex asks for your help", "Please sign in")
	p.press("#needs", "Take over")
	p.sees(".stage", "You have control")

	watcher := agent.Socket()
	watcher.Say(wire.Inbound{Type: wire.MessageWatch})
	p.clickAt(p.spot(1280, 720, 150, 120))
	eval[any](p, "navigator.clipboard.writeText('pasted é')")
	p.paste()
	p.key("Tab", 9)
	p.typeKeys(secret + "x")
	p.key("Backspace", 8)
	p.key("Enter", 13)
	p.sees(".stage .tabs", "pasted é true")
	agent.Fails(wire.CodePaused, "snapshot")
	agent.Fails(wire.CodePaused, "click", "#user")
	watcher.Say(wire.Inbound{Request: wire.Request{Command: "help"}, ID: []byte("1")})
	for message := watcher.Next(); message.Type != wire.MessageResult; message = watcher.Next() {
		if message.JPEG != nil {
			t.Fatal("the agent got a frame during the takeover")
		}
	}

	p.key("Escape", 27)
	p.key("Escape", 27)
	p.until("document.activeElement.dataset.action === 'handback'")
	p.key("Enter", 13)
	bt.OK(t, <-resumed)
	p.seesNo("#needs")
	snapshot := agent.Must("snapshot", "-i")
	hubtest.Contains(t, snapshot, "pasted é")
	hubtest.Lacks(t, snapshot+fmt.Sprint(h.Root.Log())+eval[string](p, "document.body.innerHTML"), secret)
}

func TestInputLandsWhereAimedAtAnySize(t *testing.T) {
	h := hubtest.Start(t)
	site := bt.Serve(t, bt.Pages{"/": `<body style="height: 5000px"><script>
		onclick = (e) => { document.title = "at " + [e.clientX, e.clientY].map((n) => Math.round(n / 20) * 20) }
		onscroll = () => { document.title = "down " + scrollY }
		onkeydown = () => { document.title = "said " + prompt("Which one?") }</script>`})
	agent := h.Pair(wire.PairRequest{ClientID: "codex"})
	agent.Must("goto", site.URL)
	p := dashboard(t, h)
	p.press(card("codex"), "More")
	for i, sizes := range [][4]int{{1440, 900, 1280, 720}, {1440, 900, 400, 900}, {360, 760, 1280, 400}, {1000, 500, 800, 600}} {
		agent.Must("viewport", fmt.Sprintf("%dx%d", sizes[2], sizes[3]))
		p.resize(sizes[0], sizes[1])
		p.press(".stage", "Take over")
		x, y := sizes[2]-40, 40+20*i
		p.clickAt(p.spot(sizes[2], sizes[3], x, y))
		p.sees(".stage .tabs", fmt.Sprintf("at %d,%d", x, y))
		p.press(".stage", "Hand back")
		p.seesNo(".stage.yours")
	}

	p.press(".stage", "Take over")
	at := p.spot(800, 600, 400, 300)
	p.do(proto.InputDispatchMouseEvent{Type: "mouseMoved", X: at.X, Y: at.Y},
		proto.InputDispatchMouseEvent{Type: "mouseWheel", X: at.X, Y: at.Y, DeltaY: 240})
	p.sees(".stage .tabs", "down 240")
	p.typeKeys("a")
	p.sees(".page-dialog", "Which one?")
	p.fill(".page-dialog input", "the second")
	p.press(".page-dialog", "OK")
	p.sees(".stage .tabs", "said the second")
}
