package browser_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"pairhub/browser"
	bt "pairhub/browser/browsertest"
	"pairhub/hub/wire"
)

func TestADeniedHostSeesNoConnectionByAnyRoute(t *testing.T) {
	denied := bt.Serve(t, bt.Pages{"/": "<p>denied"})
	at := func(route string) string { return denied.At(route + ".localhost") }
	site := bt.Serve(t, bt.Pages{
		"/": `<a id=link href="` + at("link") + `">a</a> <a id=popup target=_blank href="` + at("popup") + `">b</a>
			<form><input name=email autocomplete=email><input type=password></form>`,
		"/all": `<iframe src="` + at("frame") + `"></iframe><img src="` + at("image") + `/1"><img src="` + at("image") + `/2">
			<script>new Worker('/worker.js'); new WebSocket('` + strings.Replace(at("socket"), "http", "ws", 1) + `')</script>`,
		"/worker.js": `fetch('` + at("worker") + `')`,
	}.With("/redirect", redirectTo(at("redirect"))))
	tab := bt.Shared(t).NewProfile(t, wire.Rules{Domains: wire.Domains{"ok.localhost"}}).OpenTab()
	home := site.At("ok.localhost")

	bt.Contains(t, tab.Fails(wire.CodeDomainBlocked, "goto", home+"/redirect").Message, "redirect.localhost")
	tab.Must("goto", home)
	tab.Must("fill", "[type=password]", "hunter2")
	tab.Must("click", "#popup")
	bt.Equal(t, tab.Notices(wire.HostBlocked)[1].Host, "popup.localhost")
	bt.Contains(t, tab.Fails(wire.CodeDomainBlocked, "click", "#link").Message, "link.localhost")
	tab.Fails(wire.CodeDomainBlocked, "download", at("file"))
	tab.Must("goto", home+"/all")
	for _, route := range []string{"frame", "image", "socket", "worker"} {
		tab.Browser.Host.Await(t, func(n wire.Notice) bool { return n.Host == route+".localhost" && n.TabID == tab.ID })
	}
	var hosts []string
	for _, notice := range tab.Notices(wire.HostBlocked) {
		hosts = append(hosts, notice.Host)
	}
	if len(hosts) != 8 {
		t.Errorf("want each route once, and nothing of the browser's own: %v", hosts)
	}
	bt.Equal(t, denied.Connections(), 0)
}

func TestAServerThatNeverAnswersLeavesTheTabUsable(t *testing.T) {
	t.Parallel()
	tab, site := visit(t, bt.Pages{"/": `<a href="/never">here</a>`}.With("/never", never))
	bt.Contains(t, tab.Fails(wire.CodeTimeout, "goto", site.URL+"/never").Message, "Page navigation timed out")
	bt.Equal(t, tab.Read("text"), "here")
	timesOut(t, tab, "click", "a")
	bt.Equal(t, tab.Read("text"), "here")
	bt.Equal(t, tab.Read("url"), site.URL+"/")
}

func TestAnEndlessLoopIsStopped(t *testing.T) {
	t.Parallel()
	tab := bt.Show(t, `<button onclick="this.textContent = 'kept'; console.log('hanging'); for (;;);">Go</button>`)
	ctx, cancel := context.WithCancel(t.Context())
	var clicking sync.WaitGroup
	clicking.Go(func() { _, _ = tab.RunContext(ctx, "click", "button") })
	tab.Await(wire.ConsoleLine)
	cancel()
	clicking.Wait()
	bt.Equal(t, tab.Read("text"), "kept")
}

func TestALoopThatRestartsItselfIsReplaced(t *testing.T) {
	t.Parallel()
	for _, recovery := range []string{"reload", "goto"} {
		tab, site := visit(t, bt.Pages{"/": `<body bgcolor=red><button>Go</button><script>
			function hang() { document.body.bgColor = 'blue'; console.log('hanging'); setInterval(() => { for (;;); }); for (;;); }
			</script>`})
		tab.Must("viewport", "500x400")
		before := tab.Must("snapshot", "-i").LastRef
		viewer := tab.Watch()
		timesOut(t, tab, "js", "hang()")
		tab.Await(wire.ConsoleLine)
		timesOut(t, tab, "text")

		if recovery == "goto" {
			tab.Must("goto", site.URL)
		} else {
			bt.Equal(t, tab.Read("reload"), "Reloaded "+site.URL+"/")
		}
		bt.Contains(t, tab.Read("snapshot", "-i"), fmt.Sprintf("@e%d ", before+1))
		bt.Equal(t, tab.Read("js", "document.body.bgColor = 'blue', innerWidth"), "500")
		viewer.Await(false)
		bt.Contains(t, tab.Read("console"), "hanging")
		bt.Equal(t, len(tab.Notices(wire.TabClosed))+len(tab.Notices(wire.TabOpened)), 0)
	}
}

