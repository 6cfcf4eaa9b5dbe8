package web_test

import (
	"fmt"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/go-rod/rod/lib/proto"

	bt "pairhub/browser/browsertest"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

// restless is a page that changes with every frame.
const restless = `<h1 id="count"></h1><button>Press</button><script>
	const tick = (time) => { count.textContent = time; requestAnimationFrame(tick) }; tick(0)</script>`

func pairMany(t testing.TB, h *hubtest.Hub, n int, page string) (agents []*hubtest.Caller) {
	site := bt.Serve(t, bt.Pages{"/": page})
	for i := range n {
		agents = append(agents, h.Pair(wire.PairRequest{ClientID: fmt.Sprint("agent-", i+1)}))
		agents[i].Must("goto", site.URL)
	}
	return agents
}

func TestOnlyPicturesOnScreenInAVisiblePageAreWatched(t *testing.T) {
	h := hubtest.Start(t)
	pairMany(t, h, 3, "A page")
	p := dashboard(t, h)
	p.until("driver.watched === '1,2,3'")
	p.resize(360, 450)
	p.until("driver.watched === '1'")
	p.press(card("agent-3"), "Open")
	p.until("driver.watched === '3' && document.querySelector('.stage canvas[data-drawn]')")
	p.press("#top", "Activity")
	p.until("driver.watched === ''")
	p.press("#top", "Agents")
	p.until("driver.watched === '3'")

	var window proto.BrowserGetWindowForTargetResult
	bt.OK(t, p.Do(t.Context(), proto.BrowserGetWindowForTarget{}, &window))
	p.do(proto.EmulationSetFocusEmulationEnabled{},
		proto.BrowserSetWindowBounds{WindowID: window.WindowID, Bounds: &proto.BrowserBounds{WindowState: "minimized"}})
	p.until("document.hidden && driver.watched === ''")
}

func TestFramesWaitForThePageToDrawThem(t *testing.T) {
	h := hubtest.Start(t)
	pairMany(t, h, 2, restless)
	conn, err := dialUI(t, h.URL, h.URL, uiToken(t, h))
	bt.OK(t, err)
	say := func(message map[string]any) { bt.OK(t, wsjson.Write(t.Context(), conn, message)) }
	frames := map[byte]int{}
	// Only the frames of tab 2 are acknowledged, which makes them a clock for those of tab 1.
	readUntil := func(done func() bool) {
		for !done() {
			kind, message, err := conn.Read(hubtest.Context(t))
			bt.OK(t, err)
			if kind != websocket.MessageBinary {
				continue
			}
			if frames[message[3]]++; message[3] == 2 {
				say(map[string]any{"type": "shown", "source": 2})
			}
		}
	}
	say(map[string]any{"type": "watch", "sources": []int{1, 2}})
	readUntil(func() bool { return frames[1] >= 2 && frames[2] >= 20 })
	bt.Equal(t, frames[1], 2)
	say(map[string]any{"type": "shown", "source": 1})
	readUntil(func() bool { return frames[1] == 3 })
}
