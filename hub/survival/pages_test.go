package survival

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pairhub/browser/browsertest"
	"pairhub/hub/daemon"
	"pairhub/hub/hubtest"
	"pairhub/hub/wire"
)

var troubleSite = browsertest.Pages{
	"/": `<button onclick="this.textContent++">0</button>`,
	"/faults": `<button id=loop onclick="for (;;);">Loop</button>
		<button id=relapse onclick="setInterval(() => { for (;;); }); for (;;);">Relapse</button>
		<button id=eat onclick="const all = []; for (;;) all.push(new Array(100000).fill(0.5))">Eat</button>`,
	"/huge": "<table>" + strings.Repeat("<tr><td>A row of the table<td><a href=/>Open</a>", 5000),
}.With("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })

// The faults overlap, since three of them last until a command's deadline.
func TestAgentsInTroubleGetTheRightCodeRecoverAndHoldUpNobody(t *testing.T) {
	t.Parallel()
	h := hubtest.Start(t, func(s *daemon.Settings) { s.BrowserFlags = []string{"--js-flags=--max-old-space-size=128"} })
	site := browsertest.Serve(t, troubleSite)
	failsWith := func(code wire.Code, name string, words ...string) func(*hubtest.Caller) error {
		return func(agent *hubtest.Caller) error {
			if _, err := agent.Run(name, words...); !wire.HasCode(err, code) {
				return fmt.Errorf("want %s, got %#v", code, err) //nolint:errorlint // It may be nil.
			}
			return nil
		}
	}
	faults := map[string]func(*hubtest.Caller) error{
		"loop":    failsWith(wire.CodeTimeout, "click", "#loop"),
		"relapse": failsWith(wire.CodeTimeout, "click", "#relapse"),
		"eat":     failsWith(wire.CodeTabCrashed, "click", "#eat"),
		"silence": failsWith(wire.CodeTimeout, "goto", site.URL+"/never"),
		"huge": func(agent *hubtest.Caller) error {
			if _, err := agent.Run("goto", site.URL+"/huge"); err != nil {
				return err
			}
			reply, err := agent.Run("snapshot")
			if size := len(reply.Result); err == nil && (size < 30<<10 || size > 45<<10) {
				return fmt.Errorf("the snapshot has %d bytes", size)
			}
			return err
		},
	}
	troubled := map[string]*hubtest.Caller{}
	for name := range faults {
		troubled[name] = h.Pair(named(name))
		troubled[name].Must("goto", site.URL+"/faults")
	}
	var bystanders []*hubtest.Caller
	for i := range 8 - len(faults) {
		bystanders = append(bystanders, h.Pair(named(fmt.Sprint("bystander", i))))
		bystanders[i].Must("goto", site.URL)
	}

	feed := troubled["relapse"].Follow()
	var trouble sync.WaitGroup
	var hung atomic.Bool
	hung.Store(true)
	for name, fault := range faults {
		trouble.Go(func() {
			if err := fault(troubled[name]); err != nil {
				t.Errorf("%s: %v", name, err)
			}
			hung.CompareAndSwap(name == "relapse", false)
		})
	}
	defer trouble.Wait()
	feed.Await(wire.CommandStarted, ofCommand("click"))
	for round := 1; round <= 3; round++ {
		for _, agent := range bystanders {
			agent.Must("click", "button")
			hubtest.Contains(t, agent.Must("text"), fmt.Sprintf("\n%d\n", round))
		}
		if round == 1 && !hung.Load() {
			t.Error("the others waited for the page that hangs")
		}
	}
	trouble.Wait()
	for _, agent := range troubled {
		agent.Must("goto", site.URL)
		agent.Must("click", "button")
		hubtest.Contains(t, agent.Must("text"), "\n1\n")
	}
	for _, agent := range bystanders {
		hubtest.Contains(t, agent.Must("text"), "\n3\n")
	}
}

func TestInputNeverLandsOnAPageThatWasReopenedUnseen(t *testing.T) {
	t.Parallel()
	h, site := hubtest.Start(t), browsertest.Serve(t, troubleSite)
	agent := h.Pair(named("agent"))
	feed := agent.Follow()
	agent.Must("goto", site.URL)
	browser, err := os.FindProcess(h.BrowserPID())
	check(t, err)
	check(t, browser.Kill())
	feed.Await(wire.BrowserLost)

	hubtest.Contains(t, agent.Fails(wire.CodeStaleRef, "click", "button").Hint, "was reopened")
	agent.Must("click", "button")
	hubtest.Contains(t, agent.Must("text"), "\n1\n")
}

func TestAFloodFromOnePageIsCountedAndNotLogged(t *testing.T) {
	t.Parallel()
	floods := []struct {
		event  wire.EventType
		count  int
		script string
	}{
		{wire.TabNavigated, 3000, `history.replaceState(0, '', '?' + i)`},
		{wire.DialogClosed, 200, `alert(i)`},
		// Chromium drops downloads beyond ten a second.
		{wire.DownloadFinished, 60, `Object.assign(document.createElement('a'), {href: '/file', download: 'f'}).click();
			await new Promise(done => setTimeout(done, 110))`},
	}
	h := hubtest.Start(t, func(s *daemon.Settings) {
		s.KeepEvents, s.BrowserFlags = 1000, []string{"--disable-ipc-flooding-protection"}
	})
	h.Pair(named("witness"))
	site := browsertest.Serve(t, browsertest.Pages{"/": "<p>Flood", "/file": "content"})
	began, agent := time.Now(), h.Pair(named("flooder"))
	agent.Must("goto", site.URL)
	feed, isFlood := agent.Follow(), map[wire.EventType]bool{}
	for i, flood := range floods {
		isFlood[flood.event] = true
		agent.Must("js", fmt.Sprintf(`setTimeout(async () => { for (let i = 0; i < %d; i++) { %s }; document.body.id = 'done%d' }); 0`,
			flood.count, flood.script, i))
		if reply := agent.Must("wait", fmt.Sprint("#done", i), "--timeout", "50000"); len(reply) > 32<<10 {
			t.Errorf("a reply after the flood of %s has %d bytes", flood.event, len(reply))
		}
	}
	feed.Await(wire.EventsSkipped)

	log, logged := h.Root.Log(), 0
	for _, event := range log {
		if isFlood[event.Type] {
			logged++
		}
	}
	// The burst, ten for each command, and one a second.
	if allowed := 500 + 7*10 + int(time.Since(began).Seconds()) + 2; logged > allowed {
		t.Errorf("the log took %d events of the flood, and should take at most %d", logged, allowed)
	}
	if log[0].Agent != "witness" {
		t.Errorf("the flood pushed out what came before it: the log starts at %+v", log[0])
	}
}

func TestPopupsStopAtTheLimitOfTabs(t *testing.T) {
	t.Parallel()
	h := hubtest.Start(t, func(s *daemon.Settings) { s.BrowserFlags = []string{"--disable-popup-blocking"} })
	site := browsertest.Serve(t, browsertest.Pages{"/": `<p>Flood`})
	agent := h.Pair(named("flooder"))
	agent.Must("goto", site.URL)
	feed := agent.Follow()
	agent.Must("js", "(async () => { for (let i = 0; i < 60; i++) { open(); await new Promise(done => setTimeout(done)) } })(); 0")
	for range 61 - 50 {
		feed.Await(wire.TabClosed)
	}
	hubtest.Eventually(t, "50 tabs", func() bool { return h.Hub.Health().Tabs == 50 })
	hubtest.Contains(t, agent.Fails(wire.CodeLimit, "newtab").Message, "50 tabs")
	hubtest.Contains(t, h.Pair(named("other")).Must("goto", site.URL), "Navigated")
}

func TestAClickThatTheBrowserDiesInIsNoSuccess(t *testing.T) {
	t.Parallel()
	h := hubtest.Start(t)
	page := `<button onclick="const r = new XMLHttpRequest(); r.open('POST', '/kill', false); r.send()">Pay</button>`
	site := browsertest.Serve(t, browsertest.Pages{"/": page}.With("/kill", func(_ http.ResponseWriter, r *http.Request) {
		if browser, err := os.FindProcess(h.BrowserPID()); err == nil && browser.Pid > 0 {
			_ = browser.Kill()
		}
		<-r.Context().Done()
	}))
	agent := h.Pair(named("agent"))
	agent.Must("goto", site.URL)
	hubtest.Contains(t, agent.Fails(wire.CodeTabCrashed, "click", "button").Hint, "may have taken effect")
}