func TestAPageThatLoopsWhenItIsLeftIsReplaced(t *testing.T) {
	t.Parallel()
	tab, site := visit(t, bt.Pages{
		"/": `<script>onbeforeunload = () => { console.log('hanging'); for (;;); }</script>held`, "/next": "<p>next",
	})
	ctx, cancel := context.WithCancel(t.Context())
	var leaving sync.WaitGroup
	leaving.Go(func() { _, _ = tab.RunContext(ctx, "goto", site.URL+"/next") })
	tab.Await(wire.ConsoleLine)
	cancel()
	leaving.Wait()
	bt.Equal(t, tab.Read("text"), "held")
	tab.Must("goto", site.URL+"/next")
	bt.Equal(t, tab.Read("text"), "next")
}

func TestAHungTabHoldsUpNoOneElse(t *testing.T) {
	t.Parallel()
	site := bt.SignInSite(t)
	hung := bt.OpenTab(t)
	hung.Must("goto", site.URL+"/in?ann")
	ctx, cancel := context.WithCancel(t.Context())
	var hanging, others sync.WaitGroup
	hanging.Go(func() { _, _ = hung.RunContext(ctx, "js", "console.log('hanging'); for (;;);") })
	hung.Await(wire.ConsoleLine)

	for i := range 7 {
		tab := bt.OpenTab(t)
		others.Go(func() {
			for _, step := range [][]string{{"goto", fmt.Sprint(site.URL, "/in?", i)}, {"goto", site.URL + "/who"}, {"click", "p"}} {
				if _, err := tab.Run(step[0], step[1:]...); err != nil {
					t.Errorf("agent %d, %s: %v", i, step[0], err)
				}
			}
		})
	}
	others.Wait()
	logins, err := hung.Browser.Logins(t.Context(), hung.Profile.ID, nil)
	bt.OK(t, err)
	bt.Equal(t, logins.Storage[site.URL]["user"], "ann")
	bt.Equal(t, hung.Read("closetab"), "Closed tab")
	cancel()
	hanging.Wait()
}

func TestAPageThatEatsMemoryCrashesAlone(t *testing.T) {
	b, _ := bt.Launch(t, browser.Options{Flags: []string{"--js-flags=--max-old-space-size=64"}})
	site := bt.Serve(t, bt.Pages{"/": "<p>well"})
	tab, other := b.NewProfile(t, wire.Rules{}).OpenTab(), b.NewProfile(t, wire.Rules{}).OpenTab()
	other.Must("goto", site.URL)
	tab.Must("goto", site.URL)
	for i, recovery := range [][]string{{"reload"}, {"goto", site.URL}} {
		tab.Fails(wire.CodeTabCrashed, "js", "const all = []; for (;;) all.push(new Array(100000).fill(0.5))")
		bt.Equal(t, len(tab.Notices(wire.TabCrashed)), i+1)
		tab.Fails(wire.CodeTabCrashed, "text")
		bt.Equal(t, other.Read("text"), "well")
		bt.Contains(t, tab.Read(recovery[0], recovery[1:]...), site.URL)
		tab.Must("click", "p")
		bt.Equal(t, tab.Read("js", "document.body.innerText + innerWidth"), "well1280")
	}
}

func TestAKilledBrowserIsReportedAndLaunchedAgain(t *testing.T) {
	b, local := bt.Launch(t, browser.Options{})
	site := bt.Serve(t, bt.Pages{"/": "<p>back"}.With("/kill", func(_ http.ResponseWriter, r *http.Request) {
		if process, err := os.FindProcess(local.PID()); err == nil && process.Pid > 0 {
			_ = process.Kill()
		}
		<-r.Context().Done()
	}))
	tab := b.NewProfile(t, wire.Rules{}).OpenTab()
	tab.Must("useragent", "Kept/1.0")
	first := local.PID()
	tab.Fails(wire.CodeTabCrashed, "goto", site.URL+"/kill")
	bt.Equal(t, bt.Only(t, tab.Notices(wire.BrowserLost)).TabsGone, false)
	bt.Equal(t, []int{len(tab.Notices(wire.TabClosed)), local.PID()}, []int{0, 0})
	tab.Fails(wire.CodeTabGone, "url")

	tab.SetRules(wire.Rules{})
	bt.OK(t, b.OpenTab(t.Context(), wire.NewTab{ProfileID: tab.Profile.ID, TabID: tab.ID}))
	tab.Must("goto", site.URL)
	bt.Equal(t, tab.Read("js", "navigator.userAgent"), "Kept/1.0")
	bt.Equal(t, local.PID() != first, true)
}
